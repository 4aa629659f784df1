"""Hard eyes with known pupils, and pictures with no eye. Half 0 of the files and seeds is for fitting."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bench.workloads import Array, read_grey

Rng = np.random.Generator
SEEDS = (0, 100)
TRACKER_SIZES = ((384, 288), (384, 288), (640, 480), (320, 240))
LARGE_EYES = (
    ("deepvog_test_image.png", (142.9, 120.2, 21.0, 136.5, 127.0, 73.0)),
    ("open_iris_anonymized.png", (328.4, 233.4, 63.9, 323.3, 231.6, 121.0)),
)
"""One for each half, with the x, y and r of its pupil and of its iris."""


@dataclass(frozen=True)
class Scene:
    image: Array
    truth: Array | None = None
    """The x, y and r of the pupil, and of the iris."""


def _rotation(angle: float) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _squeeze(ratio: float, angle: float) -> Array:
    return np.asarray(_rotation(angle) @ np.diag([ratio, 1]) @ _rotation(-angle))


def _log_uniform(rng: Rng, least: float, most: float) -> float:
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def _step(depth: Array, width: float = 1) -> Array:
    return 0.5 + 0.5 * np.tanh(depth / np.float32(width))


class Canvas:
    """Levels from 0 to about 1, and things to paint on them."""

    def __init__(self, rng: Rng, size: tuple[int, int]) -> None:
        self.rng, self.size = rng, size
        self.x, self.y = np.arange(size[0], dtype=np.float32)[None], np.arange(size[1], dtype=np.float32)[:, None]
        self.levels: Array = np.zeros(size[::-1], np.float32)

    def frame(self, centre: Array, shape: Array) -> tuple[Array, Array]:
        """Each pixel's place in the frame that `shape` maps to the image."""
        (a, b), (c, d) = np.linalg.inv(shape).tolist()
        x, y = self.x - float(centre[0]), self.y - float(centre[1])
        return a * x + b * y, c * x + d * y

    def mottle(self, grain: float) -> Array:
        cells = self.rng.standard_normal([int(side / max(grain, 1)) + 2 for side in self.size[::-1]], np.float32)
        return cv2.resize(cells, self.size, interpolation=cv2.INTER_CUBIC)

    def paint(self, level: Array | float, cover: Array) -> None:
        self.levels += (level - self.levels) * cover

    def blot(self, centre: Array, radius: float, ratio: float = 1, softness: float = 0.2) -> Array:
        u, v = self.frame(centre, radius * _squeeze(ratio, self.rng.uniform(0, np.pi)))
        return _step(1 - np.sqrt(u * u + v * v), softness)

    def lashes(self, roots: Array, outwards: Array, length: float) -> None:
        rng, cover = self.rng, np.zeros(self.size[::-1], np.uint8)
        lean, clump, steps = rng.normal(0, 0.4), rng.uniform(0, 1), np.linspace(0, 1, 6)[:, None]
        for root in roots:
            turn = lean + clump * 0.5 * np.sin(root.sum() / (0.12 * length)) + rng.normal(0, 0.2)
            along = _rotation(turn) @ outwards * length * rng.uniform(0.3, 1)
            path = root + steps * along + steps**2 * rng.normal(lean / 2, 0.2) * np.array([-along[1], along[0]])
            width = max(1, round(length * rng.uniform(0.005, 0.035)))
            cv2.polylines(cover, [path.astype(np.int32)], False, (int(rng.integers(120, 256)),), width, cv2.LINE_AA)
        self.levels *= 1 - rng.uniform(0.4, 0.95) / 255 * cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.5, 1.8))

    def reflections(self, pupil: Array, iris_radius: float) -> None:
        """Glints on the cornea, and patches and streaks on spectacles."""
        rng = self.rng
        for _ in range(rng.choice([0, 1, 1, 2, 2, 4, 6])):
            place = pupil[:2] + rng.normal(0, rng.choice([0.5 * pupil[2], 0.4 * iris_radius]), 2)
            self.levels += rng.uniform(0.4, 2) * self.blot(place, iris_radius * rng.uniform(0.025, 0.1), 0.85, 0.3)
        if rng.random() < 0.3:
            for _ in range(rng.integers(1, 4)):
                place, radius = pupil[:2] + rng.normal(0, 0.8 * iris_radius, 2), iris_radius * rng.uniform(0.2, 1.2)
                patch = self.blot(place, radius, rng.uniform(0.1, 0.8), _log_uniform(rng, 0.05, 0.6))
                self.levels += _log_uniform(rng, 0.04, 0.5) * patch * np.exp(0.4 * self.mottle(0.15 * iris_radius))

    def uneven_light(self, strength: float) -> None:
        rng, side = self.rng, max(self.size)
        u, v = self.frame(self.size * rng.uniform(0.25, 0.75, 2), side * _rotation(rng.uniform(0, 7)))
        self.levels *= np.exp(strength * (rng.uniform(0, 1.5) * u - rng.uniform(0, 4) * (u * u + v * v)))
        if rng.random() < 0.25 * strength:
            self.levels *= 1 - rng.uniform(0.4, 0.9) * _step(u + v * v - rng.uniform(0, 0.4), rng.uniform(0.005, 0.06))

    def shot(self, tint: Array | None = None, most_blur: float = 2.5) -> Array:
        """Through a lens, a sensor and perhaps a video codec."""
        rng, levels = self.rng, self.levels if tint is None else self.levels[..., None] * tint
        blur = _log_uniform(rng, 0.6, most_blur) * max(1, self.size[0] / 480)
        levels = cv2.GaussianBlur(levels, (0, 0), blur, sigmaY=blur * rng.uniform(0.7, 1.4))
        gain = _log_uniform(rng, 80, 330)
        noise: Array = rng.standard_normal(levels.shape, np.float32)
        noise = noise if rng.random() < 0.5 else 2 * cv2.GaussianBlur(noise, (0, 0), 0.8)
        levels = gain * levels + rng.uniform(0, 35) + _log_uniform(rng, 0.7, 4.5) * noise
        image: Array = levels.round().clip(0, 255).astype(np.uint8)
        if rng.random() < 0.5:
            _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])
            return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))
        return image


@dataclass(frozen=True)
class Look:
    """The levels of an eye's parts, and how far it is turned and shut."""

    pupil: float
    iris: float
    white: float
    skin: float
    limbus_width: float
    most_tilt_deg: float
    roll: float
    lid: float
    """How far the upper lid is above the pupil's centre, in its radii."""


def _draw_eye(canvas: Canvas, centre: Array, radius: float, look: Look) -> tuple[Array, Array]:
    """Gives the truth, and where the iris shows."""
    rng = canvas.rng
    tilt, gaze = np.radians(look.most_tilt_deg) * np.sqrt(rng.random()), rng.uniform(0, 2 * np.pi)
    outwards = _rotation(gaze)[:, 0] * radius * np.sin(tilt)
    # The cornea makes the pupil rounder than the iris, and moves it.
    pupil_shape = radius * rng.uniform(0.2, 0.58) * _squeeze(np.cos(tilt / 1.12), gaze)
    pupil_shape = pupil_shape @ _squeeze(rng.uniform(0.92, 1), rng.uniform(0, np.pi))
    iris_shape = radius * _squeeze(np.cos(tilt), gaze)
    iris_centre = centre - rng.uniform(0, 0.15) * outwards + rng.normal(0, 0.03 * radius, 2)

    u, v = canvas.frame(iris_centre, iris_shape)
    distance, turn = np.sqrt(u * u + v * v), np.arctan2(v, u)
    fibres = np.interp(turn, np.linspace(-np.pi, np.pi, 120), rng.normal(0, rng.uniform(0.01, 0.1), 120))
    texture = fibres + rng.uniform(0.01, 0.09) * canvas.mottle(0.1 * radius) + rng.uniform(-0.4, 0.15) * distance**3
    canvas.levels[:] = look.white * (1 + 0.03 * canvas.mottle(0.3 * radius))
    in_iris = _step(1 - distance, look.limbus_width)
    canvas.paint(look.iris * (1 + texture), in_iris)
    u, v = canvas.frame(centre, pupil_shape)
    ragged = rng.uniform(0, 0.015) * canvas.mottle(0.15 * radius)
    in_pupil = _step(1 + ragged - np.sqrt(u * u + v * v), rng.uniform(0.02, 0.07))
    canvas.paint(look.pupil, in_pupil)

    # The lids are parabolas, in a frame whose origin is the pupil's centre.
    turned = _rotation(look.roll)
    u, v = canvas.frame(centre, radius * turned)
    height = float(np.linalg.norm(pupil_shape.T @ turned[:, 1])) / radius
    top, bottom = -min(look.lid * height, 1.0), max(rng.uniform(0.4, 1.1), height * rng.uniform(0.8, 1.3))
    middle, bends = rng.uniform(-0.7, 0.7), (rng.uniform(0.1, 0.35), -rng.uniform(0.03, 0.2))

    def lid(across: Array, at: float, bend: float) -> Array:
        return at + bend * ((across - middle) ** 2 - middle**2)

    above, below = lid(u, top, bends[0]) - v, v - lid(u, bottom, bends[1])
    outside = np.maximum(above, below)
    canvas.levels *= 1 - rng.uniform(0, 0.5) * np.exp(-abs(above) / rng.uniform(0.05, 0.4))
    skin = 1 + rng.uniform(0.02, 0.12) * canvas.mottle(0.7 * radius)
    skin += _log_uniform(rng, 0.02, 0.12) * canvas.mottle(rng.uniform(0.03, 0.12) * radius)
    skin *= 1 - rng.uniform(0, 0.5) * np.exp(-abs(above - rng.uniform(0.3, 0.9)) / rng.uniform(0.04, 0.2))
    skin *= 1 - rng.uniform(0, 0.85) * np.exp(-((above / rng.uniform(0.03, 0.2)) ** 2))
    in_skin = _step(outside, 0.02)
    canvas.paint(look.skin * skin, in_skin)
    for at, bend, most, length in (top, bends[0], 240, rng.choice([-1.3, -1, -0.6, 0.7])), (bottom, bends[1], 70, 0.6):
        across = middle + rng.uniform(-2, 2, rng.integers(most // 6, most))
        roots = np.c_[across, lid(across, at, bend) + rng.normal(0.05 * np.sign(bend) * -1, 0.04, len(across))]
        canvas.lashes(centre + radius * roots @ turned.T, np.sign(length) * turned[:, 1], abs(length) * radius)
    mean_radii = [np.linalg.svd(shape)[1].mean() for shape in (pupil_shape, iris_shape)]
    return np.array([[*centre, mean_radii[0]], [*iris_centre, mean_radii[1]]]), in_iris * (1 - in_pupil) * (1 - in_skin)


def _roll(rng: Rng) -> float:
    return rng.normal(0, 0.25) if rng.random() < 0.75 else rng.uniform(0, 2 * np.pi)


def _infrared(rng: Rng, pupil_share: float, lid: float, most_tilt_deg: float = 65) -> Scene:
    canvas = Canvas(rng, TRACKER_SIZES[rng.integers(len(TRACKER_SIZES))])
    radius, iris = canvas.size[0] * rng.uniform(0.13, 0.29), rng.uniform(0.2, 0.55)
    white, skin = iris * rng.uniform(0.95, 1.7), iris * rng.uniform(1, 2.2)
    look = Look(pupil_share * iris, iris, white, skin, _log_uniform(rng, 0.03, 0.25), most_tilt_deg, _roll(rng), lid)
    truth, _ = _draw_eye(canvas, canvas.size * (0.06 + 0.88 * rng.beta(1.6, 1.6, 2)), radius, look)
    canvas.uneven_light(rng.uniform(0.2, 1.1))
    canvas.reflections(truth[0], radius)
    return Scene(canvas.shot(), truth)


def _lid(rng: Rng) -> float:
    return rng.uniform(0.1, 1.1) if rng.random() < 0.3 else rng.uniform(1.1, 3.5)


def tracker(rng: Rng, data: Path, half: int) -> Scene:
    """A frame of a head-mounted camera."""
    return _infrared(rng, rng.uniform(0.1, 0.8), _lid(rng))


def bright_pupil(rng: Rng, data: Path, half: int) -> Scene:
    return _infrared(rng, rng.uniform(1.4, 2.8), 0.5 + _lid(rng), 40)


def lone_pupil(rng: Rng, data: Path, half: int) -> Scene:
    """A pupil under a lid, in an iris that fills the picture or is as light as the white."""
    canvas = Canvas(rng, (320, 240))
    centre, radius = canvas.size * rng.uniform(0.3, 0.7, 2), rng.uniform(12, 45)
    shape, ground = radius * _squeeze(rng.uniform(0.6, 1), rng.uniform(0, np.pi)), rng.uniform(0.3, 0.6)
    canvas.levels += ground * (1 + rng.uniform(0, 0.04) * canvas.mottle(0.4 * radius))
    canvas.paint(ground * rng.uniform(0.1, 0.6), _step(1 - np.hypot(*canvas.frame(centre, shape)), 1 / radius))
    u, v = canvas.frame(centre, radius * _rotation(_roll(rng)))
    canvas.paint(ground * rng.uniform(1, 1.6), _step(0.06 * u * u - rng.uniform(0.2, 1.2) - v, 1 / radius))
    pupil = [*centre, np.linalg.svd(shape)[1].mean()]
    return Scene(canvas.shot(), np.array([pupil, [*centre, 10 * radius]]))


def daylight(rng: Rng, data: Path, half: int) -> Scene:
    canvas = Canvas(rng, ((400, 300), (200, 150), (320, 240))[rng.integers(3)])
    radius, iris = canvas.size[0] * rng.uniform(0.09, 0.25), _log_uniform(rng, 0.07, 0.4)
    levels = min(rng.uniform(0.02, 0.08), 0.65 * iris), iris, rng.uniform(0.5, 0.9), rng.uniform(0.3, 0.8)
    look = Look(*levels, rng.uniform(0.02, 0.07), 35, rng.normal(0, 0.15), 0.5 + _lid(rng))
    truth, in_iris = _draw_eye(canvas, canvas.size * rng.uniform(0.3, 0.7, 2), radius, look)
    u, _ = canvas.frame(truth[0], radius * _rotation(rng.normal(0, 0.5) + np.pi * rng.integers(2)))
    canvas.levels *= 1 - rng.uniform(0, 0.7) * _step(u, rng.uniform(0.3, 1.5))
    canvas.reflections(truth[0], radius)
    colour = np.array([1.4, 0.9, 0.55] if iris < 0.22 else [0.85, 1.0, 1.2], np.float32)
    tint = (1 + in_iris[..., None] * (colour - 1)).astype(np.float32) if rng.random() < 0.6 else None
    return Scene(canvas.shot(tint, 1.5), truth)


def _real_eye(rng: Rng, data: Path, half: int) -> tuple[Array, Array]:
    rows = list(csv.reader((data / "iris/inp/circles.csv").read_text().splitlines()))[1 + half :: 2]
    name, *labels = rows[rng.integers(len(rows))]
    if rng.random() < 0.25:
        return read_grey(data / "iris" / LARGE_EYES[half][0]), np.reshape(LARGE_EYES[half][1], (2, 3))
    return read_grey(data / "iris/inp" / name), np.array(labels[:6], float).reshape(2, 3)


def _warp(canvas: Canvas, image: Array, truth: Array, shape: Array, centre: Array) -> Array:
    shape = shape / truth[1, 2]
    shift = centre - shape @ truth[0, :2]
    warped = cv2.warpAffine(image, np.c_[shape, shift], canvas.size, borderMode=cv2.BORDER_REPLICATE)
    canvas.levels = warped.astype(np.float32) / float(1.2 * np.percentile(image, 95))
    return np.column_stack([truth[:, :2] @ shape.T + shift, truth[:, 2] * np.linalg.svd(shape)[1].mean()])


def rolled(rng: Rng, data: Path, half: int) -> Scene:
    return frontal(rng, data, half, rng.uniform(0, 2 * np.pi))


def frontal(rng: Rng, data: Path, half: int, roll: float = 0) -> Scene:
    """A real eye, moved, zoomed and turned a little from a roll."""
    (image, truth), canvas = _real_eye(rng, data, half), Canvas(rng, (320, 280))
    shape = rng.uniform(35, 110) * _rotation(roll + rng.normal(0, 0.25))
    truth = _warp(canvas, image, truth, shape, canvas.size * rng.uniform(0.35, 0.65, 2))
    return Scene((canvas.levels * 1.2 * np.percentile(image, 95)).round().astype(np.uint8), truth)


def warped(rng: Rng, data: Path, half: int) -> Scene:
    """A real eye as if from the side, with a lid, lashes and reflections over it."""
    (image, truth), canvas = _real_eye(rng, data, half), Canvas(rng, TRACKER_SIZES[rng.integers(len(TRACKER_SIZES))])
    radius, turned = canvas.size[0] * rng.uniform(0.14, 0.3), _rotation(_roll(rng))
    shape = radius * _squeeze(rng.uniform(0.45, 1), rng.uniform(0, np.pi)) @ turned
    truth = _warp(canvas, image, truth, shape, canvas.size * (0.08 + 0.84 * rng.beta(1.6, 1.6, 2)))
    if rng.random() < 0.5:
        u, v = canvas.frame(truth[0], truth[0, 2] * turned)
        top, across = -rng.uniform(0.3, 1.8), rng.uniform(-5, 5, rng.integers(10, 70))
        canvas.paint(rng.uniform(0.4, 0.9) * (1 + 0.05 * canvas.mottle(20)), _step(top + 0.06 * u * u - v, 0.1))
        roots = truth[0, :2] + truth[0, 2] * np.c_[across, top + 0.06 * across**2] @ turned.T
        canvas.lashes(roots, rng.choice([-1, 1]) * turned[:, 1], 0.6 * radius)
    canvas.uneven_light(0.7)
    canvas.reflections(truth[0], radius)
    return Scene(canvas.shot(most_blur=1.5), truth)


def close_up(rng: Rng, data: Path, half: int) -> Scene:
    """A real pupil that fills much of the picture."""
    (image, truth), side = _real_eye(rng, data, half), int(rng.integers(50, 200))
    canvas, pupil_radius = Canvas(rng, (side, side)), side / rng.uniform(2.8, 6)
    shape = pupil_radius * truth[1, 2] / truth[0, 2] * _rotation(_roll(rng))
    truth = _warp(canvas, image, truth, shape, side * rng.uniform(0.45, 0.55, 2))
    return Scene((200 * canvas.levels).round().clip(0, 255).astype(np.uint8), truth)


def shut(rng: Rng, data: Path, half: int) -> Scene:
    return Scene(_infrared(rng, 0.3, -rng.uniform(1.6, 3)).image)


def street(rng: Rng, data: Path, half: int) -> Scene:
    """A photograph, or a part of one."""
    paths = sorted((data / "urban").glob("*.jpg"))[half::2]
    photo = np.asarray(cv2.imread(str(paths[rng.integers(len(paths))]), int(rng.random() < 0.3)))
    share, zoom = min(rng.uniform(0.4, 1.3), 1), rng.uniform(0.6, 1.3)
    height, width = (int(share * side) for side in photo.shape[:2])
    top, left = (rng.integers(0, side - part + 1) for side, part in zip(photo.shape, (height, width), strict=False))
    part = photo[top : top + height, left : left + width, ...][:, :: rng.choice([-1, 1])]
    return Scene(cv2.resize(part, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))


def wide(rng: Rng, data: Path, half: int) -> Scene:
    """A small real eye in a larger photograph."""
    (image, truth), photo = _real_eye(rng, data, half), street(rng, data, half).image
    canvas, radius = Canvas(rng, (photo.shape[1], photo.shape[0])), rng.uniform(18, 40)
    truth = _warp(canvas, image, truth, radius * _rotation(rng.normal(0, 0.15)), canvas.size * rng.uniform(0.2, 0.8, 2))
    canvas.paint(np.atleast_3d(photo)[..., 0] / np.float32(255), 1 - canvas.blot(truth[1, :2], 2.5 * radius))
    return Scene((200 * canvas.levels).round().clip(0, 255).astype(np.uint8), truth)


def texture(rng: Rng, data: Path, half: int) -> Scene:
    canvas = Canvas(rng, (int(rng.integers(60, 500)), int(rng.integers(60, 400))))
    canvas.levels += 0.5 + sum(rng.uniform(0, 0.15) * canvas.mottle(_log_uniform(rng, 2, 50)) for _ in range(3))
    return Scene(canvas.shot())


KINDS: dict[Callable[[Rng, Path, int], Scene], float] = {
    tracker: 3,
    warped: 1.5,
    frontal: 1,
    daylight: 1.5,
    bright_pupil: 0.7,
    shut: 0.7,
    street: 2,
    texture: 0.7,
    wide: 0.4,
    lone_pupil: 0.7,
    rolled: 1.5,
    close_up: 0.7,
}
"""Each generator, and its share of the pictures."""


def scenes(data: Path, half: int, count: int) -> Iterator[tuple[str, Scene]]:
    """`count` pictures for each share, with the names of their kinds."""
    for number, (kind, share) in enumerate(KINDS.items()):
        for index in range(int(share * count)):
            yield kind.__name__, kind(np.random.default_rng([SEEDS[half], number, index]), data, half)
