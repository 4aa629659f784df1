"""Scores circles against labels. Two match, one to one, if their discs overlap by 0.8 of their union."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from bench.scores.pairing import assign
from bench.workloads import Array, disc_scenes, read_grey, read_photo

Detector = Callable[[Array], Array]
"""Gives rows of x, y and r."""

LABEL_OFFSET = {"mini": -0.5, "calibration": 0.5}
"""Taken from the labels to bring them to our pixel centres: the shifts that best fit the gradients."""


def _disc_iou(found: Array, true: Array) -> Array:
    d = np.linalg.norm(found[:, None, :2] - true[:, :2], axis=2).clip(1e-9)
    r, s = found[:, 2:].clip(1e-9), true[:, 2]
    u = np.arccos(((d * d + r * r - s * s) / (2 * d * r)).clip(-1, 1))
    v = np.arccos(((d * d + s * s - r * r) / (2 * d * s)).clip(-1, 1))
    both = r * r * (u - np.sin(2 * u) / 2) + s * s * (v - np.sin(2 * v) / 2)
    return np.asarray(both / (np.pi * (r * r + s * s) - both))


def read_as_stored(labels: Path) -> Array:
    """The RGB picture beside a file of labels, which ignore its EXIF orientation."""
    path = next(path for path in (labels.with_suffix(".jpg"), labels.with_suffix(".png")) if path.exists())
    image = cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise ValueError(f"{path} is not an image")
    return image[..., ::-1].copy()


def photographed(detect: Detector, folder: Path, excuse_inner: bool = False) -> float:
    """F on colour photographs, each with a CSV file of x, y and r.

    A coin has one label, so `excuse_inner` leaves out what lies inside a label and is under 0.85 of its size.
    """
    hits = rows = 0
    for path in sorted(folder.glob("*.csv")):
        answer, truth = detect(read_as_stored(path)), np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
        if excuse_inner:
            reach = np.linalg.norm(answer[:, None, :2] - truth[:, :2], axis=2) + answer[:, 2:]
            answer = answer[~((reach < 1.1 * truth[:, 2]) & (answer[:, 2:] < 0.85 * truth[:, 2])).any(1)]
        iou = _disc_iou(answer, truth)
        hits, rows = hits + len(assign(iou >= 0.8, 1 - iou)[0]), rows + len(answer) + len(truth)
    if not rows:
        raise FileNotFoundError(f"no labels in {folder}")
    return 2 * hits / rows


def hard_discs(detect: Detector, photos: list[Path], seed: int) -> tuple[float, float]:
    """F on `disc_scenes`, and the median error of the centres in pixels."""
    errors: list[float] = []
    rows = 0
    for image, truth in disc_scenes([read_photo(path) for path in photos], np.random.default_rng(seed)):
        answer = detect(image)
        iou = _disc_iou(answer, truth)
        i, j = assign(iou >= 0.8, 1 - iou)
        errors.extend(np.hypot(*(answer[i, :2] - truth[j, :2]).T))
        rows += len(answer) + len(truth)
    return 2 * len(errors) / rows, float(np.median(errors))


def labelled(detect: Detector, folder: Path) -> float:
    """F on a folder of pictures, each with a CSV file of x, y and r, or of x, y and two semi-axes.

    An ellipse counts as the circle of its mean radius. One with an axis ratio under 0.8 need not be
    found, and excuses one otherwise unmatched answer that overlaps it by half.
    """
    hits = rows = 0
    for path in sorted(folder.glob("*.csv")):
        labels = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
        axes = labels[:, 2:4]
        is_round = axes.min(1) >= 0.8 * axes.max(1)
        answer = detect(read_grey(path.with_suffix(".png")))
        iou = _disc_iou(answer, np.c_[labels[:, :2] - LABEL_OFFSET[folder.name], axes.mean(1)])
        matched, _ = assign((iou >= 0.8) & is_round, 1 - iou)
        iou[matched] = 0
        excused, _ = assign((iou >= 0.5) & ~is_round, 1 - iou)
        hits, rows = hits + len(matched), rows + len(answer) - len(excused) + int(is_round.sum())
    if not rows:
        raise FileNotFoundError(f"no labels in {folder}")
    return 2 * hits / rows
