"""GPU rows: milliseconds from Python and from Rust, beside the peers'."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

from bench import timer
from bench.case import Setup
from bench.job import Job, as_batch, check, checked_medians_ms
from bench.results import FAILED, MET, MET_IN_RUST, MISSED, SKIPPED, Row
from bench.timing import Call, medians_ms
from bench.workloads import Array

UNWRITTEN = 1
"""Fills a map beforehand. It is neither 0 nor 255, so a pixel left unwritten fails the check."""


@dataclass(frozen=True)
class GpuCase:
    job: Job
    workload: str
    memory: Literal["resident", "host"]
    target: float
    opencv_cuda: float | None = None
    """A stated figure: OpenCV CUDA has no binary package to time here."""
    paper: str | None = None
    rivals: Mapping[str, Callable[[Any], Call]] = field(default_factory=dict)
    """Timed here. Each prepares its call for a CUDA tensor."""

    @property
    def name(self) -> str:
        return f"{self.job.name}, {self.workload.removeprefix('sizes/')}, {self.memory}"

    def measure(self, setup: Setup) -> list[Row]:
        source = setup.workloads.load(self.workload)
        expected = self.job.expected(source)
        row = Row(self.name, SKIPPED, notes=[f"The paper: {self.paper}"] if self.paper else [])
        has_torch = find_spec("torch") is not None

        if self.memory == "host" or has_torch:
            (row.figures["Python"],) = checked_medians_ms(expected, self._python_call(source, setup))
        else:
            row.notes.append("From Python this needs torch")
        try:
            if setup.timer:
                request = f"{self.memory} {self.job.timer}"
                row.figures["Rust"], answers = timer.run(setup.timer, setup.device, request, as_batch(source))
                check(answers, expected, "Rust")
            row.verdict = self._verdict(row.figures)
        except OSError as error:
            row.verdict = FAILED
            row.notes.append(f"The Rust timer failed: {error}")
        row.figures["Target"] = self.target
        if self.opencv_cuda:
            row.figures["OpenCV CUDA"] = self.opencv_cuda
        for name, prepare in self.rivals.items():
            try:
                (row.figures[name],) = medians_ms(prepare(to_gpu(source)))
            except Exception as error:  # A missing or broken rival takes nothing from our figures.
                row.notes.append(f"{name} was not timed: {error}")
        return [row]

    def _python_call(self, source: Array | list[Array], setup: Setup) -> Call:
        place = to_gpu if self.memory == "resident" else lambda array: array
        options = {"device": setup.device}
        if self.job.out_keyword:
            options[self.job.out_keyword] = place(np.full_like(source, UNWRITTEN))
        call = partial(self.job.ours, place(source), **options)
        return finished(call) if self.memory == "resident" and self.job.out_keyword else call

    def _verdict(self, times: dict[str, float]) -> str:
        if not times:
            return SKIPPED
        if times.get("Python", math.inf) <= self.target:
            return MET
        return MET_IN_RUST if times.get("Rust", math.inf) <= self.target else MISSED


def finished(call: Call) -> Call:
    """The same call, with a wait for the GPU: one that gives a map there returns before it is written."""
    wait = import_module("torch").cuda.current_stream().synchronize

    def call_and_wait() -> object:
        answer = call()
        wait()
        return answer

    return call_and_wait


def to_gpu(source: Any) -> Any:
    if isinstance(source, list):
        return [to_gpu(item) for item in source]
    # By name, since torch is no dependency of the package or of its checks.
    return import_module("torch").from_numpy(source).cuda()
