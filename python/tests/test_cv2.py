"""houghly.cv2 against OpenCV itself."""

import cv2
import numpy as np
import pytest

import houghly
from scenes import DEGREE, PHOTOGRAPHS, assert_same, facets, step

# Up to 4.12, OpenCV reports distances half a step short when the number of distance bins is even.
HAS_OLD_DISTANCES = tuple(int(part) for part in cv2.__version__.split(".")[:2]) <= (4, 12)
VIEWS = [np.s_[:], np.s_[::-1], np.s_[:, ::-1], np.s_[::2, ::3], np.s_[:, :-1]]


def assert_lines_equal_opencvs(edge_map, device, *arguments, **keywords):
    for name, shape in [("HoughLines", (-1, 1, 2)), ("HoughLinesWithAccumulator", (-1, 3))]:
        expected = getattr(cv2, name)(np.ascontiguousarray(edge_map), *arguments, **keywords)
        # Before 5.1, no lines is None, and the votes have an axis more.
        expected = (np.empty(0, np.float32) if expected is None else expected).reshape(shape)
        assert_same(getattr(houghly.cv2, name)(edge_map, *arguments, **keywords, device=device), expected)


@pytest.mark.parametrize("seed", range(60))
def test_canny_on_random_images_and_settings(device, seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(2, [8, 70, 300][seed % 3], 2)
    image = facets(seed, height, width, [None, None, 1, 2, 3, 4][rng.integers(6)])
    if rng.random() < 0.3:
        image = rng.integers(0, 256, image.shape, np.uint8)
    image = image[VIEWS[rng.integers(len(VIEWS))]]
    aperture, gain = [(3, 1), (5, 12), (7, 160), (-1, 4)][seed % 4]
    thresholds = (rng.uniform(0, 160, 2) * gain).tolist()
    keywords = {"apertureSize": aperture, "L2gradient": aperture == -1 or bool(rng.integers(2))}
    expected = cv2.Canny(np.ascontiguousarray(image), *thresholds, **keywords)
    assert_same(houghly.cv2.Canny(image, *thresholds, **keywords, device=device), expected)


@pytest.mark.parametrize("seed", range(40))
def test_lines_on_random_maps_and_settings(device, seed):
    rng = np.random.default_rng(seed)
    edge_map = cv2.Canny(facets(seed, *rng.integers(2, 260, 2)), 50, 150)
    edge_map[rng.random(edge_map.shape) < 0.02] = rng.integers(1, 256)
    edge_map = edge_map[VIEWS[rng.integers(len(VIEWS))]]
    rho = [1.0, 0.5, 2.0, rng.uniform(0.3, 5)][seed % 4]
    theta = [DEGREE, DEGREE / 2, rng.uniform(0.005, 0.2)][seed % 3]
    angles = dict(zip(["min_theta", "max_theta"], np.sort(rng.uniform(0, np.pi, 2)).tolist(), strict=True))
    bins = np.rint(np.float32(2 * sum(edge_map.shape) + 1) / np.float32(rho))
    if HAS_OLD_DISTANCES and bins % 2 == 0:
        pytest.skip("this OpenCV reports other distances")
    assert_lines_equal_opencvs(
        edge_map, device, rho, theta, int(rng.integers(0, 30)), **(angles if seed % 5 < 2 else {})
    )


@pytest.mark.parametrize("path", PHOTOGRAPHS, ids=lambda path: path.stem)
def test_photographs(device, path):
    colour = cv2.imread(str(path))
    assert_same(
        houghly.cv2.Canny(colour, 80, 200, L2gradient=True, device=device), cv2.Canny(colour, 80, 200, L2gradient=True)
    )
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    edge_map = cv2.Canny(grey, 50, 150)
    assert_same(houghly.cv2.Canny(grey, 50, 150, device=device), edge_map)
    assert_lines_equal_opencvs(edge_map, device, 1, DEGREE, 150)


def test_the_high_threshold_is_strict(device):
    assert houghly.cv2.Canny(step(), 50, 399.9, device=device)[:, 15].all()
    assert not houghly.cv2.Canny(step(), 50, 400, device=device).any()


def test_no_lines_is_an_empty_array(device):
    blank = np.zeros((20, 30), np.uint8)
    assert_same(houghly.cv2.HoughLines(blank, 1, DEGREE, 5, device=device), np.empty((0, 1, 2), np.float32))
    assert_same(houghly.cv2.HoughLinesWithAccumulator(blank, 1, DEGREE, 5, device=device), np.empty((0, 3), np.float32))


def test_positional_and_keyword_arguments_are_opencvs():
    image = facets(1)
    edge_map = cv2.Canny(image, 600, 1500, None, 5, True)
    assert_same(houghly.cv2.Canny(image, 600, 1500, None, 5, True), edge_map)
    destination = np.empty_like(image)
    named = {"image": image, "threshold1": 600, "threshold2": 1500, "apertureSize": 5, "L2gradient": 1}
    assert houghly.cv2.Canny(**named, edges=destination) is destination
    assert_same(destination, edge_map)
    assert_lines_equal_opencvs(edge_map, "cpu", 1, DEGREE, 20, None, 0, 0, 0.5, 2.5)
    assert_same(
        houghly.cv2.HoughLines(
            image=edge_map, rho=1, theta=DEGREE, threshold=20, lines=np.array([]), use_edgeval=False
        ),
        cv2.HoughLines(edge_map, 1, DEGREE, 20).reshape(-1, 1, 2),
    )


def test_lists_with_settings_per_image(device):
    images = [facets(seed, 50 + 31 * seed, 140 - 17 * seed) for seed in range(4)]
    highs, votes = [100, 120, 150, 90], [20, 30, 25, 1000]
    maps = houghly.cv2.Canny(images, 50, highs, device=device)
    assert_same(maps, [cv2.Canny(image, 50, high) for image, high in zip(images, highs, strict=True)])
    for find in (houghly.cv2.HoughLines, houghly.cv2.HoughLinesWithAccumulator):
        expected = [find(edge_map, 1, DEGREE, least, device="cpu") for edge_map, least in zip(maps, votes, strict=True)]
        assert_same(find(maps, 1, DEGREE, votes, device=device), expected)


@pytest.mark.parametrize("find", [houghly.cv2.HoughLines, houghly.cv2.HoughLinesWithAccumulator])
@pytest.mark.parametrize(
    ("name", "value"), [("srn", 2), ("stn", 0.5), ("use_edgeval", True), ("lines", np.zeros((3, 1, 2), np.float32))]
)
def test_unsupported_parameters_raise(find, name, value):
    with pytest.raises(houghly.Error, match=f"{name}.*not supported"):
        find(step(), 1, DEGREE, 10, **{name: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: houghly.cv2.Canny(step(dtype=np.int16), step(dtype=np.int16), 50, 150), "threshold1"),
        (lambda: houghly.cv2.Canny(step(dtype=np.uint16), 50, 150), "image"),
        (lambda: houghly.cv2.Canny(step(), None, 150), "threshold1"),
        (lambda: houghly.cv2.Canny(step(), 50, 150, apertureSize=4), "aperture"),
        (lambda: houghly.cv2.Canny(step(), 50, 150, np.empty((3, 3), np.uint8)), "edges"),
        (lambda: houghly.cv2.HoughLines(facets(0, channels=3), 1, DEGREE, 10), "image"),
        (lambda: houghly.cv2.HoughLines(step(), 0, DEGREE, 10), "rho"),
        (lambda: houghly.cv2.HoughLines(step(), 1, np.nan, 10), "theta"),
        (lambda: houghly.cv2.HoughLines(step(), 1, DEGREE, -1), "threshold"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(houghly.Error, match=message):
        call()
