"""Templates, scenes that hold them, and where they truly are."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import ndtr

from bench.workloads import Array, Workloads, noisy, read_photo

FRAME_SIZE = (352, 288)
"""The width and height of a frame in Lucena et al."""


class Search(NamedTuple):
    template: Array
    scene: Array
    truth: Array
    """A row for each copy: the x and y of the template's centre, degrees counter-clockwise on screen, and scale."""


@cache
def pairs(workloads: Workloads) -> list[Search]:
    """For each photograph, a frame, and that frame turned and scaled about its centre and then shifted."""
    rng = np.random.default_rng(workloads.seed)
    x, y = ((side - 1) / 2 for side in FRAME_SIZE)
    searches = []
    for path in workloads.photo_paths():
        first = cv2.GaussianBlur(cv2.resize(read_photo(path), FRAME_SIZE, interpolation=cv2.INTER_AREA), (0, 0), 1.2)
        angle, scale, shift = rng.uniform(0, 360), rng.uniform(0.8, 1.2), rng.uniform(-12, 12, 2)
        warp = cv2.getRotationMatrix2D((x, y), angle, scale) + np.c_[np.zeros((2, 2)), shift]
        second = cv2.warpAffine(first, warp, FRAME_SIZE, borderMode=cv2.BORDER_REPLICATE)
        searches.append(Search(first, second, np.array([[x + shift[0], y + shift[1], angle, scale]])))
    return searches


@cache
def part_scenes(workloads: Workloads) -> list[Search]:
    """Ten 160x160 parts, each with 5 copies in a noisy and unevenly lit 1280x960 photograph.

    A copy has any angle, a scale of 0.8 to 1.2, and up to a quarter of its area hidden.
    """
    rng = np.random.default_rng(workloads.seed)
    paths = workloads.photo_paths()
    photos = (read_photo(paths[index]).astype(float) for index in np.resize(rng.permutation(len(paths)), 10))
    return [_part_scene(cv2.resize(photo, (1280, 960)), rng) for photo in photos]


def _part_scene(photo: Array, rng: np.random.Generator) -> Search:
    def polygon(corners: int, low: float, high: float) -> Array:
        turns = (np.arange(corners) + rng.uniform(-0.3, 0.3, corners)) / corners + rng.random()
        return np.asarray(rng.uniform(low, high, corners) * np.exp(2j * np.pi * turns))

    grid = np.arange(200) + 1j * np.arange(200)[:, None]
    outlines = [polygon(11, 42, 74), polygon(4, 10, 15) + 18, polygon(3, 8, 13) - 12 + 14j]
    template = (60 + 140 * _coverage(outlines, grid[:160, :160] - (79.5 + 79.5j))).round().astype(np.uint8)
    scene, truth = 0.65 * photo, []
    for cell in rng.permutation(12)[:5]:
        x, y = 320 * np.array([cell % 4, cell // 4]) + rng.uniform(100, 220, 2)
        angle, scale, left, top = rng.uniform(0, 360), rng.uniform(0.8, 1.2), int(x) - 100, int(y) - 100
        points = grid + complex(left - x, top - y)
        alpha = _coverage([outline * scale * np.exp(-1j * np.radians(angle)) for outline in outlines], points)
        along = (points * np.exp(2j * np.pi * rng.random())).real
        alpha *= ndtr((np.quantile(along[alpha > 0.5], rng.uniform(0.75, 1)) - along) / 0.7)
        patch = scene[top : top + 200, left : left + 200]
        patch += (np.median(patch[alpha > 0.5]) + rng.uniform(30, 90) - patch) * alpha
        truth.append((x, y, angle, scale))
    across, down = rng.uniform(-0.2, 0.2, 2)
    light = 0.85 + np.linspace(-across, across, 1280) + np.linspace(-down, down, 960)[:, None]
    return Search(template, noisy(scene * light, rng), np.array(truth))


def _coverage(outlines: list[Array], points: Array) -> Array:
    """Anti-aliased coverage of pixels by polygons, by the even-odd rule. Points are complex numbers x + iy."""
    inside, distance = np.zeros(points.shape, bool), np.full(points.shape, np.inf)
    for outline in outlines:
        for a, b in zip(outline, np.roll(outline, 1), strict=True):
            t = (points - a) / (b - a)
            distance = np.minimum(distance, np.abs(t - t.real.clip(0, 1)) * abs(b - a))
            inside ^= ((a.imag > points.imag) != (b.imag > points.imag)) & ((t.imag > 0) == (b.imag > a.imag))
    return np.asarray(ndtr(np.where(inside, distance, -distance) / 0.7))
