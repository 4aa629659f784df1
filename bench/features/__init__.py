"""A module for each feature, which lists its rows by section of docs/benchmarks.md."""

from bench.case import Case
from bench.features import (
    circles,
    contours,
    cuts,
    edges,
    ellipses,
    iris,
    lines,
    lines3d,
    outlines,
    poses,
    segments,
    templates,
)

SECTIONS: dict[str, list[Case]] = {
    "cuda": [
        *edges.GPU,
        *lines.GPU,
        *circles.GPU,
        *contours.GPU,
        *ellipses.GPU,
        *iris.GPU,
        *segments.GPU,
        *templates.GPU,
        *outlines.GPU,
        *poses.GPU,
        *cuts.GPU,
        *lines3d.GPU,
    ],
    "cpu": [
        *edges.CPU,
        *lines.CPU,
        *circles.CPU,
        *contours.CPU,
        *ellipses.CPU,
        *iris.CPU,
        *segments.CPU,
        *templates.CPU,
        *outlines.CPU,
        *poses.CPU,
        *cuts.CPU,
        *lines3d.CPU,
    ],
    "accuracy": [
        *lines.ACCURACY,
        *circles.ACCURACY,
        *ellipses.ACCURACY,
        *iris.ACCURACY,
        *segments.ACCURACY,
        *templates.ACCURACY,
        *poses.ACCURACY,
        *cuts.ACCURACY,
        *lines3d.ACCURACY,
    ],
}
