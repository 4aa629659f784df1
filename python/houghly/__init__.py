"""Edges, lines, circles, irises, any shape, 3D poses and video edits, on an NVIDIA GPU or the CPU, with one answer.

x is the column and y the row, with pixel centres at integers. Angles are degrees.
A list of images, or one array of many, is one batch.
`houghly.cv2` has exact stand-ins for OpenCV's Canny and HoughLines.
"""

from houghly import cv2
from houghly._native import (
    DeviceInfo,
    Error,
    GpuArray,
    Model,
    Outlines,
    PoseMap,
    Template,
    Windows,
    __version__,
    accumulator,
    circles,
    cuts,
    devices,
    draw,
    draw_accumulator,
    edges,
    edges_seen,
    find_each,
    iris,
    lines,
    lines3d,
    page_count,
    read,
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
    "PoseMap",
    "Template",
    "Windows",
    "__version__",
    "accumulator",
    "circles",
    "cuts",
    "cv2",
    "devices",
    "draw",
    "draw_accumulator",
    "edges",
    "edges_seen",
    "find_each",
    "iris",
    "lines",
    "lines3d",
    "page_count",
    "read",
    "segments",
    "set_threads",
    "unwrap_iris",
    "upload",
]
