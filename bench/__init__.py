"""Times houghly beside its peers, checks its answers and writes docs/benchmarks/tables.md."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
