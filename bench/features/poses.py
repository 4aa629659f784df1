"""`Model`: scanned objects in cluttered photographs, and the solids of Strzodka et al."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress, groupby

import cv2
import numpy as np

import houghly
from bench import cpu, prism, solids
from bench.case import Case, Setup
from bench.features import outlines
from bench.job import WrongAnswerError, as_bytes, checked_medians_ms
from bench.results import MET, MISSED, Row
from bench.scores import poses as score
from bench.sightings import UNSEEN, Sighting, linemod, unseen_linemod, visp_cube
from bench.timing import medians_ms
from bench.workloads import Array, read_rgb

ROUNDS = 3
"""Fewer than usual, as each is long."""
SEARCH_MS, PREPARING_MS = 40, 1000
TOP_1, TOP_10, ABSENT = 0.72, 0.82, 0.02


def _find_sightings(
    sightings: list[Sighting], device: str, min_score: float | None = None
) -> Callable[[], list[Array]]:
    """A mesh is prepared once for each camera."""
    keys = [(sighting.mesh, sighting.camera.tobytes()) for sighting in sightings]
    models = {key: sighting.model(device) for key, sighting in dict(zip(keys, sightings, strict=True)).items()}
    return lambda: [
        models[key].find(one.image, min_score=min_score, device=device)
        for key, one in zip(keys, sightings, strict=True)
    ]


def _right(found: list[Array], sightings: list[Sighting], top: int) -> list[bool]:
    return [sighting.is_among(rows[:top]) for rows, sighting in zip(found, sightings, strict=True)]


def _how_right(right: list[bool]) -> str:
    verdict = f"The first pose is right in {sum(right)} of {len(right)}"
    if not any(right):
        raise WrongAnswerError(verdict)
    return verdict


def _expected(sightings: list[Sighting]) -> tuple[list[bytes], str]:
    found = _find_sightings(sightings, "cpu")()
    return as_bytes(found), _how_right(_right(found, sightings, 1))


def _prepare_solid(name: str, device: str) -> houghly.Model:
    vertices, triangles, _ = solids.SOLIDS[name]
    return houghly.Model((vertices, triangles), camera=solids.CAMERA, distance=solids.DISTANCE, device=device)


def _is_exact(rows: Array, name: str, picture: solids.Picture) -> bool:
    symmetries = score.motions(solids.SOLIDS[name].symmetries, np.zeros(3))
    return score.is_exact(rows, score.Truth(picture.rotation, picture.translation, symmetries))


def _share_row(name: str, outcomes: list[bool], target: float, *, is_most: bool = False) -> Row:
    share = sum(outcomes) / len(outcomes)
    is_met = share <= target if is_most else share >= target
    return Row(name, MET if is_met else MISSED, {"houghly": share, "Target": target})


def _time_row(name: str, milliseconds: float, target: float, *notes: str) -> Row:
    return Row(name, MET if milliseconds <= target else MISSED, {"Python": milliseconds, "Target": target}, [*notes])


class PhotographAccuracy:
    name = "Model, photographs"

    def measure(self, setup: Setup) -> list[Row]:
        objects, cube = linemod(setup.workloads), [visp_cube(setup.workloads)]
        found = _find_sightings(objects, setup.device, min_score=0)()
        others = unseen_linemod(setup.workloads)
        guesses = _find_sightings(others, setup.device, min_score=0)()
        return [
            _share_row(f"{self.name}, Linemod top-1", _right(found, objects, 1), TOP_1),
            _share_row(f"{self.name}, Linemod top-10", _right(found, objects, 10), TOP_10),
            _share_row(f"{self.name}, more Linemod frames, top-1", _right(guesses, others, 1), TOP_1),
            _share_row(f"{self.name}, more Linemod frames, top-10", _right(guesses, others, 10), TOP_10),
            _share_row(f"{self.name}, ViSP cube", _right(_find_sightings(cube, setup.device)(), cube, 1), 1),
        ]


@dataclass(frozen=True)
class SolidAccuracy:
    solid: str
    count: int = 100

    @property
    def name(self) -> str:
        return f"Model, {self.solid}"

    def measure(self, setup: Setup) -> list[Row]:
        find = partial(_prepare_solid(self.solid, setup.device).find, device=setup.device)
        pictures = list(solids.pictures(setup.workloads, solids.SOLIDS[self.solid], self.count))
        exact = [_is_exact(find(picture.image), self.solid, picture) for picture in pictures]
        false = [len(find(read_rgb(path))) > 0 for path in setup.workloads.photo_paths()[UNSEEN]]
        rows = [_share_row(f"{self.name}, within 1 degree and 1%", exact, 0.95)]
        if self.solid == "cup":
            telling = list(compress(exact, map(solids.shows_handle, pictures)))
            rows.append(_share_row(f"{self.name}, the same where its handle shows", telling, 0.95))
        return [*rows, _share_row(f"{self.name}, found where it is absent", false, ABSENT, is_most=True)]


class CpuSearch:
    """The mean time for one object in each photograph, a different one in turn."""

    name = "Model, Linemod"
    TARGET = 10

    def measure(self, setup: Setup) -> list[Row]:
        groups = [list(group) for _, group in groupby(linemod(setup.workloads), lambda one: one.photograph)]
        sightings = [group[turn % len(group)] for turn, group in enumerate(groups)]
        expected, how_right = _expected(sightings)
        sample = outlines.peer_sample(cv2.cvtColor(sightings[0].image, cv2.COLOR_RGB2GRAY), setup.workloads.seed)
        count = len(prism.outlines(setup.workloads.seed))
        rows = [
            cpu.ratio_row(self.name, threads, ours / len(sightings), peer / len(sample) * count, self.TARGET)
            for threads, ours, peer in cpu.race(setup, expected, _find_sightings(sightings, "cpu"), sample, ROUNDS)
        ]
        rows[-1].notes.append(f"{how_right}. OpenCV is timed on {len(sample)} of a prism's {count} outlines")
        return rows


class GpuSearch:
    name = "Model, Linemod, host"

    def measure(self, setup: Setup) -> list[Row]:
        sightings = linemod(setup.workloads)
        expected, how_right = _expected(sightings)
        (total_ms,) = checked_medians_ms(expected, _find_sightings(sightings, setup.device), rounds=ROUNDS)
        return [_time_row(self.name, total_ms / len(sightings), SEARCH_MS, how_right)]


class PreparingScan:
    """From the file of the drill."""

    name = "Model, preparing 20,426 triangles"

    def measure(self, setup: Setup) -> list[Row]:
        drill = next(sighting for sighting in linemod(setup.workloads) if sighting.mesh.stem == "obj_000008")
        houghly.set_threads(setup.threads)
        (milliseconds,) = medians_ms(partial(drill.model, setup.device), rounds=ROUNDS)
        return [_time_row(self.name, milliseconds, PREPARING_MS)]


@dataclass(frozen=True)
class GpuSolid:
    solid: str
    paper_s: tuple[float, float]
    """Preparation and search in the paper's Table 1, with 16 bits."""
    count: int = 5

    @property
    def name(self) -> str:
        return f"Model, {self.solid}"

    def measure(self, setup: Setup) -> list[Row]:
        pictures = list(solids.pictures(setup.workloads, solids.SOLIDS[self.solid], self.count))
        houghly.set_threads(setup.threads)
        prepare = partial(_prepare_solid, self.solid, setup.device)
        model = prepare()

        def find(device: str) -> list[Array]:
            return [model.find(picture.image, device=device) for picture in pictures]

        found = find("cpu")
        how_right = _how_right([_is_exact(rows, self.solid, one) for rows, one in zip(found, pictures, strict=True)])
        total_ms, preparing_ms = checked_medians_ms(
            as_bytes(found), partial(find, setup.device), prepare, rounds=ROUNDS
        )
        paper_preparing, paper_search = (f"The paper: {seconds} s on a GeForce 4" for seconds in self.paper_s)
        return [
            _time_row(f"{self.name}, preparing", preparing_ms, PREPARING_MS, paper_preparing),
            _time_row(f"{self.name}, host", total_ms / self.count, SEARCH_MS, f"{how_right}. {paper_search}"),
        ]


ACCURACY: list[Case] = [PhotographAccuracy(), *map(SolidAccuracy, solids.SOLIDS)]

CPU: list[Case] = [CpuSearch()]

GPU: list[Case] = [
    GpuSearch(),
    PreparingScan(),
    GpuSolid("cube", (1.31, 5.17)),
    GpuSolid("cup", (3.86, 9.38)),
    GpuSolid("prism", (11.27, 9.39)),
]
