"""Size, softness, light and company must not change which circles the defaults find."""

from pathlib import Path

import cv2
import numpy as np
import pytest

import houghly

COINS = Path(__file__).parents[2] / "samples" / "coins.png"


def disc(side, x, y, r):
    rows, columns = np.ogrid[:side, :side]
    return np.clip(r + 0.5 - np.hypot(columns - x, rows - y), 0, 1)


def oval(side, x, y, a, b, turn):
    rows, columns = np.ogrid[:side, :side]
    offset = (columns - x + 1j * (rows - y)) * np.exp(1j * turn)
    level = np.hypot(offset.real / a, offset.imag / b)
    return np.clip(0.5 - (level - 1) * level / np.hypot(offset.real / a**2, offset.imag / b**2), 0, 1)


def shot(levels, sigma=0.8, noise=2):
    blurred = cv2.GaussianBlur(np.float32(levels), (0, 0), sigma)
    return np.rint(blurred + np.random.default_rng(0).normal(0, noise, blurred.shape)).clip(0, 255).astype(np.uint8)


def tally(found, truth, share=0.12):
    """How many of the true circles were found, and how many others."""
    truth, rows = np.array(truth, float), np.c_[found["x"], found["y"], found["r"]]
    right = (np.abs(rows[:, None] - truth) <= np.maximum(share * truth[:, 2:], 0.7)).all(2).any(0).sum()
    return right, len(rows) - right


def spaced(radius, pitch):
    return [(pitch * (k % 4 + 0.5) + 0.13 * k, pitch * (k // 4 + 0.5) - 0.21 * k, radius) for k in range(16)]


@pytest.mark.parametrize("zoom", [2, 4])
def test_enlarged_coins_are_the_same_coins(zoom):
    coins = np.asarray(houghly.read(COINS))
    first = houghly.circles(coins, radius=(15, 40))
    truth = zoom * np.c_[first["x"], first["y"], first["r"]] + [(zoom - 1) / 2, (zoom - 1) / 2, 0]
    right, others = tally(houghly.circles(cv2.resize(coins, None, fx=zoom, fy=zoom, interpolation=2)), truth)
    assert right == 24
    assert others <= 2


def test_faint_soft_discs_are_found():
    truth = spaced(14, 90)
    image = shot(80 - 12 * sum(disc(360, *circle) for circle in truth), 2.5, 3)
    assert tally(houghly.circles(image), truth, 0.2) == (16, 0)


@pytest.mark.parametrize("radius", [6, 9, 12, 18, 30])
def test_discs_blurred_by_a_third_of_their_radius_are_found(radius):
    truth = spaced(radius, 5 * radius)
    image = shot(60 + 100 * sum(disc(20 * radius, *circle) for circle in truth), radius / 3)
    assert tally(houghly.circles(image), truth, 0.06) == (16, 0)


@pytest.mark.parametrize("width", [9, 20, 45])
def test_a_pool_of_light_is_no_circle(width):
    y, x = np.mgrid[:240, :240] - 120.3
    assert len(houghly.circles(shot(60 + 120 * np.exp(-(x * x + y * y) / (2 * width**2))))) == 0


@pytest.mark.parametrize("radius", [14, 40, 150])
@pytest.mark.parametrize("sigma", [1, 2, 3])
def test_a_blurred_drawn_ring_is_one_circle(radius, sigma):
    side = 3 * radius + 20
    x, y = side / 2 + 0.3, side / 2 - 0.4
    image = shot(220 - 180 * (disc(side, x, y, radius + 1) - disc(side, x, y, radius - 1)), sigma)
    assert tally(houghly.circles(image), [(x, y, radius)], 0.02) == (1, 0)


@pytest.mark.parametrize("is_drawn", [False, True])
@pytest.mark.parametrize("ratio", [0.35, 0.55, 0.66, 0.72, 0.8, 0.84, 0.92])
def test_an_ellipse_is_a_circle_of_its_mean_radius_or_nothing(ratio, is_drawn):
    rng = np.random.default_rng(0)
    for a in (16, 35, 70, 125, 260) if is_drawn else (7, 16, 35, 70, 125, 260):
        # The picture is tight, so that most of a circle along a flat side is out of view.
        side, b, turn = int(2.3 * a + 30), ratio * a, rng.uniform(0, np.pi)
        x, y = side / 2 + rng.uniform(-2, 2, 2)
        if is_drawn:
            cover = oval(side, x, y, a + 1, b + 1, turn) - oval(side, x, y, a - 1, b - 1, turn)
        else:
            cover = oval(side, x, y, a, b, turn)
        found = houghly.circles(shot(125 + rng.choice([-150, 150]) * (cover - 0.5), rng.uniform(0.5, 1.5)))
        assert tally(found, [(x, y, (a + b) / 2)], 0.02) == (ratio >= 0.8, 0), a


def test_small_beads_are_found():
    truth = spaced(2.5, 30)
    image = shot(40 + 150 * sum(disc(120, *circle) for circle in truth), 1)
    assert tally(houghly.circles(image, radius=(2, 20)), truth) == (16, 0)


def test_packed_beads_are_found():
    truth = [(20 + 8 * i + 4 * (j % 2), 20 + 4 * 3**0.5 * j, 3.5) for i in range(10) for j in range(12)]
    image = shot(30 + 200 * sum(disc(120, *circle) for circle in truth), 1, 1)
    right, others = tally(houghly.circles(image, radius=(3, 12), polarity="bright"), truth)
    assert right >= 114
    assert others == 0


def test_a_large_uneven_disc_is_one_circle():
    y, x = np.mgrid[:700, :700] - 350
    angle = np.arctan2(y, x)
    outline = 300 + 6 * np.cos(5 * angle) + 4 * np.cos(8 * angle + 1) + 2 * np.cos(13 * angle)
    found = houghly.circles(shot(50 + 130 * np.clip(outline - np.hypot(x, y), 0, 1)))
    assert tally(found, [(350, 350, 300)], 0.02) == (1, 0)


def test_a_circle_larger_than_the_picture_needs_no_range():
    found = houghly.circles(shot(20 + 150 * disc(640, 320, 180, 250))[:360])
    assert tally(found, [(320, 180, 250)], 0.002) == (1, 0)


def test_a_shadow_is_not_a_second_circle():
    coin = disc(300, 140, 140, 70)
    ground = 200 - 70 * cv2.GaussianBlur(disc(300, 158, 152, 70), (0, 0), 2)
    assert tally(houghly.circles(shot(ground + (60 - ground) * coin)), [(140, 140, 70)], 0.01) == (1, 0)


def test_vignetting_is_no_circle():
    (y, x), truth = np.mgrid[:384, :384] / 192 - 1, spaced(8, 96)
    levels = (30000 + 300 * sum(disc(384, *circle) for circle in truth)) * (1 - 0.35 * (x * x + y * y))
    image = np.uint16(levels + np.random.default_rng(0).normal(0, 10, levels.shape))
    assert tally(houghly.circles(image), truth) == (16, 0)


@pytest.mark.parametrize("pitch", [10, 12, 14, 17])
def test_graph_paper_has_no_circles(pitch):
    image = np.full((240, 240), 230)
    image[::pitch] = image[:, ::pitch] = 60
    assert len(houghly.circles(shot(image))) == 0


@pytest.mark.parametrize("seed", [25, 30])
def test_no_circle_is_threaded_through_the_corner_of_a_grid(seed):
    image = np.full((480, 640), 230, np.float32)
    image[::12] = image[:, ::12] = 60
    levels = cv2.GaussianBlur(image, (0, 0), 0.8) + np.random.default_rng(seed).normal(0, 2, image.shape)
    assert len(houghly.circles(np.uint8(np.rint(levels)))) == 0


@pytest.mark.parametrize("pitch", [11, 12, 13])
def test_no_cell_of_a_large_sheet_of_graph_paper_is_a_circle(pitch):
    image = np.full((960, 1280), 230)
    image[::pitch] = image[:, ::pitch] = 60
    assert len(houghly.circles(shot(image))) == 0


def test_beads_packed_in_squares_are_no_grid():
    truth = [(20.3 + 19 * i, 20.6 + 19 * j, 9) for i in range(8) for j in range(8)]
    image = shot(40 + 150 * sum(disc(175, *circle) for circle in truth), 1)
    assert tally(houghly.circles(image), truth) == (64, 0)


def test_no_circle_is_threaded_through_a_tray_of_pipes():
    truth = spaced(52, 120)
    image = shot(30 + 180 * sum(disc(480, x, y, r) - disc(480, x, y, r - 5) for x, y, r in truth))
    assert tally(houghly.circles(image, outermost=True), truth, 0.02) == (16, 0)


def test_plain_discs_on_a_busy_ground_are_found():
    truth, cover = spaced(34, 100), sum(disc(400, *circle) for circle in spaced(34, 100))
    ground = np.kron(np.random.default_rng(0).uniform(20, 235, (25, 25)), np.ones((16, 16)))
    assert tally(houghly.circles(shot(ground + (128 - ground) * cover)), truth, 0.03) == (16, 0)


def test_a_soft_speck_ranks_below_a_disc_with_a_chip():
    levels = 40 + 150 * disc(300, 150, 150, 90) * (1 - disc(300, 240, 150, 8))
    levels += 250 * cv2.GaussianBlur(disc(300, 30, 30, 4.5), (0, 0), 3)
    assert houghly.circles(shot(levels, noise=1), radius=(4, 100))["r"] == pytest.approx([90, 5], abs=1)
