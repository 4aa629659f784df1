"""`segments` with no options, beside EDLines."""

import cv2
import numpy as np

import houghly
from bench.case import Case, Setup
from bench.cpu import NEVER_SLOWER, CpuCase
from bench.features import edges
from bench.gpu import GpuCase
from bench.job import Job
from bench.results import MET, MISSED, Row
from bench.scores import segments as score
from bench.timing import Call
from bench.workloads import Array

SEGMENTS = Job("segments", houghly.segments, timer="segments")


def ed_lines(image: Array) -> Call:
    """EDLines with its defaults, and a detector that is kept from call to call."""
    detector = cv2.ximgproc.createEdgeDrawing()

    def detect() -> Array:
        detector.detectEdges(image)
        return detector.detectLines()

    return detect


class Labelled:
    """How well the segments of a photograph follow its labelled ones, and how whole they are."""

    name = "segments"
    TARGETS = (("F", 0.74), ("mean length", 45))

    def measure(self, setup: Setup) -> list[Row]:
        def ours(image: Array) -> Array:
            found = houghly.segments(image, device=setup.device)
            return np.column_stack([found[field] for field in ("x1", "y1", "x2", "y2")])

        def opencv(image: Array) -> Array:
            return np.asarray(ed_lines(image)(), float).reshape(-1, 4)

        scores = [score.f_and_mean_length(detect, setup.workloads.photo_paths()) for detect in (ours, opencv)]
        return [
            Row(
                f"{self.name}, {measure}",
                MET if figure >= target else MISSED,
                {"houghly": figure, "OpenCV": peer_figure, "Target": target},
            )
            for (measure, target), figure, peer_figure in zip(self.TARGETS, *scores, strict=True)
        ]


class Noise:
    """How many segments noise gives, from white to coarse: the false alarms that the test of significance allows."""

    name = "segments in noise"
    GRAINS = (0.5, 1, 2, 4, 8, 16)

    def measure(self, setup: Setup) -> list[Row]:
        rng, count = np.random.default_rng(100), 0
        for grain in self.GRAINS:
            noise = cv2.GaussianBlur(rng.normal(size=(480, 640)), (0, 0), grain)
            image = (128 + 25 * noise / noise.std()).round().clip(0, 255).astype(np.uint8)
            count += len(houghly.segments(image, device=setup.device))
        return [Row(self.name, MISSED if count else MET, {"houghly": count, "Target": 0})]


ACCURACY: list[Case] = [Labelled(), Noise()]

CPU = [
    CpuCase(SEGMENTS, "sizes/gray_160", NEVER_SLOWER, peer=ed_lines),
    *(CpuCase(SEGMENTS, workload, 2.5, peer=ed_lines) for workload in edges.GREY),
]

GPU = [GpuCase(SEGMENTS, "sizes/gray_1920", "host", 1.5)]
