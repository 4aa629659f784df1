"""Fits the rule that accepts circles in images, and rewrites its weights.

    python -m bench.fit.circles DATA [--rims FILE]

It learns from generated pictures and from every other file of DATA's `urban` and `labelled` sets, and reports on other
seeds and on the files between. Build the package again afterwards.
"""

import argparse
import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

import houghly
from bench.fit.circle_scenes import GENERATORS, Scene
from bench.scores.circles import read_as_stored
from bench.workloads import Array, disc_scenes, read_photo

WEIGHTS = Path(__file__).parents[2] / "crates/houghly/src/detectors/circles/weights.rs"
ROUNDS = {"fit": 120, "test": 15}
"""How many times each generator gives its share of pictures."""
SEEDS = {"fit": range(5), "test": range(100, 102)}
LABELLED = {"coins": (0.3, 1.0), "balls": (0.0, 14.0), "ellipses": (0.5, 1.0)}
"""Each set's `Scene.unlabelled` and `Scene.weight`."""
UNITS, MEMBERS = 16, 4
"""The rule is the mean of so many networks of so many units. One alone is erratic where it has seen few examples."""
DECAY = 3.0
"""The penalty on each squared weight, in units of one example's loss."""
TRENDS = dict.fromkeys(["support", "aligned_support", "alignment", "log_aligned", "facing", "longest_arc"], 1)
TRENDS |= {"facing_per_support": 1}
TRENDS |= dict.fromkeys(["log_residual", "bulge", "two_sided", "three_sided", "four_sided", "six_sided"], -1)
TRENDS |= dict.fromkeys(["both_tangents", "either_tangent"], -1)
"""The way that the odds must go with these features, which keeps the rule sane where it has seen few examples."""
SAME, EXACT, NEAR = 0.13, 0.04, 0.25
"""In radii from a label: a rim that finds it, one that must itself be accepted, and one that may be true."""
EXACT_WEIGHT = 0.25
MOST_FALSE = 100
"""The most weight that one picture's false rims have in all."""
SLIP = 1e-4
"""The chance that any label is wrong."""


@dataclass
class Rims:
    """What the detector saw in one picture."""

    source: str
    places: Array
    """x, y, r and the level."""
    features: Array
    names: list[str]
    scene: Scene


def labelled(folder: Path, half: slice, rng: np.random.Generator) -> Iterator[Scene]:
    """Photographs as they are and shrunk, in colour and in grey."""
    for path in sorted(folder.glob("*.csv"))[half]:
        image = read_as_stored(path)
        labels = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
        axes = labels[:, 2:4]
        discs, is_round = np.c_[labels[:, :2], axes.mean(1)], axes.min(1) > 0.85 * axes.max(1)
        zooms = {
            "coins": [1, rng.uniform(0.5, 0.9), rng.uniform(0.25, 0.5)],
            "balls": [1, *rng.uniform(0.65, 1, 5), *rng.uniform(1, [1.3, 2, 6])],
        }
        for zoom in zooms.get(folder.name, [1]):
            seen = cv2.resize(
                image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
            )
            if zoom != 1 and rng.random() < 0.5:
                seen = cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY)
            scaled = zoom * discs + (zoom - 1) / 2 * np.array([1, 1, 0])
            # A coin of two metals has a second circle.
            inner = [(x, y, share * r) for x, y, r in scaled for share in (0.85, 0.7, 0.5) if folder.name == "coins"]
            yield Scene(seen, list(scaled[is_round]), [*scaled[~is_round], *inner], *LABELLED[folder.name])


def scenes(data: Path, split: str) -> Iterator[tuple[str, Scene]]:
    half = slice(split == "test", None, 2)
    photos = [read_photo(path) for path in sorted((data / "urban").glob("*.jpg"))[half]]
    rng = np.random.default_rng(SEEDS[split][0])
    for generate, share in GENERATORS.items():
        for _ in range(share * ROUNDS[split]):
            yield generate.__name__, generate(rng, photos)
    flips = [[photo[::down, ::across] for photo in photos] for down in (1, -1) for across in (1, -1)]
    for seed in SEEDS[split]:
        disc_rng = np.random.default_rng(seed)
        for image, truth in chain(*(disc_scenes(flipped, disc_rng) for flipped in flips)):
            yield "hard discs", Scene(image, list(truth), weight=2)
    for name in LABELLED:
        for scene in labelled(data / "labelled" / name, half, rng):
            yield name, scene


def dump(source: str, scene: Scene) -> Rims:
    """Runs the detector, which writes each rim to standard error as `x y r level Features { name: value, ... }`."""
    smallest = min((r for _, _, r in scene.circles), default=np.inf)
    with tempfile.TemporaryFile("w+") as file:
        standard_error = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            houghly.circles(scene.image, radius=(2 if smallest < 6 or source == "clutter" else 5, np.inf), device="cpu")
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        file.seek(0)
        lines = file.read().splitlines()
    names = re.findall(r"(\w+):", lines[0]) if lines else []
    values = np.array([re.findall(r"(?<!\w)-?\d[\d.e-]*", line) for line in lines], np.float32, ndmin=2)
    return Rims(source, values[:, :4], values[:, 4:], names, replace(scene, image=np.empty(0)))


def gaps(places: Array, discs: list[tuple[float, float, float]]) -> Array:
    """How far each rim is from each disc, in the disc's radii. The first half pixel is free."""
    x, y, r = np.reshape(discs, (-1, 3)).T
    gap = np.hypot(places[:, :1] - x, places[:, 1:2] - y) + np.abs(places[:, 2:3] - r)
    return np.asarray((gap - 0.5) / r)


class Examples:
    """A true group is one circle's rims at all levels, of which one is enough. A false group is one rim."""

    def __init__(self, pictures: list[Rims]) -> None:
        groups: list[tuple[Array, bool, float, float]] = []
        for rims in pictures:
            scene, true = rims.scene, gaps(rims.places, rims.scene.circles)
            groups += [(rims.features[gap < SAME], True, scene.weight, 0) for gap in true.T if (gap < SAME).any()]
            exact = rims.features[(true < EXACT).any(1)]
            groups += [(row[None], True, EXACT_WEIGHT * scene.weight, 0) for row in exact]
            false = rims.features[(np.c_[true, gaps(rims.places, scene.optional)] > NEAR).all(1)]
            # The cells of one grid are all alike, and tell no more than a few would.
            weight = scene.strictness * MOST_FALSE / max(len(false), MOST_FALSE)
            groups += [(row[None], False, weight, scene.unlabelled) for row in false]
        rows, is_true, weights, unlabelled = zip(*groups, strict=True)
        self.features, self.sizes = np.concatenate(rows), np.array([len(group) for group in rows])
        self.weights = np.array(weights)
        # The logarithm of the chance of each group's label, if it is a circle and if it is not.
        self.if_circle = np.log(np.where(is_true, 1, np.maximum(unlabelled, SLIP)))
        self.if_not = np.log(np.where(is_true, SLIP, 1))

    def pooled(self, log_odds: Array) -> tuple[Array, Array]:
        """Each group's log-odds, a soft maximum, and each rim's share in it."""
        pooled = np.logaddexp.reduceat(log_odds, self.sizes.cumsum() - self.sizes)
        return pooled, np.exp(log_odds - pooled.repeat(self.sizes))


@dataclass
class Network:
    """One hidden layer of rectified linear units."""

    weights: Array
    biases: Array
    outputs: Array
    bias: float

    def log_odds(self, features: Array) -> Array:
        return np.asarray((features @ self.weights + self.biases).clip(0) @ self.outputs + self.bias)

    def rust(self, names: list[str]) -> str:
        def number(value: float) -> str:
            return np.format_float_positional(value, 4, trim="0")

        def array(values: Array) -> str:
            return f"[{', '.join(map(number, values))}]"

        fields = "".join(f"{name}: {array(row)}," for name, row in zip(names, self.weights, strict=True))
        return f"""//! Written by `python -m bench.fit.circles`. Fit it again, and do not edit it.

            // Some weight is bound to resemble a mathematical constant.
            #![allow(clippy::approx_constant)]

            use super::classifier::Features;

            /// The hidden units.
            pub(super) const WIDTH: usize = {len(self.biases)};
            pub(super) const WEIGHTS: Features<[f32; WIDTH]> = Features {{ {fields} }};
            pub(super) const BIASES: [f32; WIDTH] = {array(self.biases)};

            /// Their weights in the log-odds.
            pub(super) const OUTPUTS: [f32; WIDTH] = {array(self.outputs)};
            pub(super) const BIAS: f32 = {number(self.bias)};
        """


def fit(examples: Examples, names: list[str]) -> Network:
    """The mean of several networks, as one wide one."""
    members = [fit_member(examples, names, seed) for seed in range(MEMBERS)]
    return Network(
        np.hstack([member.weights for member in members]),
        np.hstack([member.biases for member in members]),
        np.hstack([member.outputs for member in members]) / MEMBERS,
        sum(member.bias for member in members) / MEMBERS,
    )


def fit_member(examples: Examples, names: list[str], seed: int) -> Network:
    """Minimises the groups' cross-entropy, on standardised features."""
    mean, spread = examples.features.mean(0), examples.features.std(0)
    inputs = np.c_[(examples.features - mean) / spread, np.ones(len(examples.features))].astype(np.float32)

    def unpack(vector: Array) -> tuple[Array, Array, float]:
        return vector[: -UNITS - 1].reshape(-1, UNITS), vector[-UNITS - 1 : -1], vector[-1]

    def loss(vector: Array) -> tuple[float, Array]:
        first, outputs, bias = unpack(vector.astype(np.float32))
        hidden = np.maximum(inputs @ first, 0)
        pooled, shares = examples.pooled(hidden @ outputs + bias)
        labelled_odds = pooled + examples.if_circle
        cost = examples.weights @ (np.logaddexp(0, pooled) - np.logaddexp(labelled_odds, examples.if_not))
        error = examples.weights * (expit(pooled) - expit(labelled_odds - examples.if_not))
        slope = (shares * error.repeat(examples.sizes)).astype(np.float32)
        gradient = np.r_[(inputs.T @ ((hidden > 0) * slope[:, None]) * outputs).ravel(), slope @ hidden, slope.sum()]
        return cost + DECAY * vector @ vector, gradient + 2 * DECAY * vector

    # Units count for a circle and against one by turns.
    sides = np.resize([1, -1], UNITS)
    signs = np.r_[np.outer([TRENDS.get(name, 0) for name in [*names, "bias"]], sides).ravel(), sides, 0]
    start = np.random.default_rng(seed).normal(0, 0.2, len(signs))
    start = np.where(signs, signs * np.abs(start), start)
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 400})
    first, outputs, bias = unpack(best.x)
    return Network(first[:-1] / spread[:, None], first[-1] - (mean / spread) @ first[:-1], outputs, bias)


def report(network: Network, pictures: list[Rims]) -> None:
    print(f"{'':12}{'circles':>9}{'with a rim':>12}{'accepted':>10}{'false rims':>12}{'accepted':>10}")
    for source in dict.fromkeys(rims.source for rims in pictures):
        counts = np.zeros(5, int)
        for rims in (rims for rims in pictures if rims.source == source):
            counts[0] += len(rims.scene.circles)
            if rims.names:
                true, is_accepted = gaps(rims.places, rims.scene.circles), network.log_odds(rims.features) > 0
                is_false = (np.c_[true, gaps(rims.places, rims.scene.optional)] > NEAR).all(1)
                found = (true < SAME).any(0), (true[is_accepted] < SAME).any(0), is_false, is_false & is_accepted
                counts[1:] += [flags.sum() for flags in found]
        print(f"{source:12}" + "".join(f"{n:{width}}" for n, width in zip(counts, (9, 12, 10, 12, 10), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the benchmark's data folder")
    parser.add_argument("--rims", type=Path, help="keep the rims in this file, and use them if it exists")
    arguments = parser.parse_args()
    os.environ["HOUGHLY_DUMP_RIMS"] = "1"
    if arguments.rims and arguments.rims.exists():
        splits = pickle.loads(arguments.rims.read_bytes())
    else:
        splits = {split: [dump(*scene) for scene in scenes(arguments.data, split)] for split in ROUNDS}
        if arguments.rims:
            arguments.rims.write_bytes(pickle.dumps(splits))
    pictures = [rims for rims in splits["fit"] if rims.names]
    network = fit(Examples(pictures), pictures[0].names)
    WEIGHTS.write_text(network.rust(pictures[0].names))
    subprocess.run(["rustfmt", WEIGHTS], check=True)
    print(f"Wrote {WEIGHTS}. On pictures that it was not fitted to:", file=sys.stderr)
    report(network, splits["test"])


if __name__ == "__main__":
    main()
