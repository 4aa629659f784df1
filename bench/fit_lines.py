"""Scores values for the numbers in the line detector's params.rs, by building the Python module with each.

    python -m bench.fit_lines PHOTOS LOG_TESTS 18 21 25

A good value keeps the best lines real, and the same lines when a photograph is changed. Choose it by the even-numbered
photographs, and report the odd ones. Each has a CSV file of its segments beside it.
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
from bench.scores import lines as score
from bench.workloads import Array, read_photo

PARAMS = ROOT / "crates/houghly/src/detectors/lines/params.rs"
BORDER = 4


def _ends(image: Array, zoom: int = 1, shift: float = 0) -> Array:
    """The ends of an image's lines, in the pixels of the photograph that it was made from."""
    found = houghly.lines(image, device="cpu")
    ends: Array = np.column_stack([found[name] for name in ("x1", "y1", "x2", "y2")]).reshape(-1, 2, 2)
    return (ends - shift + 0.5) / zoom - 0.5


def _enlarged(zoom: int) -> Callable[[Array], Array]:
    return lambda photo: _ends(cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), zoom)


CHANGES: dict[str, Callable[[Array], Array]] = {
    "framed": lambda photo: _ends(np.pad(photo, BORDER), shift=BORDER),
    "2x": _enlarged(2),
    "4x": _enlarged(4),
}


def _report(paths: list[Path]) -> str:
    def detect(photo: Array) -> Array:
        found = houghly.lines(photo, device="cpu")
        return np.column_stack([found["rho"], np.radians(found["theta_deg"])])

    real, repeats = score.best_lines(detect, paths)
    parts, photos = [f"{real:.3f} real, {repeats} repeats"], [read_photo(path) for path in paths]
    for name, change in CHANGES.items():
        before, kept, new = np.sum([score.changes(_ends(photo), change(photo)) for photo in photos], axis=0)
        parts.append(f"{name}: {kept / before:.0%} kept, {new / before:.0%} new")
    return "; ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("name", nargs="?", help="a constant; without one, the present build is scored")
    parser.add_argument("values", nargs="*", type=float)
    parser.add_argument("--build", default="maturin develop --release", help="the command that builds the module")
    arguments = parser.parse_args()
    if arguments.name is None:
        paths = sorted(arguments.photos.glob("*.jpg"))
        print(f"even: {_report(paths[::2])}\nodd: {_report(paths[1::2])}")
        return

    source, constant = PARAMS.read_text(), re.compile(rf"(?<=const {re.escape(arguments.name)}: f64 = )[^;]+")
    if not constant.search(source):
        parser.error(f"{PARAMS} has no number named {arguments.name}")
    try:
        for value in arguments.values:
            PARAMS.write_text(constant.sub(repr(value), source))
            subprocess.run(shlex.split(arguments.build), cwd=ROOT, check=True)
            print(f"{arguments.name} = {value}", flush=True)
            subprocess.run([sys.executable, "-m", "bench.fit_lines", arguments.photos.resolve()], cwd=ROOT, check=True)
    finally:
        PARAMS.write_text(source)


if __name__ == "__main__":
    main()
