"""Images that `upload` holds on a GPU."""

import numpy as np
import pytest

import houghly
from scenes import HAS_GPU, assert_same, facets


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, ">u2", np.float32, np.float64])
@pytest.mark.parametrize("channels", [None, 3])
@pytest.mark.parametrize("order", ["C", "F"])
def test_results_equal_the_cpus(dtype, channels, order):
    image, mask = (facets(0, 201, 333, channels) // 64 - 1).astype(dtype, order=order), facets(1, 201, 333) > 100
    held = houghly.upload(image)
    assert held.shape == image.shape
    assert_same(houghly.lines(held, mask=houghly.upload(mask)), houghly.lines(image, mask=mask, device="cpu"))
    assert_same(houghly.edges(held, out=np.empty((201, 333), np.uint8)), houghly.edges(image, device="cpu"))


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
def test_without_a_gpu_it_says_so():
    with pytest.raises(houghly.Error, match=r"GPU|CUDA"):
        houghly.upload(facets(0)[::-1])


def test_what_is_no_image_is_refused():
    with pytest.raises(houghly.Error, match="image: the shape"):
        houghly.upload(np.zeros(5))
