"""Templates, meshes, eyes, edits and overlays do not depend on a picture's extreme levels, nor on its luma alone."""

import numpy as np
import pytest

import houghly
from scenes import ROOT


def sample(name, **options):
    return np.asarray(houghly.read(ROOT / "samples" / name, **options))


def glint(image):
    deep = image.astype(np.float32) / 255
    deep[-image.shape[0] // 10 :, 5 : image.shape[1] // 10] = 1000
    return deep


def hot_pixels(image):
    deep = image.astype(np.uint16) * 16
    deep[np.random.default_rng(1).random(image.shape[:2]) < 0.0005] = 65535
    return deep


def offset_and_fill(image):
    deep = image.astype(np.uint16) * 4 + 30000
    deep[:4] = deep[-4:] = deep[:, :4] = deep[:, -4:] = 0
    return deep


def equal_luma(image):
    red = image.astype(float)
    return np.dstack([red, (110 - 0.299 * red - 0.114 * 60) / 0.587, np.full_like(red, 60)]).round().astype(np.uint8)


EXTREMES = [glint, hot_pixels, offset_and_fill]


def places(rows):
    return np.sort(rows, order="x")[["x", "y"]].tolist()


@pytest.mark.parametrize("change", [*EXTREMES, equal_luma])
def test_parts(change):
    template, scene = houghly.Template(sample("spanner.png")), sample("spanners.jpg")
    expected = places(template.find(scene))
    assert len(expected) == 5
    np.testing.assert_allclose(places(template.find(change(scene))), expected, atol=0.3)


def test_a_template_of_equal_luma():
    template = houghly.Template(equal_luma(sample("spanner.png")))
    assert len(template.find(equal_luma(sample("spanners.jpg")))) == 5


def test_sensitivity_admits_a_part_that_is_mostly_hidden():
    part = sample("spanner.png")
    counts = {0.25: 0, 1: 0, 4: 0}
    for shown in np.linspace(0.15, 0.9, 16):
        scene = np.pad(part, 60, mode="edge")
        scene[:, 60 + round(shown * part.shape[1]) :] = part[0, 0]
        for sensitivity in counts:
            counts[sensitivity] += len(houghly.Template(part, sensitivity=sensitivity).find(scene, limit=1))
    assert counts[0.25] < counts[1] <= counts[4]


def test_cups_beside_a_glint():
    model = houghly.Model(ROOT / "samples/cup.obj", camera=(600, 600, 319.5, 239.5), distance=(450, 600))
    found = model.find(glint(sample("cups.jpg", colour=True)), limit=2)
    np.testing.assert_allclose(sorted(found["translation"].tolist()), [[-110, 40, 480], [120, -50, 560]], atol=3)


def drawn_eye(contrast=1.0):
    """Dim, with a soft limbus, and cropped close."""
    y, x = np.mgrid[:160, :160]
    pupil, iris = np.hypot(x - 81, y - 80) - 16, np.hypot(x - 79, y - 80) - 48
    levels = 15 + contrast * (20 / (1 + np.exp(-pupil / 0.7)) + 20 / (1 + np.exp(-iris / 1.5)))
    return (levels + np.random.default_rng(2).normal(0, 1, levels.shape)).round().astype(np.uint8)


def half_shadow(image):
    return image * (0.125 + 0.875 / (1 + np.exp((image.shape[1] / 2 - np.arange(image.shape[1])) / 4)))


def white_page(image):
    return np.pad(image, 200, constant_values=255)


@pytest.mark.parametrize("change", [*EXTREMES, equal_luma, half_shadow, white_page])
def test_an_eye(change):
    (eye,) = houghly.iris(change(drawn_eye()))
    assert [eye["pupil_r"], eye["iris_r"]] == pytest.approx([16, 47], abs=2)


def test_sensitivity_moves_what_counts_as_an_eye():
    assert [len(houghly.iris(drawn_eye(), sensitivity=sensitivity)) for sensitivity in (0.1, 1)] == [0, 1]
    with pytest.raises(houghly.Error, match="sensitivity"):
        houghly.iris(drawn_eye(), sensitivity=0)


@pytest.mark.parametrize("change", EXTREMES)
def test_edits(change):
    camera, coins = sample("camera.png"), sample("coins.png")
    frames = [camera[100:220, left : left + 160] for left in range(150, 180)]
    frames += [coins[60:180, left : left + 160] for left in range(30)]
    frames += [(frames[-1] * share).astype(np.uint8) for share in np.linspace(1, -1, 30).clip(0)]
    expected = houghly.cuts(frames)
    found = houghly.cuts(map(change, frames))
    assert found["kind"].tolist() == expected["kind"].tolist() == ["cut", "fade_out"]
    np.testing.assert_allclose(found[["first", "last"]].tolist(), expected[["first", "last"]].tolist(), atol=2)


@pytest.mark.parametrize("change", EXTREMES)
def test_overlays(change):
    coins = sample("coins.png")
    shown = houghly.draw(change(coins), np.zeros(coins.shape, bool))[..., 0]
    assert np.median(np.abs(shown.astype(int) - coins)) <= 3
