"""Ellipses through Python: what the defaults find, under changes that should not matter, and in windows."""

import cv2
import numpy as np
import pytest

import houghly
from scenes import DATA, ROOT


def oval(shape, x, y, a, b, angle_deg):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    turned = (columns - x + 1j * (rows - y)) * np.exp(1j * np.radians(angle_deg))
    level = np.hypot(turned.real / a, turned.imag / b) + 1e-9
    return np.clip(0.5 + (1 - level) * level / (np.hypot(turned.real / a**2, turned.imag / b**2) + 1e-12), 0, 1)


def shot(levels, sigma=0.8):
    blurred = cv2.GaussianBlur(np.float32(levels), (0, 0), sigma)
    return np.rint(blurred + np.random.default_rng(0).normal(0, 2, blurred.shape)).clip(0, 255).astype(np.uint8)


def assert_found(found, truth, tolerance):
    assert len(found) == len(truth)
    for x, y, a, b, angle_deg in truth:
        drift = (a - b) * np.sin(np.radians(found["angle_deg"] - angle_deg))
        errors = np.abs([found["x"] - x, found["y"] - y, found["a"] - a, found["b"] - b, drift])
        assert errors.max(0).min() < tolerance


TRUTH = [(70.3, 80.6, 50, 24, 30), (200.1, 60.8, 14, 9, 100), (210.5, 150.2, 66, 15, 172), (70.3, 80.6, 28, 11, 30)]
SCENE = 70 + sum(step * oval((200, 300), *row) for step, row in zip((90, 120, -50, -60), TRUTH, strict=True))


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image,
        lambda image: 255 - image,
        lambda image: image / np.float32(255),
        lambda image: 30000 + 4 * image.astype(np.uint16),
        lambda image: np.uint8(image * np.linspace(0.2, 1, 300)),
        lambda image: np.pad(image, [(0, 500), (0, 500)], constant_values=255),
        lambda image: np.stack([image, np.uint8(200 - 0.509 * image), np.full_like(image, 90)], 2),
        lambda image: cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 30])[1], 0),
    ],
)
def test_light_and_encoding_change_nothing(change, device):
    assert_found(houghly.ellipses(change(shot(SCENE)), device=device), TRUTH, 0.3)


@pytest.mark.parametrize("zoom", [2, 6])
def test_enlarged_ellipses_are_the_same_ellipses(zoom):
    truth = np.multiply(TRUTH, [zoom] * 4 + [1]) + np.multiply((zoom - 1) / 2, [1, 1, 0, 0, 0])
    assert_found(houghly.ellipses(cv2.resize(shot(SCENE), None, fx=zoom, fy=zoom, interpolation=2)), truth, 0.6 * zoom)


def test_overlapping_ellipses():
    truth = [(100 + 100 * k, 190 + 9 * k, 70, 40 + 3 * k, 12 * k - 25) for k in range(5)]
    levels = np.full((320, 700), 40.0)
    for level, row in zip((220, 150, 220, 150, 220), truth, strict=True):
        levels += (level - levels) * oval(levels.shape, *row)
    assert_found(houghly.ellipses(shot(levels)), truth, 0.5)


def test_one_that_is_larger_than_the_picture():
    truth = [(150.4, 140.7, 190, 120, 20)]
    assert_found(houghly.ellipses(shot(60 + 120 * oval((280, 300), *truth[0]))), truth, 0.5)


@pytest.mark.parametrize("corners", [3, 4, 5, 6])
def test_a_polygon_is_no_ellipse(corners):
    turns = 0.3 + 2 * np.pi * np.arange(corners) / corners
    outline = np.int32(100 + np.c_[80 * np.cos(turns), 55 * np.sin(turns)])
    assert (
        len(houghly.ellipses(shot(cv2.fillPoly(np.full((200, 200), 60, np.uint8), [outline], 190, cv2.LINE_AA)))) == 0
    )


@pytest.mark.parametrize("grain", [0.5, 2, 6])
def test_noise_has_none(grain):
    assert len(houghly.ellipses(shot(np.random.default_rng(1).normal(128, 50, (400, 400)), grain))) == 0


def test_windows_find_each_once_whatever_its_size(tmp_path):
    truth = [(512.2, 510.7, 90, 40, 20), (100.4, 1023.5, 12, 7, 60), (1100.6, 900.1, 420, 200, 140)]
    image = shot(60 + sum(120 * oval((1400, 1600), *row) for row in truth))
    cv2.imwrite(tmp_path / "ovals.tif", image)
    assert_found(houghly.Windows(tmp_path / "ovals.tif", "ellipses", window=512).run(), truth, 0.3)


def test_they_are_drawn_where_they_lie():
    image = shot(SCENE)
    drawn = houghly.draw(image, houghly.ellipses(image))
    rows, columns = np.nonzero(drawn[..., 1] > drawn[..., 0].astype(int) + 100)
    assert len(rows) > 400
    assert np.hypot(*np.gradient(cv2.blur(SCENE, (3, 3))))[rows, columns].min() > 2


@pytest.mark.parametrize("options", [{"min_ratio": 0}, {"min_ratio": 2}, {"radius": (9, 5)}, {"min_distance": -1}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        houghly.ellipses(np.zeros((9, 9), np.uint8), **options)


def test_the_sample_coins_from_the_side():
    coins = cv2.resize(houghly.read(ROOT / "samples/coins.png"), None, fx=1, fy=2.5, interpolation=cv2.INTER_CUBIC)
    assert len(houghly.ellipses(coins, outermost=True)) == 24


@pytest.mark.skipif(not DATA.exists(), reason="needs the shared data")
@pytest.mark.parametrize("name", ["circle1img1", "ring2img3"])
def test_every_dot_of_a_real_target_that_is_in_view(name):
    image = houghly.read(DATA / f"labelled/dots/{name}.png")
    x, y, a, *_ = np.loadtxt(DATA / f"labelled/dots/{name}.csv", delimiter=",", skiprows=1).T
    found = houghly.ellipses(image)
    assert len(found) == len(x)
    assert (np.hypot(found["x"] - x[:, None], found["y"] - y[:, None]) + abs(found["a"] - a[:, None])).min(1).max() < 3


def test_dots_calibrate_a_camera_as_well_as_opencvs_own():
    grid = np.float32([(x - 3, y - 2, 0) for y in range(5) for x in range(7)])
    v, u = np.mgrid[-300:301, -400:401] / 100
    sheet = cv2.GaussianBlur(
        40.0 + 180 * (np.hypot(u - u.round().clip(-3, 3), v - v.round().clip(-2, 2)) > 0.25), (0, 0), 1
    )
    views = [], []
    for turn in (0.7, 0.1, 0), (-0.6, 0.3, 0.1), (0.1, 0.7, -0.1), (0.2, -0.6, 0.2), (-0.3, -0.5, 0.1):
        plane = np.c_[cv2.Rodrigues(np.array(turn))[0][:, :2] / 100, (0, 0, 13)] @ [
            [1, 0, -400],
            [0, 1, -300],
            [0, 0, 1],
        ]
        seen = cv2.warpPerspective(
            sheet, [[800, 0, 320], [0, 800, 240], [0, 0, 1]] @ plane, (640, 480), borderValue=220
        )
        image = shot(seen * np.linspace(0.6, 1, 640))
        found = houghly.ellipses(image, polarity="dark")
        centres = np.float32([found["x"], found["y"]]).T.reshape(-1, 1, 2)
        views[0].append(
            cv2.findCirclesGrid(centres, (7, 5), cv2.CALIB_CB_SYMMETRIC_GRID, None, cv2.CirclesGridFinderParameters())[
                1
            ]
        )
        views[1].append(cv2.findCirclesGrid(image, (7, 5))[1])
    ours, opencvs = (cv2.calibrateCamera([grid] * 5, points, (640, 480), None, None)[:2] for points in views)
    assert ours[0] <= opencvs[0]
    assert ours[1][0, 0] == pytest.approx(800, rel=0.002)


@pytest.mark.parametrize(("a", "b"), [(20, 10), (40, 15), (80, 20), (30, 25)])
def test_the_end_of_a_cylinder(a, b):
    y, x = np.mgrid[:200, :200]
    levels = 40 + 150 * np.clip(a + 0.5 - abs(x - 100), 0, 1) * (y > 80)
    levels += (150 - levels) * oval(levels.shape, 100, 80, a, b, 0)
    assert_found(houghly.ellipses(shot(levels)), [(100, 80, a, b, 0)], 1)


def test_an_edge_map_has_no_polarity():
    with pytest.raises(ValueError, match="polarity"):
        houghly.ellipses(edges=houghly.edges(shot(SCENE)), polarity="dark")
