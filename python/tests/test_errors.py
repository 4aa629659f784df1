import inspect

import numpy as np
import pytest

import houghly
from scenes import HAS_GPU, assert_same, step

FUNCTIONS = [houghly.edges, houghly.lines, houghly.accumulator]
IMAGE_FUNCTIONS = [
    *FUNCTIONS,
    lambda image: houghly.cv2.Canny(image, 50, 150),
    lambda image: houghly.cv2.HoughLines(image, 1, 0.1, 10),
    lambda image: houghly.draw(image, step()),
]


class BrokenTensor:
    def __dlpack_device__(self):
        return (1, 0)

    def __dlpack__(self, **keywords):
        raise BufferError("cannot be exported")


BAD_IMAGES = {
    "empty": (np.zeros((0, 5), np.uint8), "empty|no pixels"),
    "huge": (np.broadcast_to(np.uint8(0), (60_000, 60_000)), "too large"),
    "huge and swapped": (np.broadcast_to(np.zeros((), ">f8"), (1 << 20, 1 << 20)), "too large"),
    "1-D": (np.zeros(9, np.uint8), r"shape.*\(9,\)"),
    "5-D": (np.zeros((2, 2, 8, 8, 3), np.uint8), r"shape.*\(2, 2, 8, 8, 3\)"),
    "channels first": (np.zeros((3, 8, 9), np.uint8), "channels"),
    "complex": (np.zeros((8, 8), np.complex64), "complex64"),
    "objects": (np.zeros((8, 8), object), "object"),
    "dates": (np.zeros((8, 8), "M8[s]"), "datetime"),
    "a path": ("picture.png", "must be an array, not 'picture.png'"),
    "None": (None, "None|an image or an edge map"),
    "a broken tensor": (BrokenTensor(), "cannot be exported"),
}


def test_the_error_is_a_value_error():
    assert issubclass(houghly.Error, ValueError)


@pytest.mark.parametrize("find", IMAGE_FUNCTIONS)
@pytest.mark.parametrize("kind", BAD_IMAGES)
def test_a_bad_image_is_refused_with_the_cause(find, kind):
    image, cause = BAD_IMAGES[kind]
    with pytest.raises(houghly.Error, match=cause) as raised:
        find(image)
    assert "image" in str(raised.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("low", -1),
        ("low", "many"),
        ("high", np.nan),
        ("sigma", -0.5),
        ("sigma", 1e12),
        ("sigma", [1, 2]),
        ("norm", "l3"),
        ("mask", np.ones((3, 3))),
        ("mask", np.ones((0, 3))),
        ("min_votes", -1),
        ("min_votes", 2.5),
        ("rho_step", 0),
        ("theta_step_deg", np.inf),
        ("theta_range_deg", (0, 45, 90)),
        ("theta_range_deg", (0, np.nan)),
        ("min_score", 2),
        ("limit", -1),
        ("device", "tpu"),
        ("errors", "ignore"),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(houghly.Error, match=name):
        houghly.lines(step(), **{name: value})


def test_an_absurd_search_is_refused():
    with pytest.raises(houghly.Error):
        houghly.lines(step(), rho_step=1e-7, theta_step_deg=1e-5)


@pytest.mark.parametrize("find", FUNCTIONS)
def test_an_unknown_keyword_is_a_type_error(find):
    with pytest.raises(TypeError, match=f"{find.__name__}.*'threshold'"):
        find(step(), threshold=None)


@pytest.mark.parametrize("find", FUNCTIONS)
def test_every_advertised_keyword_is_accepted_at_its_default(find):
    defaults = {name: parameter.default for name, parameter in inspect.signature(find).parameters.items()}
    assert_same(find(**{**defaults, "image": step()}), find(step()))


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
def test_asking_for_a_missing_gpu_says_why(monkeypatch):
    with pytest.raises(houghly.Error, match=r"GPU|CUDA|driver"):
        houghly.edges(step(), device="cuda")
    monkeypatch.setenv("HOUGHLY_DEVICE", "cuda")
    with pytest.raises(houghly.Error, match=r"GPU|CUDA|driver"):
        houghly.edges(step())
    assert houghly.edges(step(), device="cpu").any()


def test_a_gpu_beyond_the_last_is_refused():
    with pytest.raises(houghly.Error):
        houghly.edges(step(), device="cuda:99")


@pytest.mark.parametrize("count", [0, -1, "two"])
def test_a_bad_thread_count_is_refused(count):
    with pytest.raises(houghly.Error, match=r"count|threads"):
        houghly.set_threads(count)
