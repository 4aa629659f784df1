"""A module for each feature, which lists its rows by section of docs/benchmarks.md."""

from bench.case import Case
from bench.features import edges, lines

SECTIONS: dict[str, list[Case]] = {
    "cuda": [*edges.GPU, *lines.GPU],
    "cpu": [*edges.CPU, *lines.CPU],
    "accuracy": [*lines.ACCURACY],
}
