import numpy as np
import pytest
from scipy import ndimage

import houghly
from scenes import assert_same, facets, step


@pytest.mark.parametrize("sigma", [0, None])
@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_a_step_is_one_column_up_to_the_border(device, sigma, norm):
    expected = np.zeros((32, 32), np.uint8)
    expected[:, 15] = 255
    assert_same(houghly.edges(step(), low=50, high=150, sigma=sigma, norm=norm, device=device), expected)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.float64])
def test_a_faint_step_in_a_deep_image_is_one_column(device, dtype):
    rows, columns = np.nonzero(houghly.edges(step(30000, 30040, dtype), device=device))
    assert rows.tolist() == list(range(32))
    assert set(columns) in ({15}, {16})


def test_flat_images_have_no_edges(device):
    assert not houghly.edges(np.zeros((10, 10), np.uint8), low=0, high=0, device=device).any()
    assert_same(houghly.edges(np.full((1, 1), 200, np.uint8), device=device), np.zeros((1, 1), np.uint8))


def test_a_square_has_a_closed_outline(device):
    image = np.zeros((100, 100), np.uint8)
    image[25:35, 25:35] = 255
    regions, _ = ndimage.label(houghly.edges(image, device=device) == 0)
    assert 0 != regions[30, 30] != regions[0, 0]


def test_a_mask_hides_edges_and_its_rim_makes_none(device):
    mask = np.zeros((32, 32), bool)
    mask[:16, 4:28] = True
    found = houghly.edges(step(50, 150), low=50, high=150, mask=mask, device=device)
    assert found[:12, 15].all()
    assert not found[16:].any()
    assert set(np.nonzero(found)[1]) == {15}


def test_non_finite_pixels_make_no_edges(device):
    image = step(50, 150, np.float32)
    image[10, 4], image[20, 27] = np.nan, np.inf
    assert set(np.nonzero(houghly.edges(image, low=50, high=150, device=device))[1]) <= {15, 16}


def test_without_blur_it_is_opencvs_canny(device):
    image = facets(1)
    found = houghly.edges(image, low=20, high=90, sigma=0, norm="l1", device=device)
    assert_same(found, houghly.cv2.Canny(image, 20, 90, device="cpu"))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [None, 3])
@pytest.mark.parametrize("options", [{}, {"sigma": 2.5}, {"sigma": 0, "norm": "l1", "low": 20, "high": 90}])
def test_every_device_gives_the_cpus_answer(device, dtype, channels, options):
    image = facets(2, 201, 333, channels).astype(dtype)
    expected = houghly.edges(image, device="cpu", **options)
    assert expected.any()
    assert_same(houghly.edges(image, device=device, **options), expected)
    assert_same(houghly.edges(image, device="auto", **options), expected)
