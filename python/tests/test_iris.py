import numpy as np
import pytest

import houghly
from scenes import PHOTOGRAPHS, ROOT, assert_same, facets

EYES = ROOT.parent / "shared" / "data" / "iris" / "inp"


def eye(shift=0):
    y, x = np.mgrid[:240, :320]
    inside = [y < 70, np.hypot(x - 162 - shift, y - 121) < 30, np.hypot(x - 160 - shift, y - 120) < 80]
    return np.select(inside, [170, 20, 110], 220).astype(np.uint8)


def test_both_circles_are_found_and_drawn(device):
    found = houghly.iris(eye(), device=device)
    assert found.dtype.names[:7] == ("pupil_x", "pupil_y", "pupil_r", "iris_x", "iris_y", "iris_r", "score")
    assert found.dtype.names[7:] == ("pupil_a", "pupil_b", "pupil_angle_deg", "iris_a", "iris_b", "iris_angle_deg")
    assert found[0].tolist()[:7] == pytest.approx((162, 121, 30, 160, 120, 80, 1), abs=0.25)
    assert found[0][["pupil_a", "pupil_b", "iris_a", "iris_b"]].tolist() == pytest.approx((30, 30, 80, 80), abs=0.5)
    changed = (houghly.draw(eye(), found) != eye()[..., None]).any(axis=2)
    assert changed[121, [192, 210, 240]].tolist() == [True, False, True]


def test_a_pupil_alone_is_drawn_but_not_unwrapped(device):
    y, x = np.mgrid[:240, :320]
    image = np.where(np.hypot((x - 150) / 30, (y - 120) / 20) < 1, 30, 100 + x // 8).astype(np.uint8)
    found = houghly.iris(image, device=device)
    assert found[0][["pupil_x", "pupil_a", "pupil_b"]].tolist() == pytest.approx((150, 30, 20), abs=0.4)
    assert [name for name in found.dtype.names if np.isnan(found[0][name])] == [
        name for name in found.dtype.names if name.startswith("iris")
    ]
    changed = (houghly.draw(image, found) != image[..., None]).any(axis=2)
    assert changed[[120, 100, 90], [180, 150, 150]].tolist() == [True, True, False]
    with pytest.raises(houghly.Error, match=r"^row.*no iris"):
        houghly.unwrap_iris(image, found)


def lidded(pupil=25, iris_level=100, white=200, lid=-70, roll_deg=0, noise=2):
    y, x = np.mgrid[:300, :300] - 150.0
    cos, sin = np.cos(np.radians(roll_deg)), np.sin(np.radians(roll_deg))
    across, down, distance = x * cos - y * sin, x * sin + y * cos, np.hypot(x, y)
    levels = np.select([down < lid + across**2 / 500, distance < pupil, distance < 70], [160, 20, iris_level], white)
    return (levels + np.random.default_rng(0).normal(0, noise, levels.shape)).round().astype(np.uint8)


@pytest.mark.parametrize("lid", [-55, -40, -15])
def test_no_roll_makes_a_lid_the_iris(lid):
    found = np.concatenate(houghly.iris([lidded(lid=lid, roll_deg=roll) for roll in range(0, 360, 15)]))
    assert np.abs(np.c_[found["iris_x"], found["iris_y"], found["iris_r"]] - (150, 150, 70)).max() < 5


def test_noise_in_a_lone_pupil_is_no_pupil():
    for pupil in (25, 35):
        for lid in (-0.4, -0.2):
            for noise in (2, 4):
                (found,) = houghly.iris(lidded(pupil, 120, 120, lid * pupil, noise=noise))
                assert found["pupil_r"] == pytest.approx(pupil, rel=0.1)


def test_the_lids_are_no_iris_when_its_sides_are_hidden():
    y, x = np.mgrid[:300, :300] - 150
    image = np.where(abs(y) > 52 - x**2 / 250, 160, lidded()).astype(np.uint8)
    (found,) = houghly.iris(image[:, 85:215])
    assert found["pupil_r"] == pytest.approx(25, abs=0.5)
    assert np.isnan(found["iris_r"])


def test_a_pupil_may_fill_the_picture():
    (found,) = houghly.iris(houghly.read(ROOT / "samples/eye.jpg")[112:192, 164:244])
    assert found["pupil_r"] == pytest.approx(27, abs=1)


def test_a_snug_mask_does_not_shrink_the_iris():
    for radius in range(66, 84, 2):
        (found,) = houghly.iris(lidded(), mask=np.hypot(*(np.mgrid[:300, :300] - 150)) < radius)
        assert found["iris_r"] == pytest.approx(70, abs=1) or (radius < 80 and np.isnan(found["iris_r"]))


def test_a_poor_fit_scores_low():
    y, x = np.mgrid[:240, :320]
    distance, turn = np.hypot(x - 160, y - 120), np.arctan2(y - 120, x - 160)
    blots = [np.where(distance < 30 + ripple * np.sin(7 * turn), 30, 100 + x // 8) for ripple in (0, 5)]
    clean, ragged = (houghly.iris(blot.astype(np.uint8), sensitivity=10)["score"].sum() for blot in blots)
    assert clean > 0.85
    assert ragged < 0.5


def test_a_batch_has_a_row_for_each_eye(device):
    images = [eye(), facets(0), eye(20)]
    found = houghly.iris(images, device=device)
    assert [len(rows) for rows in found] == [1, 0, 1]
    assert_same(found, [houghly.iris(image, device="cpu") for image in images])

    first, missing, last = houghly.unwrap_iris(images, found, height=[8, 8, None], errors="return", device=device)
    assert_same(first, houghly.unwrap_iris(images[0], found[0][0], height=8))
    assert "no eye" in str(missing)
    assert (last.shape, last.dtype, np.median(last)) == ((64, 512), np.uint8, 110)


def test_options_reach_the_library():
    assert len(houghly.iris(eye(), limit=0)) == len(houghly.iris(eye(), mask=np.zeros((240, 320)))) == 0
    ring = houghly.unwrap_iris(eye() / 2, houghly.iris(eye()), width=36, height=4)
    assert (ring.shape, ring.dtype, ring[1, 0]) == ((4, 36), np.float32, 55)


def test_bad_arguments_are_named():
    found = houghly.iris(eye())
    with pytest.raises(houghly.Error, match=r"^min_score"):
        houghly.iris(eye(), min_score=2)
    with pytest.raises(houghly.Error, match=r"^width"):
        houghly.unwrap_iris(eye(), found, width=0)
    for row in (None, np.zeros(13), np.tile(found, 2), houghly.lines(eye())):
        with pytest.raises(houghly.Error, match=r"^row"):
            houghly.unwrap_iris(eye(), row)


@pytest.mark.skipif(not (PHOTOGRAPHS and EYES.is_dir()), reason="needs the photographs")
def test_real_eyes_are_told_from_streets(device):
    eyes = [houghly.read(path) for path in sorted(EYES.glob("*[0-9].png"))]
    assert sum(map(len, houghly.iris(eyes, device=device))) >= 0.95 * len(eyes)
    assert not any(map(len, houghly.iris([houghly.read(path) for path in PHOTOGRAPHS], device=device)))
