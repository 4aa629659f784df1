"""Photographs of known objects, with their meshes, cameras and true poses."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

import houghly
from bench.scores.poses import Truth, motions, overlays
from bench.workloads import Array, Workloads, read_rgb

DISTANCE = (300, 1500)
LEAST_VISIBLE = 0.7
UNSEEN = slice(1, None, 2)
"""The files of a folder that the score of poses is not fitted to."""


class Sighting(NamedTuple):
    mesh: Path
    vertices: Array
    photograph: Path
    image: Array
    camera: Array
    truth: Truth

    def model(self, device: str) -> houghly.Model:
        return houghly.Model(self.mesh, camera=self.camera, distance=DISTANCE, device=device)

    def is_among(self, rows: Array) -> bool:
        return overlays(rows, self.truth, self.vertices, self.camera)


class Label(NamedTuple):
    object_id: int | str
    photograph: Path
    camera: Array
    truth: Truth
    visible: float


def labels(folder: Path, least_visible: float = LEAST_VISIBLE) -> Iterator[Label]:
    for name, frame in json.loads((folder / "poses.json").read_text()).items():
        for label in frame["objects"]:
            if (visible := label.get("visib_fract", 1)) >= least_visible:
                symmetries = np.r_[np.eye(4)[None], np.reshape(label.get("symmetries", []), (-1, 4, 4))]
                truth = Truth(np.reshape(label["cam_R_m2c"], (3, 3)), np.array(label["cam_t_m2c"]), symmetries)
                yield Label(label["obj_id"], folder / name, np.reshape(frame["cam_K"], (3, 3)), truth, visible)


def ply_vertices(mesh: Path) -> Array:
    """Read here, so that the score does not rest on the reader that it judges."""
    header, body = mesh.read_bytes().split(b"end_header\n", 1)
    return np.frombuffer(body, "<f4", 3 * int(header.split(b"element vertex")[1].split()[0])).reshape(-1, 3)


def _sightings(folder: Path, frames: slice) -> list[Sighting]:
    wanted, sightings = sorted({label.photograph for label in labels(folder, 0)})[frames], []
    for number, photograph, camera, truth, _ in labels(folder):
        if photograph in wanted:
            mesh = folder / f"obj_{number:06}.ply"
            sightings.append(Sighting(mesh, ply_vertices(mesh), photograph, read_rgb(photograph), camera, truth))
    return sightings


@cache
def linemod(workloads: Workloads) -> list[Sighting]:
    """The objects of Linemod-Occluded that are at least 70% visible."""
    return _sightings(workloads.data / "pose" / "lmo", slice(None))


def unseen_linemod(workloads: Workloads) -> list[Sighting]:
    """The same in frames that were not picked for ease."""
    return _sightings(workloads.data / "labelled" / "pose" / "lmo", UNSEEN)


def visp_cube(workloads: Workloads) -> Sighting:
    mesh = workloads.data / "pose" / "visp_cube" / "cube.obj"
    vertices = np.loadtxt(mesh, usecols=(1, 2, 3), comments=("#", "f"))
    ((_, photograph, camera, truth, _),) = labels(mesh.parent)
    truth = truth._replace(symmetries=motions(Rotation.create_group("O").as_matrix(), vertices.mean(0)))
    return Sighting(mesh, vertices, photograph, read_rgb(photograph), camera, truth)
