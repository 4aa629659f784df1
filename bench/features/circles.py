"""`circles`, from an image and from an edge map alone."""

from functools import partial
from typing import Any

import cv2
import numpy as np

import houghly
from bench import scatter
from bench.case import Setup
from bench.cpu import CpuCase
from bench.gpu import GpuCase
from bench.job import Job
from bench.results import MET, MISSED, Row
from bench.scores import circles as score
from bench.timing import Call, medians_ms
from bench.workloads import Array


def _exhaustive(edge_map: Any, device: str) -> Any:
    return houghly.circles(edges=edge_map, radius=(20, 150), exhaustive=True, device=device)


ANY_RADIUS = Job("circles", houghly.circles, timer="circles")
IN_RANGE = Job("circles 10:100", partial(houghly.circles, radius=(10, 100)), timer="circles 10 100")
EXHAUSTIVE = Job("circles of edges 20:150", _exhaustive, timer="circles-of-edges 20 150")


def ed_circles(image: Array) -> Array:
    drawing = cv2.ximgproc.createEdgeDrawing()
    drawing.detectEdges(image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    found: Array | None = drawing.detectEllipses()
    # A row is a circle, x, y and r, or an ellipse, with no r and then two semi-axes.
    rows = np.empty((0, 6)) if found is None else found.reshape(-1, 6)
    return np.column_stack([rows[:, :2], rows[:, 2] + rows[:, 3:5].mean(1)])


def _faster_peer(image: Array) -> Call:
    gradient = partial(
        cv2.HoughCircles, image, cv2.HOUGH_GRADIENT, 1, 20, param1=200, param2=20, minRadius=10, maxRadius=100
    )
    calls: list[Call] = [gradient, partial(ed_circles, image)]
    return calls[int(np.argmin(medians_ms(*calls)))]


def _ed_peer(image: Array) -> Call:
    return partial(ed_circles, image)


class LabelledCircles:
    """F and the error of the centres, beside EDCircles'."""

    name = "circles"

    def measure(self, setup: Setup) -> list[Row]:
        def ours(image: Array, outermost: bool = False) -> Array:
            found = houghly.circles(image, outermost=outermost, device=setup.device)
            return np.column_stack([found["x"], found["y"], found["r"]])

        def figures(detect: score.Detector, outermost: score.Detector) -> list[float]:
            folders = (setup.workloads.data / "circles" / name for name in score.LABEL_OFFSET)
            coins, balls = (setup.workloads.data / "labelled" / name for name in ("coins", "balls"))
            return [
                *score.hard_discs(detect, setup.workloads.photo_paths(), setup.workloads.seed),
                *(score.labelled(detect, folder) for folder in folders),
                score.photographed(detect, coins, excuse_inner=True),
                score.photographed(outermost, coins),
                score.photographed(detect, balls),
            ]

        targets = {
            "hard discs, F": 0.94,
            "hard discs, centre error": 0.06,
            "mini, F": 0.92,
            "calibration, F": 0.99,
            "coins, F": 0.88,
            "outermost coins, F": 0.88,
            "balls, F": 0.97,
        }
        own_figures, peer_figures = figures(ours, partial(ours, outermost=True)), figures(ed_circles, ed_circles)
        return [
            Row(
                f"{self.name}, {what}",
                MET if (own <= target if what.endswith("error") else own >= target) else MISSED,
                {"houghly": own, "OpenCV": peer, "Target": target},
            )
            for (what, target), own, peer in zip(targets.items(), own_figures, peer_figures, strict=True)
        ]


ACCURACY = [LabelledCircles()]

CPU = [
    CpuCase(IN_RANGE, "discs/discs_640", 2, peer=_faster_peer),
    CpuCase(IN_RANGE, "discs/discs_1920", 2, peer=_faster_peer),
    CpuCase(ANY_RADIUS, "hard_discs", 2, peer=_ed_peer),
]

_SCATTER = {"Scatter": partial(scatter.circles, radii=range(20, 151))}

GPU = [
    GpuCase(IN_RANGE, "discs/discs_640", "host", 0.28, opencv_cuda=0.56),
    GpuCase(IN_RANGE, "discs/discs_1920", "host", 0.70, opencv_cuda=1.65),
    GpuCase(EXHAUSTIVE, "eye_edges/sparse", "host", 1, paper="819 on a GT 430, its own eye", rivals=_SCATTER),
    GpuCase(EXHAUSTIVE, "eye_edges/dense", "host", 1, rivals=_SCATTER),
]
