"""Real parts, found with no options. The places are model-labelled, with the help of a correlation search."""

import numpy as np
import pytest

import houghly
from scenes import DATA, needs_data

pytestmark = needs_data


def grid(columns, rows):
    return [(x, y) for x in columns for y in rows]


def assert_parts(found, whole, *, cut=(), pixels):
    """Each whole part is found once, and nothing else is, but for parts that the border cuts."""
    places = np.array([*whole, *cut], float)
    is_near = np.hypot(found["x"][:, None] - places[:, 0], found["y"][:, None] - places[:, 1]) <= pixels
    assert found[~is_near.any(axis=1)].tolist() == [], "false matches"
    assert is_near.sum(axis=0)[: len(whole)].tolist() == [1] * len(whole)
    assert is_near.sum(axis=0).max() == 1


def find(name, crop=np.s_[:], extension="png"):
    template = houghly.Template(houghly.read(DATA / "parts" / f"{name}_template.png")[crop])
    return template.find(houghly.read(DATA / "parts" / f"{name}_scene.{extension}"))


def test_overlapping_clips_beside_a_washer():
    found = np.sort(find("clips"), order="x")
    assert_parts(found, [(169, 345), (357, 169), (465, 198)], pixels=4)
    assert found["angle_deg"] == pytest.approx([348, 26, 68], abs=3)


def test_leds():
    columns = (352, 717, 1077, 1443)
    whole = grid(columns, 60 + 129.7 * np.arange(9))
    cut = grid(columns, [1228]) + grid([-10], 60 + 129.7 * np.arange(10))
    assert_parts(find("leds"), whole, cut=cut, pixels=12)


def test_trapezoids():
    rows = 196 + 455 * np.arange(7)
    upright, turned = (1008, 2878), (1977,)
    found = find("trapezoids", extension="jpg")
    cut = grid(upright + turned, rows[[0, 6]]) + grid((110, 3845), rows)
    assert_parts(found, grid(upright + turned, rows[1:6]), cut=cut, pixels=30)
    is_turned = np.abs(found["x"][:, None] - (110, *turned, 3845)).min(axis=1) < 100
    assert np.cos(np.radians(found["angle_deg"])) == pytest.approx(np.where(is_turned, -1, 1), abs=0.002)


def test_the_housing():
    found = find("housing", crop=np.s_[100:380, 105:530])
    assert_parts(found, [(316, 256)], pixels=4)
    assert found["angle_deg"] == pytest.approx([340], abs=2)


def test_both_keys():
    """The second is no copy: it has another bow, stamp and cut. A low `min_score` must still place it."""
    template, scene = (
        houghly.read(DATA / "photos" / f"generalized_hough_mini_{name}.jpg") for name in ("template", "image")
    )
    assert_parts(houghly.Template(template).find(scene), [(49, 82)], cut=[(120, 191)], pixels=8)
    found = np.sort(houghly.Template(template).find(scene, min_score=0.2), order="x")
    assert_parts(found, [(49, 82), (120, 191)], pixels=8)
    assert (found["angle_deg"] + 10) % 360 - 10 == pytest.approx([0, 122], abs=6)


@pytest.mark.parametrize(("top", "copy"), [(914, (350, 320)), (915, (354, 969))])
def test_a_fit_that_slipped_to_a_parallel_edge_is_brought_back(top, copy):
    scene = houghly.read(DATA / "parts" / "leds_scene.png")
    found = houghly.Template(scene[top : top + 102, 1373:1513]).find(scene)
    assert np.hypot(found["x"] - copy[0], found["y"] - copy[1]).min() < 4
