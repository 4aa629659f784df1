"""`contours`, beside Edge Drawing's chains of whole pixels."""

from typing import Any

import cv2

import houghly
from bench.cpu import CpuCase
from bench.features import edges
from bench.gpu import GpuCase
from bench.job import Job
from bench.timing import Call
from bench.workloads import Array

CONTOURS = Job("contours", houghly.contours, timer="contours")


def _edge_drawing(image: Array) -> Call:
    detector = cv2.ximgproc.createEdgeDrawing()

    def detect() -> Any:
        detector.detectEdges(image)
        return detector.getSegments()

    return detect


CPU = [CpuCase(CONTOURS, workload, 2, peer=_edge_drawing) for workload in edges.GREY]

GPU = [GpuCase(CONTOURS, "sizes/gray_1920", "host", 1.5)]
