"""`Template`: one frame as the template of the next, and parts in cluttered scenes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import cv2
import numpy as np

import houghly
from bench import cpu
from bench.case import Case, Setup
from bench.job import WrongAnswerError, as_bytes, checked_medians_ms
from bench.results import MET, MISSED, Row
from bench.scores import matches as score
from bench.searches import FRAME_SIZE, Search, pairs, part_scenes
from bench.timing import Call, medians_ms
from bench.workloads import Array, Workloads

SCALE, SCALE_STEP, ANGLE_STEP_DEG = (0.8, 1.2), 0.04, 4
POSES = list(product(range(0, 360, ANGLE_STEP_DEG), np.linspace(*SCALE, 11)))
"""The 990 of Lucena et al."""
SAMPLED_POSES = POSES[::123]
"""Spread over the angles and the scales. OpenCV would take a minute over all the poses of all the pairs."""
LOW, HIGH = 100, 200
TARGET_F = 0.98

Ours = Callable[[], list[Array]]


def _poses(found: list[Array]) -> list[Array]:
    return [np.column_stack([rows[field] for field in ("x", "y", "angle_deg", "scale")]) for rows in found]


def _truths(searches: list[Search]) -> list[Array]:
    return [search.truth for search in searches]


def _warp(image: Array, angle: float, scale: float) -> Array:
    height, width = image.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, scale)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _find_pairs(searches: list[Search], device: str) -> Ours:
    def find(search: Search) -> Array:
        # The edges of `cv2.Canny`, as the peers have.
        template = houghly.Template(
            search.template,
            scale=SCALE,
            angle_step_deg=ANGLE_STEP_DEG,
            scale_step=SCALE_STEP,
            low=LOW,
            high=HIGH,
            sigma=0,
            norm="l1",
            device=device,
        )
        return template.find(search.scene, limit=1, min_score=0, device=device)

    return lambda: [find(search) for search in searches]


def _check_pairs(found: list[Array], searches: list[Search]) -> str:
    right = score.judge(_poses(found), _truths(searches), score.PAIR_TOLERANCE).hits
    verdict = f"{right} of {len(searches)} are right"
    if right < len(searches):
        raise WrongAnswerError(verdict)
    return verdict


def _ballard(search: Search) -> list[Call]:
    """The scene's edges and the turned frames are made off the clock."""
    scene = search.scene
    edges, dx, dy = cv2.Canny(scene, LOW, HIGH), cv2.Sobel(scene, cv2.CV_32F, 1, 0), cv2.Sobel(scene, cv2.CV_32F, 0, 1)

    def vote(template: Array) -> object:
        detector = cv2.createGeneralizedHoughBallard()
        detector.setCannyLowThresh(LOW)
        detector.setCannyHighThresh(HIGH)
        detector.setMinDist(FRAME_SIZE[0])
        detector.setTemplate(template)
        return detector.detect(edges, dx, dy)

    return [partial(vote, _warp(search.template, *pose)) for pose in SAMPLED_POSES]


def _prepare_part(search: Search, device: str) -> houghly.Template:
    return houghly.Template(search.template, scale=SCALE, device=device)


def _find_parts(searches: list[Search], device: str) -> Ours:
    ready = [(_prepare_part(search, device), search.scene) for search in searches]
    return lambda: [template.find(scene, device=device) for template, scene in ready]


def _check_parts(found: list[Array], searches: list[Search]) -> str:
    f = score.judge(_poses(found), _truths(searches), score.PART_TOLERANCE).f
    if f < TARGET_F:
        raise WrongAnswerError(f"F is {f:.3f}, under {TARGET_F}")
    return f"F is {f:.3f}"


def _match_template(search: Search) -> list[Call]:
    """Every tenth of a pyramid search's first 180 calls: 60 angles and 3 scales, at quarter size."""
    template, scene = (cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA) for image in search[:2])
    poses = list(product(range(0, 360, 6), (0.85, 1, 1.15)))[::10]
    return [partial(cv2.matchTemplate, scene, _warp(template, *pose), cv2.TM_CCOEFF_NORMED) for pose in poses]


@dataclass(frozen=True)
class Searches:
    """A set of searches, which houghly makes one after the other. Its times are the mean for one."""

    name: str
    load: Callable[[Workloads], list[Search]]
    prepare: Callable[[list[Search], str], Ours]
    check: Callable[[list[Array], list[Search]], str]
    """Says how right the answers are, or raises."""

    def expected(self, searches: list[Search]) -> tuple[list[bytes], str]:
        found = self.prepare(searches, "cpu")()
        return as_bytes(found), self.check(found, searches)


@dataclass(frozen=True)
class CpuSearches:
    job: Searches
    target: float
    peer: Callable[[Search], list[Call]]
    peer_calls: int
    """For one search. `peer` gives a sample of them, whose time is scaled."""

    @property
    def name(self) -> str:
        return self.job.name

    def measure(self, setup: Setup) -> list[Row]:
        searches = self.job.load(setup.workloads)
        expected, how_right = self.job.expected(searches)
        sample = [call for search in searches for call in self.peer(search)]
        rows = [
            cpu.ratio_row(self.name, threads, ours / len(searches), peer / len(sample) * self.peer_calls, self.target)
            for threads, ours, peer in cpu.race(setup, expected, self.job.prepare(searches, "cpu"), sample)
        ]
        timed = len(sample) // len(searches)
        rows[-1].notes.append(f"{how_right}. OpenCV is timed on {timed} of each search's {self.peer_calls} poses")
        return rows


@dataclass(frozen=True)
class GpuSearches:
    job: Searches
    target: float
    opencv_cuda: float | None = None

    @property
    def name(self) -> str:
        return f"{self.job.name}, host"

    def measure(self, setup: Setup) -> list[Row]:
        searches = self.job.load(setup.workloads)
        expected, how_right = self.job.expected(searches)
        (total_ms,) = checked_medians_ms(expected, self.job.prepare(searches, setup.device))
        figures = {"Python": total_ms / len(searches), "Target": self.target}
        if self.opencv_cuda:
            figures["OpenCV CUDA"] = self.opencv_cuda
        return [Row(self.name, MET if figures["Python"] <= self.target else MISSED, figures, [how_right])]


class Preparing:
    """The mean time to make the `Template` of a part. It has no peer."""

    name = "Template, preparing a part"
    TARGET_MS = 10

    def measure(self, setup: Setup) -> list[Row]:
        searches = part_scenes(setup.workloads)
        houghly.set_threads(setup.threads)
        (total_ms,) = medians_ms(lambda: [_prepare_part(search, setup.device) for search in searches])
        _check_parts(_find_parts(searches, setup.device)(), searches)
        mean_ms = total_ms / len(searches)
        figures = {"Threads": setup.threads, "houghly": mean_ms} if setup.device == "cpu" else {"Python": mean_ms}
        verdict = MET if mean_ms <= self.TARGET_MS else MISSED
        return [Row(self.name, verdict, figures, [f"The target is {self.TARGET_MS} ms"])]


class Accuracy:
    name = "Template"

    def measure(self, setup: Setup) -> list[Row]:
        def judge(job: Searches, tolerance: tuple[float, float, float]) -> score.Score:
            searches = job.load(setup.workloads)
            return score.judge(_poses(job.prepare(searches, setup.device)()), _truths(searches), tolerance)

        def row(what: str, figure: float, target: float) -> Row:
            is_met = figure <= target if what.endswith("error") else figure >= target
            return Row(f"{self.name}, {what}", MET if is_met else MISSED, {"houghly": figure, "Target": target})

        parts = judge(PARTS, score.PART_TOLERANCE)
        return [
            row("parts, F", parts.f, TARGET_F),
            row("parts, position error", parts.position_error, 0.05),
            row("parts, angle error", parts.angle_error, 0.05),
            row("pairs that are right", judge(PAIRS, score.PAIR_TOLERANCE).hits, len(pairs(setup.workloads))),
        ]


PAIRS = Searches("Template, pairs", pairs, _find_pairs, _check_pairs)
PARTS = Searches("Template, parts", part_scenes, _find_parts, _check_parts)

ACCURACY = [Accuracy()]

CPU: list[Case] = [
    CpuSearches(PAIRS, 20, _ballard, len(POSES)),
    CpuSearches(PARTS, 10, _match_template, 180),
    Preparing(),
]

GPU: list[Case] = [GpuSearches(PAIRS, 1.5, opencv_cuda=135), GpuSearches(PARTS, 1), Preparing()]
