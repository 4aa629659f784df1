import numpy as np
import pytest

import houghly
from scenes import assert_same


def discs(*circles):
    y, x = np.mgrid[:200, :240]
    cover = sum(np.clip(r + 0.5 - np.hypot(x - cx, y - cy), 0, 1) for cx, cy, r in circles)
    return (40 + 160 * cover).round().astype(np.uint8)


def test_a_disc_is_found_and_drawn(device):
    image = discs((100.3, 90.6, 12))
    found = houghly.circles(image, device=device)
    assert found.dtype.names == ("x", "y", "r", "score")
    assert found.tolist() == [pytest.approx((100.3, 90.6, 12, 1), abs=0.05)]
    changed = (houghly.draw(image, found) != image[..., None]).any(axis=2)
    assert changed[91, [100, 112, 120]].tolist() == [False, True, False]


def test_an_image_an_edge_map_and_both_agree(device):
    image = discs((60, 70, 30), (170, 120, 45))
    edge_map = houghly.edges(image)
    for scene in ({"image": image}, {"edges": edge_map}, {"image": image, "edges": edge_map}):
        found = np.sort(houghly.circles(**scene, radius=(20, 60), device=device), order="x")
        assert found[["x", "y", "r"]].tolist() == [
            pytest.approx(row, abs=0.3) for row in [(60, 70, 30), (170, 120, 45)]
        ]


def test_a_batch_takes_a_range_for_each_image(device):
    image = discs((60, 70, 30), (170, 120, 45))
    ranges = [(20, 35), (40, 60), None]
    found = houghly.circles([image] * 3, radius=ranges, device=device)
    assert [len(rows) for rows in found] == [1, 1, 2]
    assert_same(found, [houghly.circles(image, radius=radius, device="cpu") for radius in ranges])


@pytest.mark.parametrize("radius", [(30, 10), (-5, 10), -12, "wide"])
def test_a_bad_range_is_named(radius):
    with pytest.raises(houghly.Error, match="radius"):
        houghly.circles(discs((60, 70, 30)), radius=radius)


def radii(image, **options):
    return sorted(round(r) for r in houghly.circles(image, **options)["r"])


def test_polarity_and_outermost_choose_among_a_pipes_rims(device):
    pipe = 40 + discs((100, 100, 52)) - discs((100, 100, 47))
    assert radii(pipe, device=device) == [47, 52]
    assert radii(pipe, polarity="bright", device=device) == radii(pipe, outermost=True, device=device) == [52]
    assert radii(pipe, polarity="dark", device=device) == radii(255 - pipe, polarity="bright", device=device) == [47]


def test_min_distance_keeps_the_better_of_two_close_centres(device):
    image = discs((100, 60, 20), (100, 180, 30))
    assert radii(image, min_distance=119, device=device) == [20, 30]
    assert radii(image, min_distance=121, device=device) == [20]


@pytest.mark.parametrize("options", [{"polarity": "grey"}, {"min_distance": -1}, {"min_distance": np.nan}])
def test_a_bad_choice_is_named(options):
    with pytest.raises(houghly.Error, match=next(iter(options))):
        houghly.circles(discs((60, 70, 30)), **options)


def test_an_edge_map_alone_has_no_polarity():
    with pytest.raises(houghly.Error, match="polarity"):
        houghly.circles(edges=houghly.edges(discs((60, 70, 30))), polarity="dark")
