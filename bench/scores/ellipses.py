"""Scores ellipses against labels. Two match, one to one, if they overlap by a share of their union."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from bench.scores.circles import read_as_stored
from bench.scores.pairing import assign
from bench.workloads import Array

Detector = Callable[[Array], Array]
"""Gives rows of x, y, a, b and the angle, counter-clockwise on screen in degrees."""

ROWS = 200
"""An overlap is summed over so many rows."""


def _spans(ellipses: Array, y: Array) -> tuple[Array, Array]:
    """The left and right ends of each ellipse in some rows."""
    x0, y0, a, b, angle = ellipses.T[..., None]
    cos, sin = np.cos(np.radians(angle)), -np.sin(np.radians(angle))
    reach, lean = (a * sin) ** 2 + (b * cos) ** 2, (a * a - b * b) * sin * cos
    middle, half = x0 + (y - y0) * lean / reach, a * b * np.sqrt((reach - (y - y0) ** 2).clip(0)) / reach
    return middle - half, middle + half


def ellipse_iou(found: Array, true: Array) -> Array:
    """The intersection over the union of each pair."""
    iou = np.zeros((len(found), len(true)))
    i, j = np.nonzero(np.linalg.norm(found[:, None, :2] - true[:, :2], axis=2) < true[:, 2])
    turn = np.radians(true[j, 4])
    reach = np.hypot(true[j, 2] * np.sin(turn), true[j, 3] * np.cos(turn))
    y = true[j, 1:2] + np.outer(reach, (2 * np.arange(ROWS) + 1) / ROWS - 1)
    (left, right), (true_left, true_right) = _spans(found[i], y), _spans(true[j], y)
    both = (np.minimum(right, true_right) - np.maximum(left, true_left)).clip(0).mean(1) * 2 * reach
    iou[i, j] = both / (np.pi * (found[i, 2] * found[i, 3] + true[j, 2] * true[j, 3]) - both)
    return iou


def read_labels(path: Path) -> Array:
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


def photographed(detect: Detector, labels: Iterable[Path]) -> tuple[float, float]:
    """F at overlaps of 0.8 and 0.9, on colour photographs that each have a CSV file."""
    hits, rows = np.zeros(2), 0
    for path in labels:
        iou = ellipse_iou(detect(read_as_stored(path)), read_labels(path))
        hits += [len(assign(iou >= least, 1 - iou)[0]) for least in (0.8, 0.9)]
        rows += sum(iou.shape)
    if not rows:
        raise FileNotFoundError("no labelled ellipses")
    return 2 * hits[0] / rows, 2 * hits[1] / rows
