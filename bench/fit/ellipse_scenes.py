"""Labelled pictures for fitting the rule that accepts ellipses: those of circles seen from the side, and some more."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from bench.fit.circle_scenes import Canvas, Rng, Scene, cover, log_uniform
from bench.workloads import Array, oval_depth

LEAST_SEMI_AXIS = 3.0


@dataclass
class OvalScene:
    """As `Scene`, with rows of x, y, a, b and the angle."""

    image: Array
    ellipses: Array
    optional: Array
    unlabelled: float = 0.02
    weight: float = 1.0
    strictness: float = 1.0


def mapped(ellipses: Array, affine: Array) -> Array:
    """Ellipses under an affine map of two rows."""
    x, y, a, b, angle = np.reshape(ellipses, (-1, 5)).T
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    axes, lengths, _ = np.linalg.svd(
        affine[:, :2] @ np.array([[a * cos, b * sin], [-a * sin, b * cos]]).transpose(2, 0, 1)
    )
    angle = np.degrees(np.arctan2(-axes[:, 1, 0], axes[:, 0, 0])) % 180
    return np.column_stack([np.column_stack([x, y]) @ affine[:, :2].T + affine[:, 2], lengths, angle])


def tilted(scene: Scene, rng: Rng) -> OvalScene:
    """A picture of circles, sheared and narrowed."""
    height, width = scene.image.shape
    ratio, shear = (1, 0) if rng.random() < 0.4 else (rng.uniform(0.3, 1), rng.uniform(-0.5, 0.5))
    sheared = np.array([[1, shear, max(0, -shear * height)], [0, 1, 0]], float)
    wide = round(width + abs(shear) * height)
    image = cv2.warpAffine(
        scene.image, sheared, (wide, height), flags=cv2.INTER_CUBIC, borderValue=[float(np.median(scene.image))]
    )
    image = cv2.resize(image, (round(ratio * wide), height), interpolation=cv2.INTER_AREA)
    ratio = image.shape[1] / wide
    affine = sheared * [[ratio], [1]] + [[0, 0, (ratio - 1) / 2], [0, 0, 0]]
    true, optional = (
        mapped(np.array([*((x, y, r, r, 0) for x, y, r in discs), *more]), affine)
        for discs, more in ((scene.circles, []), (scene.optional, scene.flat))
    )
    is_due = true[:, 3] > LEAST_SEMI_AXIS
    return OvalScene(
        image, true[is_due], np.r_[optional, true[~is_due]], scene.unlabelled, scene.weight, scene.strictness
    )


def ovals(rng: Rng, photos: list[Array]) -> OvalScene:
    """Ellipses of any ratio that overlap, lie in each other, jut out or are drawn as strokes."""
    largest = log_uniform(rng, 5, 300)
    canvas = Canvas(rng, photos, int(np.clip(5 * largest, 128, 480)), max(1.2, largest / 20))
    least, rows = LEAST_SEMI_AXIS * max(canvas.sigma, 1), []
    phases, rims, shown = np.exp(2j * np.pi * np.arange(40) / 40), np.empty((0, 40)), np.empty((0, 40), bool)
    for _ in range(rng.integers(2, 9)):
        a, (x, y), angle = largest * rng.uniform(0.4, 1), rng.uniform(0, canvas.side, 2), rng.uniform(0, 180)
        b, is_stroke = a * rng.uniform(0.2, 1), rng.random() < 0.2
        while b > least + 3 * is_stroke:
            levels, offset = canvas.patch(x, y, a + 2)
            depth, ground = oval_depth(offset, a, b, angle), float(np.median(levels))
            alpha = cover(rng.uniform(0.5, 1.5) - np.abs(depth)) if is_stroke else cover(depth)
            levels += (ground + canvas.contrast(b / (1 + 3 * is_stroke), ground) - levels) * alpha
            shown &= is_stroke | (oval_depth(rims - complex(x, y), a, b, angle) < 0)
            rim = complex(x, y) + (a * phases.real + 1j * b * phases.imag) * np.exp(-1j * np.radians(angle))
            in_view = (np.minimum(rim.real, rim.imag) > 1) & (np.maximum(rim.real, rim.imag) < canvas.side - 2)
            rows.append((x, y, a, b, angle))
            rims, shown = np.r_[rims, [rim]], np.r_[shown, [in_view]]
            inset = (1.5 * least + 3 * is_stroke) * rng.uniform(1, 3) if rng.random() < 0.3 else a
            a, b = a - inset * a / b, b - inset
    found, is_due = np.reshape(rows, (-1, 5)), shown.mean(1) > 0.45
    return OvalScene(canvas.shoot().image, found[is_due], found[~is_due], weight=2)


def dots(rng: Rng, photos: list[Array]) -> OvalScene:
    """A calibration target of dots or rings, seen from the side, that runs off the picture."""
    a = log_uniform(rng, 6, 30)
    canvas = Canvas(rng, photos, int(9 * a), 1.2)
    b, angle, turn = max(a * rng.uniform(0.35, 1), 4.5), rng.uniform(0, 180), np.exp(2j * np.pi * rng.random())
    lattice = (np.mgrid[-9:10, -9:10].reshape(2, -1).T + rng.random(2)) @ [1, 1j] * rng.uniform(2.8, 4) * turn
    unit = np.r_[lattice, np.exp(2j * np.pi * np.arange(40) / 40)]
    seen = (a * unit.real + 1j * b * unit.imag) * np.exp(-1j * np.radians(angle))
    centres, rim = seen[:-40] + canvas.side / 2 * (1 + 1j), seen[-40:]
    step, rows, shown = canvas.contrast(b / 4, float(np.median(canvas.levels))), [], []
    for sign, share in [(1, 1), (-1, 0.5)][: 1 + (b > 9 and rng.random() < 0.5)]:
        for centre in centres:
            points = centre + share * rim
            in_view = (np.minimum(points.real, points.imag) > 0) & (
                np.maximum(points.real, points.imag) < canvas.side - 1
            )
            if in_view.any():
                levels, offset = canvas.patch(centre.real, centre.imag, a + 2)
                levels += sign * step * cover(oval_depth(offset, share * a, share * b, angle))
                rows.append((centre.real, centre.imag, share * a, share * b, angle))
                shown.append(in_view.mean())
    found, is_due = np.reshape(rows, (-1, 5)), np.array(shown) > 0.42
    return OvalScene(canvas.shoot().image, found[is_due], found[~is_due])


def nuts(rng: Rng, photos: list[Array]) -> OvalScene:
    """Polygons of five to eight sides, seen from the side and large enough to show their corners."""
    canvas, ratio = Canvas(rng, photos, 320, 1.2), rng.uniform(0.5, 1)
    for corners in rng.choice([5, 6, 6, 8], 10):
        r = corners**2 / 2.5 * log_uniform(rng, 1, 3)
        if place := canvas.place(r, may_jut=False):
            levels, offset = canvas.patch(*place, r)
            offset = offset * np.exp(2j * np.pi * rng.random())
            normals = np.exp(2j * np.pi * (np.arange(corners) / corners + rng.random()))
            sides = ((offset.real + 1j * offset.imag / ratio)[..., None] * normals).real
            ground = float(np.median(levels))
            levels += (ground + canvas.contrast(r / 4, ground) - levels) * cover(
                r * np.cos(np.pi / corners) - sides.max(2)
            )
    return OvalScene(canvas.shoot().image, np.empty((0, 5)), np.empty((0, 5)))


OVAL_GENERATORS: dict[Callable[[Rng, list[Array]], OvalScene], int] = {ovals: 20, dots: 4, nuts: 4}
"""Each with its share of the pictures."""
