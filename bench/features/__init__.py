"""A module for each feature, which lists its rows by section of docs/benchmarks.md."""

from bench.case import Case
from bench.features import circles, edges, iris, lines

SECTIONS: dict[str, list[Case]] = {
    "cuda": [*edges.GPU, *lines.GPU, *circles.GPU, *iris.GPU],
    "cpu": [*edges.CPU, *lines.CPU, *circles.CPU, *iris.CPU],
    "accuracy": [*lines.ACCURACY, *circles.ACCURACY, *iris.ACCURACY],
}
