"""Edges, lines, circles, ellipses, any shape, 3D poses and video edits, on an NVIDIA GPU or the CPU, with one answer.

x is the column and y the row, with pixel centres at integers. Angles are degrees.
A list of images, or one array of many, is one batch.
`houghly.cv2` has exact stand-ins for OpenCV's Canny and HoughLines.
"""

from typing import TYPE_CHECKING

from houghly import _advice, cv2
from houghly._native import (
    DeviceInfo,
    Error,
    GpuArray,
    Model,
    Outlines,
    Plan,
    PoseMap,
    Template,
    Windows,
    __version__,
    accumulator,
    angle,
    circles,
    contours,
    crossing,
    cuts,
    devices,
    distance,
    draw,
    draw_accumulator,
    edges,
    edges_seen,
    ellipses,
    find_each,
    iris,
    lines,
    lines3d,
    measure,
    page_count,
    read,
    release_memory,
    segments,
    set_threads,
    unwrap_iris,
    upload,
)

__all__ = [
    "DeviceInfo",
    "Error",
    "GpuArray",
    "Model",
    "Outlines",
    "Plan",
    "PoseMap",
    "Template",
    "Windows",
    "__version__",
    "accumulator",
    "angle",
    "circles",
    "contours",
    "crossing",
    "cuts",
    "cv2",
    "devices",
    "distance",
    "draw",
    "draw_accumulator",
    "edges",
    "edges_seen",
    "ellipses",
    "find_each",
    "iris",
    "lines",
    "lines3d",
    "measure",
    "page_count",
    "read",
    "release_memory",
    "segments",
    "set_threads",
    "unwrap_iris",
    "upload",
]

# A type checker would take this for leave to use any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise _advice.missing(__name__, name)
