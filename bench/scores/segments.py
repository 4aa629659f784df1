"""Scores a photograph's segments against its labelled ones, a pixel of length at a time."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree

from bench.scores.lines import LABEL_OFFSET
from bench.workloads import Array, read_photo

MAX_DISTANCE = 2.0
MAX_ANGLE_DEG = 10.0


def f_and_mean_length(detect: Callable[[Array], Array], photos: list[Path]) -> tuple[float, float]:
    """Breaking a segment into pieces costs nothing in F, so the mean length goes with it.

    `detect` gives rows of x1, y1, x2, y2. Beside each photograph is a CSV file of the same.
    """
    hits = found = labelled = count = 0
    for path in photos:
        segments = detect(read_photo(path))
        labels = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1, ndmin=2) - LABEL_OFFSET
        photo_hits, photo_found, photo_labelled = judge(segments, labels)
        hits, found, labelled = hits + photo_hits, found + photo_found, labelled + photo_labelled
        count += len(segments)
    return 2 * hits / max(found + labelled, 1), found / max(count, 1)


def judge(segments: Array, labels: Array) -> tuple[int, int, int]:
    """Counts the samples that match one to one, those of the segments, and those of the labels."""
    (found, found_angles), (true, true_angles) = _samples(segments), _samples(labels)
    near = KDTree(found).sparse_distance_matrix(KDTree(true), MAX_DISTANCE, output_type="ndarray")
    near = near[abs(np.sin(found_angles[near["i"]] - true_angles[near["j"]])) <= np.sin(np.radians(MAX_ANGLE_DEG))]
    # The largest matching is the largest flow from a source, through the samples, to a sink.
    source = len(found) + len(true)
    sink = source + 1
    tails = np.r_[np.full(len(found), source), near["i"], len(found) : source].astype(np.int32)
    heads = np.r_[: len(found), near["j"] + len(found), np.full(len(true), sink)].astype(np.int32)
    graph = csr_array((np.ones_like(tails), (tails, heads)), shape=(sink + 1, sink + 1))
    return int(maximum_flow(graph, source, sink).flow_value), len(found), len(true)


def _samples(segments: Array) -> tuple[Array, Array]:
    """Points about a pixel apart along the segments, and their directions."""
    steps = segments[:, 2:] - segments[:, :2]
    counts = np.linalg.norm(steps, axis=1).round().astype(int)
    owners = np.repeat(np.arange(len(segments)), counts)
    along = (np.arange(len(owners)) - (counts.cumsum() - counts)[owners] + 0.5) / counts[owners]
    return segments[owners, :2] + along[:, None] * steps[owners], np.arctan2(steps[owners, 1], steps[owners, 0])
