"""The inputs, made in memory from a folder of 640x480 photographs and a seed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

Array = NDArray[Any]
Named = Iterator[tuple[str, Array]]


@dataclass(frozen=True)
class Workloads:
    """Another seed, or other photographs, give inputs that nothing was tuned to."""

    data: Path
    seed: int

    def photo_paths(self) -> list[Path]:
        folder = self.data / "urban"
        if not (paths := sorted(folder.glob("*.jpg"))):
            raise FileNotFoundError(f"no .jpg photographs in {folder}")
        return paths

    def eye_folder(self) -> Path:
        return self.data / "iris" / "inp"

    def video_folder(self) -> Path:
        return self.data / "video"

    def load(self, name: str) -> Array | list[Array]:
        """One image, as in `sizes/gray_640`, or a whole set as a batch, as in `tiles`."""
        set_name, _, member = name.partition("/")
        images = _generate(self, set_name)
        return images[member] if member else list(images.values())


def read_photo(path: Path) -> Array:
    photo = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if photo is None or photo.shape != (480, 640):
        raise ValueError(f"{path} is not a 640x480 photograph")
    return photo


def read_grey(path: Path) -> Array:
    return _read(path, cv2.IMREAD_GRAYSCALE)


def read_rgb(path: Path) -> Array:
    return _read(path, cv2.IMREAD_COLOR)[..., ::-1].copy()


def _read(path: Path, mode: int) -> Array:
    image = cv2.imread(str(path), mode)
    if image is None:
        raise ValueError(f"{path} is not an image")
    return image


def noisy(image: Array, rng: np.random.Generator) -> Array:
    return (image + rng.normal(0, rng.uniform(2, 8), image.shape)).round().clip(0, 255).astype(np.uint8)


def _eyes(folder: Path) -> dict[str, Array]:
    """10,000 eyes at 320x280: the labelled ones, over and over."""
    names = [line.partition(",")[0] for line in (folder / "circles.csv").read_text().splitlines()[1:]]
    eyes = [cv2.resize(read_grey(folder / name), (320, 280)) for name in names]
    return {f"{index:04}": eyes[index % len(eyes)].copy() for index in range(10_000)}


@cache
def _generate(workloads: Workloads, set_name: str) -> dict[str, Array]:
    if set_name == "eyes":
        return _eyes(workloads.eye_folder())
    if set_name == "eye_edges":
        eye = read_grey(workloads.data / "iris" / "open_iris_anonymized.png")
        eye = cv2.GaussianBlur(cv2.resize(eye, (320, 280), interpolation=cv2.INTER_AREA), (0, 0), 1)
        return {"sparse": cv2.Canny(eye, 80, 160, L2gradient=True), "dense": cv2.Canny(eye, 30, 60, L2gradient=True)}
    pictures = [read_photo(path) for path in workloads.photo_paths()]
    images = SETS[set_name](pictures, np.random.default_rng(workloads.seed))
    # Copied, so that a batch is read from as much memory as one decoded from files.
    return {name: image.copy() for name, image in images}


def _mosaic(pictures: list[Array], width: int, height: int, rng: np.random.Generator) -> Array:
    rows = [
        np.hstack([pictures[rng.integers(len(pictures))] for _ in range(-(-width // 640))])
        for _ in range(-(-height // 480))
    ]
    return np.vstack(rows)[:height, :width]


def _edges(image: Array) -> Array:
    return cv2.Canny(image, 50, 150)


def sizes(pictures: list[Array], rng: np.random.Generator) -> Named:
    """One grey image at each size, and the Canny edges of all but the largest."""
    for width, height in [(640, 480), (1920, 1080), (3840, 2160), (10240, 10240)]:
        image = _mosaic(pictures, width, height, rng)
        yield f"gray_{width}", image
        if width < 10240:
            yield f"edges_{width}", _edges(image)
    small = cv2.resize(_mosaic(pictures, 640, 480, rng), (160, 120), interpolation=cv2.INTER_AREA)
    yield "gray_160", small
    yield "edges_160", _edges(small)


def photos(pictures: list[Array], _rng: np.random.Generator) -> Named:
    """The photographs themselves."""
    for index, picture in enumerate(pictures):
        yield f"{index:02}", picture


def tiles(pictures: list[Array], rng: np.random.Generator) -> Named:
    """5,100 crops of edge maps, 320-640 wide and 240-480 high."""
    edges = [_edges(picture) for picture in pictures]
    for index in range(5100):
        width, height = rng.integers(320, 641), rng.integers(240, 481)
        x, y = rng.integers(641 - width), rng.integers(481 - height)
        yield f"{index:04}", edges[index % len(edges)][y : y + height, x : x + width]


def frames(pictures: list[Array], _rng: np.random.Generator) -> Named:
    """918 whole 640x480 edge maps."""
    edges = [_edges(picture) for picture in pictures]
    for index in range(918):
        yield f"{index:03}", edges[index % len(edges)]


def disc_scenes(pictures: list[Array], rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """640x480 scenes and their x, y, r: 8 separate discs, two with a concentric disc inside.

    Every other disc has up to 40% of its rim hidden. The first is centred just off the image instead.
    Contrast is against the median level under the rim. Circles in the photos themselves are not labelled.
    """
    y, x = np.mgrid[:480, :640]
    for index in np.resize(rng.permutation(len(pictures)), 20):
        image = pictures[index].astype(float)
        truth: list[tuple[float, float, float]] = []
        for k in range(8):
            while True:
                r = np.exp(rng.uniform(np.log(40 if k == 0 else 16 if k < 3 else 6), np.log(120)))
                centre = rng.uniform(r, (639 - r, 479 - r))
                if k == 0:
                    axis, out = rng.integers(2), rng.uniform(1, 0.15 * r)
                    centre[axis] = rng.choice([-out, (639, 479)[axis] + out])
                if all(np.hypot(*(centre - t[:2])) > r + t[2] + 6 for t in truth):
                    break
            dx, dy, blur, turn = x - centre[0], y - centre[1], rng.uniform(0.5, 2), rng.uniform(0, 2 * np.pi)
            chord = r * np.cos(np.pi * rng.uniform(0, 0.4)) if k % 2 else np.inf
            shown, distance = ndtr((chord - dx * np.cos(turn) - dy * np.sin(turn)) / blur), np.hypot(dx, dy)
            level = np.median(image[np.abs(distance - r) < 2])
            for radius in [r, r - rng.uniform(5, max(r / 2, 6))][: 2 if k in (1, 2) else 1]:
                step = rng.uniform(25, 120) * rng.choice([-1, 1])
                level += step if 0 <= level + step <= 255 else -step
                image += (level - image) * shown * ndtr((radius - distance) / blur)
                truth.append((centre[0], centre[1], radius))
        yield noisy(image, rng), np.array(truth)


def hard_discs(pictures: list[Array], rng: np.random.Generator) -> Named:
    """The images of `disc_scenes`."""
    for index, (image, _) in enumerate(disc_scenes(pictures, rng)):
        yield f"{index:02}", image


def discs(pictures: list[Array], rng: np.random.Generator) -> Named:
    """Anti-aliased discs of radius 10 to 100 over dimmed photographs, with noise."""
    for width, height, count in [(640, 480, 10), (1920, 1080, 60)]:
        image = cv2.GaussianBlur(_mosaic(pictures, width, height, rng), (0, 0), 1.0) * 0.5 + 64
        ys, xs = np.mgrid[:height, :width]
        placed: list[tuple[float, float, float]] = []
        while len(placed) < count:
            r = rng.uniform(10, 100)
            x, y = rng.uniform(r, width - r), rng.uniform(r, height - r)
            if all(np.hypot(x - a, y - b) > r + c + 4 for a, b, c in placed):
                cover = np.clip(r + 0.5 - np.hypot(xs - x, ys - y), 0, 1)
                image += cover * (rng.choice([20, 235]) - image)
                placed.append((x, y, r))
        yield f"discs_{width}", np.clip(image + rng.normal(0, 3, image.shape), 0, 255).astype(np.uint8)


SETS: dict[str, Callable[[list[Array], np.random.Generator], Named]] = {
    make.__name__: make for make in (sizes, photos, tiles, frames, discs, hard_discs)
}


def oval_depth(offset: Array, a: float, b: float, angle_deg: float) -> Array:
    """How far inside an ellipse some places are, to first order. They are complex offsets from its centre."""
    turned = offset * np.exp(1j * np.radians(angle_deg))
    level = np.hypot(turned.real / a, turned.imag / b) + 1e-9
    return np.asarray((1 - level) * level / (np.hypot(turned.real / a**2, turned.imag / b**2) + 1e-12))
