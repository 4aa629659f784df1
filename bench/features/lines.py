"""Hough lines as OpenCV defines them, and `lines` with no options."""

from functools import partial

import cv2
import numpy as np

import houghly
from bench.case import Setup
from bench.cpu import NEVER_SLOWER, CpuCase
from bench.features import edges
from bench.gpu import GpuCase
from bench.job import Job
from bench.results import MET, MISSED, Row
from bench.scores import lines as score
from bench.timing import Call
from bench.workloads import Array

DEGREE = np.pi / 180


def _opencv_lines(edge_map: Array, votes: int) -> Array:
    lines: Array | None = cv2.HoughLines(edge_map, 1, DEGREE, votes)
    # Before 5.1, OpenCV gives None for no lines.
    return np.empty((0, 1, 2), np.float32) if lines is None else lines


def _hough_lines(votes: int) -> Job:
    return Job(
        f"cv2.HoughLines {votes}",
        partial(houghly.cv2.HoughLines, rho=1, theta=DEGREE, threshold=votes),
        timer=f"hough-lines {votes}",
        opencv=partial(_opencv_lines, votes=votes),
    )


LINES = Job("lines", houghly.lines, timer="lines")


def _peer(image: Array) -> Call:
    """OpenCV with the thresholds at which it gives as many edges and, ties apart, as many lines."""
    high = edges.high_for_as_many_edges(image)
    peaks = cv2.HoughLinesWithAccumulator(edges.opencv_edges(image, high), 1, DEGREE, 1).reshape(-1, 3)
    votes = int(peaks[min(len(houghly.lines(image, device="cpu")), len(peaks) - 1), 2])
    return lambda: _opencv_lines(edges.opencv_edges(image, high), votes)


class BestTen:
    """Whether the best lines of a photograph are real ones, each given once."""

    name = "lines, best 10"
    TARGET = 0.9

    def measure(self, setup: Setup) -> list[Row]:
        def ours(image: Array) -> Array:
            lines = houghly.lines(image, device=setup.device)
            return np.column_stack([lines["rho"], np.radians(lines["theta_deg"])])

        def opencv(image: Array) -> Array:
            return _opencv_lines(edges.opencv_canny(image), score.MIN_LENGTH)[:, 0]

        (share, repeats), (peer_share, peer_repeats) = (
            score.best_lines(detect, setup.workloads.photo_paths()) for detect in (ours, opencv)
        )
        return [
            Row(
                f"{self.name}, share that are real",
                MET if share >= self.TARGET else MISSED,
                {"houghly": share, "OpenCV": peer_share, "Target": self.TARGET},
            ),
            Row(
                f"{self.name}, repeats in all",
                MISSED if repeats else MET,
                {"houghly": repeats, "OpenCV": peer_repeats, "Target": 0},
            ),
        ]


ACCURACY = [BestTen()]

CPU = [
    CpuCase(_hough_lines(50), "sizes/edges_160", NEVER_SLOWER),
    CpuCase(_hough_lines(150), "sizes/edges_640", 3, threaded_target=5),
    CpuCase(_hough_lines(500), "sizes/edges_1920", 3, threaded_target=5),
    CpuCase(_hough_lines(800), "sizes/edges_3840", 3, threaded_target=5),
    CpuCase(_hough_lines(150), "tiles", 3, first=100),
    CpuCase(_hough_lines(150), "frames", 3, first=60),
    CpuCase(LINES, "sizes/gray_160", NEVER_SLOWER, peer=_peer),
    *(CpuCase(LINES, workload, 3, peer=_peer) for workload in edges.GREY),
]

GPU = [
    GpuCase(LINES, "sizes/gray_1920", "host", 0.47, opencv_cuda=0.95),
    GpuCase(_hough_lines(150), "sizes/edges_640", "resident", 0.057, opencv_cuda=0.115),
    GpuCase(_hough_lines(500), "sizes/edges_1920", "resident", 0.078, opencv_cuda=0.157),
    GpuCase(_hough_lines(800), "sizes/edges_3840", "resident", 0.167, opencv_cuda=0.334),
    GpuCase(_hough_lines(150), "tiles", "host", 15, opencv_cuda=1410, paper="977 on an RTX 4090, its own crops"),
    GpuCase(_hough_lines(150), "frames", "host", 14, opencv_cuda=137, paper="292 on an RTX 4090"),
]
