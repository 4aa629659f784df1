"""A module for each feature, which lists its rows by section of docs/benchmarks.md."""

from bench.case import Case
from bench.features import circles, edges, iris, lines, segments

SECTIONS: dict[str, list[Case]] = {
    "cuda": [*edges.GPU, *lines.GPU, *circles.GPU, *iris.GPU, *segments.GPU],
    "cpu": [*edges.CPU, *lines.CPU, *circles.CPU, *iris.CPU, *segments.CPU],
    "accuracy": [*lines.ACCURACY, *circles.ACCURACY, *iris.ACCURACY, *segments.ACCURACY],
}
