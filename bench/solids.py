"""The cube, the cup and the prism of Strzodka et al., as meshes in millimetres, and pictures of them."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from bench.workloads import Array, Workloads, read_rgb

SIZE = (640, 480)
CAMERA = np.array([[600, 0, 319.5], [0, 600, 239.5], [0, 0, 1]])
DISTANCE = (350, 900)
OVERSAMPLING = 3


class Solid(NamedTuple):
    vertices: Array
    triangles: Array
    symmetries: Array
    """Rotations about the origin."""


class Picture(NamedTuple):
    image: Array
    rotation: Array
    translation: Array


def skin(rings: Array) -> tuple[Array, Array]:
    """The triangles between closed rings of points."""
    count, around = rings.shape[:2]
    index = np.arange(count * around).reshape(count, around)
    a, b, c, d = index[:-1], np.roll(index, -1, 1)[:-1], np.roll(index, -1, 1)[1:], index[1:]
    return rings.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def lathe(profile: list[tuple[float, float]], sides: int) -> tuple[Array, Array]:
    turns = 2 * np.pi * np.arange(sides) / sides
    return skin(np.array([np.c_[r * np.cos(turns), r * np.sin(turns), np.full(sides, z)] for r, z in profile]))


def _column(radius: float, half: float, sides: int, group: str) -> Solid:
    vertices, triangles = lathe([(0, -half), (radius, -half), (radius, half), (0, half)], sides)
    upright = Rotation.from_euler("z", 45 if sides == 4 else 0, degrees=True).apply(vertices)
    return Solid(upright, triangles, Rotation.create_group(group).as_matrix())


def _cup() -> Solid:
    body, faces = lathe([(0, -47), (38, -47), (41, 47), (37, 47), (34, -42), (0, -42)], 48)
    arc, tube = np.meshgrid(np.linspace(-1.65, 1.65, 16), np.arange(12) * np.pi / 6, indexing="ij")
    reach = 28 + 5.5 * np.cos(tube)
    handle, strips = skin(np.dstack([40 + reach * np.cos(arc), 5.5 * np.sin(tube), reach * np.sin(arc)]))
    return Solid(np.r_[body, handle], np.r_[faces, strips + len(body)], np.eye(3)[None])


_HANDLE_TRIANGLES = 2 * 15 * 12
"""They are the last of the cup's."""

SOLIDS = {"cube": _column(40 * np.sqrt(2), 40, 4, "O"), "cup": _cup(), "prism": _column(30, 85, 3, "D3")}


def _runs(starts: Array, ends: Array) -> tuple[Array, Array]:
    """The whole numbers in each range, and the range that each came from."""
    first = np.ceil(starts).astype(int)
    counts = np.maximum(np.ceil(ends).astype(int) - first, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owners)) + (first - counts.cumsum() + counts)[owners], owners


def _faces_shown(corners: Array, normals: Array, camera: Array, size: Array) -> Array:
    """The nearest triangle at each pixel, or -1."""
    seen = corners @ camera.T
    x, y = np.moveaxis(seen[..., :2] / seen[..., 2:], 2, 0)
    rows, faces = _runs(y.min(1).clip(0), y.max(1).clip(None, size[1]))
    with np.errstate(all="ignore"):
        along = (rows[:, None] - y[faces]) / (np.roll(y, 1, 1) - y)[faces]
        crossings = x[faces] + along * (np.roll(x, 1, 1) - x)[faces]
        planes = normals @ np.linalg.inv(camera) / np.sum(normals * corners[:, 0], 1, keepdims=True)
    crosses = (along >= 0) & (along <= 1)
    left, right = np.where(crosses, crossings, size[0]).min(1), np.where(crosses, crossings, 0).max(1)
    columns, spans = _runs(left.clip(0), right.clip(None, size[0]))
    rows, faces = rows[spans], faces[spans]
    order = np.argsort(np.sum(planes[faces] * np.c_[columns, rows, np.ones_like(rows)], 1))
    shown = np.full(size[::-1], -1)
    shown[rows[order], columns[order]] = faces[order]
    return shown


def paint(image: Array, solid: Solid, rotation: Array, translation: Array, colour: Array, light: Array) -> None:
    """Draws a matt solid into a float image, under an even light and one from a direction."""
    corners = (solid.vertices @ rotation.T + translation)[solid.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals *= -np.sign(np.sum(normals * corners[:, 0], 1, keepdims=True))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    seen = corners.reshape(-1, 3) @ CAMERA.T
    pixels = seen[:, :2] / seen[:, 2:]
    low, high = (pixels.min(0) - 1).clip(0, SIZE).astype(int), (pixels.max(0) + 2).clip(0, SIZE).astype(int)
    zoom = np.c_[np.eye(3, 2) * OVERSAMPLING, np.r_[(0.5 - low) * OVERSAMPLING - 0.5, 1]]
    shown = _faces_shown(corners, normals, zoom @ CAMERA, (high - low) * OVERSAMPLING)
    shades = np.c_[(0.6 + 0.4 * normals @ light)[:, None] * colour, np.ones(len(normals))]
    layer = cv2.resize(np.r_[shades, np.zeros((1, 4))][shown], (high - low).tolist(), interpolation=cv2.INTER_AREA)
    patch = image[low[1] : high[1], low[0] : high[0]]
    patch += layer[..., :3] - patch * layer[..., 3:]


def shows_handle(picture: Picture) -> bool:
    """Whether the cup's handle changes more than a dozen pixels. If not, no method can tell how the cup is turned."""
    cup, (whole, body) = SOLIDS["cup"], np.zeros((2, *SIZE[::-1], 3))
    for image, triangles in (whole, cup.triangles), (body, cup.triangles[:-_HANDLE_TRIANGLES]):
        solid = cup._replace(triangles=triangles)
        paint(image, solid, picture.rotation, picture.translation, np.full(3, 200), np.array([0.5, 0.5, -0.7]))
    return bool(np.count_nonzero(np.abs(whole - body).max(2) > 3) > 12)


def pictures(workloads: Workloads, solid: Solid, count: int) -> Iterator[Picture]:
    """The solid in any colour and pose, wholly in view, over a photograph, and then blurred and noisy."""
    rng, paths = np.random.default_rng(workloads.seed), workloads.photo_paths()
    radius = np.linalg.norm(solid.vertices, axis=1).max()
    for path in np.resize(rng.permutation(len(paths)), count):
        image = cv2.resize(read_rgb(paths[path]), SIZE).astype(float)
        depth = rng.uniform(1.1 * DISTANCE[0], 0.9 * DISTANCE[1])
        room = np.array(SIZE) / 2 / CAMERA[0, 0] * depth - 1.15 * radius
        rotation, translation = Rotation.random(None, rng).as_matrix(), np.r_[rng.uniform(-room, room), depth]
        light = rng.normal(size=3) - (0, 0, 0.7)
        paint(image, solid, rotation, translation, rng.uniform(40, 255, 3), light / np.linalg.norm(light))
        noisy = cv2.GaussianBlur(image, (0, 0), 0.6) + rng.normal(0, 2, image.shape)
        yield Picture(noisy.round().clip(0, 255).astype(np.uint8), rotation, translation)
