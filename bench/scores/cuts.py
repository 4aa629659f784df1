"""Scores edits against labelled ones. An edit is a row of its first and last frame, counted from 0."""

import csv
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.scores.pairing import assign
from bench.workloads import Array

TOLERANCE = 2
"""Frames."""


class Score(NamedTuple):
    f: float
    """An answer is right if its middle is within the tolerance of an edit."""
    extent_f: float
    """An answer is right if both its ends are within the tolerance of an edit's."""


def labels(folder: Path) -> dict[str, Array]:
    """The edits of each video, by its file name."""
    rows = list(csv.reader((folder / "transitions.csv").read_text().splitlines()))[1:]
    return {name: np.array([row[2:4] for row in rows if row[0] == name], float) for name, *_ in rows}


def broadcast_labels(folder: Path) -> dict[Path, Array]:
    """The edits of each clip, from the table of kind, first and last beside it."""
    read = partial(np.loadtxt, delimiter=",", skiprows=1, usecols=(1, 2), ndmin=2)
    return {path.with_suffix(".mp4"): read(path) for path in sorted(folder.glob("*.csv"))}


def _gaps(answer: Array, truth: Array) -> Array:
    return np.asarray(np.abs(answer[:, None] - truth).max(2))


def matched(answer: Array, truth: Array) -> tuple[Array, Array]:
    """The rows that are right, and the edits that they find."""
    middle = answer.mean(1, keepdims=True)
    return assign((middle >= truth[:, 0] - TOLERANCE) & (middle <= truth[:, 1] + TOLERANCE), _gaps(answer, truth))


def gradual_share(answers: list[Array], truths: list[Array]) -> float:
    """The share of the gradual edits that are found."""
    found = np.vstack([truth[matched(answer, truth)[1]] for answer, truth in zip(answers, truths, strict=True)])
    return float(np.count_nonzero(np.diff(found)) / np.count_nonzero(np.diff(np.vstack(truths))))


def judge(answers: list[Array], truths: list[Array]) -> Score:
    """Pools the edits of all the videos."""
    hits = exact = 0
    for answer, truth in zip(answers, truths, strict=True):
        gap = _gaps(answer, truth)
        hits += len(matched(answer, truth)[0])
        exact += len(assign(gap <= TOLERANCE, gap)[0])
    rows = sum(map(len, answers + truths))
    return Score(2 * hits / rows, 2 * exact / rows)
