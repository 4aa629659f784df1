import numpy as np
import pytest

import houghly
from scenes import assert_same, facets


def test_a_rectangle_has_four_sides(device):
    image = np.full((100, 120), 40, np.uint8)
    image[30:70, 20:100] = 200
    found = houghly.segments(image, device=device)
    assert found.dtype.names == ("x1", "y1", "x2", "y2", "score")
    assert sorted(found["y1"][:2]) == pytest.approx([29.5, 69.5], abs=0.05)
    assert sorted(found["x1"][2:]) == pytest.approx([19.5, 99.5], abs=0.05)


@pytest.mark.parametrize(
    ("options", "ends"),
    [
        ({}, [(80, 179), (20, 59)]),
        ({"max_gap": 20}, [(20, 179)]),
        ({"min_length": 50}, [(80, 179)]),
        ({"min_score": 0.7}, [(80, 179)]),
        ({"limit": 1}, [(80, 179)]),
    ],
)
def test_options_choose_among_dashes(device, options, ends):
    edge_map = np.zeros((50, 200), bool)
    edge_map[25, 20:60] = edge_map[25, 80:180] = True
    found = houghly.segments(edges=edge_map, device=device, **options)
    np.testing.assert_allclose(found[["x1", "x2"]].tolist(), ends)


def test_a_batch_equals_its_calls(device):
    images = [facets(seed, 90 + seed) for seed in range(4)]
    expected = [houghly.segments(image, device="cpu") for image in images]
    assert all(len(found) for found in expected)
    assert_same(houghly.segments(images, device=device), expected)


@pytest.mark.parametrize("option", ["min_length", "max_gap"])
def test_a_negative_length_is_refused_by_name(option):
    with pytest.raises(houghly.Error, match=option):
        houghly.segments(facets(0), **{option: -1})


def test_segments_are_drawn_between_their_ends():
    edge_map = np.zeros((50, 200), bool)
    edge_map[25, 20:100] = True
    picture = houghly.draw(np.zeros((50, 200), np.uint8), houghly.segments(edges=edge_map))
    assert picture[25, 20:100].any(axis=1).all()
    assert not picture[:, 110:].any()
