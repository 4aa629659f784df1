"""What the defaults of all the detectors share: colour, local thresholds, and ways to see why nothing was found."""

import io
import json
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import ROOT, assert_same

RED, GREEN = np.array([200, 60, 60]), np.array([40, 142, 60])


def discs(shape, circles):
    """The share of each pixel that a disc covers."""
    y, x = np.indices(shape)
    return np.clip(np.max([r - np.hypot(x - cx, y - cy) for cx, cy, r in circles], axis=0) + 0.5, 0, 1)


def photographed(levels, seed=0):
    return np.clip(levels + np.random.default_rng(seed).normal(0, 2, levels.shape), 0, 255).round().astype(np.uint8)


def red_on_green():
    return photographed(GREEN + discs((128, 160), [(70, 60, 30)])[..., None] * (RED - GREEN))


def assert_circles(found, truth, within):
    found = sorted(found[["x", "y", "r"]].tolist(), key=lambda circle: circle[2])
    np.testing.assert_allclose(found, sorted(truth, key=lambda circle: circle[2]), atol=within)


def command(*arguments):
    run = subprocess.run([sys.executable, "-m", "houghly", *map(str, arguments)], capture_output=True, check=True)
    return [json.loads(line) for line in run.stdout.splitlines()]


def test_red_on_green_is_seen(device):
    assert_circles(houghly.circles(red_on_green(), device=device), [(70, 60, 30)], 0.2)


def as_y4m(image):
    planes = np.moveaxis(np.asarray(PIL.Image.fromarray(image).convert("YCbCr")), 2, 0)
    return b"YUV4MPEG2 W160 H128 F10:1 C444 XCOLORRANGE=FULL\nFRAME\n" + planes.tobytes()


@pytest.mark.parametrize("name", ["disc.png", "disc.tif", "disc.y4m"])
def test_the_command_reads_colour_unless_told_not_to(tmp_path, name):
    path = tmp_path / name
    if name.endswith("y4m"):
        path.write_bytes(as_y4m(red_on_green()))
    else:
        PIL.Image.fromarray(red_on_green()).save(path)
    for options in [], ["--window", 64]:
        [circle] = command("circles", path, *options)[0]["shapes"]
        assert [circle["x"], circle["y"], circle["r"]] == pytest.approx([70, 60, 30], abs=0.3)
        assert command("circles", path, "--grey", *options)[0]["shapes"] == []


def test_windows_read_colour_unless_told_not_to(tmp_path):
    PIL.Image.fromarray(red_on_green()).save(path := tmp_path / "disc.tif")
    assert_circles(houghly.Windows(path, "circles", window=64).run(), [(70, 60, 30)], 0.2)
    assert len(houghly.Windows(path, "circles", window=64, colour=False).run()) == 0


@pytest.mark.parametrize("far", [0, 255, "hot pixels"])
def test_edges_do_not_depend_on_what_is_far_away(far, device):
    image = houghly.read(ROOT / "samples/coins.png") // 4 + 60
    scene = np.pad(image, [(0, 0), (0, 512)], mode="symmetric")
    changed = scene.copy()
    if far == "hot pixels":
        changed[::37, -200::41] = 255
    else:
        changed[:, -200:] = far
    before, after = (houghly.edges(each, device=device)[:, : image.shape[1]] for each in (scene, changed))
    assert before.any()
    assert_same(after, before)


@pytest.mark.parametrize("detector", ["lines", "segments", "circles"])
def test_the_edges_seen_lie_on_the_outline_and_follow_the_sensitivity(detector, device):
    image = photographed(80 + 60 * discs((256, 320), [(150, 120, 70)]))
    seen = houghly.edges_seen(detector, image, device=device)
    assert_same(seen, houghly.edges_seen(detector, [image], device="cpu")[0])
    y, x = np.nonzero(seen)
    assert (abs(np.hypot(x - 150, y - 120) - 70) < 1.5).sum() > 390
    assert (houghly.edges_seen(detector, image, sensitivity=10, device=device) > 0).sum() > 2 * len(x)


def test_the_command_writes_the_edges_seen(tmp_path):
    PIL.Image.fromarray(red_on_green()).save(path := tmp_path / "disc.png")
    assert len(command("circles", path, "--edges-seen", tmp_path / "seen.png")[0]["shapes"]) == 1
    assert_same(houghly.read(tmp_path / "seen.png"), houghly.edges_seen("circles", red_on_green()))


def test_only_a_detector_that_works_from_edges_shows_them():
    with pytest.raises(houghly.Error, match="one of 'lines', 'segments', 'circles', 'ellipses', not"):
        houghly.edges_seen("iris", red_on_green())


@pytest.mark.parametrize("radius", [185, 199, 201, 215, 600])
def test_windows_give_a_large_circle_once(tmp_path, radius):
    truth = [(800.3, 700.6, radius), (90, 80, 25)]
    PIL.Image.fromarray(photographed(60 + 100 * discs((1400, 1600), truth))).save(path := tmp_path / "tanks.tif")
    assert_circles(houghly.Windows(path, "circles", window=800).run(), truth, 0.5)


def test_windows_drop_what_lies_inside_a_circle_of_another_window(tmp_path):
    levels = 60 + 100 * discs((600, 600), [(290, 290, 250)]) - 80 * discs((600, 600), [(420, 400, 30)])
    PIL.Image.fromarray(photographed(levels)).save(path := tmp_path / "plate.tif")
    assert len(houghly.Windows(path, "circles", window=300).run()) == 2
    assert_circles(houghly.Windows(path, "circles", window=300, outermost=True).run(), [(290, 290, 250)], 0.5)


@pytest.mark.parametrize("exhaustive", [False, True])
@pytest.mark.parametrize("thickness", [1, 3])
def test_circles_of_a_map_alone(exhaustive, thickness, device):
    truth = [(60.3, 70.6, 40), (150, 50, 12), (150, 130, 25)]
    y, x = np.indices((180, 200))
    rings = np.any([abs(np.hypot(x - cx, y - cy) - r) < thickness / 2 for cx, cy, r in truth], axis=0)
    assert_circles(houghly.circles(edges=rings, exhaustive=exhaustive, device=device), truth, 0.25 * thickness)


@pytest.mark.parametrize("pitch", [8, 10, 13, 20])
def test_a_map_of_graph_paper_has_no_circles(pitch):
    paper = np.zeros((200, 240), bool)
    paper[::pitch] = paper[:, ::pitch] = True
    assert len(houghly.circles(edges=paper, radius=(4, 30))) == 0


@pytest.mark.parametrize("sigma", [3, 5, 8])
def test_a_wide_blur_loses_no_coins(sigma):
    assert len(houghly.circles(houghly.read(ROOT / "samples/coins.png"), sigma=sigma, radius=(15, 40))) == 24


def test_the_command_takes_a_map_of_any_dark_colour(tmp_path):
    y, x = np.indices((100, 100))
    ring = abs(np.hypot(x - 50, y - 50) - 30) < 0.5
    PIL.Image.fromarray((ring[..., None] * [0, 0, 1]).astype(np.uint8)).save(path := tmp_path / "map.png")
    assert len(command("circles", "--edges", path)[0]["shapes"]) == 1


def test_scattered_missing_pixels_do_not_hide_a_large_circle_in_windows(tmp_path):
    levels = photographed(60 + 100 * discs((2200, 2200), [(1100, 1000, 700)])).astype(np.float32)
    levels[np.random.default_rng(1).random(levels.shape) < 0.03] = np.nan
    PIL.Image.fromarray(levels).save(path := tmp_path / "gaps.tif")
    assert_circles(houghly.Windows(path, "circles", window=1024).run(), [(1100, 1000, 700)], 0.5)


@pytest.mark.parametrize("quality", [15, 30, 50])
def test_the_blocks_of_a_compressed_sky_are_no_shapes_and_a_faint_disc_in_it_is_one(device, quality):
    (y, x), file = np.mgrid[:480, :640], io.BytesIO()
    sky = photographed(100 + 0.05 * x + 0.08 * y + 25 * discs((480, 640), [(200, 150, 60)]))
    PIL.Image.fromarray(sky).save(file, "JPEG", quality=quality)
    image = np.asarray(PIL.Image.open(file))
    assert not houghly.edges(image, device=device)[np.hypot(x - 200, y - 150) > 75].any()
    assert len(houghly.lines(image, device=device)) == 0
    assert_circles(houghly.circles(image, device=device), [(200, 150, 60)], 1)


def test_a_faint_drawing_on_the_lattice_of_those_blocks_keeps_its_edges():
    image = np.full((480, 640), 100, np.uint8)
    image[80:400, 160:480] = 103
    assert len(houghly.lines(image)) == 4
