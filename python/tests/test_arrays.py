"""The kinds of object that count as an image, and `out=`."""

import sys
import tracemalloc

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import Tensor, assert_same, facets

THRESHOLDS = {"low": 20, "high": 45}


class LegacyTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def unaligned(image):
    copy = np.empty(image.nbytes + 1, np.uint8)[1:].view(image.dtype).reshape(image.shape)
    copy[...] = image
    return copy


def in_packed_records(image):
    records = np.zeros(image.shape, [("padding", np.uint8), ("sample", image.dtype)])
    records["sample"] = image
    return records["sample"]


def read_only(image):
    return np.frombuffer(image.tobytes(), image.dtype).reshape(image.shape)


FORMS = {
    "reversed": lambda image: np.flip(np.flip(image).copy()),
    "fortran": np.asfortranarray,
    "spaced": lambda image: image.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "unaligned": unaligned,
    "records": in_packed_records,
    "swapped": lambda image: image.astype(image.dtype.newbyteorder()),
    "read-only": read_only,
    "memoryview": memoryview,
    "dlpack": Tensor,
    "reversed dlpack": lambda image: Tensor(np.flip(np.flip(image).copy())),
    "legacy dlpack": LegacyTensor,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float64])
@pytest.mark.parametrize("channels", [None, 3])
def test_the_form_of_an_array_does_not_matter(device, form, dtype, channels):
    image = facets(1, 45, 70, channels).astype(dtype)
    edge_map = houghly.edges(image, device="cpu")
    assert edge_map.any()
    assert_same(houghly.edges(FORMS[form](image), device=device), edge_map)
    found = houghly.lines(edges=FORMS[form](edge_map.astype(dtype)), device=device)
    assert_same(found, houghly.lines(edges=edge_map, device="cpu"))


@pytest.mark.parametrize("code", "bhHiIlLqQedg")
def test_every_wide_or_signed_type_equals_float32(device, code):
    image = facets(2) // 2
    expected = houghly.edges(image.astype(np.float32), **THRESHOLDS, device="cpu")
    assert expected.any()
    assert_same(houghly.edges(image.astype(code), **THRESHOLDS, device=device), expected)


def test_bools_are_zero_and_one(device):
    image = facets(3) > 128
    expected = houghly.edges(image.astype(np.float32), low=0.5, high=1, device="cpu")
    assert expected.any()
    assert_same(houghly.edges(image, low=0.5, high=1, device=device), expected)
    assert_same(houghly.edges(Tensor(image), low=0.5, high=1, device=device), expected)


def test_zero_strides(device):
    image = np.broadcast_to(facets(4)[40], (50, 128))
    assert_same(houghly.edges(image, device=device), houghly.edges(image.copy(), device="cpu"))


def test_one_channel_is_grey_and_alpha_is_ignored(device):
    grey, rgba = facets(5), facets(5, channels=4)
    assert_same(houghly.edges(grey[..., None], device=device), houghly.edges(grey, device="cpu"))
    assert_same(houghly.edges(rgba, device=device), houghly.edges(rgba[..., :3].copy(), device="cpu"))


@pytest.mark.parametrize("channels", [None, 3])
def test_pillow_images(channels):
    image = facets(6, channels=channels)
    assert_same(houghly.edges(PIL.Image.fromarray(image)), houghly.edges(image))


def test_torch_tensors_in_host_memory():
    torch = pytest.importorskip("torch")
    image = facets(7)
    tensor = torch.from_numpy(image)
    assert_same(houghly.edges(tensor.T[3:]), houghly.edges(image.T[3:]))
    out = torch.empty_like(tensor)
    assert houghly.edges(tensor, out=out) is out
    assert_same(out.numpy(), houghly.edges(image))
    for unusable in (tensor.bfloat16(), tensor.to_sparse(), tensor.to("meta")):
        with pytest.raises(houghly.Error, match="image"):
            houghly.edges(unusable)


def test_an_out_that_cannot_say_if_it_is_writable_is_asked():
    class Mutable(LegacyTensor):
        def __setitem__(self, index, value):
            self.array[index] = value

    class Immutable(LegacyTensor):
        def __setitem__(self, index, value):
            raise TypeError("immutable")

    image = facets(7)
    array = image.copy()
    for out in Immutable(array), LegacyTensor(array):
        with pytest.raises(houghly.Error, match=r"out: .*immutable"):
            houghly.edges(image, out=out)
    assert_same(array, image)
    out = Mutable(array)
    assert_same(houghly.edges(out, out=out).array, houghly.edges(image))


def test_jax_arrays_are_read_and_never_written(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax, image = pytest.importorskip("jax"), facets(7)
    array = jax.device_put(image.copy(), jax.devices("cpu")[0])
    assert_same(houghly.edges(array), houghly.edges(image))
    for call in lambda: houghly.edges(image, out=array), lambda: houghly.cv2.Canny(image, 50, 150, array):
        with pytest.raises(houghly.Error, match="immutable"):
            call()
    assert_same(np.asarray(array), image)


def test_strided_arrays_are_not_copied():
    image = np.zeros((1000, 1000), np.float32)[::-1, ::2]
    out = np.empty(image.shape, np.uint8)
    houghly.edges(image, out=out, device="cpu")
    tracemalloc.start()
    houghly.edges(image, out=out, device="cpu")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < image.size // 10


def test_no_reference_to_an_argument_is_kept():
    image = facets(8)
    before = sys.getrefcount(image)
    houghly.edges([image, Tensor(image), LegacyTensor(image), None], mask=image, errors="return")
    houghly.lines([image, Tensor(image)])
    assert sys.getrefcount(image) == before


def test_out_is_written_and_returned_and_its_surroundings_are_left(device):
    image = facets(9, 40, 50)
    canvas = np.full((60, 80), 7, np.uint8)
    expected = canvas.copy()
    expected[10:50, 3:53] = houghly.edges(image, device="cpu")
    out = canvas[10:50, 3:53]
    assert houghly.edges(image, out=out, device=device) is out
    assert_same(canvas, expected)


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, ::-1]])
def test_out_may_be_the_image(device, view):
    image = facets(10, 700, 900)
    expected = houghly.edges(image[view], device="cpu")
    assert_same(houghly.edges(image[view], out=image, device=device), expected)


@pytest.mark.parametrize(
    ("out", "reason"),
    [
        (np.zeros((50, 40), np.uint8), "shape"),
        (np.zeros((40, 50, 3), np.uint8), "shape"),
        (np.zeros((40, 50), bool), "uint8"),
        (np.zeros((40, 50), ">u2"), "uint8"),
        (read_only(np.zeros((40, 50), np.uint8)), "writable"),
        (PIL.Image.new("L", (50, 40)), "writable"),
        (np.zeros((40, 50), np.uint8, order="F"), "contiguous"),
        (np.zeros((40, 50), np.uint8)[::-1], "ascending"),
        (np.lib.stride_tricks.as_strided(np.zeros(100, np.uint8), (40, 50), (1, 1)), "apart"),
    ],
)
def test_a_bad_out_is_refused_and_left_alone(out, reason):
    with pytest.raises(houghly.Error, match=f"out.*{reason}"):
        houghly.edges(facets(11, 40, 50), out=out)
    assert not np.asarray(out).any()
