"""Small calls of every feature, each with the answer that the CPU gives it alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import houghly
from bench.gpu import to_gpu
from bench.job import WrongAnswerError
from bench.workloads import Array

TETRAHEDRON = (
    np.array([(0, 0, 0), (100, 0, 0), (0, 75, 0), (0, 0, 55)]),
    np.array([(0, 1, 2), (0, 2, 3), (0, 3, 1), (1, 2, 3)]),
)
_CAMERA = np.array([(300, 0, 99.5), (0, 300, 79.5), (0, 0, 1)])
_ROTATION = np.array([(2, -2, 1), (2, 1, -2), (1, 2, 2)]) / 3


@dataclass
class Piece:
    """One call. Its function takes the source and `device=`."""

    name: str
    function: Callable[..., Any]
    source: Any
    weight: float = 1
    """How often it comes up. Slow calls are rare."""
    may_be_resident: bool = False

    def __post_init__(self) -> None:
        self.expected = self._answer(self.source, "cpu")

    def check(self, device: str, is_resident: bool = False) -> None:
        """Raises `houghly.Error` if the device refuses a good call."""
        source = to_gpu(self.source) if is_resident and self.may_be_resident else self.source
        answer = self._answer(source, device)
        if answer != self.expected:
            if isinstance(answer, str):
                raise houghly.Error(f"{self.name} on {device}: {answer}")
            raise WrongAnswerError(f"{self.name} is wrong on {device}")

    def _answer(self, source: Any, device: str) -> Any:
        try:
            return _comparable(self.function(source, device=device))
        except houghly.Error as error:
            return str(error)


def _comparable(answer: Any) -> Any:
    if isinstance(answer, list | tuple):
        return [_comparable(part) for part in answer]
    if isinstance(answer, houghly.Error):
        return str(answer)
    return (answer.cpu().numpy() if hasattr(answer, "cpu") else answer).tobytes()


def picture(rng: np.random.Generator, height: int, width: int) -> Array:
    """Discs and bars under a little noise."""
    image = np.full((height, width), 120, np.uint8)
    for _ in range(2 + height * width // 8000):
        x, y, dx, dy = map(int, rng.integers((0, 0, -90, -90), (width, height, 90, 90)))
        cv2.circle(image, (x, y), int(rng.integers(6, 30)), (int(rng.integers(240)),), -1, cv2.LINE_AA)
        cv2.line(image, (x, y), (x + dx, y + dy), (int(rng.integers(240)),), 4, cv2.LINE_AA)
    return image + rng.integers(8, size=image.shape, dtype=np.uint8)


def cloud(rng: np.random.Generator, lines: int) -> Array:
    """Fifty points to a line."""
    starts, directions = rng.uniform(0, 10 * lines ** (1 / 3), (lines, 1, 3)), rng.normal(size=(lines, 1, 3))
    points: Array = starts + directions * rng.uniform(0, 5, (lines, 50, 1)) + rng.normal(0, 0.01, (lines, 50, 3))
    return points.reshape(-1, 3)


def rings(count: int) -> houghly.Outlines:
    """Outlines of 100 points each."""
    turns = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    unit = np.c_[np.cos(turns), np.sin(turns)]
    return houghly.Outlines([np.rint(unit * (20 + index % 45, 20 + index // 45)).astype(int) for index in range(count)])


def posed() -> tuple[houghly.Model, Array]:
    """A model, and a scene that shows it."""
    vertices, faces = TETRAHEDRON
    corners = (vertices @ _ROTATION.T + (-5, -10, 300)) @ _CAMERA.T
    scene = np.full((160, 200, 3), 40, np.uint8)
    for face, colour in zip(faces[:3], [(220, 160, 120), (90, 140, 110), (170, 210, 240)], strict=True):
        cv2.fillConvexPoly(scene, np.rint(corners[face, :2] / corners[face, 2:]).astype(np.int32), colour, cv2.LINE_AA)
    return houghly.Model(TETRAHEDRON, camera=_CAMERA, distance=(280, 340), device="cpu"), scene


def pieces(folder: Path) -> list[Piece]:
    """`folder` takes the files that some of them read."""
    rng = np.random.default_rng(0)
    return [*_of_images(rng), *_of_shapes(rng), *_of_other_sources(rng, folder), *_of_bad_input(rng)]


def _of_images(rng: np.random.Generator) -> Iterator[Piece]:
    functions: dict[str, Callable[..., Any]] = {
        "edges": houghly.edges,
        "lines": houghly.lines,
        "segments": houghly.segments,
        "circles": houghly.circles,
        "iris": houghly.iris,
        "accumulator": houghly.accumulator,
        "Canny": partial(houghly.cv2.Canny, threshold1=50, threshold2=150),
    }
    for name, function in functions.items():
        images = [picture(rng, *map(int, rng.integers(16, 128, 2))) for _ in range(8)]
        sources = [*images[:4], np.dstack([images[4], images[4] // 2, 255 - images[4]])]
        if name != "Canny":
            sources.append(images[5].astype(np.float32) / 255)
            yield Piece(f"{name} of 16 bits", function, images[6].astype(np.uint16) * 200)
            yield Piece(f"{name} with a mask", partial(function, mask=images[0] > 60), images[0], may_be_resident=True)
        yield from (Piece(name, function, source, may_be_resident=True) for source in sources)
        yield Piece(f"{name} with strides", function, images[7][::-1, ::2])
        yield Piece(f"{name} of a batch", function, images, 0.2, may_be_resident=True)
    hough_lines = partial(houghly.cv2.HoughLines, rho=1, theta=np.pi / 180, threshold=30)
    yield Piece("HoughLines", hough_lines, houghly.edges(picture(rng, 90, 70), device="cpu"), may_be_resident=True)


def _of_shapes(rng: np.random.Generator) -> Iterator[Piece]:
    part = np.zeros((41, 41), np.uint8)
    part[6:35, 8:16] = part[27:35, 8:30] = 200
    scene = np.pad(np.rot90(part), ((20, 30), (50, 10))).copy()
    yield Piece("Template.find", houghly.Template(part, device="cpu").find, scene, 0.5, may_be_resident=True)
    yield Piece("Template", lambda part, **where: houghly.Template(part, **where).find(scene, **where), part, 0.1)
    outlines = rings(10)
    yield Piece("Outlines.find", outlines.find, picture(rng, 90, 100), 0.5, may_be_resident=True)
    yield Piece("Outlines.map", outlines.map, picture(rng, 100, 70), 0.5)
    model, view = posed()
    yield Piece("Model.find", model.find, view, 0.02, may_be_resident=True)


def _of_other_sources(rng: np.random.Generator, folder: Path) -> Iterator[Piece]:
    yield Piece("lines3d", partial(houghly.lines3d, labels=True), cloud(rng, 4), 0.3)
    yield Piece("cuts", houghly.cuts, [picture(rng, 48, 64)] * 6 + [picture(rng, 48, 64)] * 6, 0.1)
    image, path = picture(rng, 120, 150), folder / "picture.tif"
    cv2.imwrite(str(path), image)
    yield Piece("read", lambda path, **where: houghly.lines(houghly.read(path), **where), path, 0.3)
    yield Piece("Windows", lambda path, **where: houghly.Windows(path, "segments").run(**where), path, 0.3)
    yield Piece("draw", lambda image, **where: houghly.draw(image, houghly.circles(image, **where)), image, 0.3)


def _of_bad_input(rng: np.random.Generator) -> Iterator[Piece]:
    image = picture(rng, 40, 50)
    yield Piece("a bad shape", houghly.edges, np.zeros(5))
    yield Piece("a bad option", partial(houghly.circles, radius=(30, 10)), image)
    yield Piece("a bad mask", partial(houghly.segments, mask=image.T), image)
    yield Piece("a bad item", partial(houghly.lines, errors="return"), [image, "text", image])
    yield Piece("no finite pixel", houghly.lines, np.full((30, 30), np.nan, np.float32), may_be_resident=True)
