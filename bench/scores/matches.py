"""Scores the poses of a template against the true ones. A pose is a row of x, y, degrees and scale."""

from typing import NamedTuple

import numpy as np

from bench.scores.pairing import assign
from bench.workloads import Array

PART_TOLERANCE = (3, 3, 0.05)
PAIR_TOLERANCE = (2, 2, 0.02)
"""Pixels, degrees, and a share of the true scale."""


class Score(NamedTuple):
    hits: int
    f: float
    position_error: float
    angle_error: float
    """The errors are medians over the hits, in pixels and degrees."""


def judge(answers: list[Array], truths: list[Array], tolerance: tuple[float, float, float]) -> Score:
    """Pools the poses of all the scenes."""
    errors: list[Array] = []
    for answer, truth in zip(answers, truths, strict=True):
        dx, dy, turn, growth = np.moveaxis(answer[:, None] - truth, 2, 0)
        error = np.abs(np.dstack([np.hypot(dx, dy), (turn + 180) % 360 - 180, growth / truth[:, 3]]))
        errors.extend(error[assign(np.all(error <= tolerance, axis=2), error[..., 0])])
    position, angle, _ = np.median(errors, axis=0) if errors else [np.nan] * 3
    return Score(len(errors), 2 * len(errors) / sum(map(len, answers + truths)), float(position), float(angle))
