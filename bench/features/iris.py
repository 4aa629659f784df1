"""`iris` with no options."""

import cv2
import numpy as np

import houghly
from bench.case import Setup
from bench.cpu import CpuCase
from bench.gpu import GpuCase
from bench.job import Job
from bench.results import MET, MISSED, Row
from bench.scores import iris as score
from bench.timing import Call
from bench.workloads import Array

IRIS = Job("iris", houghly.iris, timer="iris")


def _opencv(image: Array) -> Array | None:
    """HOUGH_GRADIENT for the pupil, then for the iris, with thresholds low enough for these dim eyes."""
    side = min(image.shape)
    circles: list[Array] = []
    for least, most in ((side // 28, side // 7), (side // 6, 2 * side // 5)):
        found: Array | None = cv2.HoughCircles(
            image, cv2.HOUGH_GRADIENT, 1, side, param1=30, param2=15, minRadius=least, maxRadius=most
        )
        circles.extend([] if found is None else found.reshape(-1, 3)[:1])
    return np.array(circles) if len(circles) == 2 else None


def _peer(image: Array) -> Call:
    return lambda: _opencv(image)


class LabelledEyes:
    """The shares of pupils and of irises that are right."""

    name = "iris"
    TARGET = 0.92

    def measure(self, setup: Setup) -> list[Row]:
        def ours(image: Array) -> Array | None:
            eyes = houghly.iris(image, device=setup.device)
            return np.reshape(eyes[0].tolist()[:6], (2, 3)) if len(eyes) else None

        folder, seed = setup.workloads.eye_folder(), setup.workloads.seed
        shares = (score.shares_right(detect, folder, seed) for detect in (ours, _opencv))
        return [
            Row(
                f"{self.name}, share of {part} that are right",
                MET if share >= self.TARGET else MISSED,
                {"houghly": share, "OpenCV": peer_share, "Target": self.TARGET},
            )
            for part, share, peer_share in zip(("pupils", "irises"), *shares, strict=True)
        ]


ACCURACY = [LabelledEyes()]

CPU = [CpuCase(IRIS, "eyes/0000", 2, peer=_peer), CpuCase(IRIS, "eyes", 2, first=30, peer=_peer)]

GPU = [GpuCase(IRIS, "eyes", "host", 1000)]
