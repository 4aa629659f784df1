"""Scores the poses of a mesh, which are rows of `Model.find`, against the true one."""

from typing import NamedTuple

import numpy as np

from bench.workloads import Array

TOLERANCE_PX = 10
TOLERANCE_DEG, TOLERANCE_SHARE = 1, 0.01


class Truth(NamedTuple):
    rotation: Array
    translation: Array
    symmetries: Array
    """4x4 motions that map the mesh onto itself, the identity included."""

    def twins(self) -> Array:
        """The 3x4 poses that look the same."""
        return np.asarray(np.c_[self.rotation, self.translation] @ self.symmetries)


def motions(rotations: Array, centre: Array) -> Array:
    """Rotations about a point, as 4x4 matrices."""
    matrices = np.tile(np.eye(4), (len(rotations), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = rotations, centre - rotations @ centre
    return matrices


def _project(vertices: Array, camera: Array, pose: Array) -> Array:
    rays = (vertices @ pose[:, :3].T + pose[:, 3]) @ camera.T
    return np.asarray(rays[:, :2] / rays[:, 2:].clip(1e-9))


def overlays(rows: Array, truth: Truth, vertices: Array, camera: Array) -> bool:
    """Whether any row projects the vertices under 10 px from their true places, on average."""
    places = np.array([_project(vertices, camera, twin) for twin in truth.twins()])
    shifts = (_project(vertices, camera, np.c_[row["rotation"], row["translation"]]) - places for row in rows)
    return any(np.linalg.norm(shift, axis=2).mean(1).min() < TOLERANCE_PX for shift in shifts)


def is_exact(rows: Array, truth: Truth) -> bool:
    """Whether the first row is within 1 degree, and 1% of the distance."""
    if len(rows) == 0:
        return False
    twins = truth.twins()
    cosines = (np.sum(twins[..., :3] * rows[0]["rotation"], axis=(1, 2)) - 1) / 2
    shares = np.linalg.norm(twins[..., 3] - rows[0]["translation"], axis=1) / np.linalg.norm(truth.translation)
    return bool(np.any((cosines >= np.cos(np.radians(TOLERANCE_DEG))) & (shares <= TOLERANCE_SHARE)))
