"""Measures cases in a child process, so that one that fails or crashes does not stop the rest."""

import multiprocessing
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from bench.case import Case, Setup
from bench.job import WrongAnswerError
from bench.results import FAILED, WRONG, Row


def measure(cases: list[Case], setup: Setup) -> Iterator[Row]:
    child = _new_child()
    try:
        for case in cases:
            try:
                rows = child.submit(case.measure, setup).result()
            except WrongAnswerError as error:
                rows = [Row(case.name, WRONG, notes=[str(error)])]
            except Exception as error:
                rows = [Row(case.name, FAILED, notes=[f"{type(error).__name__}: {error}"])]
                # After a fault, CUDA refuses every later call of the same process.
                child.shutdown()
                child = _new_child()
            for row in rows:
                figures = ", ".join(f"{heading} {value:.4g}" for heading, value in row.figures.items())
                print(f"{row.name}: {row.verdict}. {figures or row.notes}", file=sys.stderr)
                yield row
    finally:
        child.shutdown()


def _new_child() -> ProcessPoolExecutor:
    # CUDA cannot be used in a forked process.
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
