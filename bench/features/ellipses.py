"""`ellipses`, beside those of Edge Drawing."""

from functools import partial

import cv2
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

import houghly
from bench.case import Setup
from bench.cpu import race, ratio_row
from bench.gpu import GpuCase
from bench.job import Job
from bench.results import MET, MISSED, Row
from bench.scores.circles import read_as_stored
from bench.scores.ellipses import photographed
from bench.workloads import Array

ELLIPSES = Job("ellipses", houghly.ellipses, timer="ellipses")
SPEED_TARGET = 1.5


def ed_ellipses(image: Array) -> Array:
    drawing = cv2.ximgproc.createEdgeDrawing()
    drawing.detectEdges(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    found: Array | None = drawing.detectEllipses()
    # A row is a circle, x, y and r, or an ellipse, with no r and then two semi-axes and a clockwise angle.
    rows = np.empty((0, 6)) if found is None else found.reshape(-1, 6)
    return np.column_stack([rows[:, :2], rows[:, 2:3] + rows[:, 3:5], -rows[:, 5]])


class LabelledEllipses:
    """F at overlaps of 0.8 and 0.9. The rule was fitted to the even photographs, and to none of the dots."""

    name = "ellipses"

    def measure(self, setup: Setup) -> list[Row]:
        def ours(image: Array) -> Array:
            return np.asarray(structured_to_unstructured(houghly.ellipses(image, device=setup.device))[:, :5])

        photos, dots = (
            sorted((setup.workloads.data / "labelled" / name).glob("*.csv")) for name in ("ellipses", "dots")
        )
        sets = {
            "photographs": (photos, 0.63, 0.45),
            "unseen photographs": (photos[1::2], 0.63, 0.45),
            "dots": (dots, 0.98, 0.94),
        }
        rows = []
        for name, (labels, *targets) in sets.items():
            figures = zip(
                ("F", "F90"), photographed(ours, labels), photographed(ed_ellipses, labels), targets, strict=True
            )
            for what, own, peer, target in figures:
                values = {"houghly": own, "OpenCV": peer, "Target": target}
                rows.append(Row(f"{self.name}, {name}, {what}", MET if own >= target else MISSED, values))
        return rows


class PhotographSpeed:
    """We search the photographs in colour, and the peer in grey."""

    name = "ellipses, labelled photographs"

    def measure(self, setup: Setup) -> list[Row]:
        photos = [
            read_as_stored(path) for path in sorted((setup.workloads.data / "labelled" / "ellipses").glob("*.csv"))
        ]
        ours, peers = partial(houghly.ellipses, photos, device="cpu"), [partial(ed_ellipses, photo) for photo in photos]
        times = race(setup, ELLIPSES.expected(photos), ours, list(peers))
        return [ratio_row(self.name, threads, own_ms, peer_ms, SPEED_TARGET) for threads, own_ms, peer_ms in times]


ACCURACY = [LabelledEllipses()]

CPU = [PhotographSpeed()]

GPU = [GpuCase(ELLIPSES, "discs/discs_1920", "host", 3)]
