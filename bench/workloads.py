"""The inputs, made in memory from a folder of 640x480 photographs and a seed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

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


def read_eye(path: Path) -> Array:
    eye = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if eye is None:
        raise ValueError(f"{path} is not an image")
    return eye


def _eyes(folder: Path) -> dict[str, Array]:
    """10,000 eyes at 320x280: the labelled ones, over and over."""
    names = [line.partition(",")[0] for line in (folder / "circles.csv").read_text().splitlines()[1:]]
    eyes = [cv2.resize(read_eye(folder / name), (320, 280)) for name in names]
    return {f"{index:04}": eyes[index % len(eyes)].copy() for index in range(10_000)}


@cache
def _generate(workloads: Workloads, set_name: str) -> dict[str, Array]:
    if set_name == "eyes":
        return _eyes(workloads.eye_folder())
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


SETS: dict[str, Callable[[list[Array], np.random.Generator], Named]] = {
    make.__name__: make for make in (sizes, photos, tiles, frames)
}
