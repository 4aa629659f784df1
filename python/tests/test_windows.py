import pickle

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import assert_same

PART = np.zeros((41, 41), np.uint8)
PART[6:35, 8:16] = PART[27:35, 8:30] = 200


@pytest.fixture
def raster(tmp_path):
    """Two discs, a bar and a part, all on the seams of windows of 100 pixels."""
    y, x = np.mgrid[:300, :400]
    depth = np.maximum(30 - np.hypot(x - 99.5, y - 99.5), 20 - np.hypot(x - 200, y - 40))
    image = (200 * np.clip(depth + 0.5, 0, 1)).astype(np.uint8)
    image[240:270, 20:380] = 200
    image[80:121, 280:321] = PART
    PIL.Image.fromarray(image).save(tmp_path / "raster.tif")
    return tmp_path / "raster.tif"


def assert_near(found, whole, within):
    assert found.dtype == whole.dtype
    assert len(found) == len(whole) > 0
    distances = abs(np.array(found.tolist())[:, None] - np.array(whole.tolist())).max(axis=2)
    assert distances.min(axis=0).max() < within


def test_windows_find_what_the_whole_image_does(raster, device):
    image, template = houghly.read(raster), houghly.Template(PART)
    assert_near(houghly.Windows(raster, "circles", window=100).run(device=device), houghly.circles(image), 0.05)
    assert_near(houghly.Windows(raster, template, window=100).run(device=device), template.find(image), 0.05)
    long = houghly.Windows(raster, "segments", window=100, min_length=300).run(device=device)
    assert_near(long, houghly.segments(image, min_length=300), 0.3)


@pytest.mark.parametrize("detector", ["circles", "segments", "lines", houghly.Template(PART)], ids=str)
def test_a_pickled_plan_gives_parts_that_merge(raster, detector, monkeypatch):
    monkeypatch.chdir(raster.parent)
    plan = houghly.Windows(raster.name, detector, window=200, limit=2)
    monkeypatch.chdir("..")
    copy = pickle.loads(pickle.dumps(plan))
    assert (len(copy), copy.shape) == (4, (300, 400))
    merged = plan.merge(pickle.loads(pickle.dumps(copy.search(index))) for index in range(4))
    assert 0 < len(merged) <= 2
    assert_same(merged, plan.run())


@pytest.mark.parametrize("detector", ["circles", "segments", "lines", houghly.Template(PART)], ids=str)
def test_a_batch_of_windows_gives_what_each_does_alone(raster, detector, device):
    image = houghly.read(raster).astype(np.float32)
    image[280:, 370:] = np.nan
    PIL.Image.fromarray(image).save(raster)
    plan = houghly.Windows(raster, detector, window=70)
    assert_same(plan.run(device=device), plan.merge(plan.search(index, device="cpu") for index in range(len(plan))))


def test_mistakes_are_named(raster):
    plan = houghly.Windows(raster, "circles", window=200)
    for words, call in [
        ("detector", lambda: houghly.Windows(raster, "edges")),
        ("window", lambda: houghly.Windows(raster, "circles", window=3)),
        ("radius", lambda: houghly.Windows(raster, "circles", radius=(9, 5))),
        ("missing.tif", lambda: houghly.Windows(raster.with_name("missing.tif"), "circles")),
        ("index", lambda: plan.search(4)),
        ("parts", lambda: plan.merge([plan.search(0)])),
        ("parts", lambda: plan.merge([np.zeros(3)] * 4)),
    ]:
        with pytest.raises(houghly.Error, match=words):
            call()
    with pytest.raises(TypeError, match="min_length"):
        houghly.Windows(raster, "circles", min_length=3)
