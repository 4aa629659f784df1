"""Inputs that nothing was tuned to: other photographs, patterns, types, layouts, sizes and batches."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bench.workloads import Array, read_rgb

Rng = np.random.Generator


def _grey(photo: Array) -> Array:
    return cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)


def _pattern(level: Callable[[Array, Array], Array]) -> Callable[[Array, Rng], Array]:
    """A picture with a level from 0 to 1 at each x and y."""
    return lambda photo, _: (40 + 160 * level(*np.indices(photo.shape[:2], np.float32)[::-1])).astype(np.uint8)


def _texture(photo: Array, rng: Rng) -> Array:
    grain = cv2.GaussianBlur(rng.standard_normal(photo.shape[:2], np.float32), (0, 0), 2)
    return cv2.convertScaleAbs(grain, alpha=30 / float(grain.std()), beta=128)


KINDS: dict[str, Callable[[Array, Rng], Array]] = {
    "photo": lambda photo, _: _grey(photo),
    "blank": lambda photo, _: np.full(photo.shape[:2], 128, np.uint8),
    "noise": lambda photo, rng: rng.integers(0, 256, photo.shape[:2], np.uint8),
    "texture": _texture,
    "checks": _pattern(lambda x, y: (x // 8 + y // 8) % 2),
    "graph paper": _pattern(lambda x, y: (x % 14 >= 1) & (y % 14 >= 1)),
    "stripes": _pattern(lambda x, y: 0.5 + 0.5 * np.sin(0.5 * x + 0.3 * y)),
    "rings": _pattern(lambda x, y: 0.5 + 0.5 * np.sin(0.5 * np.hypot(x - x.mean(), y - y.mean()))),
    "dots": _pattern(lambda x, y: np.clip(7.5 - np.hypot(x % 20 - 9.7, y % 20 - 9.3), 0, 1)),
    "u16": lambda photo, _: _grey(photo).astype(np.uint16) * 257,
    "float": lambda photo, _: _grey(photo).astype(np.float32) / 255,
    "colour": lambda photo, _: photo,
    "strided": lambda photo, _: _grey(photo).repeat(2, axis=1)[:, ::2],
    "transposed": lambda photo, _: np.asfortranarray(_grey(photo)),
}


@dataclass(frozen=True)
class Untuned:
    kind: str
    size: tuple[int, int] = (1920, 1080)
    count: int = 1

    def __str__(self) -> str:
        batch = f"{self.count:,} of " if self.count > 1 else ""
        return f"{self.kind}, {batch}{self.size[0]}x{self.size[1]}"

    def make(self, data: Path, seed: int) -> Array | list[Array]:
        """A batch is of crops of one picture."""
        rng, (width, height) = np.random.default_rng(seed), self.size
        photo = read_rgb(data / "photos" / "building.jpg")
        room = 500 if self.count > 1 else 0
        if width + room < photo.shape[1]:
            photo = cv2.resize(photo, (width + room, height + room), interpolation=cv2.INTER_AREA)
        mirrored = cv2.copyMakeBorder(photo, 0, height + room, 0, width + room, cv2.BORDER_REFLECT)
        image = KINDS[self.kind](mirrored[: height + room, : width + room].copy(), rng)
        if self.count == 1:
            return image
        return [image[y : y + height, x : x + width].copy() for x, y in rng.integers(room, size=(self.count, 2))]


def as_bytes_of_grey(image: Array) -> Array:
    """What a user of OpenCV has to do first."""
    if image.dtype != np.uint8:
        return cv2.convertScaleAbs(image, alpha=255 if image.dtype.kind == "f" else 1 / 257)
    return _grey(image) if image.ndim == 3 else np.ascontiguousarray(image)


INPUTS = [
    *(
        Untuned("photo", size)
        for size in [(64, 64), (256, 256), (640, 480), (1920, 1080), (4000, 3000), (10000, 10000)]
    ),
    *(Untuned(kind) for kind in KINDS if kind != "photo"),
    Untuned("blank", (64, 64)),
    Untuned("photo", (64, 20000)),
    Untuned("photo", (640, 480), 100),
    Untuned("photo", (64, 64), 100_000),
]
