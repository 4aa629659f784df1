"""A module for each feature, which lists its rows by section of docs/benchmarks.md."""

from bench.case import Case
from bench.features import edges, iris, lines

SECTIONS: dict[str, list[Case]] = {
    "cuda": [*edges.GPU, *lines.GPU, *iris.GPU],
    "cpu": [*edges.CPU, *lines.CPU, *iris.CPU],
    "accuracy": [*lines.ACCURACY, *iris.ACCURACY],
}
