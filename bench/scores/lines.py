"""Scores a photograph's best lines against its labelled segments."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.workloads import Array, read_photo

BEST = 10
MAX_DISTANCE = 2.0
MAX_ANGLE_DEG = 2.0
MIN_LENGTH = 60
LABEL_OFFSET = 0.75
"""The labels count from one. Taking this from them fits the photographs' gradients best."""


def best_lines(detect: Callable[[Array], Array], photos: list[Path]) -> tuple[float, int]:
    """The share of the best lines that are real, and the number of repeats among them.

    `detect` gives rows of rho and theta in radians, best first; a line it does not give is a miss.
    Beside each photograph is a CSV file of x1, y1, x2, y2.
    """
    real = repeats = 0
    for path in photos:
        segments = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1, ndmin=2)
        photo_real, photo_repeats = judge(detect(read_photo(path))[:BEST], segments - LABEL_OFFSET)
        real, repeats = real + photo_real, repeats + photo_repeats
    return real / (BEST * len(photos)), repeats


def judge(lines: Array, segments: Array) -> tuple[int, int]:
    """Counts the real lines and the repeats.

    A line follows the segments that lie near it at both ends and run its way. It is real if they
    add up to `MIN_LENGTH`, unless better real lines follow most of that length: then it is a repeat.
    """
    starts, ends = segments[:, :2], segments[:, 2:]
    lengths = np.linalg.norm(ends - starts, axis=1)
    taken = np.zeros(len(segments), bool)
    real = repeats = 0
    for rho, theta in lines:
        normal = np.array([np.cos(theta), np.sin(theta)])
        start_offsets, end_offsets = starts @ normal - rho, ends @ normal - rho
        is_near = np.maximum(abs(start_offsets), abs(end_offsets)) <= MAX_DISTANCE
        is_parallel = abs(end_offsets - start_offsets) <= lengths * np.sin(np.radians(MAX_ANGLE_DEG))
        followed = is_near & is_parallel
        length = lengths[followed].sum()
        if length < MIN_LENGTH:
            continue
        if lengths[followed & taken].sum() > length / 2:
            repeats += 1
        else:
            real += 1
            taken |= followed
    return real, repeats


def changes(before: Array, after: Array) -> tuple[int, int, int]:
    """How many lines there were, how many of them are still found, and how many others. Each is its two ends."""

    def distances(ends: Array, lines: Array) -> Array:
        along = lines[:, 1] - lines[:, 0]
        normals = along[:, ::-1] * [-1, 1] / np.linalg.norm(along, axis=1, keepdims=True)
        farther_end: Array = abs(((ends[:, None] - lines[None, :, :1]) * normals[None, :, None]).sum(3)).max(2)
        return farther_end

    is_same = np.minimum(distances(before, after), distances(after, before).T) < 2 * MAX_DISTANCE
    return len(before), int(is_same.any(1).sum()), int((~is_same.any(0)).sum())
