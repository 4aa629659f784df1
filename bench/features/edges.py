"""Canny as OpenCV and as Ogawa et al. define it, and `edges` with no options."""

from bisect import bisect_left
from functools import partial

import cv2
import numpy as np

import houghly
from bench import npp
from bench.cpu import NEVER_SLOWER, CpuCase
from bench.gpu import GpuCase
from bench.job import Job
from bench.timing import Call
from bench.workloads import Array

LOW, HIGH = 50, 150
LARGEST_MAGNITUDE = 1443
"""Above any L2 Sobel magnitude of an 8-bit image."""


def opencv_canny(image: Array) -> Array:
    return cv2.Canny(image, LOW, HIGH)


CANNY = Job(
    "cv2.Canny",
    partial(houghly.cv2.Canny, threshold1=LOW, threshold2=HIGH),
    timer=f"canny {LOW} {HIGH}",
    opencv=opencv_canny,
    out_keyword="edges",
)
OGAWA = Job(
    f"edges {LOW}/{HIGH}",
    partial(houghly.edges, low=LOW, high=HIGH),
    timer=f"edges {LOW} {HIGH}",
    out_keyword="out",
)
EDGES = Job("edges", houghly.edges, timer="edges", out_keyword="out")


def opencv_edges(image: Array, high: int) -> Array:
    """The steps of `houghly.edges`, in OpenCV."""
    return cv2.Canny(cv2.GaussianBlur(image, (5, 5), 1), high / 2, high, L2gradient=True)


def high_for_as_many_edges(image: Array) -> int:
    """The largest threshold at which `opencv_edges` marks no fewer pixels than `houghly.edges`."""
    ours = np.count_nonzero(houghly.edges(image, device="cpu"))

    def marks_fewer(high: int) -> bool:
        return bool(np.count_nonzero(opencv_edges(image, high)) < ours)

    return bisect_left(range(LARGEST_MAGNITUDE), True, lo=1, key=marks_fewer) - 1


def _peer(image: Array) -> Call:
    return partial(opencv_edges, image, high_for_as_many_edges(image))


GREY = ("sizes/gray_640", "sizes/gray_1920", "sizes/gray_3840", "photos")
CPU = [
    CpuCase(CANNY, "sizes/gray_160", NEVER_SLOWER),
    *(CpuCase(CANNY, workload, 4) for workload in GREY),
    CpuCase(EDGES, "sizes/gray_160", NEVER_SLOWER, peer=_peer),
    *(CpuCase(EDGES, workload, 3, peer=_peer) for workload in GREY),
]

NPP = {"NPP": partial(npp.canny, low=LOW, high=HIGH)}
GPU = [
    GpuCase(CANNY, "sizes/gray_640", "resident", 0.022, opencv_cuda=0.127, rivals=NPP),
    GpuCase(CANNY, "sizes/gray_1920", "resident", 0.030, opencv_cuda=0.395, rivals=NPP),
    GpuCase(CANNY, "sizes/gray_3840", "resident", 0.060, opencv_cuda=0.636, rivals=NPP),
    GpuCase(CANNY, "sizes/gray_10240", "resident", 0.40, opencv_cuda=5.12, rivals=NPP),
    GpuCase(CANNY, "sizes/gray_640", "host", 0.10, opencv_cuda=0.198),
    GpuCase(CANNY, "sizes/gray_1920", "host", 0.30, opencv_cuda=0.79),
    GpuCase(CANNY, "sizes/gray_3840", "host", 0.80, opencv_cuda=1.91),
    GpuCase(CANNY, "sizes/gray_10240", "host", 8, opencv_cuda=24.5),
    GpuCase(OGAWA, "sizes/gray_10240", "resident", 1.0, paper="364 on a Tesla C1060"),
    GpuCase(OGAWA, "sizes/gray_10240", "host", 8, paper="444 on a Tesla C1060"),
    GpuCase(EDGES, "sizes/gray_1920", "host", 0.25, opencv_cuda=0.79),
]
