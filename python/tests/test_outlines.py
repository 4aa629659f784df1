"""`Outlines`."""

import pickle

import cv2
import numpy as np
import pytest

import houghly
from scenes import assert_same, facets


def ellipse(across, down):
    turns = np.linspace(0, 2 * np.pi, 4 * (across + down), endpoint=False)
    return np.unique(np.c_[across * np.cos(turns), down * np.sin(turns)].round().astype(int), axis=0)


ELLIPSES = [ellipse(across, down) for across in range(8, 30, 4) for down in range(8, 30, 4)]


@pytest.fixture(scope="module")
def outlines():
    return houghly.Outlines(ELLIPSES)


def test_drawn_outlines_are_found(outlines, device):
    edge_map = np.zeros((120, 200), bool)
    for number, centre in [(9, (50, 40)), (31, (140, 70))]:
        edge_map[tuple((ELLIPSES[number] + centre).T[::-1])] = True
    found = outlines.find(edges=edge_map, min_score=0.9, device=device)
    assert found.tolist() == [(50, 40, 9, 1.0), (140, 70, 31, 1.0)]
    assert found.dtype.names == ("x", "y", "outline", "score")
    assert_same(outlines[found[0]["outline"]], ELLIPSES[9].astype(np.int32))


def test_the_map_is_the_best_of_the_correlations(outlines, device):
    image = facets(0, 90, 130)
    distance = cv2.distanceTransform(255 - houghly.edges(image), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    evidence = np.rint(7 - 2 * distance).clip(0).astype(float) / 7
    expected = []
    for points in ELLIPSES:
        kernel = np.zeros((61, 61))
        kernel[points[:, 1] + 30, points[:, 0] + 30] = 1 / len(points)
        expected.append(cv2.filter2D(evidence, -1, kernel, borderType=cv2.BORDER_CONSTANT))
    scores, numbers = outlines.map(image, device=device)
    assert (scores.dtype, numbers.dtype) == (np.float32, np.uint32)
    np.testing.assert_allclose(scores, np.max(expected, 0), atol=1.01 / 4095)
    np.testing.assert_allclose(scores, np.take_along_axis(np.array(expected), numbers[None], 0)[0], atol=1.01 / 4095)


def test_pruning_batches_and_limits_change_no_row(outlines, device):
    images = [facets(seed, 100 + seed, 150) for seed in range(3)]
    every = [outlines.find(image, exhaustive=True, min_score=0, device="cpu") for image in images]
    assert min(map(len, every)) > 40
    assert_same(outlines.find(images, device=device), [rows[:10] for rows in every])
    assert_same(outlines.find(images, limit=[0, 1, 40], device=device), [every[0][:0], every[1][:1], every[2][:40]])
    assert_same(outlines.map(images, device=device)[2][0], outlines.map(images[2], device="cpu")[0])


def test_no_edges_give_no_rows(outlines, device):
    assert len(outlines.find(facets(0, 60, 80), mask=np.zeros((60, 80), bool), device=device)) == 0


def test_a_pickle_holds_the_same_outlines(outlines):
    copy = pickle.loads(pickle.dumps(outlines))
    assert_same(list(copy), [points.astype(np.int32) for points in ELLIPSES])
    assert_same(copy.find(facets(0, 60, 80)), outlines.find(facets(0, 60, 80)))


def test_lists_contours_and_any_integers_are_outlines():
    points = np.array([[1, 2], [3, 4], [5, 6]])
    given = houghly.Outlines(
        [points.tolist(), points[:, None], np.asfortranarray(points, np.uint8), points.astype(">i2")]
    )
    assert [outline.tolist() for outline in given] == [points.tolist()] * 4
    assert given[-4].tolist() == points.tolist()
    with pytest.raises(IndexError):
        given[-5]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (3, "must be a list of arrays"),
        ([], "there are none"),
        ([[[0, 0]], []], "outline 1 has 0 points"),
        (np.zeros((5, 2), int), r"outline 0: its shape must be \(N, 2\), not \(2,\)"),
        ([[[0.5, 1]]], "outline 0: it must hold integers, not float64"),
        ([[[0, 1], [2]]], "outline 0: "),
        ([[[2**32, 0]]], "outline 0 has an offset"),
        ([np.zeros((9363, 2), int)], "must have 1 to 9362"),
    ],
)
def test_bad_outlines_are_refused(given, words):
    with pytest.raises(houghly.Error, match=words):
        houghly.Outlines(given)
