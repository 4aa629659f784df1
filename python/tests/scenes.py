"""Seeded images, and the comparisons that the tests share."""

from pathlib import Path

import numpy as np
import pytest

import houghly

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
PHOTOGRAPHS = sorted((DATA / "urban").glob("*.jpg"))
HAS_GPU = len(houghly.devices()) > 1
DEGREE = np.pi / 180

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


class Tensor:
    """An array that can only be reached through DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def facets(seed, height=96, width=128, channels=None):
    """A uint8 image of flat regions with straight borders, under a little noise."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    image = rng.normal(128, 3, (height, width, channels or 1))
    for angle in rng.uniform(0, np.pi, 4):
        x0, y0 = rng.uniform(0.25, 0.75, 2) * (width, height)
        side = np.sign((x - x0) * np.cos(angle) + (y - y0) * np.sin(angle))
        image += side[..., None] * rng.uniform(15, 30, channels or 1)
    image = image.clip(0, 255).astype(np.uint8)
    return image if channels else image[..., 0].copy()


WEDGE = (
    (
        np.array([(0, 0, 0), (100, 0, 0), (0, 75, 0), (0, 0, 55)]),
        np.array([(0, 1, 2), (0, 2, 3), (0, 3, 1), (1, 2, 3)]),
    ),
    np.array([(300, 0, 99.5), (0, 300, 79.5), (0, 0, 1)]),
    np.array([(2, -2, 1), (2, 1, -2), (1, 2, 2)]) / 3,
    np.array([-5.0, -10, 300]),
)
"""A mesh, a camera, and the rotation and translation that show its first three faces."""


def wedge_scene():
    """160x200 RGB, anti-aliased, on a plain ground."""
    (vertices, faces), camera, rotation, translation = WEDGE
    corners = (vertices @ rotation.T + translation) @ camera.T
    y, x = (np.mgrid[:640, :800] + 0.5) / 4 - 0.5
    image = np.full((*x.shape, 3), 40.0)
    for face, colour in zip(faces[:3], [(220, 160, 120), (90, 140, 110), (170, 210, 240)], strict=True):
        image[(np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(corners[face]) >= 0).all(2)] = colour
    return image.reshape(160, 4, 200, 4, 3).mean((1, 3)).round().astype(np.uint8)


def step(dark=0, bright=100, dtype=np.uint8):
    """32x32, with columns 16 and up bright."""
    image = np.full((32, 32), dark, dtype)
    image[:, 16:] = bright
    return image


def assert_same(found, expected):
    """Equal in type, shape and every bit, for arrays or lists of them."""
    assert type(found) is type(expected)
    if isinstance(expected, list):
        for found_item, expected_item in zip(found, expected, strict=True):
            assert_same(found_item, expected_item)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)
        assert found.tobytes() == expected.tobytes()


def assert_table_holds(table, singles):
    """A stack's table has the rows of each image in turn, bit for bit, and there are some."""
    rows = np.concatenate(singles)
    assert len(rows) > 0
    assert table.dtype.names == ("image", *rows.dtype.names)
    assert table["image"].tolist() == [index for index, found in enumerate(singles) for _ in found]
    for name in rows.dtype.names:
        assert (table[name].dtype, table[name].tobytes()) == (rows[name].dtype, rows[name].tobytes())
