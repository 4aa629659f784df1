"""`read` on pages, bands and missing pixels."""

import json
import pickle
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import assert_same, facets

GDAL_NODATA = 42113


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"])
def test_each_page_has_its_own_type(tmp_path, compression):
    pages = [facets(0), facets(1).astype(np.int32) * -70001, facets(2).astype(np.float32) / 7]
    first, *rest = map(PIL.Image.fromarray, pages)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression=compression)
    for page, image in enumerate(pages):
        assert_same(houghly.read(tmp_path / "a.tif", page=page), image)
    for page, words in [(3, "no page 3"), (-1, "counts from 0")]:
        with pytest.raises(houghly.Error, match=words):
            houghly.read(tmp_path / "a.tif", page=page)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_band_is_read_alone(tmp_path, name):
    image = facets(0, channels=3)
    PIL.Image.fromarray(image).save(tmp_path / name)
    assert_same(houghly.read(tmp_path / name, band=2), image[..., 2])


@pytest.mark.parametrize(
    ("mode", "compression", "tolerance"),
    [("1", "group4", 0), ("P", "tiff_lzw", 0), ("CMYK", "raw", 1), ("YCbCr", "jpeg", 4), ("RGB", "jpeg", 2)],
)
def test_colours_are_those_that_pillow_reads(tmp_path, mode, compression, tolerance):
    PIL.Image.fromarray(facets(0, channels=3)).convert(mode).save(tmp_path / "a.tif", compression=compression)
    with PIL.Image.open(tmp_path / "a.tif") as saved:
        expected = np.asarray(saved.convert("RGB"), float)
    np.testing.assert_allclose(houghly.read(tmp_path / "a.tif", colour=True), expected, atol=tolerance)


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_no_data_makes_no_edges_without_being_asked(tmp_path, dtype):
    levels = np.full((80, 90), 100, dtype)
    levels[:, 60:] = 200
    levels[20:50, 10:40] = -9999
    PIL.Image.fromarray(levels).save(tmp_path / "a.tif", tiffinfo={GDAL_NODATA: "-9999"})
    plain, mask = houghly.read(tmp_path / "a.tif", with_mask=True)
    assert_same(plain, levels)
    image = houghly.read(tmp_path / "a.tif")
    found = houghly.edges(image)
    assert_same(found, houghly.edges(plain, mask=mask))
    assert found[:, 55:].any()
    assert not found[:, :55].any()
    assert len(houghly.lines(image[5:, 5:])) == 1


def test_a_masked_array_combines_with_a_mask_and_survives_pickling():
    plain = facets(0, channels=3)
    hidden, upper = np.zeros(plain.shape, bool), np.ones(plain.shape[:2], bool)
    hidden[:, :15, 1], upper[-15:] = True, False
    image, visible = np.ma.MaskedArray(plain, hidden), ~hidden[..., 1]
    both, other = houghly.edges([image, plain], mask=upper)
    assert_same(both, houghly.edges(plain, mask=upper & visible))
    assert_same(other, houghly.edges(plain, mask=upper))
    template = pickle.loads(pickle.dumps(houghly.Template(image)))
    assert_same(template.find(plain), houghly.Template(plain, mask=visible).find(plain))
    assert_same(houghly.cv2.Canny(image, 50, 100), houghly.cv2.Canny(plain, 50, 100))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_an_lzma_tiff(tmp_path, dtype):
    image = (np.random.default_rng(0).random((300, 211)) * np.arange(211)).astype(dtype)
    PIL.Image.fromarray(image).save(tmp_path / "a.tif", compression="lzma")
    np.testing.assert_array_equal(houghly.read(tmp_path / "a.tif"), image)


@pytest.mark.parametrize(("name", "options"), [("a.png", {}), ("a.png", {"default_image": True}), ("a.webp", {})])
def test_the_frames_of_an_animation_are_pages(tmp_path, name, options):
    frames = [facets(0) for _ in range(7)]
    for index, frame in enumerate(frames):
        frame[10 : 14 + 4 * index, 20:30] = 30 * index
    first, *rest = map(PIL.Image.fromarray, frames)
    first.save(tmp_path / name, save_all=True, append_images=rest, lossless=True, **options)
    for page, frame in enumerate(frames):
        assert_same(houghly.read(tmp_path / name, page=page), frame)
    with pytest.raises(houghly.Error, match="only pages 0 to 6"):
        houghly.read(tmp_path / name, page=7)
    run = subprocess.run([sys.executable, "-m", "houghly", "edges", tmp_path / name], capture_output=True, check=True)
    counts = [json.loads(line)["shapes"][0]["edge_pixels"] for line in run.stdout.splitlines()]
    assert counts == [np.count_nonzero(houghly.edges(frame)) for frame in frames]
