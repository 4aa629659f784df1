"""`read`, `draw` and `draw_accumulator`."""

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import assert_same, facets


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_files_are_read_at_their_own_depth(tmp_path, name, dtype):
    image = facets(0).astype(dtype) * dtype(1 if dtype is np.uint8 else 201)
    PIL.Image.fromarray(image).save(tmp_path / name)
    assert_same(houghly.read(tmp_path / name), image)
    found, mask = houghly.read(str(tmp_path / name), with_mask=True)
    assert_same(found, image)
    assert mask is None


def test_colour_becomes_grey_and_transparency_a_mask(tmp_path):
    rgba = facets(1, channels=4)
    rgba[..., 3] = 255
    rgba[:10, :, 3] = 0
    PIL.Image.fromarray(rgba).save(tmp_path / "a.png")
    image, mask = houghly.read(tmp_path / "a.png", with_mask=True)
    np.testing.assert_allclose(image[10:], rgba[10:, :, :3] @ [0.299, 0.587, 0.114], atol=0.51)
    assert_same(mask, rgba[..., 3])


@pytest.mark.parametrize(("channels", "sources"), [(2, [0, 0, 0]), (3, [0, 1, 2]), (4, [0, 1, 2])])
def test_colour_is_kept_on_request(tmp_path, channels, sources):
    saved = facets(1, channels=channels)
    saved[:10, :, -1] = 0
    PIL.Image.fromarray(saved).save(tmp_path / "a.png")
    image, mask = houghly.read(tmp_path / "a.png", colour=True, with_mask=True)
    assert_same(image, saved[..., sources])
    assert mask is None if channels == 3 else np.array_equal(mask > 0, saved[..., -1] > 0)


def test_deep_grey_becomes_deep_colour(tmp_path):
    grey = facets(0).astype(np.uint16) * 201
    PIL.Image.fromarray(grey).save(tmp_path / "a.png")
    assert_same(houghly.read(tmp_path / "a.png", colour=True), np.dstack([grey] * 3))


def test_missing_and_corrupt_files_are_named(tmp_path):
    PIL.Image.fromarray(facets(2)).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:2000])
    (tmp_path / "text.png").write_text("not a picture")
    (tmp_path / "empty.png").touch()
    for name in ("cut.png", "text.png", "empty.png", "missing.png"):
        with pytest.raises(houghly.Error, match=name):
            houghly.read(tmp_path / name)


def painted(drawing, image):
    return (drawing != image[..., None]).any(axis=2)


def test_an_edge_map_is_drawn_on_its_own_pixels():
    image = facets(3)
    edge_map = houghly.edges(image)
    assert_same(painted(houghly.draw(image, edge_map), image), edge_map > 0)
    assert_same(image, facets(3))


def test_any_selection_of_lines_is_drawn():
    image = np.zeros((120, 160), np.uint8)
    image[30:90] = 100
    found = houghly.lines(image)
    assert len(found) == 2
    for selection, count in [(found, 2), (found[::-1], 2), (found[1:], 1), (found[0], 1), (found[:0], 0)]:
        rows = painted(houghly.draw(image, selection), image)[:, 80]
        assert sum([rows[28:32].any(), rows[88:92].any()]) == count
        assert not rows[35:85].any()


@pytest.mark.parametrize("result", [np.zeros((5, 5)), np.zeros(3, [("x", float)]), "lines", None])
def test_other_results_are_refused(result):
    with pytest.raises(houghly.Error, match=r"^result: "):
        houghly.draw(facets(4), result)


def test_the_accumulators_peak_is_drawn_brightest():
    votes = houghly.accumulator(edges=np.eye(50))
    drawing = houghly.draw_accumulator(votes)
    assert (drawing.dtype, drawing.shape) == (np.uint8, (*votes.shape, 3))
    brightness = drawing.sum(axis=2)
    assert brightness.flat[votes.argmax()] == brightness.max() > brightness.min()
    assert_same(houghly.draw_accumulator(votes.T[::-1]), drawing.swapaxes(0, 1)[::-1])
    with pytest.raises(houghly.Error, match="votes"):
        houghly.draw_accumulator(votes.astype(float))


def rows(fields, values):
    return np.array([tuple(row) for row in values], [(field, float) for field in fields.split()])


def test_any_shape_can_be_drawn():
    image = np.zeros((40, 50), np.uint8)
    template = houghly.Template(np.pad(np.ones((12, 20)), 5))
    extremes = [0, 1e-300, 0.3, 20, 49.5, 1e5, 3e9, 1e30, 1.7e308, np.inf, np.nan]
    values = np.random.default_rng(0).choice([*extremes, *np.negative(extremes)], (200, 5))
    matches = rows("x y angle_deg scale score", values)
    for result in [rows("x y r score", values[:, :4]), rows("x1 y1 x2 y2 score", values), matches]:
        assert houghly.draw(image, result).shape == (40, 50, 3)
    assert houghly.draw(image, matches, template=template).shape == (40, 50, 3)


def test_the_part_of_a_huge_shape_that_is_in_view_is_drawn():
    image = np.zeros((40, 50), np.uint8)
    circle, segment = (
        rows("x y r score", [(25, 20 + 1e7, 1e7, 1)]),
        rows("x1 y1 x2 y2 score", [(-1e300, 20, 1e300, 20, 1)]),
    )
    for result in [circle, segment]:
        is_inked = houghly.draw(image, result)[..., 1] > 200
        assert is_inked[20].all()
        assert is_inked.sum() == 50
    assert not houghly.draw(image, rows("x y r score", [(25, 20, 1e30, 1), (25, 20, np.nan, 1)])).any()
