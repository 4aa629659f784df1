"""Every image function on inputs that nothing was tuned to, beside OpenCV and on each device."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import cv2
import numpy as np

import houghly
from bench.case import Setup
from bench.features import circles, edges, segments
from bench.job import as_batch, as_bytes, check
from bench.results import MET, MISSED, Row
from bench.timing import Call, medians_ms
from bench.untuned import INPUTS, Untuned, as_bytes_of_grey
from bench.workloads import Array

SLOW_SECONDS = 0.25
"""A call that takes this long is timed once."""
MOST_FOR_AUTO = 2.0
"""`auto` is much slower than the better device at this many times as long."""


class Trial(NamedTuple):
    name: str
    ours: Callable[..., Any]
    source: Array | list[Array]
    opencv: Callable[[Array], object] | None = None


def _opencv_edges(image: Array) -> Array:
    return edges.opencv_edges(as_bytes_of_grey(image), 100)


def _trials(untuned: Untuned, setup: Setup) -> Iterator[Trial]:
    source = untuned.make(setup.workloads.data, setup.workloads.seed)
    hough: dict[str, Any] = {"rho": 1, "theta": np.pi / 180, "threshold": min(untuned.size) // 2}
    if as_batch(source)[0].dtype == np.uint8:
        yield Trial("Canny", edges.CANNY.ours, source, edges.opencv_canny)
        maps = houghly.cv2.Canny(source, edges.LOW, edges.HIGH, device="cpu")
        yield Trial("HoughLines", partial(houghly.cv2.HoughLines, **hough), maps, partial(cv2.HoughLines, **hough))
    yield Trial("edges", houghly.edges, source, _opencv_edges)
    yield Trial("lines", houghly.lines, source, lambda image: cv2.HoughLines(_opencv_edges(image), **hough))
    yield Trial("segments", houghly.segments, source, lambda image: segments.ed_lines(as_bytes_of_grey(image))())
    yield Trial("circles", houghly.circles, source, lambda image: circles.ed_circles(as_bytes_of_grey(image)))
    yield Trial("iris", houghly.iris, source)
    if untuned.count <= 100:
        shape = np.array([[5, 5], [55, 5], [55, 20], [25, 20], [25, 55], [5, 55]])
        template = houghly.Template(cv2.fillPoly(np.full((60, 60), 40, np.uint8), [shape], [200]))
        yield Trial("Template", template.find, source)


def _warm_ms(call: Call) -> float:
    """For a call that has been made once."""
    start = perf_counter()
    call()
    seconds = perf_counter() - start
    return 1000 * seconds if seconds > SLOW_SECONDS else medians_ms(call, rounds=2)[0]


def _opencv_ms(untuned: Untuned, setup: Setup, name: str) -> float:
    cv2.setNumThreads(1)
    trial = next(trial for trial in _trials(untuned, setup) if trial.name == name)
    opencv, images = trial.opencv, as_batch(trial.source)[:1000]
    assert opencv
    opencv(images[0][:1000, :1000])
    return _warm_ms(lambda: [opencv(image) for image in images]) * untuned.count / len(images)


@dataclass(frozen=True)
class BesideOpenCv:
    untuned: Untuned

    @property
    def name(self) -> str:
        return str(self.untuned)

    def measure(self, setup: Setup) -> list[Row]:
        houghly.set_threads(1)
        row = Row(self.name, MET)
        for name, ours, source, opencv in _trials(self.untuned, setup):
            if not opencv:
                continue
            ours(source, device="cpu")
            ours_ms = _warm_ms(partial(ours, source, device="cpu"))
            try:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                    row.figures[name] = child.submit(_opencv_ms, self.untuned, setup, name).result() / ours_ms
            except (BrokenProcessPool, cv2.error):
                row.notes.append(f"OpenCV's peer of {name} crashes")
        row.verdict = MET if min(row.figures.values()) >= 1 else MISSED
        return [row]


@dataclass(frozen=True)
class OnEachDevice:
    untuned: Untuned

    @property
    def name(self) -> str:
        return str(self.untuned)

    def measure(self, setup: Setup) -> list[Row]:
        rows = {device: Row(f"{self.name}, {device}", "") for device in ("cpu", setup.device, "auto")}
        for name, ours, source, _ in _trials(self.untuned, setup):
            expected = None
            for device, row in rows.items():
                answer = as_bytes(ours(source, device=device))
                check(answer, expected := expected or answer, f"{name} on {device}")
                row.figures[name] = _warm_ms(partial(ours, source, device=device))
        cpu, gpu, auto = (row.figures for row in rows.values())
        is_near_best = all(auto[name] < MOST_FOR_AUTO * min(cpu[name], gpu[name]) for name in auto)
        rows["auto"].verdict = MET if is_near_best else MISSED
        return list(rows.values())


CPU = [BesideOpenCv(untuned) for untuned in INPUTS]
GPU = [OnEachDevice(untuned) for untuned in INPUTS]
