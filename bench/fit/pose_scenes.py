"""Pictures with the true poses of a mesh, for fitting the score of poses: rendered, photographed, and with none."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

import houghly
from bench import sightings, solids
from bench.workloads import Array, read_rgb

Rng = np.random.Generator
RADIUS = 65
"""Of the meshes that are made or scaled here, so that all are as large in a picture as the solids are."""
RENDERED = {"fit": 4, "test": 1}
"""The rendered pictures of each mesh."""
MIRROR = np.diag([-1.0, 1, 1])


@dataclass(eq=False)
class Target:
    """A mesh, and how it is sought."""

    name: str
    vertices: Array
    triangles: Array
    camera: Array = field(default_factory=solids.CAMERA.copy)
    distance: tuple[int, int] = solids.DISTANCE

    @cached_property
    def model(self) -> houghly.Model:
        return houghly.Model((self.vertices, self.triangles), camera=self.camera, distance=self.distance, device="cpu")


@dataclass
class PoseScene:
    source: str
    target: Target
    image: Array
    poses: list[Array]
    """The 3x4 pose of each copy."""
    visible: list[float]
    """The share of each that shows."""


def _read_ply(path: Path) -> tuple[Array, Array]:
    vertices = sightings.ply_vertices(path)
    faces = np.frombuffer(path.read_bytes().split(b"end_header\n", 1)[1], "u1, 3<i4", offset=vertices.nbytes)
    return vertices.astype(float), faces["f1"]


def _scaled(name: str, vertices: Array, triangles: Array) -> Target:
    centred = vertices - (vertices.min(0) + vertices.max(0)) / 2
    return Target(name, centred * RADIUS / np.linalg.norm(centred, axis=1).max(), triangles)


def _extrusion(rng: Rng, half: float) -> tuple[Array, Array]:
    """A star-shaped polygon, drawn out."""
    sides = rng.integers(4, 8)
    turns = 2 * np.pi * (np.arange(sides) + rng.uniform(-0.3, 0.3, sides)) / sides
    corners = np.c_[np.cos(turns), np.sin(turns)] * rng.uniform(0.45, 1, (sides, 1)) * (1, rng.uniform(0.6, 1))
    rings = [(0, -half), (1, -half), (1, half), (0, half)]
    return solids.skin(np.array([np.c_[size * corners, np.full(sides, z)] for size, z in rings]))


def _turned_part(rng: Rng) -> tuple[Array, Array]:
    steps = [(rng.uniform(0.35, 0.9), z) for z in np.linspace(-1, 1, rng.integers(2, 5))]
    return solids.lathe([(0, -1), *steps, (0, 1)], 32)


def _with_post(rng: Rng, vertices: Array, triangles: Array) -> tuple[Array, Array]:
    post, faces = _extrusion(rng, 1.5)
    placed = 0.4 * Rotation.random(None, rng).apply(post) + rng.uniform(0.3, 0.55, 3)
    return np.r_[vertices, placed], np.r_[triangles, faces + len(vertices)]


def _parts(rng: Rng) -> Iterator[Target]:
    for _ in range(2):
        yield _scaled("plate", *_extrusion(rng, 0.01))
        yield _scaled("block", *_extrusion(rng, rng.uniform(0.3, 1)))
        yield _scaled("bracket", *_with_post(rng, *_extrusion(rng, rng.uniform(0.15, 0.4))))
    yield _scaled("turned", *_turned_part(rng))
    yield _scaled("spouted", *_with_post(rng, *_turned_part(rng)))


def _crop(rng: Rng, photos: list[Path]) -> Array:
    photo = read_rgb(photos[rng.integers(len(photos))])
    height, width = (np.array(photo.shape[:2]) * rng.uniform(0.65, 1)).astype(int)
    top, left = rng.integers(photo.shape[0] - height + 1), rng.integers(photo.shape[1] - width + 1)
    return cv2.resize(photo[top : top + height, left : left + width][:, :: rng.choice([-1, 1])], solids.SIZE)


def _blotches(rng: Rng, across: int) -> Array:
    """A smooth field of about unit size."""
    return cv2.resize(rng.normal(size=(across, across)), solids.SIZE, interpolation=cv2.INTER_CUBIC)[..., None]


def _developed(rng: Rng, image: Array) -> Array:
    """As some camera would give it: soft, noisy, and perhaps grey, hazy or negative."""
    if rng.random() < 0.3:
        image = image.mean(2, keepdims=True)
    if rng.random() < 0.2:
        image = 255 - image if rng.random() < 0.5 else 0.4 * image + 120
    if rng.random() < 0.85:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.3)) + rng.normal(
            0, rng.uniform(0.5, 4), image.squeeze().shape
        )
    return np.asarray(image.squeeze().round().clip(0, 255).astype(np.uint8))


def _occluder(rng: Rng, centre: Array, radius: float) -> Array:
    """The pixels of an oval that covers one side of an object."""
    hidden, turn = np.zeros(solids.SIZE[::-1], np.uint8), rng.uniform(0, 2 * np.pi)
    middle = centre + radius * rng.uniform(0.6, 0.9) * np.array([np.cos(turn), np.sin(turn)])
    cv2.ellipse(hidden, (middle.tolist(), (radius * rng.uniform(1.0, 1.7, 2)).tolist(), 0), (1,), -1)
    return hidden > 0


def _covered(rng: Rng, scene: PoseScene) -> PoseScene:
    """A photograph of one object, with another piece of it in front of that, and perhaps grey."""
    (pose,), (visible,), target = scene.poses, scene.visible, scene.target
    rays = (target.vertices @ pose[:, :3].T + pose[:, 3]) @ target.camera.T
    pixels = rays[:, :2] / rays[:, 2:]
    hidden = _occluder(rng, pixels.mean(0), np.linalg.norm(pixels - pixels.mean(0), axis=1).max())
    front = np.roll(scene.image, rng.integers(100, 380, 2), (0, 1))
    cover = cv2.GaussianBlur(hidden * 1.0, (0, 0), 0.7)[..., None]
    image = scene.image + cover * (front * 1.0 - scene.image)
    x, y = pixels.clip(0, np.subtract(solids.SIZE, 1)).astype(int).T
    image = (image.mean(2) if rng.random() < 0.25 else image).round().astype(np.uint8)
    return PoseScene("covered", target, image, [pose], [visible * (1 - hidden[y, x].mean())])


@cache
def _mirror_image(target: Target) -> Target:
    camera = target.camera.copy()
    camera[0, 2] = solids.SIZE[0] - 1 - camera[0, 2]
    return replace(target, vertices=target.vertices @ MIRROR, triangles=target.triangles[:, ::-1], camera=camera)


def _mirrored(scene: PoseScene) -> PoseScene:
    """The same photograph from right to left, in which the search meets other poses."""
    poses = [MIRROR @ np.c_[pose[:, :3] @ MIRROR, pose[:, 3]] for pose in scene.poses]
    return replace(scene, target=_mirror_image(scene.target), image=scene.image[:, ::-1], poses=poses)


def _places(rng: Rng, target: Target) -> Iterator[tuple[Array, float]]:
    """The pixel and the depth of a copy in each sixth of a picture."""
    for cell in np.ndindex(3, 2):
        depth = rng.uniform(1.4 * target.distance[0], 0.95 * target.distance[1])
        yield (cell + rng.uniform(0.45, 0.55, 2)) / (3, 2) * solids.SIZE, depth


def _rendered(rng: Rng, target: Target, photos: list[Path]) -> PoseScene:
    """Several copies, some marked and some partly hidden, over a photograph or a bare wall."""
    is_bare = rng.random() < 0.25
    image = rng.uniform(20, 230, 3) + rng.uniform(0, 8) * _blotches(rng, 5) if is_bare else _crop(rng, photos) * 1.0
    solid, poses, visible = solids.Solid(target.vertices, target.triangles, np.eye(3)[None]), [], []
    front, light = _crop(rng, photos), rng.normal(size=3) - (0, 0, 0.7)
    for pixel, depth in _places(rng, target):
        pose = np.c_[Rotation.random(None, rng).as_matrix(), np.linalg.solve(target.camera, [*pixel, 1]) * depth]
        layer = np.zeros_like(image)
        solids.paint(layer, solid, pose[:, :3], pose[:, 3], np.ones(3), light / np.linalg.norm(light))
        cover = np.zeros_like(image)
        solids.paint(cover, solid, pose[:, :3], pose[:, 3], np.full(3, 1 / 0.6), np.zeros(3))
        colour = rng.uniform(40, 255, 3)
        if rng.random() < 0.2:
            colour = np.where(_blotches(rng, 14) > 0.4, rng.uniform(20, 255, 3), colour)
        elif rng.random() < 0.1:
            colour = 0.6 * colour + 0.4 * front
        image += layer * colour - image * cover
        hidden = _occluder(rng, pixel, RADIUS * target.camera[0, 0] / depth) & (rng.random() < 0.3)
        image[hidden] = front[hidden]
        poses.append(pose)
        visible.append(1 - cover[hidden].sum() / cover.sum())
    return PoseScene("rendered", target, _developed(rng, image), poses, visible)


def _backlit(rng: Rng, target: Target) -> PoseScene:
    """Several copies that lie about flat on a plain ground, as silhouettes."""
    dark, bright = rng.uniform(0, 90), rng.uniform(150, 255)
    cover, poses = np.zeros((*solids.SIZE[::-1], 3)), []
    solid = solids.Solid(target.vertices, target.triangles, np.eye(3)[None])
    for pixel, depth in _places(rng, target):
        rotation = Rotation.from_rotvec([*rng.normal(0, 0.3, 2), 0]) * Rotation.from_rotvec([0, 0, rng.uniform(0, 7)])
        pose = np.c_[rotation.as_matrix(), np.linalg.solve(target.camera, [*pixel, 1]) * depth]
        solids.paint(cover, solid, pose[:, :3], pose[:, 3], np.full(3, 1 / 0.6), np.zeros(3))
        poses.append(pose)
    cover = cover if rng.random() < 0.6 else 1 - cover
    image = cv2.GaussianBlur(bright + (dark - bright) * cover.mean(2), (0, 0), rng.uniform(0.1, 1.3))
    image += rng.normal(0, rng.choice([0, 0, 1, 3]), image.shape)
    return PoseScene("backlit", target, image.round().clip(0, 255).astype(np.uint8), poses, [1.0] * len(poses))


def _photographs(folder: Path, half: slice, scans: dict[str, Target]) -> Iterator[PoseScene]:
    labels = list(sightings.labels(folder, 0))
    wanted = sorted({label.photograph for label in labels})[half]
    for label in (label for label in labels if label.photograph in wanted):
        target, pose = scans[f"obj_{label.object_id:06}"], np.c_[label.truth.rotation, label.truth.translation]
        yield PoseScene("Linemod", target, read_rgb(label.photograph), [pose], [label.visible])


def scenes(data: Path, split: str) -> Iterator[PoseScene]:
    """The two splits share the scans and the three solids, and no photograph, frame or seed."""
    half, rng = slice(split == "test", None, 2), np.random.default_rng(split == "test")
    linemod = data / "labelled" / "pose" / "lmo"
    camera = next(sightings.labels(linemod, 0)).camera
    scans = {
        path.stem: Target(path.stem, *_read_ply(path), camera, sightings.DISTANCE)
        for path in sorted(linemod.glob("*.ply"))
    }
    photographs = list(_photographs(linemod, half, scans))
    photographs += [_mirrored(scene) for scene in photographs if split == "fit"]
    yield from photographs
    if split == "fit":
        covering = np.random.default_rng(2)
        yield from (_covered(covering, scene) for scene in photographs if scene.visible[0] >= sightings.LEAST_VISIBLE)

    buildings = sorted((data / "urban").glob("*.jpg"))[half]
    things = sorted((data / "labelled" / "ellipses").glob("*.jpg"))[half]
    known = [Target(name, solid.vertices, solid.triangles) for name, solid in solids.SOLIDS.items()]
    parts = list(_parts(rng))
    for target in [
        *known,
        *known,
        *parts,
        *(_scaled(scan.name, scan.vertices, scan.triangles) for scan in scans.values()),
    ]:
        for _ in range(RENDERED[split]):
            yield _rendered(rng, target, buildings * 4 + things)

    lighting = np.random.default_rng(3 + (split == "test"))
    for _ in range(4 * RENDERED[split] + 2):
        yield _backlit(lighting, _scaled("plate", *_extrusion(lighting, lighting.choice([0.001, 0.01, 0.04]))))

    others = [*scans.values(), *parts[:4]] if split == "fit" else list(scans.values())
    for turn, path in enumerate(buildings):
        for target in [*known, *(others[(2 * turn + step) % len(others)] for step in range(2))]:
            yield PoseScene("absent", target, cv2.resize(read_rgb(path), solids.SIZE), [], [])
    for turn, path in enumerate(things):
        yield PoseScene(
            "absent",
            [*known, *known, *others][turn % (6 + len(others))],
            cv2.resize(read_rgb(path), solids.SIZE),
            [],
            [],
        )
