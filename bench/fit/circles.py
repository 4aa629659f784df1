"""Fits the rule that accepts circles in images, and rewrites its weights.

    python -m bench.fit.circles DATA [--rims FILE]

It learns from generated pictures and from every other file of DATA's `urban` and `labelled` sets, and reports on other
seeds and on the files between. Build the package again afterwards.
"""

import argparse
import pickle
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

import houghly
from bench.fit.circle_scenes import CIRCLE_GENERATORS, Scene
from bench.fit.network import Examples, Group, Network, dumped, false_groups, fit
from bench.scores.circles import read_as_stored
from bench.workloads import Array, disc_scenes, read_photo

WEIGHTS = Path(__file__).parents[2] / "crates/houghly/src/detectors/circles/weights.rs"
ROUNDS = {"fit": 120, "test": 15}
"""How many times each generator gives its share of pictures."""
SEEDS = {"fit": range(5), "test": range(100, 102)}
LABELLED = {"coins": (0.3, 1.0), "balls": (0.0, 14.0), "ellipses": (0.5, 1.0)}
"""Each set's `Scene.unlabelled` and `Scene.weight`."""
DECAY = 3.0
TRENDS = dict.fromkeys(["support", "aligned_support", "alignment", "log_aligned", "facing", "longest_arc"], 1)
TRENDS |= {"facing_per_support": 1}
TRENDS |= dict.fromkeys(["log_residual", "bulge", "two_sided", "three_sided", "four_sided", "six_sided"], -1)
TRENDS |= dict.fromkeys(["both_tangents", "either_tangent"], -1)
SAME, EXACT, NEAR = 0.13, 0.04, 0.25
"""In radii from a label: a rim that finds it, one that must itself be accepted, and one that may be true."""
EXACT_WEIGHT = 0.25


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
    for generate, share in CIRCLE_GENERATORS.items():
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
    smallest = min((r for _, _, r in scene.circles), default=np.inf)
    radius = (2 if smallest < 6 or source == "clutter" else 5, np.inf)
    rims = dumped(lambda: houghly.circles(scene.image, radius=radius, device="cpu"), 4)
    return Rims(source, *rims, replace(scene, image=np.empty(0)))


def gaps(places: Array, discs: list[tuple[float, float, float]]) -> Array:
    """How far each rim is from each disc, in the disc's radii. The first half pixel is free."""
    x, y, r = np.reshape(discs, (-1, 3)).T
    gap = np.hypot(places[:, :1] - x, places[:, 1:2] - y) + np.abs(places[:, 2:3] - r)
    return np.asarray((gap - 0.5) / r)


def groups_of(rims: Rims) -> list[Group]:
    scene, true = rims.scene, gaps(rims.places, rims.scene.circles)
    groups: list[Group] = [(rims.features[gap < SAME], True, scene.weight, 0) for gap in true.T if (gap < SAME).any()]
    groups += [(row[None], True, EXACT_WEIGHT * scene.weight, 0) for row in rims.features[(true < EXACT).any(1)]]
    is_false = (np.c_[true, gaps(rims.places, scene.optional)] > NEAR).all(1)
    return groups + false_groups(rims.features[is_false], scene.strictness, scene.unlabelled)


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
    if arguments.rims and arguments.rims.exists():
        splits = pickle.loads(arguments.rims.read_bytes())
    else:
        splits = {split: [dump(*scene) for scene in scenes(arguments.data, split)] for split in ROUNDS}
        if arguments.rims:
            arguments.rims.write_bytes(pickle.dumps(splits))
    pictures = [rims for rims in splits["fit"] if rims.names]
    names = pictures[0].names
    examples = Examples([group for rims in pictures for group in groups_of(rims)])
    network = fit(examples, [TRENDS.get(name, 0) for name in names], DECAY)
    network.write(WEIGHTS, names)
    print(f"Wrote {WEIGHTS}. On pictures that it was not fitted to:", file=sys.stderr)
    report(network, splits["test"])


if __name__ == "__main__":
    main()
