"""Fits the rule that accepts a template's matches, and rewrites its weights.

    python -m bench.fit.templates DATA

It learns from drawings and from crops of half of DATA's photographs, and reports on other seeds and on the other half.
Build the package again afterwards. With --built, it fits nothing, and counts the rows that this build gives there.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

import houghly
from bench.fit.network import Examples, Group, Network, dumped, fit
from bench.fit.template_scenes import GENERATORS, Photographs, Trial
from bench.workloads import Array

WEIGHTS = Path(__file__).parents[2] / "crates/houghly/src/detectors/templates/weights.rs"
ROUNDS = {"fit": 90, "test": 20}
"""How many times each generator gives its share of trials."""
DUMPED_SCORE = 0.8
"""With a `min_score`, the present rule has no say in which poses are seen. This one prunes as the default does."""
TRENDS = dict.fromkeys(["support", "coarse_support", "tight_support", "edge_correlation", "even_edges"], 1)
TRENDS |= dict.fromkeys(["rare_edges", "correlation", "inner_correlation", "gradient_correlation", "line_entropy"], 1)
TRENDS |= dict.fromkeys(["reversed", "extra_edges", "corner"], -1)
SAME_PIXELS, SAME_RADII, NEAR_RADII = 3, 0.07, 0.4
"""A pose this near a copy finds it. One within the last is left to the suppression of overlaps."""
LOOKALIKE = 0.8
"""A place with this much support and correlation is a copy by chance, as any corner is of a plain corner."""
MOST_COPIES = 8
"""The most weight that one trial's copies have in all."""
HARD, EASY, EASY_WEIGHT = 12, 8, 4.0
"""Of a trial's false poses, the likeliest are kept, and a few that stand for the rest with up to this weight each."""
FALSE_WEIGHT, SCREENED_WEIGHT, UNLABELLED = 0.7, 0.3, 0.02
DECAY = 1.0


@dataclass
class Poses:
    """What the detector saw in one trial."""

    source: str
    features: Array
    names: list[str]
    finds: Array
    """Whether each pose finds each copy."""
    is_false: Array

    def feature(self, name: str) -> Array:
        return self.features[:, self.names.index(name)]

    def groups(self, rng: np.random.Generator) -> Iterator[Group]:
        promise = self.feature("support") + self.feature("rare_edges") + self.feature("inner_correlation")
        likenesses = ["support", "seen", "correlation", "inner_correlation", "gradient_correlation"]
        is_alike = np.min([self.feature(name) for name in likenesses], axis=0) > LOOKALIKE
        for is_screened, weight in (False, 1.0), (True, SCREENED_WEIGHT):
            ranked = np.argsort(-promise)
            ranked = ranked[self.feature("is_screened")[ranked] == is_screened]
            for finds in self.finds[ranked].T:
                if finds.any():
                    yield self.features[ranked[finds][:3]], True, weight * min(MOST_COPIES / self.finds.shape[1], 1), 0
            for index in rng.permutation(ranked[(self.is_false & is_alike)[ranked]])[:MOST_COPIES]:
                yield self.features[index, None], True, weight, 0
            hard, rest = np.split(ranked[(self.is_false & ~is_alike)[ranked]], [HARD])
            shares = [(index, 1.0) for index in hard]
            shares += [(index, np.clip(len(rest) / EASY, 1, EASY_WEIGHT)) for index in rng.permutation(rest)[:EASY]]
            for index, share in shares:
                yield self.features[index, None], False, FALSE_WEIGHT * weight * share, UNLABELLED


def trials(data: Path, split: str) -> Iterator[tuple[str, Trial, houghly.Template]]:
    photos = Photographs.read(data, split == "test")
    for turn, (number, (generate, share)) in product(range(ROUNDS[split]), enumerate(GENERATORS.items())):
        for seed in range(share * turn, share * (turn + 1)):
            trial = generate(np.random.default_rng([split == "test", number, seed]), photos)
            try:
                yield generate.__name__, trial, houghly.Template(**trial.template, device="cpu")
            except houghly.Error:
                # A crop of the sky has no edges.
                continue


def labels(places: Array, trial: Trial) -> tuple[Array, Array]:
    """Whether each place finds each copy, and whether it is far from all that may be one."""
    distances = np.linalg.norm(places[:, None, :2] - np.r_[trial.copies, trial.doubtful], axis=2)
    finds = distances[:, : len(trial.copies)] < max(SAME_PIXELS, SAME_RADII * trial.radius)
    return finds, (distances > NEAR_RADII * trial.radius).all(1)


def poses_of(source: str, trial: Trial, template: houghly.Template) -> Poses:
    places, features, names = dumped(
        lambda: template.find(trial.scene, min_score=DUMPED_SCORE, device="cpu"), 2, "HOUGHLY_DUMP_MATCHES"
    )
    return Poses(source, features, names, *labels(places, trial))


def print_table(headings: list[str], rows: list[tuple[str, list[int]]]) -> None:
    print(f"{'':14}" + "".join(f"{heading:>16}" for heading in ["trials", *headings]))
    for source in dict.fromkeys(source for source, _ in rows):
        counts = np.sum([[1, *counts] for own, counts in rows if own == source], axis=0)
        print(f"{source:14}" + "".join(f"{count:16}" for count in counts))


def report(network: Network, seen: list[Poses]) -> None:
    def counts(poses: Poses) -> list[int]:
        is_scored = poses.feature("is_screened") == 0
        is_accepted = is_scored & (network.log_odds(poses.features) > 0)
        found = [poses.finds[chosen].any(0).sum() for chosen in (is_scored, is_accepted)]
        return [poses.finds.shape[1], *found, (poses.is_false & is_accepted).any()]

    print_table(["copies", "with a pose", "accepted", "trials in error"], [(own.source, counts(own)) for own in seen])


def report_built(data: Path) -> None:
    def counts(trial: Trial, template: houghly.Template) -> list[int]:
        found = template.find(trial.scene, device="cpu")
        finds, is_false = labels(np.c_[found["x"], found["y"]], trial)
        return [len(trial.copies), finds.any(0).sum(), is_false.sum(), int(is_false.any())]

    rows = [(source, counts(trial, template)) for source, trial, template in trials(data, "test")]
    print_table(["copies", "found", "false rows", "trials with one"], rows)


def fit_rule(seen: list[Poses]) -> Network:
    rng = np.random.default_rng(0)
    examples = Examples([group for poses in seen for group in poses.groups(rng)])
    return fit(examples, [TRENDS.get(name, 0) for name in seen[0].names], DECAY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the benchmark's data folder")
    parser.add_argument("--built", action="store_true", help="only report on this build")
    arguments = parser.parse_args()
    if arguments.built:
        report_built(arguments.data)
        return
    splits = {split: [poses_of(*trial) for trial in trials(arguments.data, split)] for split in ROUNDS}
    splits = {split: [poses for poses in seen if poses.names] for split, seen in splits.items()}
    network = fit_rule(splits["fit"])
    network.write(WEIGHTS, splits["fit"][0].names)
    print(f"Wrote {WEIGHTS}. On trials that it was not fitted to:")
    report(network, splits["test"])


if __name__ == "__main__":
    main()
