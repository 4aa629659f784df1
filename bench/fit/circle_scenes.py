"""Labelled pictures for fitting the rule that accepts circles, over wide ranges of size, blur, contrast and noise."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.spatial import KDTree

from bench.workloads import Array

Rng = np.random.Generator
Disc = tuple[float, float, float]


@dataclass
class Scene:
    """A picture with the circles that must be found, and those that may be."""

    image: Array
    circles: list[Disc] = field(default_factory=list)
    optional: list[Disc] = field(default_factory=list)
    unlabelled: float = 0.02
    """The chance that a true circle in it has no label, as one in a photograph used for a ground."""
    weight: float = 1.0
    """How much each of its circles counts."""
    strictness: float = 1.0
    """How much each false rim counts. One that a pattern gives is repeated over a whole sheet."""
    flat: list[tuple[float, float, float, float, float]] = field(default_factory=list)
    """Ellipses that are no circles: x, y, a, b and the angle."""


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blur(levels: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(levels.astype(np.float32), (0, 0), sigma))


def mottle(rng: Rng, side: int, grain: float) -> Array:
    """Noise of unit variance whose specks are about so many pixels wide."""
    small = blur(rng.standard_normal((int(side / grain) + 4,) * 2, np.float32), 0.7)
    return np.asarray(cv2.resize(small / small.std(), (side, side), interpolation=cv2.INTER_CUBIC))


class Canvas:
    """A square ground to paint on, and the camera that will see it."""

    def __init__(self, rng: Rng, photos: list[Array], side: int, softest: float = 3) -> None:
        self.rng, self.side, self.scene = rng, side, Scene(np.empty(0))
        self.noise = log_uniform(rng, 0.7, 9) if rng.random() < 0.85 else 0.0
        self.sigma = rng.uniform(0.3, 1.1) if rng.random() < 0.55 else log_uniform(rng, 1, softest)
        self.levels = np.full((side, side), rng.uniform(60, 190), np.float32)
        self.places: list[Disc] = []
        self.clutter, kind = 0.0, rng.random()
        if kind < 0.2:
            photo, span = photos[rng.integers(len(photos))], int(rng.uniform(200, 480))
            top, left = rng.integers(481 - span), rng.integers(641 - span)
            crop = cv2.resize(photo[top : top + span, left : left + span], (side, side), interpolation=cv2.INTER_CUBIC)
            self.levels, self.clutter = 128 + rng.uniform(0.3, 1) * (crop.astype(np.float32) - 128), 20.0
        elif kind < 0.4:
            self.clutter = log_uniform(rng, 2, 20)
            self.levels += self.clutter * mottle(rng, side, log_uniform(rng, 1, 10))

    def place(self, radius: float, may_jut: bool = True) -> tuple[float, float] | None:
        """A free place for something of this radius."""
        margin = -0.1 * radius if may_jut and self.rng.random() < 0.2 else min(radius, self.side / 2)
        for x, y in self.rng.uniform(margin, self.side - margin, (12, 2)):
            if all(np.hypot(x - a, y - b) > radius + c + 2 for a, b, c in self.places):
                self.places.append((x, y, radius))
                return x, y
        return None

    def patch(self, x: float, y: float, reach: float) -> tuple[Array, Array]:
        """The levels round a place, and each pixel's offset from it as a complex number."""
        rows, columns = (slice(max(int(at - reach - 2), 0), min(int(at + reach + 3), self.side)) for at in (y, x))
        down, across = np.ogrid[rows, columns]
        return self.levels[rows, columns], ((across - x) + 1j * (down - y)).astype(np.complex64)

    def contrast(self, radius: float, level: float) -> float:
        """A step from a level that a person would see in a shape of this size."""
        least = max(7, 2 * self.clutter, 3 * self.noise, 28 * self.noise * max(self.sigma, 1) ** 0.5 / radius)
        step = log_uniform(self.rng, min(least, 110), 150) * self.rng.choice([-1, 1])
        return float(step if 0 < level + step < 255 else -step)

    def shoot(self) -> Scene:
        rng, levels = self.rng, blur(self.levels, self.sigma)
        if rng.random() < 0.25:
            levels *= np.linspace(rng.uniform(0.5, 1), 1, self.side, dtype=np.float32)
        if rng.random() < 0.15:
            # Vignetting, or a pool of light.
            x, y = self.side * rng.uniform(0.35, 0.65, 2)
            offset = self.patch(x, y, self.side)[1]
            spread = np.abs(offset) ** 2 / (self.side * rng.uniform(0.4, 0.8)) ** 2
            levels *= 1 - rng.uniform(0.2, 0.7) * (spread / spread.max() if rng.random() < 0.6 else 1 - np.exp(-spread))
        if rng.random() < 0.1:
            # The camera moved.
            levels = cv2.blur(levels, (1 + 2 * round(self.sigma * rng.uniform(0.5, 2)), 1))
        grain: Array = rng.standard_normal(levels.shape, np.float32)
        if rng.random() < 0.15:
            grain = 0.5 * mottle(rng, self.side, rng.uniform(1, 4))
        image = np.rint(levels + self.noise * grain).clip(0, 255).astype(np.uint8)
        if rng.random() < 0.25:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(30, 90))]
            image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_GRAYSCALE))
        self.scene.image = image
        return self.scene


def cover(depth: Array) -> Array:
    """The share of each pixel that a shape covers, given how far inside it the pixel is."""
    return np.asarray(np.clip(depth + 0.5, 0, 1))


def paint_disc(canvas: Canvas, x: float, y: float, r: float) -> None:
    """A disc, ring or washer that may be uneven, oval, shaded, embossed, shadowed or partly hidden."""
    rng = canvas.rng
    levels, offset = canvas.patch(x, y, 1.3 * r)
    if not levels.size:
        return
    turned = offset * np.complex64(np.exp(2j * np.pi * rng.random()))
    angles, outline = np.linspace(-np.pi, np.pi, 721), np.ones(721)
    if r > 8 and rng.random() < 0.3:
        wave = sum(rng.normal() * np.cos(m * angles + rng.uniform(0, 7)) for m in range(3, rng.integers(6, 16)))
        outline += rng.uniform(0.01, 0.045 + 0.4 / r) * wave / np.abs(wave).max()
    if r > 6 and rng.random() < 0.15:
        # A chip, a burr or a stalk.
        outline += rng.uniform(-0.2, 0.25) * np.exp(-((angles / rng.uniform(0.1, 0.35)) ** 2))
    if rng.random() < 0.25:
        outline += rng.uniform(0, 0.09) * np.cos(2 * angles + rng.uniform(0, 7))
    depth = r * np.interp(np.angle(turned), angles, outline) - np.abs(offset)
    ground = float(np.median(levels))
    step, kind = canvas.contrast(r, ground), rng.random()
    is_hidden = r > 9 * max(canvas.sigma, 1) and rng.random() < 0.25
    shown = cover(r * np.cos(np.pi * rng.uniform(0, 0.48)) - turned.real) if is_hidden else 1.0
    face, alpha, discs = np.full(levels.shape, ground + step), cover(depth), [(x, y, r)]
    if kind < 0.15 and r > 6.5 * max(canvas.sigma, 1):
        alpha = cover(rng.uniform(0.5, 1.5) - np.abs(depth))
        face += np.sign(step) * 30 * canvas.sigma
    elif kind < 0.3 and r > 14 * max(canvas.sigma, 1):
        width = rng.uniform(5 * max(canvas.sigma, 1), 0.6 * r)
        face += canvas.contrast(r - width, ground + step) * cover(depth - width)
        discs.append((x, y, r - width))
    elif kind < 0.45:
        face += step * rng.uniform(0.3, 0.9) * turned.imag / r
    elif kind < 0.6 and r > 12:
        relief = mottle(rng, max(levels.shape), max(1, r / rng.uniform(8, 30)))[: len(levels), : levels.shape[1]]
        face += abs(step) * rng.uniform(0.1, 0.5) * relief
        face += rng.uniform(0, 60) * turned.imag / r * (depth < rng.uniform(0.03, 0.12) * r)
        shadow = blur(cover(r - np.abs(turned - 1j * r * rng.uniform(0, 0.2))), 0.5 + 0.03 * r)
        levels *= 1 - rng.uniform(0, 0.5) * shadow * shown
    levels += (face - levels) * alpha * shown
    in_view = np.mean([0 <= p.real < canvas.side > p.imag >= 0 for p in complex(x, y) + r * np.exp(1j * angles[::20])])
    (canvas.scene.circles if in_view > (0.7 if is_hidden or r < 15 else 0.3) else canvas.scene.optional).extend(discs)


def paint_other(canvas: Canvas, x: float, y: float, r: float) -> None:
    """A polygon, a rounded rectangle, a heart, a flat ellipse or a blot, filled or in outline."""
    rng = canvas.rng
    levels, offset = canvas.patch(x, y, 1.3 * r)
    if not levels.size:
        return
    turn, kind = np.exp(2j * np.pi * rng.random()) if rng.random() < 0.7 else 1, rng.random()
    offset = offset * np.complex64(turn)
    if kind < 0.4:
        corners = rng.choice([3, 4, 4, 4, 5, 6])
        sides = [(offset * np.complex64(np.exp(2j * np.pi * k / corners))).real for k in range(corners)]
        inner = r * np.cos(np.pi / corners)
        depth = inner - np.max(sides, axis=0)
        if r < {3: 2.5, 4: 3.5, 5: 7, 6: 10}[corners] * np.hypot(canvas.sigma, 1):
            canvas.scene.optional.append((x, y, (inner + r) / 2))
    elif kind < 0.48:
        # Two rounded ends at a right angle. Each is half a circle, which runs on into straight sides.
        lobe, folded = r / 2, offset.real + 1j * np.abs(offset.imag)
        along = (folded + 0.35 * r) * np.exp(-0.25j * np.pi)
        depth = np.minimum(lobe - np.abs(along.real.clip(lobe) - lobe + 1j * along.imag), along.real + lobe)
        if lobe < 8 * np.hypot(canvas.sigma, 1) ** 0.5:
            centres = (np.array([1 + 1j, 1 - 1j]) * lobe / 2**0.5 - 0.35 * r) / turn
            canvas.scene.optional += [(x + centre.real, y + centre.imag, lobe) for centre in centres]
    elif kind < 0.68:
        half = r * np.array([0.85, rng.uniform(0.4, 0.85)])
        corner = rng.uniform(0.1, 0.65) * half[1]
        dx, dy = np.abs(offset.real) - half[0] + corner, np.abs(offset.imag) - half[1] + corner
        depth = corner - np.hypot(dx.clip(0), dy.clip(0)) - np.maximum(dx, dy).clip(None, 0)
    elif kind < 0.82:
        ratio = rng.uniform(0.3, 0.68)
        depth = ratio * (r - np.hypot(offset.real, offset.imag / ratio))
        canvas.scene.flat.append((x, y, r, ratio * r, np.degrees(np.angle(turn))))
    else:
        wave = sum(rng.normal() / m * np.cos(m * np.angle(offset) + rng.uniform(0, 7)) for m in range(2, 8))
        depth = 0.75 * r * (1 + rng.uniform(0.3, 0.5) * wave / np.abs(wave).max()) - np.abs(offset)
    if rng.random() < 0.25:
        depth = log_uniform(rng, 0.5, 1 + r / 10) - np.abs(depth)
    ground = float(np.median(levels))
    levels += (ground + canvas.contrast(r, ground) - levels) * cover(depth)


def shapes(rng: Rng, photos: list[Array]) -> Scene:
    """Circles among other shapes, from specks to larger than the picture."""
    largest = log_uniform(rng, 5, 330)
    canvas = Canvas(rng, photos, 192 if largest < 14 else 320 if largest < 70 else 512, max(1.2, largest / 6))
    smallest = min(max(2.3, 2.2 * canvas.sigma, largest / 5), largest)
    for r in sorted((log_uniform(rng, smallest, largest) for _ in range(18)), reverse=True):
        is_disc = rng.random() < 0.55
        r = r if is_disc else max(r, 4.5 * np.hypot(canvas.sigma, 1))
        if place := canvas.place(1.15 * r, is_disc or r > 20):
            (paint_disc if is_disc else paint_other)(canvas, *place, r)
    return canvas.shoot()


def packed(rng: Rng, photos: list[Array]) -> Scene:
    """Beads that touch or nearly do, in rows or as a honeycomb."""
    r = log_uniform(rng, 3, rng.choice([8, 8, 30]))
    canvas = Canvas(rng, photos, int(min(16 * r, 320)), max(1.1, r / 6))
    pitch, is_honeycomb = 2 * r + rng.uniform(0.6, 1 + 0.2 * r), rng.random() < 0.7
    i, j = np.mgrid[-14:15, -14:15].reshape(2, -1)
    centres = pitch * (i + j * (np.exp(1j * np.pi / 3) if is_honeycomb else 1j)) * np.exp(2j * np.pi * rng.random())
    places = np.c_[centres.real, centres.imag] + canvas.side / 2 + rng.normal(0, 0.1, (len(i), 2))
    places = places[((places > r) & (places < canvas.side - r)).all(1) & (rng.random(len(i)) < rng.uniform(0.85, 1.2))]
    distance = KDTree(places).query(np.mgrid[: canvas.side, : canvas.side][::-1].reshape(2, -1).T)[0]
    ground = float(np.median(canvas.levels))
    alpha = cover(r - distance).reshape(canvas.levels.shape)
    canvas.levels += (ground + canvas.contrast(r / 2, ground) - canvas.levels) * alpha
    canvas.scene.circles = [(x, y, r) for x, y in places[::3]]
    canvas.scene.optional = [(x, y, r) for x, y in places]
    canvas.scene.weight = 2.5
    return canvas.shoot()


def tray(rng: Rng, photos: list[Array]) -> Scene:
    """Rows of discs or pipes, which larger circles touch all round."""
    r = log_uniform(rng, 12, 55)
    canvas = Canvas(rng, photos, int(9 * r), 1.2)
    canvas.scene.weight, canvas.scene.strictness = 0.2, 3
    pitch, wall = r * rng.uniform(2.1, 2.8), rng.choice([r, rng.uniform(5, 5 + 0.2 * r)])
    ground, stagger = float(np.median(canvas.levels)), rng.choice([0, 0.5])
    face = ground + canvas.contrast(r / 4, ground)
    for row, y in enumerate(np.arange(1.1 * r, canvas.side - r, pitch)):
        for x in np.arange(1.1 * r + row % 2 * stagger * pitch, canvas.side - r, pitch):
            levels, offset = canvas.patch(x, y, r)
            levels += (
                (face - levels) * cover(r - np.abs(offset)) * (1 if wall == r else cover(np.abs(offset) - r + wall))
            )
            canvas.scene.circles += [(x, y, radius) for radius in (r, r - wall) if radius]
    return canvas.shoot()


def pile(rng: Rng, photos: list[Array]) -> Scene:
    """Embossed coins that lie on each other and cast shadows."""
    r = log_uniform(rng, 14, 70)
    canvas = Canvas(rng, photos, int(7 * r), 1.5)
    canvas.scene.weight = 2
    discs: list[Disc] = []
    for x, y in rng.uniform(r, 6 * r, (14, 2)):
        if all(np.hypot(x - a, y - b) > 1.1 * r for a, b, _ in discs):
            discs.append((x, y, r * rng.uniform(0.75, 1.1)))
    light, ground = np.exp(2j * np.pi * rng.random()) * rng.uniform(0, 0.15), float(np.median(canvas.levels))
    step, shade = canvas.contrast(r / 4, ground), rng.uniform(0.1, 0.5)
    for index, (x, y, own) in enumerate(discs):
        levels, offset = canvas.patch(x, y, 1.3 * own)
        levels *= 1 - shade * blur(cover(own - np.abs(offset - light * own)), 0.5 + 0.02 * own)
        relief = rng.uniform(2, 10) * mottle(rng, max(levels.shape), max(1, own / 20))[: len(levels), : levels.shape[1]]
        face = ground + step * rng.uniform(0.7, 1.3) + relief
        face += rng.uniform(-30, 30) * cover(np.abs(offset) - own + max(1.5, 0.06 * own))
        rim = complex(x, y) + own * np.exp(2j * np.pi * np.arange(40) / 40)
        shown = np.mean([all(abs(point - complex(a, b)) > c for a, b, c in discs[index + 1 :]) for point in rim])
        (canvas.scene.circles if shown > 0.55 else canvas.scene.optional).append((x, y, own))
        if rng.random() < 0.3:
            inner = own * rng.uniform(0.5, 0.75)
            face += rng.choice([-1, 1]) * (1.5 * relief.std() + canvas.noise + 5) * cover(inner - np.abs(offset))
            (canvas.scene.circles if shown == 1 else canvas.scene.optional).append((x, y, inner))
        levels += (face - levels) * cover(own - np.abs(offset))
    return canvas.shoot()


def ball(rng: Rng, photos: list[Array]) -> Scene:
    """A close view of a small glossy ball, perhaps on a stalk. A highlight may wipe out part of its rim."""
    r = log_uniform(rng, 8, 18)
    canvas = Canvas(rng, photos, int(r * log_uniform(rng, 2.8, 6)), r / 6)
    x, y = canvas.side / 2 + rng.uniform(-0.2, 0.2, 2) * r
    levels, offset = canvas.patch(x, y, canvas.side)
    ground, (light, stalk) = float(np.median(levels)), np.exp(2j * np.pi * rng.random(2))
    step = canvas.contrast(r / 4, ground)
    if rng.random() < 0.6:
        along = offset / stalk
        levels += canvas.contrast(r, ground) * cover(
            np.minimum(rng.uniform(0.1, 0.2) * r - np.abs(along.imag), along.real)
        )
    spot = (offset / light / r - rng.uniform(0.5, 1)) / rng.uniform(0.3, 0.55)
    glare = np.exp(-((spot.real**2 + (spot.imag / rng.uniform(1, 3)) ** 2) ** 2))
    waves = enumerate(rng.uniform(0, [0.1, 0.04, 0.025]), 2)
    outline = r * (1 + sum(size * np.cos(m * np.angle(offset) + rng.uniform(0, 7)) for m, size in waves))
    face = ground + step + rng.uniform(0.5, 1.3) * abs(step) * glare
    levels += (face - levels) * cover(outline - np.abs(offset))
    canvas.scene.circles = [(x, y, r)]
    canvas.scene.weight, canvas.scene.unlabelled = 10, 0.3
    return canvas.shoot()


def capped_ball(rng: Rng, photos: list[Array]) -> Scene:
    """A close view of a small dark ball whose top mirrors the lamps, and so is about as bright as the ground."""
    r = log_uniform(rng, 8, 16)
    canvas = Canvas(rng, photos, int(r * log_uniform(rng, 2.8, 4)), r / 6)
    x, y = canvas.side / 2 + rng.uniform(-0.2, 0.2, 2) * r
    levels, offset = canvas.patch(x, y, canvas.side)
    ground, turned = float(np.median(levels)), offset * np.exp(2j * np.pi * rng.random())
    dark = ground * rng.uniform(0, 0.3)
    height = turned.real - r * rng.uniform(0.4, 0.8) - rng.uniform(-0.25, 0.25) * turned.imag**2 / r
    cap = cover(height / (r * rng.uniform(0.1, 0.5)))
    face = dark + (ground - dark) * rng.uniform(0.5, 1.1) * cap
    outline = r * (1 + rng.uniform(0, 0.06) * np.cos(2 * np.angle(offset) + rng.uniform(0, 7)))
    levels += (face - levels) * cover(outline - np.abs(offset))
    canvas.scene.circles = [(x, y, r)]
    canvas.scene.weight, canvas.scene.unlabelled = 10, 0.3
    return canvas.shoot()


def tilted_dots(rng: Rng, photos: list[Array]) -> Scene:
    """A calibration target's dots or rings, as flat as a circle may be."""
    r = log_uniform(rng, 4.5, 20)
    canvas = Canvas(rng, photos, int(14 * r), max(1.1, r / 8))
    ratio, turn = rng.uniform(0.79, 0.86), np.exp(2j * np.pi * rng.random())
    ground = float(np.median(canvas.levels))
    face = ground + canvas.contrast(r / 4, ground)
    for _ in range(8):
        hole = r * rng.uniform(0.5, 1) * (rng.random() < 0.4)
        radii = [r + hole, r] if hole > 4 * max(canvas.sigma, 1) else [r]
        if place := canvas.place(1.2 * radii[0], may_jut=False):
            levels, offset = canvas.patch(*place, 1.2 * radii[0])
            distance = np.hypot((offset * turn).real, (offset * turn).imag / ratio) * (1 + ratio) / 2
            alpha = cover(radii[0] - distance) - sum(cover(inner - distance) for inner in radii[1:])
            levels += (face - levels) * alpha
            canvas.scene.circles += [(*place, radius) for radius in radii]
    return canvas.shoot()


def flat_oval(rng: Rng, photos: list[Array]) -> Scene:
    """An ellipse that fills the picture, so that most of a circle along its flat side is out of view."""
    a, ratio = log_uniform(rng, 12, 110), rng.uniform(0.58, 0.74)
    canvas = Canvas(rng, photos, int(a * rng.uniform(2, 2.6) + 20), max(1.1, a / 30))
    canvas.scene.strictness = 2
    levels, offset = canvas.patch(canvas.side / 2, canvas.side / 2, canvas.side)
    turned = offset * np.exp(2j * np.pi * rng.random())
    depth = ratio**0.5 * (a - np.hypot(turned.real, turned.imag / ratio))
    ground = float(np.median(levels))
    alpha = cover(depth if rng.random() < 0.5 else rng.uniform(0.7, 1.5) - np.abs(depth))
    levels += (ground + canvas.contrast(3, ground) - levels) * alpha
    return canvas.shoot()


def enlarged(rng: Rng, photos: list[Array]) -> Scene:
    """A photograph, or noise, so much enlarged that its grain is round."""
    span, photo = int(640 / log_uniform(rng, 3, 14)), photos[rng.integers(len(photos))]
    top, left = rng.integers(481 - span), rng.integers(641 - span)
    crop = photo[top : top + span, left : left + span] + rng.normal(0, log_uniform(rng, 1, 25), (span, span))
    return Scene(cv2.resize(crop.clip(0, 255).astype(np.uint8), (640, 640), interpolation=cv2.INTER_CUBIC))


def patterns(rng: Rng, photos: list[Array]) -> Scene:
    """Graph paper, tiles or a chessboard, perhaps with rings drawn on it."""
    canvas = Canvas(rng, photos, 224, 1.5)
    canvas.scene.unlabelled, canvas.scene.strictness = 0, 3
    widest = rng.choice([20, 90])
    pitch, ground = log_uniform(rng, 8 * max(canvas.sigma, 1), widest), float(np.median(canvas.levels))
    offset = canvas.patch(112 + rng.integers(2) / 2, 112 + rng.integers(2) / 2, 200)[1]
    if rng.random() < 0.5:
        pitch = round(pitch)
    else:
        offset = offset * np.exp(2j * np.pi * rng.random())
    across, down = (np.abs(along % pitch - pitch / 2) for along in (offset.real, offset.imag))
    if rng.random() < 0.75:
        alpha = cover(log_uniform(rng, 0.4, 0.5 + pitch / 12) - np.minimum(across, down))
    else:
        first, second = cover(across - pitch / 4), cover(down - pitch / 4)
        alpha = first + second - 2 * first * second
    step = canvas.contrast(3, ground)
    canvas.levels += step * alpha
    for r in rng.uniform(11, 60, 2 * (rng.random() < 0.3)):
        if place := canvas.place(r + 3, may_jut=False):
            levels, offset = canvas.patch(*place, r + 3)
            levels += (ground + 1.3 * step - levels) * cover(1 - np.abs(np.abs(offset) - r))
            canvas.scene.circles.append((*place, r))
    return canvas.shoot()


def graph_paper(rng: Rng, photos: list[Array]) -> Scene:
    """Thin lines so close that blur all but rounds their cells."""
    canvas = Canvas(rng, photos, 128, 1.3)
    canvas.scene.unlabelled, canvas.scene.strictness = 0, 8
    pitch, offset = rng.uniform(9.5, 16) * max(canvas.sigma, 1), canvas.patch(64, 64, 128)[1]
    if rng.random() < 0.6:
        pitch, offset = round(pitch), offset + rng.choice([0, 0, 0.5 + 0.5j])
    else:
        offset = offset * np.exp(2j * np.pi * rng.random())
    across, down = (np.abs((along + pitch / 2) % pitch - pitch / 2) for along in (offset.real, offset.imag))
    ground = float(np.median(canvas.levels))
    canvas.levels += canvas.contrast(1, ground) * cover(log_uniform(rng, 0.4, 1.2) - np.minimum(across, down))
    return canvas.shoot()


def paving(rng: Rng, photos: list[Array]) -> Scene:
    """Even tiles or stones of four to six sides, with joints between them that may be ragged."""
    canvas = Canvas(rng, photos, 256, 1.5)
    canvas.scene.unlabelled, canvas.scene.strictness = 0, 3
    pitch, jitter = log_uniform(rng, 24 * max(canvas.sigma, 1), 100), rng.choice([0, rng.uniform(0.1, 0.3)])
    lattice = np.mgrid[-9:10, -9:10].reshape(2, -1).T + rng.normal(0, jitter, (361, 2))
    centres = pitch * (lattice @ [1, 1j]) * (np.exp(2j * np.pi * rng.random()) if rng.random() < 0.6 else 1)
    pixels = np.mgrid[-128:128, -128:128].reshape(2, -1).T + rng.uniform(0, pitch, 2)
    distances, nearest = KDTree(np.c_[centres.real, centres.imag]).query(pixels, 3)
    first, second, third = distances.T.reshape(3, 256, 256)
    # Joints widen where they meet.
    joint = np.minimum(second - first, third - first - pitch * rng.uniform(0, 0.2)) / 2
    joint += pitch * rng.uniform(0, 0.015) * mottle(rng, 256, pitch / 8)
    ground = float(np.median(canvas.levels))
    step = canvas.contrast(3, ground)
    faces = ground + step * rng.normal(0, rng.uniform(0, 0.2), 361)[nearest[:, 0]].reshape(256, 256)
    canvas.levels = faces + step * cover(pitch * rng.uniform(0.01, 0.07) - joint)
    return canvas.shoot()


def clutter(rng: Rng, photos: list[Array]) -> Scene:
    """Lettering, strokes, a tray of capsules, or noise of any grain."""
    canvas = Canvas(rng, photos, 384)
    ink, kind = canvas.levels.clip(0, 255).astype(np.uint8), rng.random()
    if kind < 0.25:
        size, level = log_uniform(rng, 0.4, 3), rng.choice([10.0, 245.0])
        for y in range(0, 400, int(32 * size)):
            text = "".join(rng.choice(list("AEFHKMNRSTWXZ aefhkmnrstuvwxz2457#"), 50))
            cv2.putText(ink, text, (0, y), 0, size, level, int(1 + size * rng.random() * 2), cv2.LINE_AA)
    elif kind < 0.4:
        for ends in rng.integers(-50, 434, (rng.integers(10, 120), 2, 2)):
            cv2.line(ink, ends[0], ends[1], rng.uniform(0, 255), int(rng.integers(1, 5)), cv2.LINE_AA)
    elif kind < 0.75:
        corner, core = rng.uniform(25, 125), np.ones(ink.shape, np.uint8)
        core[130:, 130:] = 0
        distance = cv2.distanceTransform(core, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for share in (1, rng.uniform(0.88, 0.96), rng.uniform(0.7, 0.85)):
            ink[distance < corner * share] = rng.uniform(30, 230)
        width, levels = int(rng.uniform(7, 20)), rng.uniform(20, 235, 2)
        for middle in rng.uniform(130 - corner / 2, 384, (rng.integers(150), 2)):
            turn = rng.uniform(0, np.pi)
            ends = (middle + np.outer([-width, width], [np.cos(turn), np.sin(turn)])).astype(int)
            for level, thickness in zip(levels, (width, width - 4), strict=True):
                cv2.line(ink, ends[0], ends[1], level, thickness, cv2.LINE_AA)
                canvas.scene.optional += [(x, y, thickness / 2 + 0.5) for x, y in ends]
    else:
        ink = (128 + log_uniform(rng, 2, 40) * mottle(rng, 384, log_uniform(rng, 1, 16))).clip(0, 255).astype(np.uint8)
    canvas.scene.unlabelled = 0
    canvas.levels = ink.astype(np.float32)
    return canvas.shoot()


GENERATORS: dict[Callable[[Rng, list[Array]], Scene], int] = {
    shapes: 14,
    tray: 1,
    pile: 2,
    packed: 3,
    ball: 5,
    enlarged: 1,
    patterns: 6,
    graph_paper: 8,
    paving: 2,
    clutter: 4,
}
"""Each with its share of the pictures."""
CIRCLE_GENERATORS = GENERATORS | {capped_ball: 2, tilted_dots: 1, flat_oval: 3}
"""Those, and the ones that only the rule for circles learns from."""
