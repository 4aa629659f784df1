"""Saves, in out/python, what the installed package finds in the working folder's copy of the samples.

`cargo xtask package` compares the files between platforms. So the inputs are made without NumPy's mathematics, which
differs between them.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import houghly

Named = Iterator[tuple[str, Any]]


def in_any_image(image: Any) -> Named:
    yield "pixels", image
    yield "edges", houghly.edges(image)
    yield "accumulator", houghly.accumulator(image)
    for detector in (houghly.contours, houghly.lines, houghly.iris):
        yield detector.__name__, detector(image)
    for measurable in (houghly.segments, houghly.circles, houghly.ellipses):
        rows = measurable(image)
        yield measurable.__name__, rows
        yield f"measured-{measurable.__name__}", houghly.measure(image, rows[:20])


def images() -> Named:
    for path in sorted([*Path().glob("*.png"), *Path().glob("*.jpg")]):
        yield path.stem, houghly.read(path, colour=True)
    coins = houghly.read("coins.png")
    yield "16-bit", coins.astype(np.uint16) * np.uint16(200)
    with_gap = coins.astype(np.float32) / np.float32(7)
    with_gap[100:130, 50:200] = np.nan
    yield "float", with_gap


def in_their_own_samples() -> Named:
    edge_map = houghly.cv2.Canny(houghly.read("rocket.jpg"), 50, 150)
    yield "Canny", edge_map
    yield "HoughLines", houghly.cv2.HoughLines(edge_map, 1, np.pi / 180, 100)
    steps = np.arange(-9, 10)
    outlines = houghly.Outlines([np.c_[steps, -steps], np.c_[steps, 0 * steps]])
    yield "outlines", outlines.find(edges=edge_map)
    yield "outline-scores", outlines.map(edges=edge_map)[0]

    eye = houghly.read("eye.jpg")
    yield "unwrapped", houghly.unwrap_iris(eye, houghly.iris(eye)[0])
    yield "matches", houghly.Template(houghly.read("spanner.png")).find(houghly.read("spanners.jpg"))
    coins = houghly.read("coins.png")
    yield "scaled-matches", houghly.Template(coins[10:80, 300:370], scale=(0.6, 1.2)).find(coins)
    yield "verdicts", houghly.Plan("plate.toml").inspect(houghly.read("plates.jpg"))

    model = houghly.Model("cup.obj", camera=(600, 600, 319.5, 239.5), distance=(450, 600))
    cups = houghly.read("cups.jpg", colour=True)
    yield "poses", model.find(cups)
    yield "pose-scores", model.map(cups).score

    yield from zip(("cuts", "motion"), houghly.cuts("film.y4m", motion=True), strict=True)
    yield from zip(("lines3d", "labels"), houghly.lines3d("tracks.csv", labels=True), strict=True)
    yield "windows", houghly.Windows("survey.tif", "segments", window=256).run()


def save(name: str, result: Any) -> None:
    path = Path("out/python", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, result, allow_pickle=False)


if __name__ == "__main__":
    for title, picture in images():
        for name, result in in_any_image(picture):
            save(f"{title}/{name}", result)
    for name, result in in_their_own_samples():
        save(name, result)
