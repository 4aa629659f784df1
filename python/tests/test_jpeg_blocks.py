"""The steps between JPEG's blocks are no edges, however the picture arrives, and hide nothing elsewhere."""

import io

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

import houghly


def compressed_ramp(quality):
    (y, x), file = np.mgrid[:240, :320], io.BytesIO()
    levels = 40 + 0.2 * x + 0.1 * y + np.random.default_rng(0).normal(0, 2, x.shape)
    PIL.Image.fromarray(np.uint8(levels.round())).save(file, "JPEG", quality=quality)
    return np.asarray(PIL.Image.open(file))


CHANGES = {
    "cropped": lambda image: image[3:, 5:],
    "turned": lambda image: np.rot90(image[:-3, :-6]),
    "floats": lambda image: np.float32(image) / 255,
    "normalised": lambda image: (np.float32(image[1:, 6:]) - 99) / 57,
    "16 bits": lambda image: np.uint16(image) * 257,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("quality", [30, 50])
def test_blocks_are_no_edges(device, quality, change):
    image = CHANGES[change](compressed_ramp(quality))
    found = houghly.edges(image, device=device)
    assert np.count_nonzero(found) < 50
    assert np.array_equal(found, houghly.edges(image, device="cpu"))
    assert len(houghly.lines(image, device=device)) == 0


@pytest.mark.parametrize(("contrast", "sigma"), [(6, 0), (15, 0), (15, 4)])
def test_far_blocks_hide_no_faint_shape(device, contrast, sigma):
    shape = np.zeros((240, 1000))
    shape[43:203, 740:940] = contrast
    image = np.uint8(100 + ndimage.gaussian_filter(shape, sigma).round())
    image[:, :320] = compressed_ramp(10)
    found = houghly.lines(image, device=device)
    assert np.count_nonzero(found["x1"] > 700) == 4


def test_a_faint_upright_shape_is_no_block_wherever_it_lies():
    for left in range(100, 108):
        image = np.full((300, 500), 100, np.uint8)
        image[:, 400:] = np.arange(150, 250)
        image[left - 50 : left + 110, left : left + 160] = 106
        assert np.count_nonzero(houghly.edges(image)[:, :350]) > 600
