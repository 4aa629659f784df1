"""Whole processes, from their start to their exit: the command, a Python script, and that script with OpenCV."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import cv2

from bench.case import Setup
from bench.job import as_batch, check
from bench.results import MET, MISSED, Row
from bench.untuned import Untuned

RUNS = 2

HOUGHLY = """
import concurrent.futures, os, pathlib, sys, houghly
pool = concurrent.futures.ThreadPoolExecutor(os.cpu_count())
houghly.lines(list(pool.map(houghly.read, pathlib.Path(sys.argv[1]).iterdir())))
"""

OPENCV = """
import concurrent.futures, os, pathlib, sys, cv2
def lines(path):
    image = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    edges = cv2.Canny(cv2.GaussianBlur(image, (5, 5), 1), 50, 100, L2gradient=True)
    return cv2.HoughLines(edges, 1, 0.0174533, min(image.shape) // 2)
list(concurrent.futures.ThreadPoolExecutor(os.cpu_count()).map(lines, pathlib.Path(sys.argv[1]).iterdir()))
"""


def _run(*words: str | Path) -> tuple[float, bytes]:
    """The shortest time in milliseconds, and the output."""
    times = []
    for _ in range(RUNS):
        start = perf_counter()
        output = subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout
        times.append(1000 * (perf_counter() - start))
    return min(times), output


@dataclass(frozen=True)
class Files:
    untuned: Untuned

    @property
    def name(self) -> str:
        return f"lines, JPEG {self.untuned}"

    def measure(self, setup: Setup) -> list[Row]:
        built = setup.timer and shutil.which("houghly", path=setup.timer.parents[1])
        command = [built] if built else [sys.executable, "-m", "houghly"]
        with TemporaryDirectory() as folder:
            for index, image in enumerate(as_batch(self.untuned.make(setup.workloads.data, setup.workloads.seed))):
                cv2.imwrite(f"{folder}/{index}.jpg", image)
            figures, outputs = {}, []
            for device in dict.fromkeys(["auto", "cpu", setup.device]):
                figures[f"Command, {device}"], output = _run(*command, "lines", folder, "--device", device)
                outputs.append(output)
            check(outputs, outputs[:1] * len(outputs), "The command")
            figures["Python"], _ = _run(sys.executable, "-c", HOUGHLY, folder)
            figures["OpenCV"], _ = _run(sys.executable, "-c", OPENCV, folder)
        is_ahead = max(figures["Command, auto"], figures["Python"]) <= figures["OpenCV"]
        return [Row(self.name, MET if is_ahead else MISSED, figures)]


CASES = [
    Files(Untuned("colour", (64, 64))),
    Files(Untuned("colour")),
    Files(Untuned("colour", (6000, 4000))),
    Files(Untuned("colour", (640, 480), 500)),
    Files(Untuned("colour", (64, 64), 5000)),
]
