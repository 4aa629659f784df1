"""Blur, size, light, colour and noise do not change the segments that the defaults find."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

import houghly

CAMERA = Path(__file__).parents[2] / "samples" / "camera.png"


def shot(levels, seed=0, blur=0.8, noise=2):
    blurred = ndimage.gaussian_filter(np.float32(levels), blur, axes=(0, 1))
    return (blurred + np.random.default_rng(seed).normal(0, noise, blurred.shape)).round().clip(0, 255).astype(np.uint8)


def box(shape, half_size, degrees):
    """The coverage of a rectangle in the middle of a picture."""
    y, x = np.indices(shape) - np.reshape(shape, (2, 1, 1)) / 2
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    depth = np.minimum(half_size[0] - abs(x * cos + y * sin), half_size[1] - abs(y * cos - x * sin))
    return (depth + 0.5).clip(0, 1)


def lengths(found):
    return np.hypot(found["x2"] - found["x1"], found["y2"] - found["y1"])


def points(found, scale=1):
    ends = (np.array(found[["x1", "y1", "x2", "y2"]].tolist()) + 0.5) / scale - 0.5
    return np.vstack([np.linspace(end[:2], end[2:], int(np.hypot(*(end[2:] - end[:2]))) + 1) for end in ends])


@pytest.mark.parametrize(("blur", "noise"), [(1, 2), (2, 5), (4, 2), (8, 2), (8, 5)])
@pytest.mark.parametrize("seed", [100, 101])
def test_a_defocused_rectangle_has_four_sides(device, seed, blur, noise):
    image = shot(90 + 60 * box((700, 800), (240, 200), seed % 10 * 20 + 9), seed, blur, noise)
    assert sorted(lengths(houghly.segments(image, device=device))) == pytest.approx([400, 400, 480, 480], rel=0.13)


@pytest.mark.parametrize("window", [256, 400])
@pytest.mark.parametrize("blur", [3, 8])
def test_windows_give_a_soft_edge_once(tmp_path, window, blur):
    image = shot(90 + 60 * box((900, 1200), (440, 280), 14), 1, blur, 4)
    cv2.imwrite(str(tmp_path / "soft.tif"), image)
    found = houghly.Windows(tmp_path / "soft.tif", "segments", window=window).run()
    assert sorted(lengths(found)) == pytest.approx([560, 560, 880, 880], rel=0.1)


@pytest.mark.parametrize("grain", [0, 1, 2, 4, 8, 16])
def test_noise_of_any_grain_has_none(grain):
    noise = ndimage.gaussian_filter(np.random.default_rng(grain).normal(size=(480, 640)), grain)
    assert len(houghly.segments(shot(128 + 25 * noise / noise.std(), blur=0, noise=0))) == 0


def test_colours_of_equal_luma_have_their_sides(device):
    cover = box((300, 300), (90, 90), 10)[..., None]
    image = shot(cover * (200, 40, 30) + (1 - cover) * (50, 120, 40), noise=4)
    assert lengths(houghly.segments(image, device=device)) == pytest.approx([180] * 4, abs=4)


@pytest.mark.parametrize("radius", [60, 150, 400])
def test_a_disc_has_no_tangents(radius):
    depth = radius - np.hypot(*(np.indices((2 * radius + 60,) * 2) - radius - 30.3))
    assert len(houghly.segments(shot(40 + 150 * (depth + 0.5).clip(0, 1)))) == 0


@pytest.mark.parametrize("pitch", [6, 8, 12])
def test_a_grating_gives_every_line_once(pitch):
    image = np.full((300, 400), 220)
    image[30 : 30 + 20 * pitch : pitch, 40:360] = 60
    found = houghly.segments(shot(image))
    assert np.sort(found["y1"]) == pytest.approx(30 + pitch * np.arange(20), abs=0.3)


@pytest.mark.parametrize("thickness", [18, 30, 60, 120])
@pytest.mark.parametrize("degrees", [0, 25, 45, 100])
def test_a_thick_line_of_a_map_is_found(thickness, degrees):
    found = houghly.segments(edges=box((900, 900), (400, thickness / 2), degrees) > 0.5)
    assert lengths(found) == pytest.approx([800], abs=thickness / 3)
    assert points(found).mean(axis=0) == pytest.approx([450, 450], abs=thickness / 6)


@pytest.mark.parametrize(
    ("change", "scale"),
    [
        (lambda image: ndimage.zoom(np.float32(image), 4, grid_mode=True, mode="nearest"), 4),
        (lambda image: np.uint16(image * np.linspace(16, 256, image.shape[1])), 1),
        (lambda image: np.pad(np.uint16(image) * 4 + 30000, (0, 64)), 1),
    ],
    ids=["enlarged", "shaded", "filled border"],
)
def test_a_photograph_keeps_its_segments(change, scale):
    image = np.asarray(houghly.read(CAMERA))
    before = points(houghly.segments(image, min_length=25))
    distances, _ = KDTree(points(houghly.segments(change(image)), scale)).query(before)
    assert (distances < 2).mean() > 0.8


def test_sensitivity_admits_weaker_segments():
    image = houghly.read(CAMERA)
    fewer, usual, more = (len(houghly.segments(image, sensitivity=value)) for value in (0.5, 1, 2))
    assert 0 < fewer < usual < more
