"""What the runner asks of every kind of row."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bench.results import Row
from bench.workloads import Workloads


@dataclass(frozen=True)
class Setup:
    workloads: Workloads
    device: str
    threads: int
    """All the cores that this process may use."""
    timer: Path | None
    """The program built from crates/cli/examples/timer.rs."""


class Case(Protocol):
    """A case is measured in another process, so it must pickle: no lambdas among its fields."""

    @property
    def name(self) -> str: ...

    def measure(self, setup: Setup, /) -> list[Row]: ...
