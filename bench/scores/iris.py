"""Scores pupils and irises against labelled eyes."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from bench.workloads import Array, read_grey

REPEATS = 3
SIDE = 240


def scenes(folder: Path, seed: int) -> Iterator[tuple[Array, Array, float]]:
    """Eyes, the x, y and r of their pupil and iris, and the zoom. Shift and zoom defeat a constant answer."""
    rng = np.random.default_rng(seed)
    for name, *labels in REPEATS * list(csv.reader((folder / "circles.csv").read_text().splitlines()))[1:]:
        zoom = 2 ** rng.uniform(-0.5, 0.5)
        shift = SIDE / 2 - 100 * zoom + rng.uniform(-30, 30, 2)
        warp = np.c_[zoom * np.eye(2), shift]
        image = cv2.warpAffine(read_grey(folder / name), warp, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        yield image, zoom * np.array(labels[:6], float).reshape(2, 3) + np.r_[shift, 0], zoom


def shares_right(detect: Callable[[Array], Array | None], folder: Path, seed: int) -> list[float]:
    """Of the pupils, and of the irises. `detect` gives the x, y and r of both, or None."""
    right = [judge(detect(image), truth, zoom) for image, truth, zoom in scenes(folder, seed)]
    return [float(share) for share in np.mean(right, axis=0)]


def judge(found: Array | None, truth: Array, zoom: float) -> tuple[bool, bool]:
    """A pupil must be within 3 pixels before zooming, and an iris's radius within 10%.

    The labels give the iris's centre only roughly, so it may be off by a quarter of the radius.
    """
    if found is None:
        return False, False
    (pupil_shift, pupil_growth), (iris_shift, iris_growth) = ((np.hypot(x, y), r) for x, y, r in abs(found - truth))
    return bool(max(pupil_shift, pupil_growth) <= 3 * zoom), bool(max(4 * iris_shift, 10 * iris_growth) <= truth[1, 2])
