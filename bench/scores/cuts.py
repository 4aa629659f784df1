"""Scores edits against labelled ones. An edit is a row of its first and last frame, counted from 0."""

import csv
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


def judge(answers: list[Array], truths: list[Array]) -> Score:
    """Pools the edits of all the videos."""
    hits = exact = 0
    for answer, truth in zip(answers, truths, strict=True):
        middle, gap = answer.mean(1, keepdims=True), np.abs(answer[:, None] - truth).max(2)
        hits += len(assign((middle >= truth[:, 0] - TOLERANCE) & (middle <= truth[:, 1] + TOLERANCE), gap)[0])
        exact += len(assign(gap <= TOLERANCE, gap)[0])
    rows = sum(map(len, answers + truths))
    return Score(2 * hits / rows, 2 * exact / rows)
