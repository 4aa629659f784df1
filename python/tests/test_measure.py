"""Gauging through Python: hard edges, the forms of input, real units and plans."""

import cv2
import numpy as np
import pytest

import houghly
from scenes import DATA, ROOT

X, Y = 60.3, 49.6
ROUGHLY = {"x": 61, "y": 48, "r": 21}


def disc(radius, x=X, y=Y, shape=(100, 120)):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.clip(0.5 + radius - np.hypot(columns - x, rows - y), 0, 1)


def shot(levels, blur=1.0, noise=2, seed=0):
    blurred = cv2.GaussianBlur(np.float32(levels), (0, 0), blur)
    return np.rint(blurred + np.random.default_rng(seed).normal(0, noise, blurred.shape)).clip(0, 255).astype(np.uint8)


def miss(row, radius=20):
    return np.abs([row["x"] - X, row["y"] - Y, row["r"] - radius]).max()


@pytest.mark.parametrize("blur", [0.5, 2, 4])
def test_blur_shrinks_no_hole(blur, device):
    (row,) = houghly.measure(shot(200 - 150 * disc(12), blur, 0.5), {**ROUGHLY, "r": 12}, device=device)
    assert miss(row, 12) < 0.03
    assert row["blur"] == pytest.approx(blur, abs=0.1)
    assert row["contrast"] == pytest.approx(-150, abs=3)


@pytest.mark.parametrize("width", [3, 5])
def test_each_rim_of_a_thin_ring_is_where_it_was_drawn(width):
    image = shot(200 - 150 * (disc(20 + width) - disc(20)), 0.7)
    for polarity, radius in ("bright", 20), ("dark", 20 + width):
        assert miss(houghly.measure(image, ROUGHLY, polarity=polarity)[0], radius) < 0.08


@pytest.mark.parametrize(("width", "blur"), [(2, 0.7), (2.5, 0.7), (2, 1.5)])
def test_the_error_says_that_a_ring_is_too_thin_to_resolve(width, blur):
    (row,) = houghly.measure(shot(200 - 150 * (disc(20 + width) - disc(20)), blur), ROUGHLY, polarity="bright")
    assert abs(row["r"] - 20) < 2 * row["r_error"]


def test_burrs_and_dirt_move_nothing():
    hole = np.maximum(disc(20), disc(4, X + 20, Y)) * (1 - disc(3, X, Y - 19)) * (1 - disc(5, X - 13, Y + 13))
    (row,) = houghly.measure(shot(200 - 150 * hole), ROUGHLY)
    assert miss(row) < 0.04
    assert 0.6 < row["coverage"] < 0.9


@pytest.mark.parametrize(("gap", "share"), [(3, 0.25), (4, 0.25), (4, 0.1), (5, 0.1), (5, 0.5)])
def test_a_chamfer_is_told_from_its_hole(gap, share):
    (row,) = houghly.measure(shot(40 + 160 * (1 - share * disc(20 + gap)) * (1 - disc(20))), {**ROUGHLY, "r": 20})
    assert abs(row["r"] - 20) < min(0.1, 0.02 + 2 * row["r_error"])
    assert row["r_error"] < 0.3


@pytest.mark.parametrize("radius", [20, 700])
def test_a_thin_crack_lowers_the_coverage_wherever_it_is(radius):
    middle = radius + 20
    sound = 200 - 150 * disc(radius, middle, middle, (2 * middle, 2 * middle)).astype(np.float32)
    for turn in np.arange(6) * 0.61:
        ends = [np.rint(middle + r * np.array([np.cos(turn), np.sin(turn)])).astype(int) for r in (radius, radius + 10)]
        cracked = shot(cv2.line(sound.copy(), *ends, 50, 2))
        assert 0.9 < houghly.measure(cracked, {"x": middle, "y": middle, "r": radius})["coverage"][0] < 1
    assert houghly.measure(shot(sound), {"x": middle, "y": middle, "r": radius})["coverage"][0] == 1


def test_form_is_the_peak_to_valley_of_lobes():
    rows, columns = np.ogrid[:100, :120]
    lobes = 0.4 * np.cos(3 * np.arctan2(rows - Y, columns - X))
    assert houghly.measure(shot(50 + 150 * disc(20 + lobes)), ROUGHLY)["form"][0] == pytest.approx(0.8, abs=0.08)


def test_an_edge_of_colour_alone_is_found():
    image = shot(np.array([200, 80, 100]) + disc(20)[..., None] * [-120, 61, 0])
    assert miss(houghly.measure(image, ROUGHLY)[0]) < 0.05


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"), [("u2", 200, 0), ("f4", 1e-6, 0), ("f8", 1, 1e5), ("i2", 1, -900)]
)
def test_the_scale_of_the_levels_does_not_matter(dtype, gain, offset):
    assert miss(houghly.measure((shot(50 + 150 * disc(20)) * float(gain) + offset).astype(dtype), ROUGHLY)[0]) < 0.03


def test_a_long_reach_finds_an_edge_that_is_far_off():
    assert miss(houghly.measure(shot(50 + 150 * disc(20)), {"x": 67, "y": 45, "r": 28}, reach=20)[0]) < 0.03


@pytest.mark.parametrize("grain", [0.3, 1.5, 3])
def test_texture_hardly_ever_passes_for_an_edge(grain):
    rng = np.random.default_rng(0)
    texture = cv2.GaussianBlur(rng.normal(0, 1, (500, 500)), (0, 0), grain)
    image, (x, y) = np.uint8((128 + 20 * texture / texture.std()).clip(0, 255)), rng.uniform(60, 400, (2, 200))
    for shapes in {"x": x, "y": y, "r": np.full(200, 20)}, {"x1": x, "y1": y, "x2": x + 60, "y2": y + 30}:
        assert np.mean(houghly.measure(image, shapes)["coverage"] > 0) <= 0.02


def test_the_rows_of_any_detector_go_straight_in():
    image = houghly.read(ROOT / "samples/plate.png")
    for detector, field in (
        (houghly.circles, "r"),
        (houghly.ellipses, "a"),
        (houghly.segments, "y1"),
        (houghly.lines, "y1"),
    ):
        rows = detector(image)[:2]
        assert np.abs(houghly.measure(image, rows)[field] - rows[field]).max() < 0.5
    assert len(houghly.measure(image, houghly.circles(image)[:0])) == 0


def test_a_list_and_a_stack_give_the_rows_of_their_images():
    images = [shot(50 + 150 * disc(radius)) for radius in (19, 21, -1)]
    alone = np.concatenate([houghly.measure(image, ROUGHLY) for image in images])
    np.testing.assert_array_equal(np.concatenate(houghly.measure(images, ROUGHLY))["r"], alone["r"])
    table = houghly.measure(np.stack(images), ROUGHLY, axes="NHW")
    np.testing.assert_array_equal(table["r"], alone["r"])
    assert table["image"].tolist() == [0, 1, 2]
    assert np.isnan(alone["r"]).tolist() == [False, False, True]


def test_millimetres_hold_across_a_distorted_and_tilted_field():
    camera, distortion = (
        np.array([[500, 0, 321], [0, 505, 238], [0, 0, 1.0]]),
        np.array([-0.25, 0.08, 0.001, -0.001, 0]),
    )
    rvec, tvec = np.array([0.35, -0.25, 0.1]), np.array([0, 0, 100.0])
    fine = (np.mgrid[:1440, :1920][::-1].reshape(2, -1).T[:, None] - 1.0) / 3
    rays = cv2.undistortPoints(fine, camera, distortion)[:, 0]
    plane = cv2.perspectiveTransform(rays[None], np.linalg.inv(np.c_[cv2.Rodrigues(rvec)[0][:, :2], tvec]))[0]
    inside = np.hypot(*((plane + 17.5) % 35 - 17.5).T).reshape(1440, 1920) < 5
    image = shot(cv2.resize(200 - 150 * np.float32(inside), (640, 480), interpolation=cv2.INTER_AREA))
    centres = np.array([(x, y, 0) for x in (-35, 0, 35) for y in (-35.0, 0, 35)])
    x, y = cv2.projectPoints(centres, rvec, tvec, camera, distortion)[0][:, 0].T
    shapes = {"x": x, "y": y, "r": np.full(9, 23)}
    rows = houghly.measure(image, shapes, camera=camera, distortion=distortion, plane=(rvec, tvec), reach=10)
    assert np.abs([rows["x"] - centres[:, 0], rows["y"] - centres[:, 1], rows["r"] - 5]).max() < 0.01
    assert houghly.distance(rows[0], rows[8])[0] == pytest.approx(70 * 2**0.5, abs=0.01)


@pytest.mark.parametrize(
    ("shapes", "options", "words"),
    [
        ({"x": 1, "y": 2}, {}, "point"),
        ({"x": 1, "y": 2, "r": -3}, {}, "radius"),
        (ROUGHLY, {"reach": 0}, "reach"),
        (ROUGHLY, {"pixel_size": -1}, "pixel_size"),
        (ROUGHLY, {"camera": np.eye(3)}, "plane"),
    ],
)
def test_bad_input_is_named(shapes, options, words):
    with pytest.raises(ValueError, match=words):
        houghly.measure(np.zeros((9, 9), np.uint8), shapes, **options)


@pytest.mark.skipif(not (DATA / "parts").is_dir(), reason="needs the photographs of parts")
def test_real_circlips_have_one_radius():
    template, scene = (
        houghly.Template(houghly.read(DATA / "parts/clips_template.png")),
        houghly.read(DATA / "parts/clips_scene.png"),
    )
    radii = [
        houghly.measure(scene, template.place({"x": 101, "y": 111, "r": 88}, match))["r"][0]
        for match in template.find(scene)
    ]
    assert len(radii) == 3
    assert np.ptp(radii) < 1
