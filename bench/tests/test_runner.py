"""A wrong or crashing row is voided, and the rows after it are still measured."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bench import runner
from bench.case import Setup
from bench.cpu import CpuCase
from bench.features.edges import CANNY
from bench.results import FAILED, MET, WRONG, Row
from bench.workloads import Workloads


@dataclass
class Crash:
    name: str = "crash"

    def measure(self, _setup: Setup) -> list[Row]:
        os._exit(1)


def test_void_rows_do_not_stop_the_rest(tmp_path: Path) -> None:
    (tmp_path / "urban").mkdir()
    noise = np.random.default_rng(0).integers(256, size=(480, 640), dtype=np.uint8)
    cv2.imwrite(str(tmp_path / "urban" / "noise.jpg"), noise)
    mismatched = replace(CANNY, opencv=partial(cv2.Canny, threshold1=300, threshold2=400))
    # With a target of zero, the verdict does not depend on the time.
    wrong, right = (CpuCase(job, "photos", target=0) for job in (mismatched, CANNY))
    rows = list(runner.measure([Crash(), wrong, right], Setup(Workloads(tmp_path, 0), "cpu", 1, None)))
    assert [(row.verdict, bool(row.figures)) for row in rows] == [(FAILED, False), (WRONG, False), (MET, True)]
