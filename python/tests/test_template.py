import copy
import pickle

import cv2
import numpy as np
import pytest

import houghly
from scenes import Tensor, assert_same, facets

DARK, BRIGHT = 40, 200
F = np.array([(0, 0), (60, 0), (60, 14), (16, 14), (16, 33), (46, 33), (46, 47), (16, 47), (16, 80), (0, 80)]) - (
    30,
    40,
)
L = np.array([(0, 0), (14, 0), (34, 50), (60, 50), (60, 70), (0, 70)]) - (30, 35)
SQUARE = np.array([(-25, -25), (25, -25), (25, 25), (-25, 25)])
OVERSAMPLING = 8


def paint(image, x, y, angle_deg=0, scale=1, shape=F, hidden=0):
    """Adds a bright, anti-aliased polygon to a float image. The share `hidden` of it is left out, from the left."""
    left, top, side = round(x) - 70, round(y) - 70, 140
    turned = (shape @ (1, 1j)) * scale * np.exp(-1j * np.radians(angle_deg)) + complex(x - left, y - top)
    steps = (np.arange(side * OVERSAMPLING) + 0.5) / OVERSAMPLING - 0.5
    inside = np.zeros((len(steps), len(steps)), bool)
    for a, b in zip(turned, np.roll(turned, 1), strict=True):
        rows = np.flatnonzero((a.imag > steps) != (b.imag > steps))
        inside[rows] ^= steps < (a.real + (steps[rows] - a.imag) / (b - a).imag * (b - a).real)[:, None]
    inside &= inside.sum(0).cumsum() >= hidden * inside.sum()
    cover = cv2.GaussianBlur(
        cv2.resize(inside.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA), (0, 0), 1
    )
    cover = cv2.warpAffine(cover, np.array([[1.0, 0, left], [0, 1, top]]), image.shape[::-1])
    image += (BRIGHT - image) * cover
    return image


def scene(*poses, size=(240, 320), **options):
    image = np.full(size, DARK, np.float32)
    for pose in poses:
        paint(image, *pose, **options)
    return image.round().astype(np.uint8)


def picture(shape=F):
    return scene((39.5, 49.5), size=(100, 80), shape=shape)


def assert_at(found, *poses, pixels=0.1, degrees=0.1):
    """Exactly these x, y and angles, which are given from left to right."""
    assert len(found) == len(poses), found
    for row, (x, y, angle_deg, *_) in zip(np.sort(found, order="x"), poses, strict=True):
        assert np.hypot(row["x"] - x, row["y"] - y) <= pixels, row
        assert abs((row["angle_deg"] - angle_deg + 180) % 360 - 180) <= degrees, row


@pytest.fixture(scope="module")
def template():
    return houghly.Template(picture())


POSES = [(80.3, 90.6, 200), (220.5, 140, 15)]


@pytest.fixture(scope="module")
def two():
    return scene(*POSES)


def test_a_turned_and_scaled_letter_gives_one_match(device):
    template = houghly.Template(picture(), scale=(0.8, 1.3), device=device)
    found = template.find(scene((300, 220, 37, 1.2), size=(480, 640)), device=device)
    assert found.dtype.names == ("x", "y", "angle_deg", "scale", "score")
    assert_at(found, (300, 220, 37))
    assert found["scale"] == pytest.approx([1.2], abs=0.01)
    assert 0.9 < found["score"][0] <= 1


def test_every_angle_with_30_percent_hidden(template, device):
    angles = np.arange(0, 360, 7.3)
    poses = np.c_[np.random.default_rng(0).uniform(75, 85, (len(angles), 2)), angles]
    scenes = [scene(pose, size=(160, 160), hidden=0.3) for pose in poses]
    for found, pose in zip(template.find(scenes, device=device), poses, strict=True):
        assert_at(found, pose)


def test_the_score_does_not_depend_on_the_place_in_clutter(template, device):
    clutter = np.block([[facets(12 * row + column, 120, 160) for column in range(12)] for row in range(9)])
    scores = []
    for y in (80, 1000):
        image = clutter.copy()
        image[y - 70 : y + 70, 890:1030] = scene((70, 70, 37), size=(140, 140))
        found = template.find(image, device=device)
        assert_at(found, (960, y, 37))
        scores.append(found["score"][0])
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


def test_a_symmetric_part_gives_one_match():
    found = houghly.Template(picture(SQUARE)).find(scene((150, 110, 20), shape=SQUARE))
    assert (found["angle_deg"] % 90).tolist() == pytest.approx([20], abs=0.1)


def test_the_exhaustive_search_agrees(two, device):
    template = houghly.Template(picture(), angle_deg=(0, 30))
    for exhaustive in (False, True):
        assert_at(template.find(two, exhaustive=exhaustive, min_score=0.6, device=device), POSES[1])


@pytest.mark.parametrize("angle_deg", [(340, 20), (-20, 20)])
def test_a_range_may_wrap(two, angle_deg):
    assert_at(houghly.Template(picture(), angle_deg=angle_deg).find(two), POSES[1])


def test_reversed_contrast_is_found_on_request(template, two):
    assert_at(template.find(255 - two))
    assert_at(houghly.Template(picture(), any_contrast=True).find(255 - two), *POSES)


def test_a_template_may_be_an_edge_map(two):
    assert_at(houghly.Template(edges=houghly.edges(picture())).find(two), *POSES, pixels=0.75, degrees=1)


def test_masks_hide_parts_of_the_template_and_of_the_scene(template, two):
    blotted, mask = picture(), np.ones((100, 80), bool)
    blotted[72:95:6, 45:75], mask[66:, 38:] = 255, False
    found = houghly.Template(blotted, mask=mask).find(two)
    assert_at(found, *POSES)
    assert found["score"].min() > 0.9
    assert_at(template.find(two, mask=np.broadcast_to(np.arange(320) > 150, two.shape)), POSES[1])


def test_limit_and_min_score_cut_the_list(template):
    image = np.maximum(scene(POSES[0]), scene(POSES[1], hidden=0.25))
    found = template.find(image)
    assert_at(found, *POSES)
    assert_same(template.find(image, limit=1), found[:1])
    assert_same(template.find(image, min_score=found["score"].mean()), found[:1])


def test_a_batch_equals_single_calls(template, two, device):
    images, limits = [two, two[:, 150:], np.zeros((9, 9)), np.dstack([two] * 3)], [None, 1, 1, 1]
    expected = [template.find(image, limit=limit, device="cpu") for image, limit in zip(images, limits, strict=True)]
    assert [len(found) for found in expected] == [2, 1, 0, 1]
    assert_same(template.find(images, limit=limits, device=device), expected)


def test_a_bad_scene_keeps_its_place(template, two):
    good, bad = template.find([two, np.zeros(5)], errors="return")
    assert_at(good, *POSES)
    assert str(bad).startswith("item 1: scene: the shape")


def test_templates_share_a_scene(template, two, device):
    other = houghly.Template(picture(L))
    image = np.maximum(scene(POSES[0]), scene(POSES[1], shape=L))
    found = houghly.find_each([template, other], image, device=device)
    assert_same(found, [template.find(image), other.find(image)])
    for rows, pose in zip(found, POSES, strict=True):
        assert_at(rows, pose)
    assert_same(houghly.find_each((template,), [image, two]), [found[:1], [template.find(two)]])
    assert houghly.find_each([], image) == []


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
def test_a_pickle_keeps_the_arguments_as_they_were(two, protocol, wrap):
    image, mask, angles = np.asfortranarray(picture(), np.uint16), np.ones((100, 80), bool), [0, 30]
    template = houghly.Template(wrap(image), mask=wrap(mask), angle_deg=angles, sigma=1.2, device="cpu")
    image[:], mask[:], angles[1] = 0, False, 300
    found = template.find(wrap(two))
    assert_at(found[:1], POSES[1])
    for twin in (pickle.loads(pickle.dumps(template, protocol)), copy.deepcopy(template)):
        assert twin.shape == (100, 80)
        assert_same(twin.find(two), found)


def test_a_pickle_is_a_public_call_with_no_device():
    make, arguments = houghly.Template(edges=houghly.edges(picture()), scale=(1, 2), device="cpu").__reduce__()
    assert (make.func, arguments, sorted(make.keywords)) == (houghly.Template, (), ["edges", "scale"])


def test_the_outline_lies_on_the_scenes_edges_and_is_drawn(template, two):
    found = template.find(two)
    outline = template.outline(found[0])
    x, y = outline.round().astype(int).T
    assert cv2.dilate(houghly.edges(two), np.ones((3, 3)))[y, x].all()

    def changed(overlay):
        return (overlay != two[..., None]).any(axis=2)

    assert changed(houghly.draw(two, found, template=template))[y, x].all()
    marks = changed(houghly.draw(two, found))
    assert marks[found["y"].round().astype(int), found["x"].round().astype(int)].all()
    assert marks[y, x].mean() < 0.2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.full((50, 50), 7)}, "template.*no edges"),
        ({"image": None, "edges": np.zeros((50, 50))}, "template.*no edges"),
        ({"mask": np.zeros((100, 80))}, "template.*no edges"),
        ({"image": None}, "image"),
        ({"mask": np.ones((5, 5))}, "^mask"),
        ({"scale": (2, 1)}, "scale"),
        ({"scale": (0, 1)}, "scale"),
        ({"scale": (1e-9, 1e9)}, "scale|too large"),
        ({"scale": (1, 2, 3)}, "^scale"),
        ({"angle_deg": (0, np.inf)}, "angle_deg"),
        ({"angle_step_deg": 0}, "angle_step_deg"),
        ({"angle_step_deg": 1e-9}, "angle_step_deg|too large"),
        ({"scale": (0.5, 2), "scale_step": 1e-12}, "scale_step|too large"),
        ({"scale_step": -1}, "scale_step"),
    ],
)
def test_a_bad_template_is_refused(arguments, message):
    with pytest.raises(houghly.Error, match=message):
        houghly.Template(**{"image": picture()} | arguments)


def test_other_bad_arguments_are_named(template, two):
    for call, message in [
        (lambda: template.find(two, min_score=2), "^min_score"),
        (lambda: template.outline(template.find(two)), "^row"),
        (lambda: houghly.find_each(template, two), "^templates"),
        (lambda: houghly.draw(two, houghly.lines(two), template=template), "^result"),
    ]:
        with pytest.raises(houghly.Error, match=message):
            call()
    with pytest.raises(TypeError, match="scale"):
        template.find(two, scale=(1, 2))


def test_a_cut_out_is_found_on_dark_and_on_bright_grounds(tmp_path):
    rgba = np.uint8(picture() > (DARK + BRIGHT) / 2)[..., None] * np.uint8([90, 140, 200, 255])
    path, pose = tmp_path / "a.png", (150.3, 110.6, 70)
    cv2.imwrite(str(path), rgba)
    for cut_out in [rgba, houghly.read(path), houghly.read(path, colour=True)]:
        template = pickle.loads(pickle.dumps(houghly.Template(cut_out)))
        for image in [scene(pose), 255 - scene(pose)]:
            assert_at(template.find(image), pose, pixels=0.2, degrees=0.2)
