"""Short films with known edits, made of photographs and footage, with the overlays and accidents of broadcasts."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from bench.fit.circle_scenes import Rng, log_uniform
from bench.workloads import Array

WIDTH, HEIGHT = 144, 88
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
SHOTS = 7
KINDS = {"cut": 0.42, "dissolve": 0.36, "wipe": 0.14, "fade": 0.08}

Edit = tuple[str, int, int]
"""A kind, and the first and last frames that it changes."""


@dataclass
class Material:
    photos: list[Array]
    footage: list[Array]
    """Single shots, as stacks of frames."""


@dataclass
class Film:
    frames: Array
    edits: list[Edit]


def wander(rng: Rng, length: int, period: float) -> Array:
    """A smooth random curve of about unit size."""
    knots = rng.normal(size=int(length / period) + 3)
    curve = np.interp(np.arange(length) / period + rng.random(), np.arange(len(knots)), knots)
    return np.asarray(cv2.GaussianBlur(curve[None], (0, 0), period / 4)[0])


def camera_path(rng: Rng, length: int) -> Array:
    """For each frame: x and y in pixels, the turn in degrees and the logarithm of the zoom."""
    speed = 0 if rng.random() < 0.25 else log_uniform(rng, 0.03, 3)
    units = np.array([1, 0.4, 0.3 * (rng.random() < 0.3), 0.008 * (rng.random() < 0.5)])
    steps = np.column_stack([wander(rng, length, log_uniform(rng, 6, 60)) for _ in units]) * units * speed
    if rng.random() < 0.15:  # A steady pan.
        steps[:, :2] = rng.normal(size=2) * [1.5, 0.5]
    if rng.random() < 0.2:  # A whip pan or a crash zoom.
        burst = np.exp(-(((np.arange(length) - rng.uniform(0, length)) / log_uniform(rng, 0.5, 8)) ** 2))
        steps += burst[:, None] * rng.normal(size=4) * ([14, 5, 1, 0] if rng.random() < 0.7 else [1, 1, 0, 0.08])
    path = steps.cumsum(0)
    path -= path.mean(0)
    if rng.random() < 0.25:  # It is held in the hand.
        path += rng.normal(size=(length, 4)) * [1, 1, 0.3, 0] * log_uniform(rng, 0.1, 2)
    path[:, 3] = path[:, 3].clip(-0.6, 1.2)
    return np.asarray(path)


def filmed(rng: Rng, sources: list[Array], path: Array, zoom: float) -> Array:
    """Each source as the camera sees it, blurred by its motion."""
    frames = np.empty((len(path), HEIGHT, WIDTH), np.float32)
    size = np.array(sources[0].shape[::-1])
    centre = size / 2 + rng.uniform(-0.5, 0.5, 2) * (size - np.array([WIDTH, HEIGHT]) / zoom).clip(0)
    smears = (np.abs(np.gradient(path[:, :2], axis=0)) * rng.uniform(0, 0.7)).astype(int) + 1
    for frame, source, (x, y, turn, growth), smear in zip(frames, sources, path, smears, strict=True):
        matrix = cv2.getRotationMatrix2D(tuple(centre + np.array([x, y]) / zoom), turn, zoom * np.exp(growth))
        matrix[:, 2] += np.array([WIDTH / 2 - x / zoom, HEIGHT / 2 - y / zoom]) - centre
        seen = cv2.warpAffine(source, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
        frame[:] = cv2.blur(seen, tuple(smear.tolist())) if smear.max() > 1 else seen
    return frames


def photograph(rng: Rng, material: Material, path: Array) -> Array:
    photo = material.photos[rng.integers(len(material.photos))]
    scale = log_uniform(rng, 1.1, 5) * max(WIDTH / photo.shape[1], HEIGHT / photo.shape[0])
    return filmed(rng, [cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)] * len(path), path, 1)


def footage(rng: Rng, material: Material, length: int) -> Array:
    """A real shot, played back and forth at some speed, and perhaps cropped and moved."""
    clip = material.footage[rng.integers(len(material.footage))]
    times = (rng.integers(2 * len(clip)) + np.arange(length) * rng.choice([0.5, 1, 1, 1, 2, 3])).astype(int)
    times = np.abs(times % (2 * len(clip) - 2) - len(clip) + 1)
    zoom = log_uniform(rng, 1, 2.5) * max(WIDTH / clip.shape[2], HEIGHT / clip.shape[1])
    frames = filmed(rng, [clip[time] for time in times], camera_path(rng, length) * (rng.random() < 0.3), zoom)
    return frames[:, :, :: rng.choice([-1, 1])]


def add_mover(rng: Rng, material: Material, frames: Array) -> None:
    """Something with a texture of its own wanders about, or passes close by."""
    length, passes = len(frames), rng.random() < 0.4
    radii = rng.uniform(0.15, 0.5, 2) * [WIDTH, 2 * HEIGHT] if passes else rng.uniform(8, 40, 2)
    path = np.column_stack([wander(rng, length, log_uniform(rng, 3, 30)) * size for size in (1, 0.4, 0.6, 0.005)])
    path *= log_uniform(rng, 1, 25)
    if passes:
        path[:, 0] += (np.arange(length) - rng.uniform(0, length)) * rng.choice([-1, 1]) * log_uniform(rng, 2, 22)
    skin = photograph(rng, material, path) * rng.uniform(0.2, 1)
    left, top, softness = rng.uniform(0.2, 0.8) * WIDTH, rng.uniform(0.3, 0.8) * HEIGHT, log_uniform(rng, 0.03, 0.3)
    for frame, own, (x, y, *_) in zip(frames, skin, path.tolist(), strict=True):
        reach = ((COLUMNS[:1] - left + x) / float(radii[0])) ** 2 + ((ROWS[:, :1] - top + y) / float(radii[1])) ** 2
        frame += ((1 - reach) / softness).clip(0, 1) * (own - frame)


def add_accident(rng: Rng, frames: Array) -> None:
    """The light or the focus changes, or a flash goes off."""
    length, choice = len(frames), rng.random()
    ramp = ((np.arange(length) - rng.uniform(0, length)) / log_uniform(rng, 1, 30) + 0.5).clip(0, 1)
    ramp = (ramp if rng.random() < 0.5 else 1 - ramp).astype(np.float32)
    patch = cv2.resize(rng.random((3, 4), np.float32), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    lit = patch if rng.random() < 0.6 else np.ones_like(patch)
    if rng.random() < 0.4:  # Only a lamp or a screen, or all that has one shade.
        shade = abs(cv2.blur(frames[length // 2], (5, 5)) - rng.choice(frames[length // 2].ravel())) < 30
        lit = (shade if rng.random() < 0.5 else patch > np.quantile(patch, rng.uniform(0.4, 0.8))).astype(np.float32)
    if choice < 0.4:
        frames *= 1 + ramp[:, None, None] * lit * rng.uniform(-0.6, 1.2)
    elif choice < 0.5:
        frames += (wander(rng, length, log_uniform(rng, 1, 6))[:, None, None] * lit * 25).astype(np.float32)
    elif choice < 0.75:
        for frame, sigma in zip(frames, ramp * rng.uniform(1, 5), strict=True):
            frame[:] = cv2.GaussianBlur(frame, (0, 0), float(sigma) + 0.01)
    else:
        start = rng.integers(4, length - 4)
        for age, frame in enumerate(frames[start : start + rng.integers(1, 4)]):
            frame += (0.5 * frame + 60) * lit * rng.uniform(0.7, 2) / (1 + age)


def shot(rng: Rng, material: Material, length: int) -> Array:
    if rng.random() < 0.25:
        frames = footage(rng, material, length).copy()
    else:
        frames = photograph(rng, material, camera_path(rng, length))
        for _ in range(rng.choice([0, 0, 1, 1, 2])):
            add_mover(rng, material, frames)
    if rng.random() < 0.4:
        add_accident(rng, frames)
    if rng.random() < 0.4:
        gain = log_uniform(rng, 0.2, 1.2)
        frames = gain * frames + rng.uniform(-30, max(0, 200 * (1 - gain))) * (rng.random() < 0.6)
    return frames.clip(0, 255)


def text(rng: Rng, size: float, letters: int, left: float, bottom: float, width: int = WIDTH) -> Array:
    """How much of each pixel a line of random words covers."""
    ink, words = np.zeros((4 * HEIGHT, 4 * width), np.uint8), "".join(rng.choice(list("etaoin shrdluWM"), letters))
    cv2.putText(ink, words, (int(4 * left), int(4 * bottom)), 0, size, 255, int(rng.integers(1, 4)), cv2.LINE_AA)
    return np.asarray(cv2.resize(ink, (width, HEIGHT), interpolation=cv2.INTER_AREA) / np.float32(255))


def add_overlays(rng: Rng, material: Material, frames: Array) -> None:
    length = len(frames)
    if rng.random() < 0.35:  # A banner, which may scroll.
        top, pace = int(rng.uniform(0.72, 0.9) * HEIGHT), rng.choice([0, 0, rng.uniform(0.3, 1.5)])
        ink, ground = text(rng, rng.uniform(0.6, 1.3), 200, 3, HEIGHT - 3, 6 * WIDTH)[top:], rng.uniform(0, 255)
        strip, opacity = ground + ink * (255 * (ground < 128) - ground), min(1, rng.uniform(0.6, 1.6))
        for time, frame in enumerate(frames):
            frame[top:] += opacity * (strip[:, int(time * pace) % (5 * WIDTH) :][:, :WIDTH] - frame[top:])
    if rng.random() < 0.4:  # A logo.
        left, width, height = rng.choice([4, WIDTH - 30]), rng.integers(8, 26), rng.integers(6, 16)
        frames[:, 4 : 4 + height, left : left + width] = (
            cv2.resize(material.photos[left % 7], (int(width), int(height))) / 2 + 128
        )
    for _ in range(rng.choice([0, 0, 1, 2])):  # Subtitles or titles, which come and go at once or slowly.
        bottom, size, start = rng.uniform(0.4, 0.95) * HEIGHT, log_uniform(rng, 0.5, 1.6), 0
        while start < length:
            shown = frames[start : start + rng.integers(20, 120)]
            ink = text(rng, size, int(rng.integers(8, 45)), rng.uniform(5, 35), bottom)
            times, rows = np.arange(len(shown), dtype=np.float32), ink.any(1)
            opacity = ((np.minimum(times, times[::-1]) + 1) / rng.choice([1, 1, 10])).clip(0, 1)
            shown[:, rows] += opacity[:, None, None] * ink[rows] * (255 - shown[:, rows])
            start += len(shown) + rng.choice([0, 10, 40])
    if rng.random() < 0.2:  # Bars.
        bar = rng.integers(5, 18)
        frames[np.s_[:, np.r_[:bar, -bar:0]] if rng.random() < 0.6 else np.s_[:, :, np.r_[:bar, -bar:0]]] = 0


def wipe_times(rng: Rng) -> Array:
    """When each pixel changes, from 0 to 1: behind a line, a pair of doors, an iris, a box or the hand of a clock."""
    x, y = COLUMNS - WIDTH / 2, ROWS - HEIGHT / 2
    angle = rng.integers(4) * np.pi / 2 if rng.random() < 0.7 else rng.uniform(0, 2 * np.pi)
    along = x * np.cos(angle) + y * np.sin(angle)
    shapes = [along] * 4 + [abs(along), np.hypot(x, y), np.maximum(abs(x) / WIDTH, abs(y) / HEIGHT), np.arctan2(x, y)]
    times = shapes[rng.integers(len(shapes))] * rng.choice([-1, 1])
    return np.asarray((times - times.min()) / np.ptp(times), np.float32)


def opacities(rng: Rng, kind: str, length: int) -> Array:
    """Of the later shot, in each frame of a gradual edit."""
    shares = (np.arange(1, length + 1, dtype=np.float32) / length)[:, None, None]
    if kind == "wipe":
        softness = log_uniform(rng, 0.005, 0.2)
        return np.asarray(((shares * (1 + softness) - wipe_times(rng)) / softness).clip(0, 1))
    return shares if rng.random() < 0.7 else shares * shares * (3 - 2 * shares)


def recorded(rng: Rng, frames: Array) -> Array:
    """Perhaps dim, on a page, noisy, or compressed with a better frame now and then."""
    if rng.random() < 0.15:
        frames = frames * log_uniform(rng, 0.15, 0.6)
    if rng.random() < 0.08:
        across, down = int(rng.integers(20, 100)), int(rng.integers(15, 70))
        frames = np.pad(frames, [(0, 0), (down, down), (across, across)], constant_values=rng.choice([0, 128, 255]))
    grain = rng.standard_normal((13, *frames.shape[1:]), np.float32) * log_uniform(rng, 0.1, 3)
    stored = (frames + grain[rng.integers(13, size=len(frames))] + 0.5).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.25:
        quality = int(rng.integers(40, 90))
        for time, frame in enumerate(stored):
            coded = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality - time % 15])[1]
            frame[:] = cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE)
    return np.asarray(stored)


def programme(rng: Rng, material: Material) -> Film:
    kinds = rng.choice(list(KINDS), SHOTS - 1, p=list(KINDS.values())).tolist()
    overlaps = [
        0,
        *(0 if kind == "cut" else round(log_uniform(rng, 4 + 3 * (kind != "dissolve"), 50)) for kind in kinds),
        0,
    ]
    shots = [
        shot(rng, material, overlaps[at] + overlaps[at + 1] + round(log_uniform(rng, 9, 70))) for at in range(SHOTS)
    ]
    parts, edits = [shots[0]], []
    for kind, length, later in zip(kinds, overlaps[1:-1], shots[1:], strict=True):
        end = sum(map(len, parts))
        if kind == "cut":
            edits.append((kind, end, end))
            parts.append(later)
            continue
        shares, tail = opacities(rng, kind, length), parts[-1][-length:]
        if kind == "fade":
            blank, pause = rng.choice([0.0, 0.0, 255.0]), int(rng.integers(1, 10))
            tail += shares * (blank - tail)
            later[:length] += (1 - shares) * (blank - later[:length])
            edits += [("fade_out", end - length, end - 1), ("fade_in", end + pause, end + pause + length - 1)]
            parts += [np.full((pause, HEIGHT, WIDTH), blank, np.float32), later]
        else:
            tail += shares * (later[:length] - tail)
            edits.append((kind, end - length, end - 1))
            parts.append(later[length:])
    frames = np.concatenate(parts)
    add_overlays(rng, material, frames)
    return Film(recorded(rng, frames), edits)


def talk(rng: Rng, _: Material) -> Film:
    """Slides of one design. A line that is added to a slide is no edit."""
    paper, size, pitch = rng.choice([250.0, 250.0, 20.0]), rng.uniform(0.5, 1), rng.integers(7, 13)
    frames: list[Array] = []
    edits: list[Edit] = []
    heading, banner = rng.integers(18), rng.uniform(0, 255)
    for _slide in range(SHOTS):
        edits += [("cut", len(frames), len(frames))] if frames else []
        slide = np.full((HEIGHT, WIDTH), paper, np.float32)
        slide[:heading] = banner
        for line, bottom in enumerate(range(26, HEIGHT - 4, pitch)[: rng.integers(3, 8)]):
            frames += [slide] * 6 * (line > 2 and rng.random() < 0.3)
            slide = slide + text(rng, size, int(rng.integers(15, 50)), 9, bottom) * (255 - 2 * paper)
        frames += [slide] * 7
    return Film(recorded(rng, np.array(frames, np.float32)), edits)


def chase(rng: Rng, material: Material) -> Film:
    """Two shots that move fast throughout, so that the wipe or dissolve between them changes no more than they do."""
    kind, length = str(rng.choice(["wipe", "wipe", "dissolve"])), round(log_uniform(rng, 6, 32))
    before, after = rng.integers(15, 40, 2).tolist()

    def moving(count: int) -> Array:
        if rng.random() < 0.25:
            return footage(rng, material, count).copy()
        turn, speed = rng.integers(2) * np.pi + rng.normal(0, 0.5), log_uniform(rng, 0.8, 4)
        step = speed * np.array([np.cos(turn), np.sin(turn), 0, 0])
        return photograph(rng, material, (np.arange(count) - count / 2)[:, None] * step)

    earlier, later = moving(before + length), moving(length + after)
    earlier[before:] += opacities(rng, kind, length) * (later[:length] - earlier[before:])
    frames = np.concatenate([earlier, later[length:]])
    add_overlays(rng, material, frames)
    return Film(recorded(rng, frames), [(kind, before, before + length - 1)])


def jolt(rng: Rng, material: Material) -> Film:
    """A camera at rest is knocked, a little or far."""
    step = rng.normal(size=4) * [1, 0.5, rng.choice([0, 1]), rng.choice([0, 0.005])] * log_uniform(rng, 0.5, 14)
    frames = photograph(rng, material, (np.arange(12) >= rng.integers(1, 12))[:, None] * step)
    return Film(recorded(rng, frames), [])


def crossing(rng: Rng, material: Material) -> Film:
    """Something enters an empty picture, and leaves it."""
    speed, (width, height) = log_uniform(rng, 2, 14), (rng.uniform(0.25, 0.8, 2) * [WIDTH, HEIGHT]).astype(int)
    thing, top = photograph(rng, material, np.zeros((2, 4)))[0, :height, :width], rng.integers(HEIGHT - height)
    strip = np.full((HEIGHT, 3 * WIDTH + width), rng.choice([0, rng.uniform(0, 255)]), np.float32)
    strip[top : top + height, 3 * WIDTH // 2 :][:, :width] = thing
    lefts = np.arange(0, 2 * WIDTH + width, speed).astype(int)[:: rng.choice([-1, 1])]
    return Film(recorded(rng, np.array([strip[:, left : left + WIDTH] for left in lefts])), [])


UNEDITED: dict[Callable[[Rng, Material], Film], int] = {jolt: 6, crossing: 1}
GENERATORS: dict[Callable[[Rng, Material], Film], int] = {programme: 12, talk: 1, chase: 8}
"""Each with its share of the films."""
