import numpy as np
import pytest

import houghly
from scenes import assert_same, facets

FIELDS = ("rho", "theta_deg", "votes", "score", "x1", "y1", "x2", "y2")


def assert_line(line, rho, theta_deg):
    assert line["rho"] == pytest.approx(rho, abs=0.25)
    assert line["theta_deg"] == pytest.approx(theta_deg, abs=0.05)


def test_a_vertical_line_is_found_once(device):
    edge_map = np.zeros((200, 200), np.uint8)
    edge_map[50:150, 100] = 255
    (line,) = houghly.lines(edges=edge_map, device=device)
    assert_line(line, 100, 0)
    assert line["votes"] == 100
    assert [line["x1"], line["x2"]] == pytest.approx([100, 100], abs=0.25)
    assert sorted([line["y1"], line["y2"]]) == pytest.approx([50, 149], abs=1)


def test_the_angle_range_is_respected(device):
    edge_map = np.zeros((200, 200), bool)
    edge_map[100] = True
    (line,) = houghly.lines(edges=edge_map, theta_range_deg=(80, 100), device=device)
    assert_line(line, 100, 90)
    assert len(houghly.lines(edges=edge_map, theta_range_deg=(10, 60), device=device)) == 0


def test_the_limit_keeps_the_best_line_in_noise(device):
    edge_map = np.random.default_rng(0).random((1024, 1024)) < 0.05
    edge_map[700] = True
    first, *others = (houghly.lines(edges=edge_map, limit=10, device=device) for _ in range(3))
    assert_line(first[0], 700, 90)
    assert len(first) <= 10
    assert_same(others, [first, first])


def test_a_thousand_tiles_in_one_call_equal_a_thousand_calls(device):
    rng = np.random.default_rng(1)
    tiles = [np.zeros(rng.integers(32, 513, 2), np.uint8) for _ in range(1000)]
    rows = [rng.integers(len(tile)) for tile in tiles]
    for tile, row in zip(tiles, rows, strict=True):
        tile[row] = 255
    found = houghly.lines(edges=tiles, device=device)
    assert_same(found, [houghly.lines(edges=tile, device=device) for tile in tiles])
    for (line,), row in zip(found, rows, strict=True):
        assert_line(line, row, 90)


def test_a_long_line_between_two_angle_steps_is_found_once(device):
    x = np.arange(2000)
    edge_map = np.zeros((2000, 2000), np.uint8)
    edge_map[np.rint(200 + x * np.tan(np.radians(30.5))).astype(int), x] = 255
    (line,) = houghly.lines(edges=edge_map, device=device)
    assert_line(line, 200 * np.cos(np.radians(30.5)), 120.5)


def test_rows_are_best_first_and_the_limit_takes_the_first(device):
    image = facets(3, 240, 320)
    found = houghly.lines(image, device=device)
    assert found.dtype.names == FIELDS
    assert len(found) >= 3
    assert ((found["score"] >= 0) & (found["score"] <= 1)).all()
    assert ((found["theta_deg"] >= 0) & (found["theta_deg"] < 180)).all()
    assert_same(houghly.lines(image, limit=2, device=device), found[:2])
    least = float(np.median(found["score"]))
    assert_same(houghly.lines(image, min_score=least, device=device), found[found["score"] >= least])


def test_nothing_found_is_an_empty_array_with_the_fields(device):
    found = houghly.lines(np.zeros((40, 50), np.uint8), device=device)
    assert found.shape == (0,)
    assert found.dtype.names == FIELDS


def test_a_mask_removes_a_line(device):
    edge_map = np.zeros((200, 200), bool)
    edge_map[[40, 160]] = True
    mask = np.zeros((200, 200), np.float32)
    mask[100:] = 0.5
    (line,) = houghly.lines(edges=edge_map, mask=mask, device=device)
    assert_line(line, 160, 90)


def test_the_accumulator_has_a_row_per_angle_and_a_column_per_distance(device):
    edge_map = np.zeros((100, 150), bool)
    edge_map[60] = True
    votes = houghly.accumulator(edges=edge_map, rho_step=2, theta_step_deg=5, theta_range_deg=(80, 100), device=device)
    assert votes.dtype == np.uint32
    assert votes.sum(axis=1).tolist() == [150] * 5
    assert votes[2, (votes.shape[1] - 1) // 2 + 30] == 150


@pytest.mark.parametrize("find", [houghly.lines, houghly.accumulator])
@pytest.mark.parametrize("options", [{}, {"rho_step": 0.5, "theta_step_deg": 0.7}, {"theta_range_deg": (150, 60)}])
def test_every_device_gives_the_cpus_answer(device, find, options):
    images = [facets(4, 240, 320), facets(5, 111, 97, 3), facets(6).astype(np.float32)]
    expected = find(images, device="cpu", **options)
    assert any(len(result) for result in expected)
    assert_same(find(images, device=device, **options), expected)
