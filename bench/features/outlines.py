"""`Outlines`: the best 10 places for any of a prism's 4,408 outlines in a photograph."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

import houghly
from bench import cpu, prism
from bench.case import Case, Setup
from bench.job import WrongAnswerError, as_bytes, checked_medians_ms
from bench.results import MET, MISSED, Row
from bench.timing import Call
from bench.workloads import Array, read_photo

SMALL, LARGE = (200, 150), (640, 480)
BEST = 10
SAMPLE_STEP = 137
"""Gives 33 outlines of all the sizes. OpenCV would take 20 seconds over all of them, each time."""
TOLERANCE = 1.1 / 4095
"""One step of a score, and the rounding of float32."""


def _filter(evidence: Array, points: Array) -> Call:
    """The kernel is as small as it can be, and is made off the clock."""
    low, high = np.minimum(points.min(0), 0), np.maximum(points.max(0), 0)
    kernel = np.zeros((high - low + 1)[::-1], np.float32)
    kernel[tuple((points - low).T[::-1])] = 1 / len(points)
    return partial(cv2.filter2D, evidence, -1, kernel, anchor=tuple((-low).tolist()), borderType=cv2.BORDER_CONSTANT)


def _evidence(image: Array) -> Array:
    distance = cv2.distanceTransform(255 - houghly.edges(image, device="cpu"), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(np.rint(7 - 2 * distance).clip(0) / 7, np.float32)


def _typical_photograph(setup: Setup, size: tuple[int, int]) -> Array:
    """The one with the median number of edges, since pruning saves less the more there are."""
    photos = [
        cv2.resize(read_photo(path), size, interpolation=cv2.INTER_AREA) for path in setup.workloads.photo_paths()
    ]
    photos.sort(key=lambda photo: int(np.count_nonzero(houghly.edges(photo, device="cpu"))))
    return photos[len(photos) // 2]


def peer_sample(image: Array, seed: int) -> list[Call]:
    """OpenCV's calls for some of the prism's outlines."""
    evidence = _evidence(image)
    return [_filter(evidence, points) for points in prism.outlines(seed)[::SAMPLE_STEP]]


@dataclass(frozen=True)
class Search:
    size: tuple[int, int]
    exhaustive: bool

    @property
    def name(self) -> str:
        return f"Outlines, {self.size[0]}x{self.size[1]}, {'exhaustive' if self.exhaustive else 'pruned'}"

    def prepare(self, setup: Setup) -> tuple[list[bytes], Call, list[Call]]:
        """The right answer, houghly's call, and a sample of OpenCV's."""
        image = _typical_photograph(setup, self.size)
        points, evidence = prism.outlines(setup.workloads.seed), _evidence(image)
        outlines, sample = houghly.Outlines(points), peer_sample(image, setup.workloads.seed)
        best, (scores, _) = (
            outlines.find(image, limit=BEST, exhaustive=True, device="cpu"),
            outlines.map(image, device="cpu"),
        )
        if len(best) < BEST or abs(best[0]["score"] - scores.max()) > TOLERANCE:
            raise WrongAnswerError("the rows do not start at the top of the map")
        if any((np.asarray(call()) > scores + TOLERANCE).any() for call in sample):
            raise WrongAnswerError("filter2D finds an outline that beats the map")
        for x, y, number, score in best.tolist():
            if abs(np.asarray(_filter(evidence, points[number])())[y, x] - score) > TOLERANCE:
                raise WrongAnswerError(f"filter2D gives outline {number} another score at {x}, {y}")
        ours = partial(outlines.find, image, limit=BEST, exhaustive=self.exhaustive, device=setup.device)
        return as_bytes(best), ours, sample


@dataclass(frozen=True)
class CpuSearch(Search):
    target: float

    def measure(self, setup: Setup) -> list[Row]:
        expected, ours, sample = self.prepare(setup)
        count = len(prism.outlines(setup.workloads.seed))
        rows = [
            cpu.ratio_row(self.name, threads, ours_ms, peer_ms / len(sample) * count, self.target)
            for threads, ours_ms, peer_ms in cpu.race(setup, expected, ours, sample)
        ]
        rows[-1].notes.append(f"OpenCV is timed on {len(sample)} of the {count} outlines")
        return rows


@dataclass(frozen=True)
class GpuSearch(Search):
    target: float
    peers: str

    def measure(self, setup: Setup) -> list[Row]:
        expected, ours, _ = self.prepare(setup)
        (ours_ms,) = checked_medians_ms(expected, ours)
        figures = {"Python": ours_ms, "Target": self.target}
        return [Row(f"{self.name}, host", MET if ours_ms <= self.target else MISSED, figures, [self.peers])]


CPU: list[Case] = [
    CpuSearch(SMALL, True, cpu.NEVER_SLOWER),
    CpuSearch(SMALL, False, cpu.NEVER_SLOWER),
    CpuSearch(LARGE, True, 6),
    CpuSearch(LARGE, False, 20),
]

GPU: list[Case] = [
    GpuSearch(size, exhaustive, target, peers)
    for size, target, peers in [
        (SMALL, 2, "Stated: PyTorch FFT 4.75. The paper: 41,470 on a GeForce 4"),
        (LARGE, 12, "Stated: PyTorch FFT 37"),
    ]
    for exhaustive in (False, True)
]
