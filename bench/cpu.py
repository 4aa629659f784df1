"""CPU rows: how many times faster houghly is than OpenCV, given the same number of threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from operator import call

import cv2

import houghly
from bench.case import Setup
from bench.job import Job, as_batch, checked_medians_ms
from bench.results import MET, MISSED, Row
from bench.timing import ROUNDS, Call
from bench.workloads import Array

NEVER_SLOWER = 1.0
"""The target for images below 640x480."""


@dataclass(frozen=True)
class CpuCase:
    job: Job
    workload: str
    target: float
    threaded_target: float | None = None
    """On two cores or more, where that differs."""
    first: int | None = None
    """How much of a batch to take, where all of it would keep OpenCV for minutes."""
    peer: Callable[[Array], Call] | None = None
    """Prepares OpenCV's call for one image, for a job that has no exact twin there."""

    @property
    def name(self) -> str:
        subset = f" (first {self.first})" if self.first else ""
        return f"{self.job.name}, {self.workload.removeprefix('sizes/')}{subset}"

    def measure(self, setup: Setup) -> list[Row]:
        source = setup.workloads.load(self.workload)
        if self.first:
            source = source[: self.first]
        houghly.set_threads(1)
        expected = self.job.expected(source)
        ours = partial(self.job.ours, source, device="cpu")
        peer_calls = [self._peer_call(image) for image in as_batch(source)]
        return [
            ratio_row(self.name, threads, ours_ms, peer_ms, self._target(threads))
            for threads, ours_ms, peer_ms in race(setup, expected, ours, peer_calls)
        ]

    def _peer_call(self, image: Array) -> Call:
        if self.peer:
            return self.peer(image)
        assert self.job.opencv, "a job with no twin in OpenCV needs a peer"
        return partial(self.job.opencv, image)

    def _target(self, threads: int) -> float:
        return self.threaded_target if self.threaded_target and threads > 1 else self.target


def race(
    setup: Setup, expected: list[bytes], ours: Call, peer_calls: list[Call], rounds: int = ROUNDS
) -> Iterator[tuple[int, float, float]]:
    """On one thread and on all: their number, houghly's milliseconds, and those of all the peer's calls."""
    for threads in sorted({1, setup.threads}):
        houghly.set_threads(threads)
        # Several calls are spread over a pool, which is OpenCV's best use of the cores.
        cv2.setNumThreads(threads if len(peer_calls) == 1 else 1)
        with ThreadPoolExecutor(threads) as pool:
            peer = peer_calls[0] if len(peer_calls) == 1 else partial(_call_all, pool, peer_calls)
            ours_ms, peer_ms = checked_medians_ms(expected, ours, peer, rounds=rounds)
        yield threads, ours_ms, peer_ms


def ratio_row(name: str, threads: int, ours_ms: float, peer_ms: float, target: float) -> Row:
    ratio = peer_ms / ours_ms
    figures = {"Threads": threads, "houghly": ours_ms, "OpenCV": peer_ms, "Ratio": ratio, "Target": target}
    return Row(name, MET if ratio >= target else MISSED, figures)


def _call_all(pool: ThreadPoolExecutor, calls: list[Call]) -> list[object]:
    return list(pool.map(call, calls))
