"""Time and peak memory of the command on a tiled GeoTIFF that is larger than the memory it may use.

python bench/large_raster.py target/release/houghly
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

TILE = 256
# The picture repeats every so many tiles, which is no divisor of a window, so that shapes fall on the seams.
PERIOD = 5
DISCS = [(256, 256, 60), (768, 300, 25), (1024, 1024, 110), (300, 900, 12)]
LETTER = np.array([(10, 10), (35, 10), (35, 75), (80, 75), (80, 100), (10, 100)], np.int32)
SHORT, LONG8, DOUBLE = (3, "H"), (16, "Q"), (12, "d")


def pattern() -> NDArray[np.uint8]:
    """Discs, a letter and a road that goes on into the next repeat, on a noisy ground."""
    picture = np.full((PERIOD * TILE, PERIOD * TILE), 70, np.uint8)
    for x, y, radius in DISCS:
        cv2.circle(picture, (x, y), radius, (190,), -1, cv2.LINE_AA)
    cv2.fillPoly(picture, [LETTER + np.array([470, 720], np.int32)], (190,))
    picture[560:590] = 150
    return (picture + np.random.default_rng(0).normal(0, 2, picture.shape)).round().astype(np.uint8)


def write_raster(path: Path, side: int) -> None:
    """A deflated BigTIFF in UTM zone 33 north."""
    blocks = pattern().reshape(PERIOD, TILE, PERIOD, TILE).swapaxes(1, 2)
    tiles = [[zlib.compress(block.tobytes()) for block in row] for row in blocks]
    offsets, lengths = [], []
    with path.open("wb") as out:
        out.write(bytes(16))
        for row, column in np.ndindex(-(-side // TILE), -(-side // TILE)):
            offsets.append(out.tell())
            lengths.append(out.write(tiles[row % PERIOD][column % PERIOD]))
        tags: dict[int, tuple[tuple[int, str], list[int]]] = {
            256: (LONG8, [side]),
            257: (LONG8, [side]),
            258: (SHORT, [8]),
            259: (SHORT, [8]),
            262: (SHORT, [1]),
            322: (SHORT, [TILE]),
            323: (SHORT, [TILE]),
            324: (LONG8, offsets),
            325: (LONG8, lengths),
            33550: (DOUBLE, [1, 1, 0]),
            33922: (DOUBLE, [0, 0, 0, 480_000, 5_300_000, 0]),
            34735: (SHORT, [1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633]),
        }
        directory = struct.pack("<Q", len(tags))
        for tag, ((kind, code), values) in tags.items():
            data, place = struct.pack(f"<{len(values)}{code}", *values), struct.pack("<Q", out.tell())
            out.write(data)
            directory += struct.pack("<HHQ8s", tag, kind, len(values), data if len(data) <= 8 else place)
        header = struct.pack("<2sHHHQ", b"II", 43, 8, 0, out.tell())
        out.write(directory + bytes(8))
        out.seek(0)
        out.write(header)


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak resident memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    """Print a row for each detector."""
    jobs = {
        "edges": ["-o", "edges.tif"],
        "segments": ["-o", "segments.csv"],
        "circles": ["-o", "circles.csv"],
        "match": ["--template", "letter.png", "-o", "match.csv"],
        "lines": ["--tile", "1024", "-o", "lines.csv"],
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("houghly", type=Path, help="the command to measure")
    parser.add_argument("--side", type=int, default=40_000)
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_raster(folder / "raster.tif", arguments.side)
        cv2.imwrite(str(folder / "letter.png"), pattern()[720:830, 470:560])
        print("| Command | Seconds | Peak MB | Shapes |\n|---|---|---|---|")
        for job in arguments.only:
            seconds, megabytes = measure([str(arguments.houghly.resolve()), job, "raster.tif", *jobs[job]], folder)
            table = folder / f"{job}.csv"
            shapes = len(table.read_text().splitlines()) - 1 if table.exists() else ""
            print(f"| `{job}` | {seconds:.1f} | {megabytes:.0f} | {shapes} |", flush=True)


if __name__ == "__main__":
    main()
