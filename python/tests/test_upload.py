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


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.float16, np.float64])
@pytest.mark.parametrize("channels", [None, 3])
def test_numpy_gets_a_copy_of_its_own(dtype, channels):
    image = (facets(0, 41, 67, channels) // 64).astype(dtype)
    held = houghly.upload(image)
    for bring in np.asarray, np.array, lambda held: np.from_dlpack(held, device="cpu"):
        copy = bring(held)
        assert_same(copy, image)
        copy[...] = 0
    assert_same(np.asarray(held, np.float32), image.astype(np.float32))


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_the_host_gets_either_abi_and_never_a_view():
    image = facets(0)
    held = houghly.upload(image)
    assert '"dltensor"' in repr(held.__dlpack__(dl_device=(1, 0)))
    assert '"dltensor_versioned"' in repr(held.__dlpack__(dl_device=(1, 0), max_version=(1, 0), copy=True))
    with pytest.raises(ValueError, match="only as a copy"):
        np.asarray(held, copy=False)
    with pytest.raises(BufferError, match="only as a copy"):
        np.from_dlpack(held, device="cpu", copy=False)


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_a_template_of_an_upload_equals_the_cpus():
    scene = facets(2, 240, 320)
    part = scene[70:170, 110:210]
    expected = houghly.Template(part, device="cpu").find(scene, device="cpu")
    assert_same(houghly.Template(houghly.upload(part)).find(scene, device="cpu"), expected)


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
def test_without_a_gpu_it_says_so():
    with pytest.raises(houghly.Error, match=r"GPU|CUDA"):
        houghly.upload(facets(0)[::-1])


def test_what_is_no_image_is_refused():
    with pytest.raises(houghly.Error, match="image: the shape"):
        houghly.upload(np.zeros(5))
