"""`lines3d`: the wires of a power line, the four small clouds, and clouds of millions of points."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

import houghly
from bench import cpu
from bench.case import Case, Setup
from bench.job import WrongAnswerError, as_bytes, checked_medians_ms
from bench.results import MET, MISSED, Row
from bench.workloads import Array
from houghly._native import run_command

WIRE_CLASS = 14
NEAR_M, NEAR_TARGET = 0.5, 0.9
PEER_MS, PEER_NEAR = 15_000, 0.66
PEER_NOTE = "The OpenCV column is hough-3d-line-detector: its stated figure, not measured in this run"
LINE_COUNTS = {"attpc_a": 3, "attpc_b": 4, "synthetic_a": 4, "synthetic_b": 4}


def _corridor(setup: Setup) -> Path:
    return setup.workloads.data / "points" / "powerline_corridor.laz"


def _ends(rows: Array) -> Array:
    return np.stack([np.column_stack([rows[axis + end] for axis in "xyz"]) for end in "12"], axis=1)


def _wire_points(setup: Setup) -> Array:
    with TemporaryDirectory() as folder:
        labels, table = Path(folder, "labels.csv"), Path(folder, "table.csv")
        options = ["--class", WIRE_CLASS, "--labels", labels, "-o", table, "--device", "cpu"]
        if run_command(["houghly", "lines3d", *map(str, [_corridor(setup), *options])]):
            raise WrongAnswerError("the command failed")
        return np.loadtxt(labels, delimiter=",", skiprows=1, usecols=(1, 2, 3))


def _share_near(points: Array, rows: Array) -> float:
    nearest = np.full(len(points), np.inf)
    for start, end in _ends(rows):
        along = np.clip((points - start) @ (end - start) / np.sum((end - start) ** 2), 0, 1)
        nearest = np.minimum(nearest, np.linalg.norm(points - start - np.outer(along, end - start), axis=1))
    return float(np.mean(nearest <= NEAR_M))


class Wires:
    name = "lines3d, power line, class 14"

    def measure(self, setup: Setup) -> list[Row]:
        points = _wire_points(setup)
        expected = houghly.lines3d(points, device="cpu")
        if (share := _share_near(points, expected)) < NEAR_TARGET:
            raise WrongAnswerError(f"only {share:.0%} of the points are near a segment")
        ours = partial(houghly.lines3d, points, device=setup.device)
        if setup.device != "cpu":
            (ours_ms,) = checked_medians_ms(as_bytes(expected), ours)
            target_ms = PEER_MS / 50
            return [Row(self.name, MET if ours_ms <= target_ms else MISSED, {"Python": ours_ms, "Target": target_ms})]
        rows = []
        for threads in sorted({1, setup.threads}):
            houghly.set_threads(threads)
            (ours_ms,) = checked_medians_ms(as_bytes(expected), ours)
            rows.append(cpu.ratio_row(self.name, threads, ours_ms, PEER_MS, 50))
        rows[-1].notes.append(PEER_NOTE)
        return rows


def _survey(count: int, seed: int) -> tuple[Array, int]:
    """Ground, a tenth as much noise above it, and wires of 500 points that make up a fifth; and how many wires."""
    rng, side, wires = np.random.default_rng(seed), np.sqrt(count) / 2, count // 2500
    points = rng.random((count, 3))
    points *= [side, side, 0.1]
    on_wires, noise = points[: 500 * wires].reshape(wires, 500, 3), points[500 * wires :][: count // 14]
    noise[:, 2] *= 1000
    turns = rng.uniform(0, np.pi, wires)
    spans = 60 * np.column_stack([np.cos(turns), np.sin(turns), rng.uniform(-0.1, 0.1, wires)])
    starts = rng.uniform([0, 0, 15], [side, side, 90], (wires, 3))
    on_wires[:] = starts[:, None] + rng.random((wires, 500, 1)) * spans[:, None] + rng.normal(0, 0.03, on_wires.shape)
    points += [600_000, 5_000_000, 0]
    return points, wires


def _search_survey(count: int, setup: Setup) -> tuple[float, float, float]:
    """The time in milliseconds, the process's peak memory in MB, and the segments found for each wire."""
    points, wires = _survey(count, setup.workloads.seed)
    houghly.set_threads(setup.threads)
    houghly.lines3d(points[:1000], device=setup.device)
    start = perf_counter()
    rows = houghly.lines3d(points, device=setup.device)
    time_ms = 1000 * (perf_counter() - start)
    # `getrusage` would count the peak of the process that started this one.
    peak_kb = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return time_ms, int(peak_kb) / 1024, len(rows) / wires


@dataclass(frozen=True)
class Survey:
    """One call, which is to take at most 15 times as long as one on a tenth of the points."""

    count: int

    @property
    def name(self) -> str:
        return f"lines3d, {self.count:,} points"

    def measure(self, setup: Setup) -> list[Row]:
        # A new process for each, so that its peak memory is its own.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as child:
            small, large = child.map(partial(_search_survey, setup=setup), [self.count // 10, self.count])
        (small_ms, small_mb, _), (time_ms, peak_mb, per_wire) = small, large
        if abs(per_wire - 1) > 0.02:
            raise WrongAnswerError(f"{per_wire:.3f} segments for each wire")
        figures = {"Threads": setup.threads, "houghly": time_ms} if setup.device == "cpu" else {"Python": time_ms}
        note = f"Peak memory {peak_mb:,.0f} MB, input included; a tenth takes {small_ms:,.0f} ms and {small_mb:,.0f} MB"
        return [Row(self.name, MET if time_ms <= 15 * small_ms else MISSED, figures, [note])]


class Accuracy:
    name = "lines3d"

    def measure(self, setup: Setup) -> list[Row]:
        find = partial(houghly.lines3d, device=setup.device)
        right = sum(len(find(_corridor(setup).with_name(f"{name}.dat"))) == n for name, n in LINE_COUNTS.items())
        share = _share_near(_wire_points(setup), find(_corridor(setup), classes=WIRE_CLASS))
        counts = {"houghly": float(right), "Target": len(LINE_COUNTS)}
        shares = {"houghly": share, "OpenCV": PEER_NEAR, "Target": NEAR_TARGET}
        return [
            Row("lines3d, small clouds with the right count", MET if right == len(LINE_COUNTS) else MISSED, counts),
            Row("lines3d, wire points within 0.5 m", MET if share >= NEAR_TARGET else MISSED, shares, [PEER_NOTE]),
        ]


ACCURACY = [Accuracy()]

CPU: list[Case] = [Wires(), Survey(10_000_000)]

GPU = CPU
