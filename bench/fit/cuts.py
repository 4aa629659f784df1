"""Fits the rules that accept cuts, and dissolves and wipes, and rewrites their weights.

    python -m bench.fit.cuts DATA

It learns from generated films of every other photograph of DATA and of the first half of its footage, and reports on
other seeds, the photographs between and the second half. Build the package again afterwards. With --built, it fits
nothing, and scores this build's edits on those unseen films.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import houghly
from bench.fit.circle_scenes import Rng
from bench.fit.film_scenes import GENERATORS, UNEDITED, Edit, Film, Material
from bench.fit.network import Examples, Group, Network, dumped_lines, fit, parsed
from bench.scores import cuts as score
from bench.workloads import Array, read_grey

DETECTOR = Path(__file__).parents[2] / "crates/houghly/src/detectors/cuts"
ROUNDS = {"fit": 60, "test": 12}
"""How many times each generator gives its share of films."""
PHOTOS = ["urban/*.jpg", "labelled/ellipses/*.jpg", "labelled/coins/*.jpg"]
FOOTAGE_WIDTH = 256
TRENDS = {
    "abrupt": dict.fromkeys(["usual_similarity", "log_spike", "log_lead", "log_change", "replaced_share"], 1)
    | dict.fromkeys(["similarity", "whole_similarity", "missing"], -1)
    | {"changed_share": 1},
    "gradual": dict.fromkeys(["blend", "log_change", "log_relative_change", "changed_share"], 1)
    | dict.fromkeys(["log_most_prominence", "log_least_prominence", "sweep", "least_sweep"], 1)
    | dict.fromkeys(["similarity", "whole_similarity", "log_dip_residual", "log_contrast_residual"], -1),
}
DECAY = 1.0
FALSE_WEIGHT = {"abrupt": 1.0, "gradual": 2.0}
"""Real videos have far longer shots than these films, and so more false spans for each edit."""
SAME, APART = 0.5, 0.25
"""A span finds an edit if they overlap by this share of their union, and is false if less than that of it is in one."""


@dataclass
class Spans:
    """What one rule was asked about."""

    names: list[str]
    groups: list[Group]


def halves(path: Path, edits: list[Edit], is_second: bool) -> Film:
    """One half of a labelled video."""
    capture, frames = cv2.VideoCapture(str(path)), []
    while (read := capture.read())[0]:
        grey = cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY)
        scale = FOOTAGE_WIDTH / grey.shape[1]
        frames.append(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    start, end = (len(frames) // 2, len(frames)) if is_second else (0, len(frames) // 2)
    own = [(kind, first - start, last - start) for kind, first, last in edits if start < first < end]
    return Film(np.array(frames[start:end]), own)


def real_films(data: Path, split: str) -> list[Film]:
    videos = {data / "video" / "bikes.mp4": score.labels(data / "video")["bikes.mp4"]}
    videos |= score.broadcast_labels(data / "labelled" / "broadcast")
    return [
        halves(path, [("gradual" if b > a + 1 else "cut", int(a), int(b)) for a, b in truth], split == "test")
        for path, truth in videos.items()
    ]


def films(data: Path, split: str) -> Iterator[tuple[str, Film]]:
    real = real_films(data, split)
    paths = [path for pattern in PHOTOS for path in sorted(data.glob(pattern))[split == "test" :: 2]]
    shots = [
        film.frames[before[2] + 1 : after[1] - 1]
        for film in real
        for before, after in pairwise([("", 0, 0), *film.edits, ("", len(film.frames), 0)])
    ]
    material = Material([read_grey(path) for path in paths], [shot for shot in shots if len(shot) > 20])

    def generated(shares: dict[Callable[[Rng, Material], Film], int], seed: int) -> Iterator[tuple[str, Film]]:
        rng = np.random.default_rng(seed + 100 * (split == "test"))
        for generate, share in shares.items():
            yield from ((generate.__name__, generate(rng, material)) for _ in range(share * ROUNDS[split]))

    yield from generated(GENERATORS, 0)
    yield from (("real", film) for film in real)
    yield from generated(UNEDITED, 1)


def asked(rule: str, frames: Array) -> tuple[Array, Array, list[str]]:
    """The frames before and after each span that a rule is asked about, its features, and their names."""
    lines = dumped_lines(lambda: houghly.cuts(frames, device="cpu"), "HOUGHLY_DUMP_EDITS")
    return parsed([line for line in lines if line.startswith(rule)], 2)


def labelled(rule: str, places: Array, features: Array, edits: list[Edit]) -> list[Group]:
    """An edit's spans are one true group. A span that is partly of an edit tells nothing."""
    starts, ends = places[:, :1], places[:, 1:]
    before, after = np.array([[first - 1, last] for _, first, last in edits]).reshape(-1, 2).T
    is_cut = np.array([kind == "cut" for kind, *_ in edits], bool)
    shared = (np.minimum(ends, after) - np.maximum(starts, before)).clip(0)
    if rule == "abrupt":
        finds, is_false = (shared > 0) & is_cut, ~((shared > 0) & is_cut).any(1)
    else:
        finds = (shared >= SAME * (ends - starts + after - before - shared)) & ~is_cut
        is_false = ((shared < APART * np.minimum(ends - starts, after - before)) & ~(is_cut & (shared > 0))).all(1)
    groups: list[Group] = [(features[own], True, 1, 0) for own in finds.T if own.any()]
    return groups + [(row[None], False, FALSE_WEIGHT[rule], 0) for row in features[is_false]]


def spans(data: Path, split: str) -> dict[str, Spans]:
    found = {rule: Spans([], []) for rule in TRENDS}
    for _, film in films(data, split):
        # Nothing is accepted while it is dumped, so gradual edits are sought between the true cuts.
        cuts = [first for kind, first, _ in film.edits if kind == "cut"]
        for rule, own in found.items():
            for start, end in pairwise([0, *(cuts if rule == "gradual" else []), len(film.frames)]):
                places, features, names = asked(rule, film.frames[start:end])
                if names:
                    own.names = names
                    own.groups += labelled(rule, start + places, features, film.edits)
    return found


def refit(rule: str, seen: Spans, unseen: Spans) -> None:
    network = fit(Examples(seen.groups), [TRENDS[rule].get(name, 0) for name in seen.names], DECAY)
    path = DETECTOR / rule / "weights.rs"
    network.write(path, seen.names)
    path.write_text(path.read_text().replace(f"bench.fit.{rule}", "bench.fit.cuts"))
    print(f"Wrote {path}. On films that it was not fitted to: {report(network, unseen)}")


def report(network: Network, unseen: Spans) -> str:
    counts = Counter((is_true, network.log_odds(rows).max() > 0) for rows, is_true, *_ in unseen.groups)
    true, false = (f"{counts[own, True]} of {counts[own, True] + counts[own, False]}" for own in (True, False))
    return f"{true} edits with a candidate are accepted, and {false} false candidates"


def report_built(data: Path) -> None:
    counts: dict[str, Counter[str]] = {}
    for source, film in films(data, "test"):
        found = houghly.cuts(film.frames, device="cpu")
        truth = np.array([edit[1:] for edit in film.edits], float).reshape(-1, 2)
        rows, edits = score.matched(np.column_stack([found["first"], found["last"]]).astype(float), truth)
        names = dict(zip(edits.tolist(), found["kind"][rows].tolist(), strict=True))
        for at, (kind, *_) in enumerate(film.edits):
            tally = counts.setdefault(f"{source} {kind}", Counter())
            tally.update(edits=1, found=int(at in names), named=int(names.get(at) == kind))
        for kind in np.delete(found["kind"], rows):
            counts.setdefault(f"{source} {kind}", Counter()).update(false=1)
    for name, tally in sorted(counts.items()):
        print(f"{name:20}" + "".join(f"{tally[what]:6} {what}" for what in ("edits", "found", "named", "false")))
    total = sum(counts.values(), Counter())
    print(f"F {2 * total['found'] / (total['edits'] + total['found'] + total['false']):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the benchmark's data folder")
    parser.add_argument("--built", action="store_true", help="only report on this build")
    arguments = parser.parse_args()
    if arguments.built:
        report_built(arguments.data)
        return
    seen, unseen = (spans(arguments.data, split) for split in ROUNDS)
    for rule in TRENDS:
        refit(rule, seen[rule], unseen[rule])


if __name__ == "__main__":
    main()
