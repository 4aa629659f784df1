"""Templates, and scenes with their true copies, for fitting the rule that accepts matches."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_letters, digits
from typing import Any

import cv2
import numpy as np

from bench.fit.circle_scenes import Rng, blur, log_uniform, mottle
from bench.workloads import Array, read_grey

SIZE = (640, 480)
FINE = 3
"""Shapes are drawn so many times too large, and shrunk."""
SURE_CORRELATION, DOUBTFUL_CORRELATION = 0.68, 0.5
"""A place in a real scene is a copy of a crop above the first, and is none below the second."""


@dataclass
class Trial:
    template: dict[str, Any]
    """The arguments of `Template`."""
    radius: float
    scene: Array
    copies: Array
    """The x and y of each."""
    doubtful: Array = field(default_factory=lambda: np.empty((0, 2)))
    """Places that may be reported, or not."""


@dataclass
class Photographs:
    """One half of the data: every other file, and the upper or the lower half of each scene of parts."""

    buildings: list[Array]
    others: list[Array]
    parts: list[tuple[Array, Array, Array]]
    """A scene, the middles of some of its parts, and half a part's width and height."""

    @classmethod
    def read(cls, data: Path, half: int) -> "Photographs":
        def every_other(*patterns: str) -> list[Array]:
            paths = sorted(path for pattern in patterns for path in data.glob(pattern))[half::2]
            return [read_grey(path) for path in paths]

        leds, coils = (read_grey(data / "parts" / name) for name in ("leds_scene.png", "trapezoids_scene.jpg"))
        led_places = [
            (x, 60 + 129.7 * (row + 5 * half) - 640 * half) for x in (352, 717, 1077, 1443) for row in range(4)
        ]
        coil_places = [(x, 651 + 455 * (row + 3 * half) - 1700 * half) for x in (1008, 1977, 2878) for row in (0, 1)]
        parts = [
            (leds[640:] if half else leds[:640], np.array(led_places), np.array([85, 55])),
            (coils[1700:] if half else coils[:1400], np.array(coil_places), np.array([300, 150])),
        ]
        others = every_other("labelled/coins/*.jpg", "labelled/balls/*.png", "labelled/ellipses/*.jpg", "photos/*.jpg")
        return cls(every_other("urban/*.jpg"), others, parts)

    def any(self, rng: Rng) -> Array:
        photos = self.buildings if rng.random() < 0.6 else self.others
        return cv2.resize(photos[rng.integers(len(photos))], SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)


def draw_shape(rng: Rng, kind: int, side: int) -> Array:
    """Its coverage of a box that it touches on all sides."""
    canvas, middle, reach = np.zeros((FINE * side * 2,) * 2, np.uint8), FINE * side, FINE * side / 2

    def point(at: complex) -> tuple[int, int]:
        return round(middle + reach * at.real), round(middle + reach * at.imag)

    def polygon(corners: Array, level: int = 255) -> None:
        cv2.fillPoly(canvas, [np.array([point(corner) for corner in corners])], level)

    def star(count: int | np.integer[Any], least: float) -> Array:
        turns = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) / count + rng.random()
        return np.asarray(rng.uniform(least, 1, count) * np.exp(2j * np.pi * turns))

    def box(across: float, down: float) -> Array:
        return np.asarray(across * np.array([-1, 1, 1, -1]) + 1j * down * np.array([-1, -1, 1, 1]))

    turns = np.linspace(0, 2 * np.pi, 240)
    circle = np.exp(1j * turns)
    if kind == 0:
        polygon(star(rng.integers(5, 13), 0.5))
    elif kind == 1:
        polygon(
            circle * (0.75 + sum(rng.uniform(0, 0.12) * np.cos(k * turns + rng.uniform(0, 7)) for k in (2, 3, 4, 5)))
        )
    elif kind == 2:
        # A tool: a bar with a head at one end or both.
        polygon(box(0.85, rng.uniform(0.04, 0.14)))
        for end in (-0.8, 0.8)[: 1 + (rng.random() < 0.7)]:
            head, size = circle if rng.random() < 0.6 else star(5, 0.7), rng.uniform(0.18, 0.35)
            polygon(end + size * head)
            polygon(end * rng.uniform(1, 1.25) + size * rng.uniform(0, 0.6) * head, 0)
    elif kind == 3:
        text = "".join(rng.choice(list("ABEFGKPRSZ23457aeghk&"), rng.choice([1, 1, 2, 3])))
        font, size = int(rng.choice([0, 2, 3])), reach / (8 + 6 * len(text))
        cv2.putText(canvas, text, point(-1 + 0.5j), font, size, 255, max(round(size * rng.uniform(1.5, 3.5)), FINE))
    elif kind == 4:
        polygon(circle * (0.9 + 0.1 * np.sign(np.sin(rng.choice([0, 6, 10, 12]) * turns))))
        polygon(rng.uniform(0.3, 0.75) * circle, 0)
        polygon(1 + box(1, rng.uniform(0, 0.4)), 0)
    elif kind == 5:
        oval = (circle.real + 1j * rng.uniform(0.5, 1) * circle.imag) * np.exp(1j * rng.uniform(0, 3))
        polygon([box(1, rng.uniform(0.3, 1)), oval, oval, star(rng.integers(3, 7), 0.9)][rng.integers(4)])
    else:
        for _ in range(rng.integers(2, 5)):
            polygon(box(*rng.permutation([rng.uniform(0.5, 0.9), rng.uniform(0.1, 0.3)])) + 0.5 * star(1, 0))
    for _ in range(rng.integers(3) * (kind < 2)):
        polygon(np.add(0.25 * star(1, 0), 0.17 * star(rng.integers(3, 9), 0.7)), 0)
    cover = cv2.resize(canvas, None, fx=1 / FINE, fy=1 / FINE, interpolation=cv2.INTER_AREA)
    left, top, width, height = cv2.boundingRect(cover)
    return cover[top : top + height, left : left + width].astype(np.float32) / 255


def ground(rng: Rng, photos: Photographs, share_of_photos: float) -> tuple[Array, float]:
    """The levels, and the least contrast that shows on them."""
    if rng.random() < share_of_photos:
        return 20 + rng.uniform(0.4, 0.75) * photos.any(rng), 30
    grain = log_uniform(rng, 1, 15) * (rng.random() < 0.5)
    levels = rng.uniform(30, 130) + grain * mottle(rng, SIZE[0], log_uniform(rng, 1, 12))[: SIZE[1]]
    return levels.astype(np.float32), 15 + 2.5 * grain


def shoot(rng: Rng, levels: Array, softest: float) -> Array:
    sigma = rng.uniform(0.3, 1.1) if rng.random() < 0.7 else log_uniform(rng, 1, max(softest, 1.1))
    left, right = rng.uniform(0.7, 1.05, 2)
    light = np.linspace(left, right, levels.shape[1], dtype=np.float32)
    noise = log_uniform(rng, 0.7, 6) * (rng.random() < 0.8) * rng.standard_normal(levels.shape, np.float32)
    return np.asarray(np.rint(blur(levels, sigma) * light + noise).clip(0, 255), np.uint8)


def ranges(rng: Rng) -> dict[str, Any]:
    return {
        "angle_deg": [(0, 360), (0, 360), (0, 360), (0, 0), (-15, 15)][rng.integers(5)],
        "scale": (0.8, 1.2) if rng.random() < 0.35 else (1, 1),
    }


def places(rng: Rng, radius: float, count: int) -> Array:
    """Up to so many, whose shapes overlap a little at most. The border may cut them."""
    chosen: list[Array] = []
    for at in rng.uniform(0.6 * radius, np.subtract(SIZE, 0.6 * radius), (4 * count, 2)):
        if len(chosen) < count and all(np.hypot(*(at - other)) > 1.6 * radius for other in chosen):
            chosen.append(at)
    return np.reshape(chosen, (-1, 2))


def placer(
    rng: Rng, shape: tuple[int, ...], at: Array, allowed: dict[str, Any], strained: float = 0.4
) -> Callable[[Array], Array]:
    """What takes a layer of a template to a scene. Real copies differ, so a share are strained by a pixel or two."""
    centre = (np.array(shape[::-1]) - 1) / 2
    linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(*allowed["angle_deg"]), rng.uniform(*allowed["scale"]))[:, :2]
    if rng.random() < strained:
        linear = linear @ (np.eye(2) + rng.normal(0, min(0.005 + 1 / centre.max(), 0.09), (2, 2)))
    return lambda layer: cv2.warpAffine(layer, np.c_[linear, at - linear @ centre], SIZE)


def partly_hidden(rng: Rng, cover: Array) -> Array:
    """Half of all copies lose up to a third of their area."""
    if rng.random() < 0.5:
        return cover
    turn, (down, across) = rng.uniform(0, 2 * np.pi), np.indices(cover.shape)
    along = np.cos(turn) * across + np.sin(turn) * down
    return np.asarray(cover * (np.quantile(along[cover > 0.3], rng.uniform(0.66, 1)) - along).clip(0, 1), np.float32)


def drawn_template(rng: Rng, cover: Array, sign: int) -> dict[str, Any]:
    """In any of the ways that a shape is taught."""
    image = np.rint(128 + sign * rng.uniform(80, 250) * (cover - 0.5)).astype(np.uint8)
    if rng.random() < 0.4:
        image = (
            np.rint(blur(image, rng.uniform(0.5, 1.2)) + rng.normal(0, 1, image.shape)).clip(0, 255).astype(np.uint8)
        )
    way = rng.random()
    if way < 0.08:
        return {"edges": cv2.Canny(image, 60, 120)}
    return {"image": image, "any_contrast": bool(way < 0.2)}


def drawn_parts(rng: Rng, photos: Photographs, most: int = 5, share_of_photos: float = 0.5) -> Trial:
    """Copies of a shape, among other shapes."""
    kind, side, sign = int(rng.integers(7)), round(log_uniform(rng, 24, 200)), int(rng.choice([-1, 1]))
    cover = draw_shape(rng, kind, max(side, 60) if kind == 2 else side)
    cover = np.pad(cover, rng.integers(4, 16))
    radius, allowed, (scene, least) = max(cover.shape) / 2, ranges(rng), ground(rng, photos, share_of_photos)

    def paint(layer: Array, at: Array) -> None:
        alpha = placer(rng, layer.shape, at, allowed)(layer)
        if (under := scene[alpha > 0.3]).size:
            scene[:] += (np.median(under) + log_uniform(rng, least, 130) - scene) * alpha

    spots = places(rng, radius, most + 3 * (most > 0))
    for at in spots[most:]:
        paint(draw_shape(rng, int(kind + rng.integers(1, 7)) % 7, max(side, 30)), at)
    for at in spots[:most]:
        paint(partly_hidden(rng, cover), at)
    seen = shoot(rng, scene if sign > 0 else 255 - scene, radius / 8)
    return Trial(drawn_template(rng, cover, sign) | allowed, radius, seen, spots[:most])


def faint_parts(rng: Rng, photos: Photographs) -> Trial:
    """Large, dim copies of a shape with holes on a photograph, which is darker than they are here and brighter there.

    Plain boxes of their size lie among them, as panes and labels do.
    """
    cover = np.pad(draw_shape(rng, int(rng.choice([0, 0, 1, 4, 6])), int(rng.integers(80, 170))), 8)
    radius, allowed, scene = max(cover.shape) / 2, ranges(rng), rng.uniform(0.5, 1) * photos.any(rng)
    box = np.pad(np.ones(np.rint(radius * rng.uniform(1.1, 1.6, 2)).astype(int), np.float32), 8)
    spots = places(rng, 1.15 * radius, 6)
    for index, at in enumerate(spots):
        layer = partly_hidden(rng, cover) if index < 4 else box
        alpha = placer(rng, layer.shape, at, allowed, 0.1)(layer)
        scene += (np.median(scene[alpha > 0.3]) + log_uniform(rng, 22, 80) - scene) * alpha
    return Trial(drawn_template(rng, cover, 1) | allowed, radius, shoot(rng, scene, 1), spots[:4])


def tight_parts(rng: Rng, photos: Photographs) -> Trial:
    """A small, solid shape, cropped so close that its border cuts into it, on a clean ground that may be ruled.

    Such a crop is often made because something is joined to the part, so its copies may have a lead.
    """
    cover = draw_shape(rng, int(rng.choice([0, 1, 5, 5])), round(log_uniform(rng, 18, 70)))
    radius, allowed, scene = max(cover.shape) / 2, ranges(rng), np.zeros(SIZE[::-1], np.float32)
    for y in range(0, SIZE[1] * rng.integers(2), round(radius * rng.uniform(1.2, 3))):
        scene[y : y + 2] = rng.uniform(0.3, 1)
    spots, strained = places(rng, 1.5 * radius, 9), rng.random()
    for index, at in enumerate(spots):
        layer = cover if index < 6 else draw_shape(rng, int(rng.choice([2, 3, 4])), max(round(2 * radius), 30))
        scene = np.maximum(scene, placer(rng, layer.shape, at, allowed, strained)(layer))
        if rng.random() < 0.5:
            ends = np.rint([at + rng.uniform(-0.7, 0.7, 2) * radius, at + rng.normal(0, 2 * radius, 2)]).astype(int)
            cv2.line(scene, ends[0].tolist(), ends[1].tolist(), 1, int(rng.integers(1, 4)))
    (down, across), sign = rng.integers(2 + np.array(cover.shape) // 6), int(rng.choice([-1, 1]))
    crop = np.pad(cover, 1)[down : cover.shape[0] + 2 - down, across : cover.shape[1] + 2 - across]
    seen = shoot(rng, 128 + sign * rng.uniform(60, 250) * (scene - 0.5), 1)
    return Trial({"image": np.uint8(128 + sign * 200 * (crop - 0.5))} | allowed, radius, seen, spots[:6])


def absent_parts(rng: Rng, photos: Photographs) -> Trial:
    """A shape, and a photograph as it is."""
    trial = drawn_parts(rng, photos, 0, 0)
    # A small shape fits in so many places that a part of the photograph shows enough of them.
    side = round(20 * trial.radius)
    trial.scene = photos.any(rng).astype(np.uint8)[-side:, :side]
    return trial


def heaped_parts(rng: Rng, _: Photographs) -> Trial:
    """Copies of a plain shape on a heap of boxes and ovals, whose clean edges fit half of it here and there."""
    side, scene = int(rng.integers(40, 110)), np.full(SIZE[::-1], 60, np.float32)
    for at in rng.uniform(0, SIZE, (rng.integers(40, 200), 2)):
        outline = (at.tolist(), (side * rng.uniform(0.15, 1.1, 2)).tolist(), rng.uniform(0, 180))
        if rng.random() < 0.7:
            cv2.fillPoly(scene, [np.rint(cv2.boxPoints(outline)).astype(np.int32)], rng.uniform(20, 150))
        else:
            cv2.ellipse(scene, outline, rng.uniform(20, 150), -1)
    cover, allowed = np.pad(draw_shape(rng, int(rng.choice([0, 2, 3, 6, 6])), side), 8), ranges(rng)
    spots = places(rng, max(cover.shape) / 2, 3)
    for at in spots:
        scene += (rng.uniform(150, 240) - scene) * placer(rng, cover.shape, at, allowed)(partly_hidden(rng, cover))
    return Trial(drawn_template(rng, cover, 1) | allowed, max(cover.shape) / 2, shoot(rng, scene, 1), spots)


def textured_crop(rng: Rng, photo: Array) -> tuple[Array, Array]:
    """The busiest of a few crops, and its middle."""
    half = np.rint(log_uniform(rng, 18, 110) * rng.uniform(0.55, 1, 2)).astype(int)
    middles = rng.integers(half + 1, np.subtract(SIZE, half), (4, 2))
    crops = [(photo[y - half[1] : y + half[1], x - half[0] : x + half[0]], np.array([x, y]) - 0.5) for x, y in middles]
    return max(crops, key=lambda crop: min(np.abs(np.diff(blur(crop[0], 2), axis=axis)).mean() for axis in (0, 1)))


def pasted_crops(rng: Rng, photos: Photographs) -> Trial:
    """A crop of one photograph, in another. The copies differ from it in tone, and in their fine detail."""
    (crop, _), scene, allowed = textured_crop(rng, photos.any(rng)), photos.any(rng), ranges(rng)
    radius = max(crop.shape) / 2
    spots = places(rng, 1.3 * radius, 3)
    for at in spots:
        place = placer(rng, crop.shape, at, allowed)
        blemishes = mottle(rng, max(crop.shape), log_uniform(rng, 2, 12))[: crop.shape[0], : crop.shape[1]]
        copy = 255 * (crop / 255) ** log_uniform(rng, 0.7, 1.4) + rng.uniform(0, 0.3) * crop.std() * blemishes
        alpha = place(partly_hidden(rng, np.ones_like(crop)))
        scene += place(copy.astype(np.float32)) * alpha - scene * alpha
    template = {"image": crop.astype(np.uint8), "any_contrast": bool(rng.random() < 0.1)}
    return Trial(template | allowed, radius, shoot(rng, scene, radius / 20), spots)


def correlated(crop: Array, scene: Array) -> tuple[Array, Array]:
    """The sure and the doubtful copies of a crop, upright or upside down, by normalized cross-correlation."""
    shrink = min(1, 48 / max(crop.shape))
    margin = max(crop.shape) // 2
    wider = cv2.copyMakeBorder(scene, margin, margin, margin, margin, cv2.BORDER_REFLECT)
    small, wider = (cv2.resize(own, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) for own in (crop, wider))
    likeness = np.maximum(*(cv2.matchTemplate(wider, own, cv2.TM_CCOEFF_NORMED) for own in (small, small[::-1, ::-1])))
    is_peak = (likeness == cv2.dilate(likeness, np.ones(small.shape))) & (likeness > DOUBTFUL_CORRELATION)
    middles = (np.argwhere(is_peak) + np.divide(small.shape, 2))[:, ::-1] / shrink - 0.5 - margin
    half = np.divide(crop.shape[::-1], 2)
    is_whole = ((middles > half - 3) & (middles < scene.shape[::-1] - half + 3)).all(1)
    is_sure = is_whole & (likeness[is_peak] > SURE_CORRELATION)
    return middles[is_sure], middles[~is_sure]


def real_parts(rng: Rng, photos: Photographs) -> Trial:
    """A careless crop of one of many real parts, in its own scene."""
    scene, middles, half = photos.parts[rng.integers(len(photos.parts))]
    zoom = rng.choice([1, log_uniform(rng, 0.35, 1)]) * (0.5 if half[0] > 100 else 1)
    scene = cv2.resize(scene, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    x, y = np.rint(zoom * (middles[rng.integers(len(middles))] + rng.uniform(-0.12, 0.12, 2) * half)).astype(int)
    across, down = np.rint(zoom * half * rng.uniform(0.62, 1.3, 2)).astype(int)
    crop = scene[max(y - down, 0) : y + down, x - across : x + across]
    return Trial({"image": crop}, max(crop.shape) / 2, scene, *correlated(crop, scene))


def forms(rng: Rng, _: Photographs) -> Trial:
    """A word or an icon on a page of other words, ruled as a table."""
    page, size = np.full(SIZE[::-1], rng.uniform(200, 255), np.float32), rng.uniform(0.45, 0.9)
    pitch, font, ink = round(48 * size), int(rng.choice([0, 2, 3])), rng.uniform(0, 90)
    words = ["".join(rng.choice(list(ascii_letters + digits), rng.integers(3, 6))) for _ in range(30)]
    icon = draw_shape(rng, int(rng.choice([0, 1, 3, 4, 6])), round(0.55 * pitch) + 6) if rng.random() < 0.5 else None
    rule = page[0, 0] - log_uniform(rng, 8, 200)
    page[::pitch], page[:, :: 3 * pitch] = rule, rule
    width, height = (
        cv2.getTextSize(words[0], font, size, 1)[0] if icon is None else np.minimum(icon.shape[::-1], pitch - 4)
    )
    corners: list[tuple[int, int]] = []
    letters = np.zeros(page.shape, np.uint8)
    for y in range(pitch, SIZE[1] - pitch, pitch):
        for x in range(8, SIZE[0] - 3 * pitch, 3 * pitch):
            is_copy, top = not corners or rng.random() < 0.1, y + (pitch - height) // 2
            corners += [(x, top)] * is_copy
            if is_copy and icon is not None:
                letters[top : top + height, x : x + width] = 255 * icon[:height, :width]
            elif is_copy or rng.random() < 0.7:
                word = words[0 if is_copy else rng.integers(1, len(words))]
                cv2.putText(letters, word, (x, top + height), font, size, 255, 1, cv2.LINE_AA)
    page += (ink - page) * letters / 255
    scene = shoot(rng, page, 1) if rng.random() < 0.5 else page.astype(np.uint8)
    (x, y), margin = corners[0], rng.integers(2, 7)
    crop = scene[y - margin : y + height + margin, x - margin : x + width + margin]
    template = {"image": crop, "angle_deg": (0, 360 * rng.integers(2))}
    return Trial(template, max(crop.shape) / 2, scene, np.add(corners, ((width - 1) / 2, (height - 1) / 2)))


GENERATORS: dict[Callable[[Rng, Photographs], Trial], int] = {
    drawn_parts: 8,
    tight_parts: 4,
    absent_parts: 6,
    pasted_crops: 4,
    real_parts: 2,
    forms: 1,
    faint_parts: 6,
    heaped_parts: 4,
}
"""Each one's share of the trials."""
