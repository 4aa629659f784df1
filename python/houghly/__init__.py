"""Edges, lines, circles, irises, any shape and the edits of a video, on an NVIDIA GPU or the CPU, with the same answer.

x is the column and y the row, with pixel centres at integers. Angles are degrees. A list of images is one batch.
`houghly.cv2` has exact stand-ins for OpenCV's Canny and HoughLines.
"""

from houghly import cv2
from houghly._native import (
    DeviceInfo,
    Error,
    GpuArray,
    Outlines,
    Template,
    __version__,
    accumulator,
    circles,
    cuts,
    devices,
    draw,
    draw_accumulator,
    edges,
    find_each,
    iris,
    lines,
    read,
    segments,
    set_threads,
    unwrap_iris,
)

__all__ = [
    "DeviceInfo",
    "Error",
    "GpuArray",
    "Outlines",
    "Template",
    "__version__",
    "accumulator",
    "circles",
    "cuts",
    "cv2",
    "devices",
    "draw",
    "draw_accumulator",
    "edges",
    "find_each",
    "iris",
    "lines",
    "read",
    "segments",
    "set_threads",
    "unwrap_iris",
]
