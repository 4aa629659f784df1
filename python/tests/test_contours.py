"""Contours through Python and the command, with the formats that join their points."""

import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

import houghly

SVG = "{http://www.w3.org/2000/svg}"


def picture():
    """A disc, and a step from the top to the bottom."""
    y, x = np.mgrid[:90, :140]
    return np.uint8(40 + 150 * np.clip(30.5 - np.hypot(x - 45.3, y - 44.6), 0, 1) + 100 * (x >= 110))


def command(*arguments):
    subprocess.run([sys.executable, "-m", "houghly", *map(str, arguments)], check=True, capture_output=True)


def test_points_lie_on_the_outlines_in_order(device):
    points = houghly.contours(picture(), device=device)
    disc, step = (points[points["contour"] == index] for index in range(2))
    assert len(step) + len(disc) == len(points)
    assert np.allclose(step["x"], 109.5)
    assert step["y"].tolist() == list(range(89, -1, -1))
    assert set(step["angle_deg"].tolist()) == {0}
    assert disc[0] == disc[-1]
    assert np.hypot(disc["x"] - 45.3, disc["y"] - 44.6) == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize("angle_deg", range(0, 90, 11))
def test_a_rectangle_is_closed_round_its_corners(angle_deg):
    y, x = np.mgrid[-50:50, -50:50]
    turned = (x + 0.3 + 1j * y) * np.exp(1j * np.radians(angle_deg))
    levels = 60 + 120 * np.clip(np.minimum(35 - abs(turned.real), 22 - abs(turned.imag)) + 0.5, 0, 1)
    points = houghly.contours(np.uint8(levels + np.random.default_rng(angle_deg).normal(0, 2, levels.shape)))
    assert points[0] == points[-1]


def test_strength_is_in_the_units_of_thresholds():
    strength = houghly.contours(picture())["strength"][-1]
    assert [houghly.edges(picture(), high=share * strength)[:, 105:].any() for share in (0.98, 1.02)] == [True, False]
    assert houghly.contours(picture() / np.float32(1e9))["strength"][-1] == pytest.approx(strength / 1e9, rel=0.01)


def test_a_drawing_joins_only_the_points_of_one_contour():
    drawn = houghly.draw(picture(), houghly.contours(picture()))
    is_inked = drawn[..., 1] > drawn[..., 0].astype(int) + 30
    assert is_inked[:, 109:111].any(1).all()
    assert not is_inked[:, 78:108].any()


def test_each_format_has_the_same_points(tmp_path):
    source = tmp_path / "a <b> & c.png"
    cv2.imwrite(source, picture())
    # The second run replaces the first's files.
    for ending in ["csv", "geojson", "svg"] * 2:
        command("contours", source, "-o", tmp_path / f"out.{ending}")
    points = houghly.contours(picture())
    points["x"], points["y"] = points["x"].round(3), points["y"].round(3)
    lines = [np.c_[points["x"], points["y"]][points["contour"] == index] for index in range(2)]

    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(int(row["contour"]), float(row["x"])) for row in rows] == points[["contour", "x"]].tolist()

    features = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert [feature["geometry"]["coordinates"] for feature in features] == [line.tolist() for line in lines]
    assert features[1]["properties"] == {"source": str(source), "frame": 0, "width": 140, "height": 90, "contour": 1}

    root = ElementTree.parse(tmp_path / "out.svg").getroot()
    assert root.get("viewBox") == "-0.5 -0.5 140 90"
    assert root.find(f"{SVG}g/{SVG}title").text == f"{source}, frame 0"
    disc, step = (path.get("d") for path in root.iter(f"{SVG}path"))
    assert (step.endswith("Z"), disc.endswith("Z")) == (False, True)
    assert np.loadtxt(disc.strip("MZ").split(), delimiter=",") == pytest.approx(lines[0][:-1], abs=1e-3)


def test_a_blank_image_gives_an_empty_drawing(tmp_path):
    cv2.imwrite(tmp_path / "blank.png", np.zeros((20, 30), np.uint8))
    command("contours", tmp_path / "blank.png", "-o", tmp_path / "out.svg")
    assert not list(ElementTree.parse(tmp_path / "out.svg").iter(f"{SVG}path"))
