"""Draws the README's pictures: what houghly finds in the samples, with default options."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray

import houghly

PICTURES = Path(__file__).parent
SAMPLES = PICTURES.parents[1] / "samples"
WIDTH, HEIGHT = 480, 360
GREEN, WHITE = (0, 255, 80), (255, 255, 255)


def save(name: str, picture: NDArray[Any]) -> None:
    """Scales to fill the common size, and crops the rest."""
    fitted = PIL.ImageOps.fit(PIL.Image.fromarray(picture), (WIDTH, HEIGHT), centering=(0.5, 0.4))
    fitted.save(PICTURES / f"{name}.jpg", quality=80, subsampling=0)


def read(name: str) -> NDArray[Any]:
    return houghly.read(SAMPLES / name, colour=True)


def edits() -> NDArray[Any]:
    """A row for each edit, with frames from before it, from its middle and from after it."""
    video, frames = cv2.VideoCapture(SAMPLES / "film.mp4"), []
    while (frame := video.read()[1]) is not None:
        frames.append(cv2.resize(frame[..., ::-1], (WIDTH // 3, HEIGHT // 3), interpolation=cv2.INTER_AREA))
    rows = []
    for first, last, kind in houghly.cuts(SAMPLES / "film.mp4")[["first", "last", "kind"]].tolist():
        row = np.hstack([frames[first - 1], frames[(first + last) // 2], frames[last + 1]])
        row[-26:] //= 4
        label = f"{kind}: frame {first}" if first == last else f"{kind}: frames {first} to {last}"
        rows.append(cv2.putText(row, label, (6, HEIGHT // 3 - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.6, GREEN, 1, cv2.LINE_AA))
    return np.vstack(rows)


def cloud() -> NDArray[Any]:
    """The points and their segments, seen at a slant."""

    def project(points: NDArray[Any]) -> list[list[int]]:
        pixels = (points - 50) @ np.array([(6.4, -1.2), (-2.6, -2.4), (0, -4.6)]) + (WIDTH, HEIGHT)
        return list(pixels.round().astype(int).tolist())

    points = np.loadtxt(SAMPLES / "tracks.csv", delimiter=",", skiprows=1)
    picture = np.zeros((2 * HEIGHT, 2 * WIDTH, 3), np.uint8)
    for pixel in project(points):
        cv2.circle(picture, pixel, 2, WHITE, -1)
    for row in houghly.lines3d(points).tolist():
        start, end = project(np.reshape(row[:6], (2, 3)))
        cv2.line(picture, start, end, GREEN, 2, cv2.LINE_AA)
    return picture


if __name__ == "__main__":
    save("edges", houghly.edges(read("rocket.jpg")))
    wall, man, coins, eye = map(read, ["brick.png", "camera.png", "coins.png", "eye.jpg"])
    save("lines", houghly.draw(wall, houghly.lines(wall)))
    save("segments", houghly.draw(man, houghly.segments(man)))
    save("circles", houghly.draw(coins, houghly.circles(coins)))
    tilted = cv2.warpPerspective(coins, np.array([(1.5, 0.5, -30), (0, 1.5, 5), (0, 0.0013, 1)]), (440, 330))
    save("ellipses", houghly.draw(tilted, houghly.ellipses(tilted)))
    save("iris", houghly.draw(eye, houghly.iris(eye)))

    scene, template = read("spanners.jpg"), houghly.Template(read("spanner.png"))
    save("contours", houghly.draw(scene, houghly.contours(scene, min_length=60)))
    save("templates", houghly.draw(scene, template.find(scene), template=template))
    scene, model = read("cups.jpg"), houghly.Model(SAMPLES / "cup.obj", camera=(600, 600, 319.5, 239.5))
    save("poses", houghly.draw(scene, model.find(scene), model=model))
    save("cuts", edits())
    save("lines3d", cloud())
    save("measure", houghly.Plan(SAMPLES / "plate.toml").draw(read("plates.jpg")))
