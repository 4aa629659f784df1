"""`measure`, beside the profiles and least squares that SciPy's users write."""

from functools import partial

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.optimize import least_squares
from scipy.special import ndtr

import houghly
from bench.case import Setup
from bench.cpu import race, ratio_row
from bench.job import WrongAnswerError
from bench.results import Row
from bench.workloads import Array

REACH = 6
CELL = 80


def sieve(seed: int) -> tuple[Array, Array]:
    """1,000 holes with radii from 10 to 30, and their x, y and r."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:CELL, :CELL]
    holes = np.c_[rng.uniform(38, 42, (1000, 2)), rng.uniform(10, 30, 1000)]
    cells = np.array([200 - 150 * ndtr(r - np.hypot(x - x0, y - y0)) for x0, y0, r in holes])
    levels = cells.reshape(25, 40, CELL, CELL).swapaxes(1, 2).reshape(25 * CELL, 40 * CELL)
    holes[:, :2] += CELL * np.mgrid[:25, :40].reshape(2, -1)[::-1].T
    return np.rint(levels + rng.normal(0, 3, levels.shape)).clip(0, 255).astype(np.uint8), holes


def _scipy(image: Array, circles: Array) -> Array:
    """A profile for every two pixels of rim, the parabola through its steepest slope, and a robust fit."""
    offsets = np.arange(-REACH - 1, REACH + 1.1, 0.5)
    fitted = []
    for x, y, r in circles:
        turns = np.linspace(0, 2 * np.pi, int(np.pi * r), endpoint=False)
        cos, sin, rays = np.cos(turns), np.sin(turns), np.arange(len(turns))
        places = [y + np.outer(sin, r + offsets), x + np.outer(cos, r + offsets)]
        slopes = abs(np.gradient(map_coordinates(image, places, float, order=1), axis=1))
        peaks = slopes[:, 1:-1].argmax(1) + 1
        before, at, after = (slopes[rays, peaks + step] for step in (-1, 0, 1))
        radii = r + offsets[peaks] + 0.25 * (before - after) / np.minimum(before - 2 * at + after, -1e-9)
        points = x + radii * cos, y + radii * sin
        fitted.append(least_squares(_misses, (x, y, r), loss="soft_l1", f_scale=0.3, args=points).x)
    return np.array(fitted)


def _misses(circle: Array, x: Array, y: Array) -> Array:
    return np.asarray(np.hypot(x - circle[0], y - circle[1]) - circle[2])


class Holes:
    name = "measure, 1,000 circles"

    def measure(self, setup: Setup) -> list[Row]:
        image, truth = sieve(setup.workloads.seed)
        rough = truth + np.random.default_rng(0).uniform(-1.5, 1.5, truth.shape)
        ours = partial(houghly.measure, image, dict(zip("xyr", rough.T, strict=True)), reach=REACH, device="cpu")
        rows = ours()
        if not abs(np.c_[rows["x"], rows["y"], rows["r"]] - truth).max() < 0.1:
            raise WrongAnswerError("a hole is more than 0.1 px off")
        times = race(setup, [rows.tobytes()], ours, [partial(_scipy, image, rough)], rounds=3)
        return [ratio_row(self.name, *figures, 50) for figures in times]


CPU = [Holes()]
