"""Fits the rule that accepts ellipses, and rewrites its weights.

    python -m bench.fit.ellipses DATA

It learns from generated pictures and from every other file of DATA's `urban` and `labelled` sets, and reports on other
seeds and on the files between. Build the package again afterwards.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

import houghly
from bench.fit.circle_scenes import GENERATORS, Rng
from bench.fit.ellipse_scenes import OVAL_GENERATORS, OvalScene, mapped, tilted
from bench.fit.network import Examples, Group, Network, dumped, false_groups, fit
from bench.scores.circles import read_as_stored
from bench.scores.ellipses import ellipse_iou, read_labels
from bench.workloads import Array, read_photo

WEIGHTS = Path(__file__).parents[2] / "crates/houghly/src/detectors/ellipses/weights.rs"
ROUNDS = {"fit": 30, "test": 6}
"""How many times each generator gives its share of pictures."""
PHOTO_WEIGHT, PHOTO_UNLABELLED = 3.0, 0.2
TRENDS = dict.fromkeys(["support", "tight_support", "continued_support", "turn_support", "log_continued"], 1)
TRENDS |= {"longest_run": 1} | dict.fromkeys(["log_residual", "waviness", "misalignment"], -1)
SAME, EXACT, NEAR = 0.8, 0.93, 0.7
"""Overlaps with a label: of a rim that finds it, one that must itself be accepted, and one that may be true."""
EXACT_WEIGHT = 0.25
DECAY = 3.0


@dataclass
class Rims:
    """What the detector saw in one picture."""

    source: str
    features: Array
    names: list[str]
    overlaps: Array
    """Of each rim with each label."""
    is_false: Array
    groups: list[Group]


def photographs(folder: Path, half: slice, rng: Rng) -> Iterator[OvalScene]:
    """Each as it is and at other sizes, in colour and in grey."""
    for path in sorted(folder.glob("*.csv"))[half]:
        for zoom in 1, rng.uniform(0.6, 0.85), rng.uniform(0.85, 1.15), rng.uniform(1.15, 1.8):
            how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
            seen = cv2.resize(read_as_stored(path), None, fx=zoom, fy=zoom, interpolation=how)
            if zoom != 1 and rng.random() < 0.3:
                seen = cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY)
            labels = mapped(read_labels(path), np.c_[zoom * np.eye(2), np.full(2, (zoom - 1) / 2)])
            yield OvalScene(seen, labels, np.empty((0, 5)), PHOTO_UNLABELLED, PHOTO_WEIGHT, PHOTO_WEIGHT)


def scenes(data: Path, split: str) -> Iterator[tuple[str, OvalScene]]:
    half, rng = slice(split == "test", None, 2), np.random.default_rng(100 * (split == "test"))
    photos = [read_photo(path) for path in sorted((data / "urban").glob("*.jpg"))[half]]
    for generate, share in GENERATORS.items():
        for _ in range(share * ROUNDS[split]):
            yield generate.__name__, tilted(generate(rng, photos), rng)
    for draw, share in OVAL_GENERATORS.items():
        for _ in range(share * ROUNDS[split]):
            yield draw.__name__, draw(rng, photos)
    for scene in photographs(data / "labelled" / "ellipses", half, rng):
        yield "photographs", scene


def rims_of(source: str, scene: OvalScene) -> Rims:
    places, features, names = dumped(lambda: houghly.ellipses(scene.image, radius=(3, np.inf), device="cpu"), 5)
    overlaps = ellipse_iou(places, scene.ellipses)
    is_false = (np.c_[overlaps, ellipse_iou(places, scene.optional)] < NEAR).all(1)
    groups: list[Group] = [(features[own > SAME], True, scene.weight, 0) for own in overlaps.T if (own > SAME).any()]
    groups += [(row[None], True, EXACT_WEIGHT * scene.weight, 0) for row in features[(overlaps > EXACT).any(1)]]
    groups += false_groups(features[is_false], scene.strictness, scene.unlabelled)
    return Rims(source, features, names, overlaps, is_false, groups)


def report(network: Network, pictures: list[Rims]) -> None:
    print(f"{'':12}{'ellipses':>9}{'with a rim':>12}{'accepted':>10}{'false rims':>12}{'accepted':>10}")
    for source in dict.fromkeys(rims.source for rims in pictures):
        counts = np.zeros(5, int)
        for rims in (rims for rims in pictures if rims.source == source):
            counts[0] += rims.overlaps.shape[1]
            if rims.names:
                finds, is_accepted = rims.overlaps > SAME, network.log_odds(rims.features) > 0
                found = finds.any(0), finds[is_accepted].any(0), rims.is_false, rims.is_false & is_accepted
                counts[1:] += [flags.sum() for flags in found]
        print(f"{source:12}" + "".join(f"{n:{width}}" for n, width in zip(counts, (9, 12, 10, 12, 10), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the benchmark's data folder")
    data = parser.parse_args().data
    splits = {split: [rims_of(*scene) for scene in scenes(data, split)] for split in ROUNDS}
    names = max(rims.names for rims in splits["fit"])
    examples = Examples([group for rims in splits["fit"] for group in rims.groups])
    network = fit(examples, [TRENDS.get(name, 0) for name in names], DECAY)
    network.write(WEIGHTS, names)
    print(f"Wrote {WEIGHTS}. On pictures that it was not fitted to:")
    report(network, splits["test"])


if __name__ == "__main__":
    main()
