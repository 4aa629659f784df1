import pickle

import numpy as np
import pytest

import houghly
from scenes import assert_same, facets

FUNCTIONS = [houghly.edges, houghly.lines, houghly.accumulator]


@pytest.fixture
def images():
    return [facets(0, 80, 120), facets(1, 131, 67, 3), facets(2, 64, 64).astype(np.float32)]


@pytest.mark.parametrize("find", FUNCTIONS)
def test_a_list_or_tuple_gives_a_list_of_single_results(device, find, images):
    expected = [find(image, device="cpu") for image in images]
    assert_same(find(images, device=device), expected)
    assert_same(find(tuple(images), device=device), expected)
    assert_same(find(images[:1], device=device), expected[:1])
    assert find([], device=device) == []


def test_options_may_be_given_per_image(device, images):
    per_image = {
        "theta_range_deg": [(0, 90), None, (45, 170)],
        "norm": ["l1", "l2", None],
        "limit": [1, None, np.int64(2)],
        "mask": [None, np.tri(131, 67), None],
    }
    expected = [
        houghly.lines(image, sigma=1.5, device="cpu", **{name: values[index] for name, values in per_image.items()})
        for index, image in enumerate(images)
    ]
    assert_same(houghly.lines(images, sigma=1.5, device=device, **per_image), expected)


def test_a_tuple_is_one_range_and_one_mask_serves_all(device):
    images = [facets(3), facets(4)]
    options = {"theta_range_deg": (20, 160), "mask": np.tri(96, 128, 40)}
    expected = [houghly.lines(image, device="cpu", **options) for image in images]
    assert_same(houghly.lines(images, device=device, **options), expected)


@pytest.mark.parametrize("name", ["sigma", "mask", "out"])
def test_a_list_of_the_wrong_length_is_refused(name, images):
    with pytest.raises(houghly.Error, match=f"{name}.*3, not 2"):
        houghly.edges(images, errors="return", **{name: [None, None]})


BAD_ITEMS = [{"image": np.zeros(5)}, {"image": None}, {"sigma": "wide"}, {"sigma": -1}, {"mask": np.ones((2, 2))}]


@pytest.mark.parametrize("find", FUNCTIONS)
@pytest.mark.parametrize("bad", BAD_ITEMS, ids=str)
def test_a_bad_item_raises_with_its_index_or_is_returned(device, find, bad, images):
    ((name, value),) = bad.items()
    arguments = {"image": list(images), "sigma": [None] * 3, "mask": [None] * 3, "device": device}
    arguments[name][1] = value
    with pytest.raises(houghly.Error, match=f"^item 1: .*{name}") as raised:
        find(**arguments)
    assert raised.value.index == 1

    first, failure, last = find(**arguments, errors="return")
    assert_same([first, last], find(images[::2], device="cpu"))
    copy = pickle.loads(pickle.dumps(failure))
    assert (type(copy), copy.index, str(copy)) == (houghly.Error, 1, str(raised.value))


def test_a_single_image_can_return_its_error():
    failure = houghly.edges(np.zeros(5), errors="return")
    assert isinstance(failure, houghly.Error)
    assert failure.index is None


def test_tiles_of_one_array_can_be_done_in_place(device):
    canvas = facets(5, 120, 160)
    tiles = [canvas[y : y + 40, x : x + 40] for y in range(0, 120, 40) for x in range(0, 160, 40)]
    expected = houghly.edges(tiles, device="cpu")
    found = houghly.edges(tiles, out=tiles, device=device)
    assert all(result is tile for result, tile in zip(found, tiles, strict=True))
    assert_same(tiles, expected)


def test_outputs_that_other_items_use_are_refused_before_any_is_written():
    first, second, spare = facets(6), facets(7), np.zeros((96, 128), np.uint8)
    for arguments in ({"out": spare}, {"out": [second, None]}, {"out": [spare, None], "mask": spare}):
        with pytest.raises(houghly.Error, match="out: overlaps"):
            houghly.edges([first, second], **arguments)
    assert_same([first, second], [facets(6), facets(7)])
    assert not spare.any()


def test_windows_are_refused_exactly_when_they_share_memory():
    rng = np.random.default_rng(8)
    canvas = np.zeros((12, 12), np.uint8)
    for _ in range(500):
        corners, sizes = rng.integers(0, 12, (2, 2)), rng.integers(1, 8, (2, 2))
        out, other = (canvas[y : y + h, x : x + w] for (y, x), (h, w) in zip(corners, sizes, strict=True))
        other = other[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
        result, _ = houghly.edges([out.copy(), other], out=[out, None], errors="return", device="cpu")
        assert isinstance(result, houghly.Error) == np.shares_memory(out, other)
