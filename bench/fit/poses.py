"""Fits the two networks that rank and accept poses, and rewrites their weights.

    python -m bench.fit.poses DATA --rounds FOLDER

It learns from rendered meshes, and from every other file of DATA's `labelled/pose`, `labelled/ellipses` and `urban`.
Build the package again afterwards. With `--report`, it scores this build on other seeds and on the files between, and
says at which stage right poses are lost.

The networks steer the search that they learn from, and each new pair leads it to mistakes that the last did not make.
So FOLDER keeps the searches of every round, and all are learnt from (dataset aggregation). Start with it empty, and fit
and build three times.
"""

import argparse
import os
import pickle
import re
import tempfile
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from bench import ROOT
from bench.fit.network import Network
from bench.fit.pose_scenes import PoseScene, Target, scenes
from bench.fit.ranking import Contests, fit
from bench.scores.poses import TOLERANCE_PX
from bench.sightings import LEAST_VISIBLE
from bench.workloads import Array

SOURCE = ROOT / "crates/houghly/src/detectors/models"
NAMES = re.findall(r"pub (\w+): T,", (ROOT / "crates/kernels/src/models/features.rs").read_text())
PASSES = ["rough", "closer", "rotated", "restarted", "scoring", "exact", "nearby", "final"]
"""By their numbers in `params.rs`."""
THOROUGH = PASSES.index("scoring")
FOR = "log_length line_entropy inliers outer_inliers inner_excess tight_inliers line_inliers strong_inliers continued"
FOR += " dominant_inliers outer_alignment inner_alignment rim_is_body separated separated_inliers fold_alignment"
FOR += " shading_fit shadowing body_is_body"
AGAINST = "round_entropy broken clutter rim_texture overrun halo_is_body surround_is_body leak rim_roughness texture"
AGAINST += " log_hue_variation"
TRENDS = [(name in FOR.split()) - (name in AGAINST.split()) for name in NAMES]
"""The way that the odds must go with each feature, or 0."""
PROMISING_PX = (12, 20)
RIGHT_PX = {"Linemod": (8, 12), "covered": (8, 12), "rendered": (2, 5), "backlit": (2, 5)}
"""The error under which a pose should win, and over which it should lose. Labels of photographs are less exact."""
ON_OBJECT = 0.5
"""A wrong pose within so many radii of an object is its rival, and any other is clutter."""
LEAST_LEARNT = 0.5
"""The share of an object that must show for it to be learnt from."""
KEPT = {"right": 12, "rivals": 30, "clutter": 100}
"""So many of each are kept by their log-odds, and half as many more at random."""
WEIGHTS = {"Linemod": 3.0, "covered": 1.0, "rendered": 0.7, "backlit": 0.7, "absent": 1.0}
DECAY = 3.0
"""For each round. From 2 to 5 do equally well in a cross-validation of the pictures that are fitted to."""
FALSE_SHARE = 0.02
"""The threshold lets clutter pass in this share of the pictures that it is fitted to."""


@dataclass
class Candidates:
    """The features of what one network saw in one picture."""

    right: list[Array]
    rivals: list[Array]
    clutter: Array


@dataclass
class Search:
    source: str
    name: str
    visible: list[float]
    screening: Candidates
    scoring: Candidates
    least_errors: Array
    """For each object and pass."""
    errors: Array
    """For each object and reported row."""
    scores: Array


def dumped(scene: PoseScene) -> tuple[Array, Array]:
    """The rows that are reported, and for every fit its pass, its log-odds, its pose and its features."""
    os.environ["HOUGHLY_DUMP_POSES"] = "1"
    with tempfile.TemporaryFile() as file:
        standard_error = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            found = scene.target.model.find(scene.image, min_score=0, device="cpu")
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        file.seek(0)
        rows = np.fromfile(file, np.float32).reshape(-1, 14 + len(NAMES))
    # Threads write them in any order.
    return found, rows[np.lexsort(rows[:, [11, 1]].T)[::-1]]


def errors(target: Target, truth: Array, rotations: Array, centres: Array) -> Array:
    """How many pixels the vertices of some poses lie from the truth on average, or infinity if it is elsewhere."""
    model, result = target.model, np.full(len(centres), np.inf)
    arms = target.vertices[np.linspace(0, len(target.vertices) - 1, 24).astype(int)] - model.centre

    def project(points: Array) -> Array:
        return np.asarray(points[..., :2] / points[..., 2:] * target.camera[0, 0], np.float32)

    centre = truth @ [*model.centre, 1]
    reach = ON_OBJECT * model.radius * target.camera[0, 0] / centre[2]
    near = np.flatnonzero(np.linalg.norm(project(centres) - project(centre), axis=1) < reach)
    places = project(arms @ rotations[near].mT + centres[near, None])
    # Of the rotations that look the same, the nearest.
    twins = truth[:, :3] @ model.symmetries
    nearest = (rotations[near].reshape(-1, 9) @ twins.reshape(-1, 9).T).argmax(1)
    result[near] = np.linalg.norm(places - project(arms @ twins.mT + centre)[nearest], axis=2).mean(1)
    return result


def _candidates(scene: PoseScene, rows: Array, misses: Array, is_thorough: bool) -> Candidates:
    rng, is_own = np.random.default_rng(0), (rows[:, 0] >= THOROUGH) == is_thorough
    right, wrong = RIGHT_PX.get(scene.source, (0, 0)) if is_thorough else PROMISING_PX

    def some(flags: Array, kind: str) -> Array:
        best, rest = np.split(np.flatnonzero(flags & is_own), [KEPT[kind]])
        return rows[np.r_[best, rng.permutation(rest)[: KEPT[kind] // 2]], 14:]

    return Candidates(
        [some(own < right, "right") for own in misses],
        [some((own > wrong) & np.isfinite(own), "rivals") for own in misses],
        some(np.asarray(np.isinf(misses).all(0)), "clutter"),
    )


def search(scene: PoseScene) -> Search:
    (found, rows), model = dumped(scene), scene.target.model

    def misses(rotations: Array, centres: Array) -> Array:
        each = [errors(scene.target, pose, rotations, centres) for pose in scene.poses]
        return np.reshape(each, (len(each), len(centres)))

    fits = misses(rows[:, 2:11].reshape(-1, 3, 3).mT, rows[:, 11:14] * model.radius)
    return Search(
        scene.source,
        scene.target.name,
        scene.visible,
        _candidates(scene, rows, fits, is_thorough=False),
        _candidates(scene, rows, fits, is_thorough=True),
        np.array([fits[:, rows[:, 0] == number].min(1, initial=np.inf) for number in range(len(PASSES))]).T,
        misses(found["rotation"], found["rotation"] @ model.centre + found["translation"]),
        found["score"],
    )


def fitted(rounds: list[list[Search]], is_thorough: bool) -> Network:
    """A right pose should beat its rivals and the clutter. Where it is to be accepted, "nothing" lies between."""
    contests, nothing, clutters = Contests([], [], [], []), [-1], []
    for one in chain(*rounds):
        own, weight = one.scoring if is_thorough else one.screening, WEIGHTS[one.source]
        clutter = contests.group(own.clutter)
        clutters.append(own.clutter)
        contests.add(1, nothing, clutter)
        for right, rivals, visible in zip(own.right, own.rivals, one.visible, strict=True):
            if visible >= LEAST_LEARNT:
                winner = contests.group(right, is_mean=True)
                contests.add(weight, winner, contests.group(rivals) + clutter)
                contests.add(weight / 2, winner, nothing)
    network = fit(contests, TRENDS, DECAY * len(rounds))
    peaks = [network.log_odds(clutter).max() for clutter in clutters if len(clutter)]
    network.bias -= float(np.quantile(peaks, 1 - FALSE_SHARE))
    return network


def write(network: Network, name: str) -> None:
    path = SOURCE / f"{name}_weights.rs"
    network.write(path, NAMES)
    path.write_text(path.read_text().replace("bench.fit.models", "bench.fit.poses"))


def report(searches: list[Search]) -> None:
    print("The share of well-visible objects with a right pose after each pass, among the first rows, and accepted:")
    passes = [PASSES.index(name) for name in ("rough", "closer", "scoring", "exact")]
    print(
        f"{'':22}{'objects':>8}"
        + "".join(f"{name:>9}" for name in [*(PASSES[n] for n in passes), "top 10", "top 1", "accepted"])
    )
    outcomes: dict[str, list[list[bool]]] = {}
    for one in searches:
        for least, misses, visible in zip(one.least_errors, one.errors, one.visible, strict=True):
            is_right, count = misses < TOLERANCE_PX, len(one.visible)
            ranks = [is_right[: count + 9].any(), is_right[:count].any(), is_right[one.scores >= 0.5].any()]
            group = one.source if visible >= LEAST_VISIBLE else f"{one.source}, more hidden"
            outcomes.setdefault(group, []).append([*(least[passes] < TOLERANCE_PX), *ranks])
    for group, rows in outcomes.items():
        print(f"{group:22}{len(rows):8}" + "".join(f"{share:9.2f}" for share in np.mean(rows, axis=0)))
    absent = [one for one in searches if one.source == "absent"]
    false = [one.name for one in absent if (one.scores >= 0.5).any()]
    print(f"An absent object is found in {len(false)} of {len(absent)} searches", *false)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the benchmark's data folder")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--rounds", type=Path, metavar="FOLDER", help="fit, and keep this round's searches here")
    task.add_argument("--report", action="store_true", help="score this build on what it was not fitted to")
    arguments = parser.parse_args()
    searches = [search(scene) for scene in scenes(arguments.data, "test" if arguments.report else "fit")]
    if arguments.report:
        report(searches)
        return
    arguments.rounds.mkdir(parents=True, exist_ok=True)
    rounds = [pickle.loads(path.read_bytes()) for path in sorted(arguments.rounds.glob("*.pickle"))] + [searches]
    (arguments.rounds / f"{len(rounds)}.pickle").write_bytes(pickle.dumps(searches))
    write(fitted(rounds, is_thorough=False), "screening")
    write(fitted(rounds, is_thorough=True), "scoring")
    print(f"Wrote the weights in {SOURCE}. Build again, and run this with --report.")


if __name__ == "__main__":
    main()
