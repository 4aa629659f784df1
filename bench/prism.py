"""The outlines of Strzodka et al.: the visible edges of a triangular prism, from many sides and at many sizes."""

from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from bench.workloads import Array

VIEWS = 551
SIZES = np.geomspace(15, 30, 8)
"""From the prism's axis to a corner, in pixels. They give 190 points on average."""

_CORNERS = np.array([(np.cos(turn), np.sin(turn), z) for z in (-1, 1) for turn in np.radians([0, 120, 240])])
_FACES = [[0, 1, 2], [3, 4, 5], [0, 1, 4, 3], [1, 2, 5, 4], [2, 0, 3, 5]]
_REACH = 45


@cache
def outlines(seed: int) -> list[Array]:
    """For each view and size, the x and y of each edge pixel from the prism's centre."""
    views = Rotation.from_quat(np.random.default_rng(seed).normal(size=(VIEWS, 4)))
    return [_visible_edges(size * _CORNERS @ view.T) for view in views.as_matrix() for size in SIZES]


def _visible_edges(corners: Array) -> Array:
    canvas = np.zeros((2 * _REACH + 1,) * 2, np.uint8)
    # The centre of each face lies along its normal.
    facing = [corners[face, :2] for face in _FACES if corners[face, 2].mean() < 0]
    for face in facing:
        pixels = [(round(x) + _REACH, round(y) + _REACH) for x, y in face]
        for start, end in zip(pixels, pixels[1:] + pixels[:1], strict=True):
            # In one direction, so that an edge that two faces share has the same pixels in both.
            cv2.line(canvas, min(start, end), max(start, end), (1,))
    return np.argwhere(canvas)[:, ::-1] - _REACH
