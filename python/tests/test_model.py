"""`Model` and `PoseMap`."""

import json
import pickle
import subprocess
import sys
from itertools import product

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import WEDGE, assert_same, wedge_scene

MESH, K, ROTATION, TRANSLATION = WEDGE
OPTIONS = {"camera": K, "distance": (280, 380), "view": (-1, -2, -2), "view_angle_deg": (0, 40)}
SCENE = wedge_scene()
ROW = np.dtype([("rotation", float, (3, 3)), ("translation", float, 3), ("score", float)])
TRUTH = np.array([(ROTATION, TRANSLATION, 1)], ROW)


@pytest.fixture(scope="module")
def model():
    return houghly.Model(MESH, **OPTIONS)


@pytest.fixture(scope="module")
def found(model):
    return model.find(SCENE, device="cpu")


@pytest.fixture
def path(tmp_path):
    lines = [f"v {x} {y} {z}" for x, y, z in MESH[0]] + [f"f {a} {b} {c}" for a, b, c in MESH[1] + 1]
    (tmp_path / "wedge.obj").write_text("\n".join(lines))
    return tmp_path / "wedge.obj"


def pixels(points):
    rays = (points @ ROTATION.T + TRANSLATION) @ K.T
    return rays[..., :2] / rays[..., 2:]


def test_the_pose_is_found_on_every_device(model, found, device):
    assert found.dtype == ROW
    np.testing.assert_allclose(found[0]["rotation"], ROTATION, atol=0.05)
    np.testing.assert_allclose(found[0]["translation"], TRANSLATION, atol=6)
    assert_same(model.find(SCENE, device=device), found)


def test_a_batch_has_options_and_errors_for_each_scene(model, found):
    masks = [None, np.zeros(SCENE.shape[:2]), None]
    first, masked, bad = model.find([SCENE, SCENE, np.zeros(3)], limit=[1, None, None], mask=masks, errors="return")
    assert_same(first, found[:1])
    assert (len(masked), bad.index) == (0, 2)


def test_a_pickle_outlives_the_file(path, found):
    assert houghly.Model(str(path), **OPTIONS).radius == houghly.Model(MESH, **OPTIONS).radius
    model = houghly.Model(path, **OPTIONS)
    path.unlink()
    assert_same(pickle.loads(pickle.dumps(model)).find(SCENE), found)


def test_the_command_finds_the_same(path, found):
    PIL.Image.fromarray(SCENE).save(path.with_suffix(".png"))
    options = "--camera 300,300,99.5,79.5 --distance 280:380 --view -1,-2,-2 --view-angle-deg 0:40"
    command = [sys.executable, "-m", "houghly", "pose", path.with_suffix(".png"), "--mesh", path, *options.split()]
    shapes = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["shapes"]
    for name in ROW.names:
        assert np.array([shape[name] for shape in shapes]) == pytest.approx(found[name], abs=1e-4)


def test_the_map_holds_a_rough_pose_at_the_objects_centre(model):
    (pose_map,) = model.map([SCENE])
    assert (pose_map.score.shape, pose_map.score.dtype) == (SCENE.shape[:2], np.float32)
    y, x = np.unravel_index(pose_map.score.argmax(), pose_map.score.shape)
    assert np.hypot(*(pixels(model.centre) - (x, y))) < 12
    row = pose_map.pose(x, y)
    assert (row.dtype, row["score"]) == (ROW, pose_map.score[y, x])
    assert model.map(np.zeros_like(SCENE)).pose(x, y) is None
    for x, y in [(200, 0), (0, -1), (0.5, 0)]:
        with pytest.raises(houghly.Error, match=r"^[xy]: "):
            pose_map.pose(x, y)


def test_a_cube_is_measured():
    corners = np.array(list(product((3, 5), repeat=3)))
    quads = np.array([(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)])
    cube = houghly.Model([corners, np.r_[quads[:, :3], quads[:, [0, 2, 3]]]])
    assert (*cube.centre, cube.radius) == pytest.approx((4, 4, 4, np.sqrt(3)))
    assert cube.symmetries.shape == (24, 3, 3)
    assert 0 < cube.view_count < houghly.Model(MESH).view_count


def test_the_outline_reaches_every_corner(model):
    gaps = np.linalg.norm(model.outline(TRUTH[0])[:, None] - pixels(MESH[0]), axis=2)
    assert gaps.min(0).max() < 2


def test_without_a_camera_an_outline_needs_the_scenes_shape():
    model, focal = houghly.Model(MESH), 100 / np.tan(np.radians(30))
    assumed = houghly.Model(MESH, camera=(focal, focal, 99.5, 79.5))
    np.testing.assert_allclose(model.outline(TRUTH, SCENE.shape), assumed.outline(TRUTH), atol=1e-3)
    for shape in (None, (0, 5), 7):
        with pytest.raises(houghly.Error, match=r"^shape: "):
            model.outline(TRUTH, shape)


@pytest.mark.parametrize("camera", [K.tolist(), np.asfortranarray(K, np.float32), K.ravel(), (300, 300, 99.5, 79.5)])
def test_the_forms_of_a_camera_agree(model, camera):
    assert_same(houghly.Model(MESH, **OPTIONS | {"camera": camera}).outline(TRUTH), model.outline(TRUTH))


@pytest.mark.parametrize("shape", [(4,), (1, 5), (8, 1), (1, 14)])
def test_distortion_is_opencvs_and_is_pickled(model, shape):
    cv2 = pytest.importorskip("cv2")
    terms = np.r_[-0.4, 0.2, 0.01, -0.02, 0.3, 0.1, -0.2, 0.5, np.zeros(6)][: np.prod(shape)].reshape(shape)
    bent = pickle.loads(pickle.dumps(houghly.Model(MESH, **OPTIONS, distortion=terms)))
    rays = np.insert(model.outline(TRUTH), 2, 1, axis=1) @ np.linalg.inv(K).T
    expected, _ = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), K, terms)
    np.testing.assert_allclose(bent.outline(TRUTH), expected.reshape(-1, 2), atol=1e-3)


def test_poses_are_drawn_with_their_axes(model):
    drawing = houghly.draw(SCENE, TRUTH, model=model)
    x, y = pixels(30 * np.eye(3)).round().astype(int).T
    assert drawing[y, x].argmax(1).tolist() == [0, 1, 2]
    behind = np.array([(ROTATION, -TRANSLATION, 1), (ROTATION * np.nan, TRANSLATION, 1)], ROW)
    assert_same(houghly.draw(SCENE, behind, model=model), SCENE)
    with pytest.raises(houghly.Error, match=r"^model: "):
        houghly.draw(SCENE, TRUTH)
    with pytest.raises(houghly.Error, match=r"^result: "):
        houghly.draw(SCENE, houghly.lines(SCENE), model=model)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"camera": K.T}, "camera: it is transposed"),
        ({"camera": K + np.diag([2, 0], 1)}, "camera: it has a skew of 2"),
        ({"camera": 2 * K}, "camera: the matrix must be"),
        ({"camera": np.eye(4)}, "camera: must be a 3x3 matrix"),
        ({"camera": "front"}, "camera: must be an array of numbers"),
        ({"distortion": np.zeros(5)}, "distortion: give the camera"),
        ({"camera": K, "distortion": np.zeros(6)}, "distortion: .* not 6 terms"),
        ({"camera": K, "distortion": np.ones(12)}, "distortion: terms past the eighth"),
        ({"distance": (9, 3)}, "distance: "),
        ({"view": (0, 1)}, "view: must be three numbers"),
        ({"mesh": "missing.stl"}, "cannot read missing.stl"),
        ({"mesh": MESH[0]}, "mesh: must be a path or a pair"),
        ({"mesh": (MESH[0][:, :2], MESH[1])}, "mesh: vertices: the shape"),
        ({"mesh": (MESH[0], MESH[1] + 0.5)}, "mesh: faces: must hold integers"),
        ({"mesh": (MESH[0], MESH[1] - 1)}, "mesh: faces: -1 is not"),
        ({"mesh": (MESH[0], MESH[1] + 1)}, "mesh: a face uses vertex 4"),
        ({"mesh": (MESH[0], [(0, 1, 2), (0, 1)])}, "mesh: faces: "),
        ({"mesh": (MESH[0], [])}, "mesh: it has no faces"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(houghly.Error, match=f"^{message}"):
        houghly.Model(**{"mesh": MESH} | arguments)
