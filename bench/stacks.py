"""Whole stacks on a GPU: from its own memory, from the host's, and as a list of tensors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import houghly
from bench.case import Setup
from bench.gpu import finished, to_gpu
from bench.job import WrongAnswerError
from bench.results import MET, MISSED, Row
from bench.searches import part_scenes
from bench.timing import Call, medians_ms
from bench.workloads import Array, Workloads

FRAMES, TILES, TILE_SIDE = 1024, 100_000, 64
CHECKED = 40
"""So many images, spread over a stack, are compared with what the CPU gives for each alone."""
LIST_ALLOWANCE_MS = 5
ROUNDS = 5

Detect = Callable[..., Any]
Prepare = Callable[[Workloads], tuple[Detect, Array]]


def frames(workloads: Workloads) -> Array:
    photos = workloads.load("photos")
    return np.asarray(photos)[np.arange(FRAMES) % len(photos)]


def tiles(workloads: Workloads) -> Array:
    photos, rng = workloads.load("photos"), np.random.default_rng(workloads.seed)
    corners = rng.integers(0, (len(photos), 480 - TILE_SIDE, 640 - TILE_SIDE), (TILES, 3))
    return np.stack([photos[index][y : y + TILE_SIDE, x : x + TILE_SIDE] for index, y, x in corners])


def _plain(detect: Detect, load: Callable[[Workloads], Array], workloads: Workloads) -> tuple[Detect, Array]:
    return detect, load(workloads)


def _part(workloads: Workloads) -> tuple[Detect, Array]:
    """One part at any angle, in quarters of scenes, of which some hold it."""
    searches = part_scenes(workloads)
    scenes = np.concatenate([search.scene.reshape(2, 480, 2, 640).swapaxes(1, 2) for search in searches])
    return houghly.Template(searches[0].template).find, np.resize(scenes, (FRAMES, 480, 640))


def _check(answer: Any, detect: Detect, stack: Array) -> None:
    for index in np.linspace(0, len(stack) - 1, CHECKED).astype(int):
        alone = detect(stack[index], device="cpu")
        if alone.dtype.names:
            own = answer[answer["image"] == index]
            is_right = all(np.array_equal(own[name], alone[name]) for name in alone.dtype.names)
        else:
            own = answer[index]
            is_right = np.array_equal(own.cpu().numpy() if hasattr(own, "cpu") else own, alone)
        if not is_right:
            raise WrongAnswerError(f"image {index} differs from the CPU's answer for it alone")


@dataclass(frozen=True)
class StackCase:
    name: str
    prepare: Prepare
    resident_target: float
    host_target: float

    def measure(self, setup: Setup) -> list[Row]:
        detect, stack = self.prepare(setup.workloads)
        resident, on_device = to_gpu(stack), partial(detect, device=setup.device)
        calls: dict[str, Call] = {"Resident": finished(partial(on_device, resident)), "Host": partial(on_device, stack)}
        for call in calls.values():
            _check(call(), detect, stack)
        if len(stack) == FRAMES:
            calls["As a list"] = finished(partial(on_device, list(resident)))
        times = dict(zip(calls, medians_ms(*calls.values(), rounds=ROUNDS), strict=True))
        is_met = times["Resident"] <= self.resident_target and times["Host"] <= self.host_target
        is_met &= times.get("As a list", 0) <= times["Resident"] + LIST_ALLOWANCE_MS
        targets = {"Resident target": self.resident_target, "Host target": self.host_target}
        return [Row(self.name, MET if is_met else MISSED, times | targets)]


_CANNY = partial(houghly.cv2.Canny, threshold1=50, threshold2=150)
CASES = [
    StackCase("cv2.Canny, 1,024 frames", partial(_plain, _CANNY, frames), 2.2, 12),
    StackCase("edges, 1,024 frames", partial(_plain, houghly.edges, frames), 5, 15),
    StackCase("lines, 1,024 frames", partial(_plain, houghly.lines, frames), 20, 25),
    StackCase("circles, 1,024 frames", partial(_plain, houghly.circles, frames), 25, 30),
    StackCase("segments, 1,024 frames", partial(_plain, houghly.segments, frames), 80, 90),
    StackCase("ellipses, 1,024 frames", partial(_plain, houghly.ellipses, frames), 120, 130),
    StackCase("Template, 1,024 frames", _part, 40, 45),
    StackCase("edges, 100,000 tiles", partial(_plain, houghly.edges, tiles), 10, 40),
    StackCase("lines, 100,000 tiles", partial(_plain, houghly.lines, tiles), 100, 120),
    StackCase("circles, 100,000 tiles", partial(_plain, houghly.circles, tiles), 100, 120),
]
