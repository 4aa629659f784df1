"""Scores values for any constant in the library's source, by building the Python module with each.

    python -m bench.fit.constants lines crates/houghly/src/detectors/lines/params.rs LOG_TESTS 18.0 21.0 25.0

Each value is Rust, so it may be an array or a struct. Choose it by the even half of the data, and report the odd.
"""

import argparse
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import houghly
from bench import ROOT
from bench.scores import lines, matches, segments
from bench.searches import part_scenes
from bench.workloads import Array, Workloads, read_photo

BORDER = 4
ENDS = ("x1", "y1", "x2", "y2")


def _columns(found: Array, names: tuple[str, ...]) -> Array:
    return np.column_stack([found[name] for name in names])


def _ends(image: Array, zoom: int = 1, shift: float = 0) -> Array:
    """The ends of an image's lines, in the pixels of the photograph that it was made from."""
    return (_columns(houghly.lines(image, device="cpu"), ENDS).reshape(-1, 2, 2) - shift + 0.5) / zoom - 0.5


def _enlarged(zoom: int) -> Callable[[Array], Array]:
    return lambda photo: _ends(cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), zoom)


CHANGES: dict[str, Callable[[Array], Array]] = {
    "framed": lambda photo: _ends(np.pad(photo, BORDER), shift=BORDER),
    "2x": _enlarged(2),
    "4x": _enlarged(4),
}


def _lines(data: Path, half: int) -> str:
    """A good value keeps the best lines real, and the same lines when a photograph is changed."""

    def detect(photo: Array) -> Array:
        found = houghly.lines(photo, device="cpu")
        return np.column_stack([found["rho"], np.radians(found["theta_deg"])])

    paths = Workloads(data, 0).photo_paths()[half::2]
    real, repeats = lines.best_lines(detect, paths)
    parts, photos = [f"{real:.3f} real, {repeats} repeats"], [read_photo(path) for path in paths]
    for name, change in CHANGES.items():
        before, kept, new = np.sum([lines.changes(_ends(photo), change(photo)) for photo in photos], axis=0)
        parts.append(f"{name}: {kept / before:.0%} kept, {new / before:.0%} new")
    return "; ".join(parts)


def _segments(data: Path, half: int) -> str:
    paths = Workloads(data, 0).photo_paths()[half::2]
    f, length = segments.f_and_mean_length(lambda photo: _columns(houghly.segments(photo, device="cpu"), ENDS), paths)
    return f"F {f:.4f}, mean length {length:.1f}"


def _edges(data: Path, half: int) -> str:
    """A good policy keeps the edges of photographs, and gives none in noise of any grain."""
    rng, photos = np.random.default_rng(half), [read_photo(path) for path in Workloads(data, 0).photo_paths()[half::2]]
    noises = (cv2.GaussianBlur(rng.normal(size=(480, 640)), (0, 0), grain) for grain in (0.5, 1, 2, 4, 8))
    false = sum(np.count_nonzero(houghly.edges(noise, device="cpu")) for noise in noises)
    share = np.mean([np.mean(houghly.edges(photo, device="cpu") > 0) for photo in photos])
    return f"{share:.2%} of photographs and {false} pixels of noise are edges"


def _templates(data: Path, half: int) -> str:
    searches = part_scenes(Workloads(data, half))
    found = [houghly.Template(own.template, scale=(0.8, 1.2)).find(own.scene, device="cpu") for own in searches]
    poses = [_columns(rows, ("x", "y", "angle_deg", "scale")) for rows in found]
    return f"F {matches.judge(poses, [own.truth for own in searches], matches.PART_TOLERANCE).f:.4f}"


SCORERS = {"edges": _edges, "lines": _lines, "segments": _segments, "templates": _templates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scorer", choices=SCORERS)
    parser.add_argument("source", nargs="?", type=Path, help="the constant's file; without it, this build is scored")
    parser.add_argument("name", nargs="?", default="")
    parser.add_argument("values", nargs="*")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="the folder of urban/")
    parser.add_argument("--build", default="maturin develop --release", help="the command that builds the module")
    arguments = parser.parse_args()
    if arguments.source is None:
        for half, name in enumerate(["even", "odd"]):
            print(f"{name}: {SCORERS[arguments.scorer](arguments.data, half)}")
        return

    source = arguments.source.read_text()
    if not (constant := re.search(rf"const {re.escape(arguments.name)}: [^=]+=\s*([^;]+);", source)):
        parser.error(f"{arguments.source} has no constant named {arguments.name!r}")
    score = [sys.executable, "-m", "bench.fit.constants", arguments.scorer, "--data", arguments.data.resolve()]
    try:
        for value in arguments.values:
            arguments.source.write_text(source[: constant.start(1)] + value + source[constant.end(1) :])
            subprocess.run(shlex.split(arguments.build), cwd=ROOT, check=True)
            print(f"{arguments.name} = {value}", flush=True)
            subprocess.run(score, cwd=ROOT, check=True)
    finally:
        arguments.source.write_text(source)


if __name__ == "__main__":
    main()
