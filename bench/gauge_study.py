"""The gauge study of docs/measure.md: `python -m bench.gauge_study [PARTS]`.

Pictures are drawn eight times as large, lit, blurred, and then averaged into pixels, so they share nothing with the
model that `measure` fits. PARTS is a folder with NAME_template.* and NAME_scene.* files.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from scipy.signal import fftconvolve

import houghly
from bench.workloads import Array

FINE = 8
PLACEMENTS, EXPOSURES = 12, 16
MARGIN = 26


@dataclass(frozen=True)
class Setting:
    kind: str = "circle"
    size: float = 20
    """A radius, a greater semi-axis, or half a length."""
    blur: float = 1
    is_defocus: bool = False
    """A disc with the same standard deviation blurs it, not a Gaussian."""
    noise: float = 3
    shading: float = 0
    """The change of light over 100 pixels."""
    neighbour: float = 0
    """How far outside another edge is."""
    burrs: int = 0


BASE = Setting()
SETTINGS = {
    "Radius 20, blur 1, noise 3": BASE,
    **{f"Radius {size}": replace(BASE, size=size) for size in (4, 8, 60)},
    **{f"Blur {blur}": replace(BASE, blur=blur) for blur in (0.3, 2, 4)},
    "Radius 8, blur 3": replace(BASE, size=8, blur=3),
    "Defocus 6 px wide": replace(BASE, blur=1.5, is_defocus=True),
    **{f"Noise {noise}": replace(BASE, noise=noise) for noise in (0.5, 10, 30)},
    "Light changes by 60% in 100 px, blur 2": replace(BASE, shading=0.6, blur=2),
    "Another edge 4 px away": replace(BASE, neighbour=4),
    "Three burrs": replace(BASE, burrs=3),
    "Ellipse 30 x 15": replace(BASE, kind="ellipse", size=30),
    "Ellipse, blur 2.5, light 60%": replace(BASE, kind="ellipse", size=30, blur=2.5, shading=0.6),
    "Segment 80 long": replace(BASE, kind="segment", size=40),
    "Segment, blur 2.5, light 60%": replace(BASE, kind="segment", size=40, blur=2.5, shading=0.6),
}

TURN_DEG = 3
PARTS: dict[str, dict[str, tuple[Literal["bright", "dark"], dict[str, Any]]]] = {
    "clips": {"Radius of a circlip": ("dark", {"x": 101, "y": 111, "r": 88})},
    "housing": {"Radius of a bore": ("dark", {"x": 261, "y": 244, "r": 116})},
    "leds": {"Width of an LED": ("bright", {"x1": [30, 110], "y1": [0, 101], "x2": [110, 30], "y2": [0, 101]})},
    "trapezoids": {
        "Width of a coil's core": ("bright", {"x1": [335, 545], "y1": [197, 262], "x2": [545, 335], "y2": [197, 262]}),
        "Its length": ("bright", {"x1": [324, 558], "y1": [255, 204], "x2": [324, 558], "y2": [204, 255]}),
        "Radius of its dot": ("bright", {"x": 441, "y": 229, "r": 12}),
    },
}
"""The polarity of each length's edges, and their shapes in the template's pixels."""


def drawn(setting: Setting, rng: np.random.Generator) -> tuple[Array, dict[str, float]]:
    """Levels with a contrast of 120 and no noise, and the true shape."""
    side, turn, size = 2 * int(setting.size + MARGIN), rng.uniform(0, np.pi), setting.size
    x0, y0 = side / 2 + rng.uniform(-1, 0, 2)
    y, x = (np.ogrid[: side * FINE, : side * FINE][axis] / FINE + 0.5 / FINE - 0.5 for axis in (0, 1))
    u, v = (x - x0) * np.cos(turn) - (y - y0) * np.sin(turn), (x - x0) * np.sin(turn) + (y - y0) * np.cos(turn)
    if setting.kind == "circle":
        outside, truth = np.hypot(u, v) - size, {"x": x0, "y": y0, "r": size}
    elif setting.kind == "ellipse":
        outside = (np.hypot(u, 2 * v) - size) * np.hypot(u, 2 * v) / (np.hypot(u, 4 * v) + 1e-9) - 1e-3 * (
            np.hypot(u, v) < 1
        )
        truth = {"x": x0, "y": y0, "a": size, "b": size / 2, "angle_deg": np.degrees(turn)}
    else:
        dx, dy = size * np.cos(turn), -size * np.sin(turn)
        outside, truth = v, {"x1": x0 - dx, "y1": y0 - dy, "x2": x0 + dx, "y2": y0 + dy}
    for place in rng.uniform(0, 2 * np.pi, setting.burrs):
        outside = np.maximum(
            outside, rng.uniform(1.5, 3) - np.hypot(u - size * np.cos(place), v - size * np.sin(place))
        )
    levels = 50 + 120 * (0.5 + FINE * outside).clip(0, 1)
    if setting.neighbour:
        levels -= 90 * (0.5 + FINE * (outside - setting.neighbour)).clip(0, 1)
    light = rng.uniform(0, 2 * np.pi)
    levels *= 1 + setting.shading / 100 * ((x - x0) * np.cos(light) + (y - y0) * np.sin(light))
    reach = int(4 * setting.blur * FINE)
    spread = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) / (setting.blur * FINE)
    kernel = spread < 2 if setting.is_defocus else np.exp(-(spread**2) / 2)
    blurred = fftconvolve(np.pad(levels, reach, "edge"), kernel / kernel.sum(), "valid")
    return cv2.resize(blurred, (side, side), interpolation=cv2.INTER_AREA), truth


def misses(rows: Array, truth: dict[str, float]) -> tuple[Array, Array]:
    """Of each length, the size first, and their stated errors. A segment has its ends' offsets."""
    if "x1" not in truth:
        names = [name for name in "rabxy" if name in truth]
        return np.array([rows[name] - truth[name] for name in names]), np.array(
            [rows[f"{name}_error"] for name in names]
        )
    along = np.array([truth["x2"] - truth["x1"], truth["y2"] - truth["y1"]])
    cos, sin = along / np.hypot(*along)
    offsets = [(rows[f"y{end}"] - truth["y1"]) * cos - (rows[f"x{end}"] - truth["x1"]) * sin for end in "12"]
    return np.array(offsets), np.array([np.hypot(rows[f"x{end}_error"], rows[f"y{end}_error"]) for end in "12"])


def study(setting: Setting, seed: int) -> list[float]:
    """The size's bias, the worst bias of any length, the size's scatter and stated error, and the share within two."""
    rng, all_misses, all_errors = np.random.default_rng(seed), [], []
    for _ in range(PLACEMENTS):
        levels, truth = drawn(setting, rng)
        images = np.rint(levels + rng.normal(0, setting.noise, (EXPOSURES, *levels.shape))).clip(0, 255)
        rough = {name: value + rng.uniform(-1, 1) for name, value in truth.items()}
        own_misses, errors = misses(houghly.measure(images.astype(np.uint8), rough), truth)
        all_misses.append(own_misses)
        all_errors.append(errors)
    off, errors = np.array(all_misses), np.array(all_errors)
    # Light comes from any side, so its bias would cancel in a mean. It shows in how the placements' means scatter.
    variance = np.nanvar(off, 2, ddof=1).mean(0)
    bias = np.sqrt(np.maximum((np.nanmean(off, 2) ** 2).mean(0) - variance / EXPOSURES, 0))
    return [
        np.nanmean(off[:, 0]),
        bias.max(),
        np.sqrt(variance[0]),
        float(np.nanmean(errors[:, 0])),
        float(np.mean(abs(off) <= 2 * errors)),
    ]


def real_parts(folder: Path) -> Iterator[str]:
    """Each length on every copy of its part, and again with the scene turned to move its pixels."""
    for name, lengths in PARTS.items():
        picture, scene = (houghly.read(next(folder.glob(f"{name}_{role}.*"))) for role in ("template", "scene"))
        template = houghly.Template(picture)
        # The housing is alone in its scene, so its second copy is the template's.
        views = [(image, template.find(image)) for image in ([scene, picture] if name == "housing" else [scene])]
        for label, (polarity, fields) in lengths.items():
            upright, turned = [], []
            for image, matches in views:
                turn = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), TURN_DEG, 1)
                other = cv2.warpAffine(image, turn, image.shape[::-1], flags=cv2.INTER_LANCZOS4)
                moved = matches.copy()
                moved["x"], moved["y"] = turn @ [matches["x"], matches["y"], np.ones(len(matches))]
                moved["angle_deg"] += TURN_DEG
                upright += [length(image, template.place(fields, match), polarity) for match in matches]
                turned += [length(other, template.place(fields, match), polarity) for match in moved]
            (values, errors), again = np.array(upright).T, np.array(turned)[:, 0]
            figures = (
                np.nanmean(values),
                np.nanstd(values, ddof=1),
                np.nanmedian(errors),
                np.nanmedian(abs(values - again)),
            )
            found = f"{np.isfinite(values).sum()} of {len(values)}"
            yield "| {} | {} | {:.2f} | {:.2f} | {:.3f} | {:.3f} |".format(label, found, *figures)


def length(image: Array, shapes: Array, polarity: Literal["bright", "dark"]) -> tuple[float, float]:
    """A circle's radius, or the distance between two segments, with its error."""
    rows = houghly.measure(image, shapes, polarity=polarity)
    value, error = (rows[0]["r"], rows[0]["r_error"]) if len(rows) == 1 else houghly.distance(rows[0], rows[1])
    return float(value), float(error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Picture | Bias of size | Worst bias | Scatter | Stated error | Within two |\n|---|---|---|---|---|---|")
    for name, setting in SETTINGS.items():
        print(
            "| {} | {:+.3f} | {:.3f} | {:.3f} | {:.3f} | {:.0%} |".format(name, *study(setting, arguments.seed)),
            flush=True,
        )
    if arguments.parts:
        print("\n| Length | Copies measured | Mean | Between copies | Stated error | Change when turned |")
        print("|---|---|---|---|---|---|")
        print(*real_parts(arguments.parts), sep="\n")


if __name__ == "__main__":
    main()
