"""Measured figures, and their JSON form."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

MET, MET_IN_RUST, MISSED = "met", "met in Rust", "missed"
WRONG, FAILED, SKIPPED = "WRONG", "FAILED", "skipped"


@dataclass
class Row:
    name: str
    verdict: str
    figures: dict[str, float] = field(default_factory=dict)
    """By column heading."""
    notes: list[str] = field(default_factory=list)

    @property
    def is_void(self) -> bool:
        return self.verdict in (WRONG, FAILED)


@dataclass
class Table:
    section: str
    """The name of its place in docs/benchmarks/tables.md."""
    setting: str
    """The hardware, versions and seed."""
    is_complete: bool
    rows: list[Row]


def save(tables: list[Table], path: Path) -> None:
    path.write_text(json.dumps([asdict(table) for table in tables], indent=1) + "\n", "utf-8")


def load(path: Path) -> list[Table]:
    try:
        tables = json.loads(path.read_text("utf-8"))
        return [Table(**table | {"rows": [Row(**row) for row in table["rows"]]}) for table in tables]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} was not written by --save: {error}") from error
