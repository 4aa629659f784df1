"""A match is reported once, and only if the part is there and within the ranges."""

import cv2
import numpy as np
import pytest

import houghly
from scenes import ROOT


def shot(levels, sigma=0.8, noise=2):
    grain = np.random.default_rng(0).normal(0, noise, levels.shape)
    return np.rint(cv2.GaussianBlur(levels.astype(np.float32), (0, 0), sigma) + grain).clip(0, 255).astype(np.uint8)


def moved(image, angle_deg, scale=1, to=(160, 150)):
    centre = (np.array(image.shape[::-1]) - 1) / 2
    warp = cv2.getRotationMatrix2D(tuple(centre), angle_deg, scale)
    warp[:, 2] += to - centre
    return cv2.warpAffine(image, warp, (320, 300), flags=cv2.INTER_CUBIC, borderValue=int(image[0, 0]))


def open_ring():
    part = cv2.ellipse(np.full((200, 200), 255, np.uint8), (100, 100), (78, 78), 0, 125, 415, 0, 22, cv2.LINE_AA)
    return cv2.circle(part, (100, 42), 14, 0, -1, cv2.LINE_AA)


def spanner():
    return np.asarray(houghly.read(ROOT / "samples/spanner.png"))


def polygon(corners):
    return cv2.fillPoly(np.full((121, 121), 40, np.uint8), [np.array(corners) + 60], 200, cv2.LINE_AA)


def letter(text):
    return cv2.putText(np.full((90, 80), 230, np.uint8), text, (8, 76), 0, 3, 30, 9, cv2.LINE_AA)


@pytest.mark.parametrize(("angle_deg", "wanted"), [(180, (0, 0)), (70, (-10, 10)), (14, (-10, 10)), (-30, (350, 10))])
def test_a_part_outside_the_angles_is_no_match(angle_deg, wanted, device):
    template = houghly.Template(open_ring(), angle_deg=wanted)
    for min_score in None, 0.5:
        assert len(template.find(shot(moved(open_ring(), angle_deg)), min_score=min_score, device=device)) == 0


@pytest.mark.parametrize("wanted", [(0, 0), (-10, 10)])
@pytest.mark.parametrize(("angle_deg", "count"), [(0, 1), (90, 0), (180, 0)])
def test_a_turned_l_does_not_pass_by_its_stem(wanted, angle_deg, count, device):
    part = polygon([(-30, -40), (-10, -40), (-10, 20), (30, 20), (30, 40), (-30, 40)])
    assert (
        len(houghly.Template(shot(part), angle_deg=wanted).find(shot(moved(part, angle_deg)), device=device)) == count
    )


@pytest.mark.parametrize(("scale", "count"), [(0.7, 0), (1, 1), (1.4, 0), (1.6, 0), (2, 0)])
def test_a_triangle_of_another_size_does_not_pass_by_its_corners(scale, count, device):
    part = polygon([(40, 0), (-20, 35), (-20, -35)])
    assert len(houghly.Template(shot(part)).find(shot(moved(part, 20, scale)), device=device)) == count


@pytest.mark.parametrize(("scale", "count"), [(0.78, 0), (0.9, 1), (1.1, 1), (1.22, 0)])
def test_a_part_outside_the_scales_is_no_match(scale, count):
    assert len(houghly.Template(spanner(), scale=(0.9, 1.1)).find(shot(moved(spanner(), 33, scale)))) == count


@pytest.mark.parametrize(
    ("wanted", "reported"), [((-10, 10), -4), ((350, 10), 356), ((0, 360), 356), ((-180, 180), -4), ((700, 720), 716)]
)
def test_an_angle_is_in_the_range_asked_for(wanted, reported):
    found = houghly.Template(open_ring(), angle_deg=wanted).find(shot(moved(open_ring(), -4)))
    assert found["angle_deg"] == pytest.approx([reported], abs=0.1)


@pytest.mark.parametrize("sigma", [3, 5, 7])
def test_a_defocused_copy_is_found(sigma):
    found = houghly.Template(spanner()).find(shot(moved(spanner(), 40), sigma, 3))
    assert found["angle_deg"] == pytest.approx([40], abs=2)


def test_a_tight_crop_finds_notes_on_a_staff():
    head = cv2.ellipse(np.full((20, 29), 255, np.uint8), (14, 11), (16, 11), -35, 0, 360, 0, -1)
    scene, places = np.full((300, 640), 255, np.uint8), [(70 + 70 * k, 121 + int(k % 5 * 10.5)) for k in range(8)]
    for y in range(100, 200, 21):
        scene[y - 1 : y + 1, 30:610] = 0
    for x, y in places:
        cv2.ellipse(scene, (x, y), (14, 10), -20, 0, 360, 0, -1, cv2.LINE_AA)
        scene[y - 70 : y - 2, x + 12 : x + 15] = 0
    found = np.sort(houghly.Template(head, angle_deg=(0, 0)).find(scene), order="x")
    assert np.c_[found["x"], found["y"]] == pytest.approx(np.array(places), abs=3)


def test_extra_edges_and_lost_contrast_cost_score_but_dim_light_does_not(device):
    scene = np.full((170, 200), 240, np.uint8)
    for index, (label, ink) in enumerate([("Save As", 20), ("Save", 20), ("Save", 212)]):
        cv2.rectangle(scene, (30, 20 + 45 * index), (140, 50 + 45 * index), max(ink, 120), 1)
        cv2.putText(scene, label, (42, 40 + 45 * index), 0, 0.5, ink, 1, cv2.LINE_AA)
    template = houghly.Template(scene[61:100, 26:145], angle_deg=(0, 0))
    longer, same, faint = scores = np.sort(template.find(scene, min_score=0.6, device=device), order="y")["score"]
    assert same > 0.95
    assert max(longer, faint) < same - 0.05
    dim = np.sort(template.find(scene / 1000, min_score=0.6, device=device), order="y")
    assert dim["score"] == pytest.approx(scores, abs=0.03)


def test_an_icon_matches_no_faint_rules():
    icon = cv2.rectangle(np.full((28, 28), 245, np.uint8), (5, 5), (22, 22), 40, 2)
    icon[13:15, 9:19] = 40
    page = np.full((240, 320), 245, np.uint8)
    page[::18], page[:, ::18] = 225, 225
    page[100:128, 150:178] = icon
    (found,) = houghly.Template(icon).find(page)
    assert (found["x"], found["y"]) == pytest.approx((163.5, 113.5), abs=0.5)


def test_no_spanner_is_in_the_sample_photographs():
    photos = [houghly.read(ROOT / "samples" / name) for name in ("rocket.jpg", "camera.png", "coins.png", "brick.png")]
    assert not any(map(len, houghly.Template(spanner(), scale=(0.8, 1.2)).find(photos)))


def test_max_overlap_decides_between_crossed_parts():
    template, scene = (
        houghly.Template(spanner()),
        shot(np.maximum(moved(spanner(), 20), moved(spanner(), 100, to=(175, 150)))),
    )
    assert [len(template.find(scene, max_overlap=share)) for share in (None, 0.5, 0)] == [2, 2, 1]
    with pytest.raises(houghly.Error, match=r"^max_overlap"):
        template.find(scene, max_overlap=1.5)


def test_templates_compete_for_an_object():
    templates, scene = [houghly.Template(letter(text)) for text in "FE"], shot(np.hstack([*map(letter, "EFE")]))

    def columns(**options):
        return [sorted(found["x"] // 80) for found in houghly.find_each(templates, scene, min_score=0.4, **options)]

    assert columns() == [[0, 1, 2], [0, 1, 2]]
    assert columns(compete=True) == [[1], [0, 2]]
    assert [len(found) for found in columns(compete=True, limit=1)] == [1, 1]


def test_a_faint_texture_is_taught_but_little_of_it_is_drawn():
    part = np.full((200, 200), 20, np.uint8)
    part[20:180, 20:180] = 200 + 40 * (np.arange(160) // 4 % 2)
    template = houghly.Template(shot(part), angle_deg=0, low=5, high=10)
    is_painted = np.ptp(houghly.draw(part, template.find(shot(part)), template=template), axis=2) > 0
    assert is_painted[15:25, 30:170].any(axis=0).all()
    assert is_painted[30:170, 30:170].mean() < 0.2 < (template.edges[30:170, 30:170] > 0).mean()


def test_the_taught_edges_are_a_map():
    part, mask = letter("F"), np.broadcast_to(np.arange(80) < 40, (90, 80))
    taught = houghly.Template(part, mask=mask).edges
    assert (taught.shape, taught.dtype) == (part.shape, np.uint8)
    assert taught[:, :40].sum() > 100 * 255
    assert not taught[:, 40:].any()
    assert cv2.dilate(houghly.edges(part), np.ones((3, 3)))[taught > 0].all()
