"""A line is found for its own sake, whatever its size, softness and company, and nothing else is."""

import numpy as np
import pytest
from scipy import ndimage

import houghly
from scenes import ROOT


def shot(levels, sigma=0.8, noise=2, seed=0):
    blurred = ndimage.gaussian_filter(np.asarray(levels, np.float32), sigma)
    return np.rint(blurred + np.random.default_rng(seed).normal(0, noise, blurred.shape)).clip(0, 255).astype(np.uint8)


def axes(shape, theta_deg):
    """Each pixel's distance across and along a line through the middle."""
    y, x = np.mgrid[: shape[0], : shape[1]] - (np.array(shape)[:, None, None] - 1) / 2
    cos, sin = np.cos(np.radians(theta_deg)), np.sin(np.radians(theta_deg))
    return x * cos + y * sin, y * cos - x * sin


def cover(depth):
    return np.clip(depth + 0.5, 0, 1)


def offsets(found, shape, theta_deg):
    """How far both ends of each line are from the line through the middle, in order."""
    x = np.column_stack([found["x1"], found["x2"]]) - (shape[1] - 1) / 2
    y = np.column_stack([found["y1"], found["y2"]]) - (shape[0] - 1) / 2
    ends = x * np.cos(np.radians(theta_deg)) + y * np.sin(np.radians(theta_deg))
    return ends[ends[:, 0].argsort()]


@pytest.mark.parametrize(("sigma", "noise"), [(1, 2), (4, 2), (8, 5)])
def test_a_defocused_rectangle_has_four_sides(device, sigma, noise):
    across, along = axes((800, 900), 23)
    image = shot(90 + 60 * cover(200 - abs(across)) * cover(240 - abs(along)), sigma, noise)
    found = houghly.lines(image, device=device)
    assert sorted(found["theta_deg"]) == pytest.approx([23, 23, 113, 113], abs=0.5)
    sides = offsets(found[found["theta_deg"] < 90], image.shape, 23)
    assert sides.ravel() == pytest.approx([-200, -200, 200, 200], abs=1.5)


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("theta_deg", [90, 37])
def test_a_stroke_gives_its_middle(width, theta_deg):
    across, along = axes((300, 400), theta_deg)
    image = np.uint8(255 - 255 * cover(width / 2 - abs(across - 0.5)) * cover(120 - abs(along)))
    assert offsets(houghly.lines(image), image.shape, theta_deg).ravel() == pytest.approx([0.5, 0.5], abs=0.3)


def test_a_short_line_outlives_a_long_one_and_a_large_picture():
    image = np.full((1500, 2000), 90, np.uint8)
    image[300:400, 300:400], image[1200:] = 180, 160
    assert len(houghly.lines(shot(image))) == 5


@pytest.mark.parametrize(("pitch", "theta_deg"), [(12, 90.5), (6, 107.5), (7, 3.4)])
def test_a_grating_gives_every_line(pitch, theta_deg):
    across, _ = axes((1400, 1400), theta_deg)
    ruled = (abs(across) < 10.5 * pitch) & (abs((across + pitch / 2) % pitch - pitch / 2) < 0.5)
    for found in houghly.lines(edges=ruled), houghly.lines(np.uint8(255 * ruled)):
        assert offsets(found, ruled.shape, theta_deg)[:, 0] == pytest.approx(pitch * np.arange(-10, 11), abs=0.5)


@pytest.mark.parametrize(("radius", "sigma"), [(60, 0.8), (400, 0.8), (400, 4)])
def test_a_disc_has_no_tangents(radius, sigma):
    distance = np.hypot(*axes((900, 900), 0))
    assert len(houghly.lines(shot(40 + 150 * cover(radius - distance), sigma))) == 0


def test_a_ring_of_a_map_has_no_tangents():
    assert len(houghly.lines(edges=abs(np.hypot(*axes((900, 900), 0)) - 60) < 0.5)) == 0


@pytest.mark.parametrize("thickness", [3, 6, 15])
@pytest.mark.parametrize("theta_deg", [0, 45, 101])
def test_a_thick_line_of_a_map_gives_its_middle(device, thickness, theta_deg):
    across, along = axes((300, 400), theta_deg)
    bar = (abs(across - 0.01) < thickness / 2) & (abs(along) < 120)
    found = houghly.lines(edges=bar, device=device)
    assert offsets(found, bar.shape, theta_deg).ravel() == pytest.approx([0, 0], abs=0.6)


def test_dashes_and_dots_make_a_line():
    across, along = axes((400, 500), 70)
    assert len(houghly.lines(shot(200 - 150 * cover(1 - abs(across)) * (along % 24 < 12)))) == 1
    assert len(houghly.lines(edges=(abs(across) < 0.5) & (along % 8 < 1))) == 1


def test_noise_has_no_lines():
    rng = np.random.default_rng(0)
    white = rng.normal(0, 20, (400, 500))
    images = [white, np.pad(white, 300), ndimage.zoom(white[:100, :125], 4), 8 * ndimage.gaussian_filter(white, 5)]
    assert [len(houghly.lines(shot(128 + image, 0, 0))) for image in images] == [0] * 4
    assert [len(houghly.lines(edges=rng.random((400, 500)) < share)) for share in (0.002, 0.05, 0.3, 0.7)] == [0] * 4


def test_an_enlarged_or_padded_photograph_keeps_its_lines():
    brick = np.asarray(houghly.read(ROOT / "samples/brick.png"))
    padded = np.pad(brick, 500, constant_values=int(np.median(brick)))
    # The long joints. Which brick ends happen to line up is a matter of a pixel.
    counts = [
        np.count_nonzero(houghly.lines(image)["votes"] > 200 * zoom)
        for image, zoom in ((brick, 1), (ndimage.zoom(brick, 3), 3), (padded, 1))
    ]
    assert counts[0] >= 14
    assert counts == pytest.approx([counts[0]] * 3, rel=0.25)


def test_sensitivity_admits_a_shorter_line():
    edge_map = np.zeros((300, 300), bool)
    edge_map[100, 100:125] = True
    image = np.uint8(200 * edge_map)
    assert [len(houghly.lines(image, sensitivity=sensitivity)) for sensitivity in (1, 2)] == [0, 1]


@pytest.mark.parametrize("radius", [100, 150, 400])
@pytest.mark.parametrize("width", [1, 3])
def test_a_drawn_ring_has_no_tangents(radius, width):
    y, x = np.mgrid[: 2 * radius + 60, : 2 * radius + 60] - radius - 30
    ring = abs(np.hypot(x, y) - radius) < width / 2
    assert len(houghly.lines(edges=ring)) == len(houghly.lines(np.uint8(255 * ~ring))) == 0


def test_two_far_dashes_are_no_line_but_many_or_close_ones_are():
    def count(lefts):
        image = np.full((200, 600), 60, np.uint8)
        for left in lefts:
            image[100:102, left : left + 22] = 200
        return len(houghly.lines(shot(image)))

    assert (count([100, 400]), count([100, 135]), count(range(20, 560, 85))) == (0, 1, 1)


def test_a_line_does_not_reach_out_to_a_far_short_piece():
    image = np.full((200, 600), 60, np.uint8)
    image[100:102, 100:125] = image[100:102, 400:480] = 200
    (line,) = houghly.lines(shot(image))
    assert [line["x1"], line["x2"]] == pytest.approx([400, 479], abs=3)


@pytest.mark.parametrize(("side", "theta_deg"), [(6, 0), (6, 20), (8, 0), (8, 7), (8, 20), (10, 33)])
def test_a_fine_checkerboard_gives_its_lines_and_no_others(device, side, theta_deg):
    across, along = (np.sin((distance / 4) * np.pi / side) > 0 for distance in axes((1440, 1440), theta_deg))
    image = shot((60 + 120.0 * (across ^ along)).reshape(360, 4, 360, 4).mean((1, 3)), 0.7)
    found = houghly.lines(image, device=device)
    assert abs((found["theta_deg"] - theta_deg + 45) % 90 - 45).max() < 1
    for angle in theta_deg, theta_deg + 90:
        own = found[abs((found["theta_deg"] - angle + 90) % 180 - 90) < 1]
        middle = [offset for offset in offsets(own, image.shape, angle).mean(1) if abs(offset) < 8.5 * side]
        assert middle == pytest.approx(side * np.arange(-8, 9), abs=0.5)


@pytest.mark.parametrize(("width", "sigma"), [(5, 1.2), (6, 1.2), (8, 1.2), (15, 1.2), (2, 2)])
@pytest.mark.parametrize("theta_deg", [20, 45])
def test_a_soft_bar_gives_its_sides_and_a_soft_stroke_its_middle(width, sigma, theta_deg):
    across, along = axes((400, 400), theta_deg)
    image = shot(160 - 120 * cover(width / 2 - abs(across)) * cover(140 - abs(along)), sigma)
    expected = [-width / 2, width / 2] if width > 3 else [0]
    assert offsets(houghly.lines(image), image.shape, theta_deg).mean(1) == pytest.approx(expected, abs=0.4)
