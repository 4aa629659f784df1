"""What a user who comes from OpenCV or pandas writes without looking it up."""

import json
import pickle
import re
import subprocess
import sys

import cv2
import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import ROOT, assert_same

SAMPLES = ROOT / "samples"
RED, BLUE, GREEN = (255, 0, 0), (0, 0, 255), (0, 255, 64)
Y, X = np.mgrid[:120, :300]
RINGS = [(40, 8.4), (120, 21.5), (220, 40.0)]
DISCS = np.uint8(200 * sum(np.clip(r + 0.5 - np.hypot(X - x, Y - 60), 0, 1) for x, r in RINGS))


def sample(name, **keywords):
    return houghly.read(SAMPLES / name, **keywords)


def command(*arguments):
    run = subprocess.run([sys.executable, "-m", "houghly", *map(str, arguments)], capture_output=True, text=True)
    return json.loads(run.stdout)["shapes"] if run.stdout else run.stderr


def columns_in(picture, colour):
    return np.flatnonzero((picture == colour).all(axis=2).any(axis=0))


@pytest.mark.parametrize("find", [houghly.circles, houghly.ellipses])
@pytest.mark.parametrize(
    ("radius", "kept"),
    [(8, [0]), (np.float32(20), [1]), (30, []), ((15, None), [1, 2]), ([None, 30], [0, 1]), ((None, None), [0, 1, 2])],
)
def test_a_radius_may_be_one_number_or_have_an_open_end(find, radius, kept):
    sizes = np.sort(find(DISCS, radius=radius)["r" if find is houghly.circles else "a"])
    assert sizes == pytest.approx([RINGS[index][1] for index in kept], abs=0.2)


def test_a_batch_takes_a_number_for_each_image_unless_they_could_be_a_range():
    found = houghly.circles([DISCS] * 3, radius=[8, (30, None), None])
    assert list(map(len, found)) == [1, 1, 3]
    with pytest.raises(houghly.Error, match="write a range as a tuple"):
        houghly.circles([DISCS] * 2, radius=[8, 40])


@pytest.mark.parametrize("name", ["circles", "ellipses"])
@pytest.mark.parametrize(("least", "expected"), [(15, [30, 300]), (100, [300]), (280, [300]), (350, [])])
def test_windows_take_an_open_end(tmp_path, name, least, expected):
    y, x = np.mgrid[:700, :900]
    rims = [np.clip(r + 0.5 - np.hypot(x - cx, y - 350), 0, 1) for cx, r in [(40, 8), (130, 30), (560, 300)]]
    PIL.Image.fromarray(np.uint8(200 * sum(rims))).save(tmp_path / "discs.tif")
    plan = houghly.Windows(tmp_path / "discs.tif", name, window=512, radius=(least, None), color=False)
    sizes = pickle.loads(pickle.dumps(plan)).run()["r" if name == "circles" else "a"]
    assert np.sort(sizes) == pytest.approx(expected, abs=0.5)


def test_one_angle_of_lines_keeps_what_is_measured():
    page = np.uint8(200 * np.clip(Y - 60 + X * np.tan(np.radians(0.7)), 0, 1) * (X > 50) + 20)
    assert houghly.lines(page, theta_range_deg=90)["theta_deg"] == pytest.approx([89.3], abs=0.05)


def test_a_template_takes_one_angle_and_open_scales():
    part = sample("spanner.png")
    scene = np.pad(np.vstack([part, part[::-1, ::-1]]), 20, mode="edge")
    upright = pickle.loads(pickle.dumps(houghly.Template(part, angle_deg=0, scale=1)))
    assert upright.find(scene)["angle_deg"].tolist() == [0]
    larger = cv2.resize(scene, None, fx=1.5, fy=1.5)
    found = houghly.Template(part, angle_deg=180, scale=(1.2, None)).find(larger)
    assert found["scale"] == pytest.approx([1.5], abs=0.01)


def test_a_model_takes_them_too_and_has_a_center():
    mesh = [(0, 0, 0), (90, 0, 0), (0, 60, 0), (0, 0, 40)], [(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3)]
    model = houghly.Model(mesh, distance=400, view=(0, 0, 1), view_angle_deg=(None, 20))
    assert (
        model.view_count == houghly.Model(mesh, distance=(400, 400), view=(0, 0, 1), view_angle_deg=(0, 20)).view_count
    )
    assert_same(model.center, model.centre)
    endless = pickle.loads(pickle.dumps(houghly.Model(mesh, distance=(400, None), view=(0, 0, 1), view_angle_deg=0)))
    assert len(endless.find(np.zeros((60, 80), np.uint8))) == 0


def test_one_number_is_the_most_that_a_video_turns_either_way():
    image = sample("camera.png")
    frames = [cv2.warpAffine(image, cv2.getRotationMatrix2D((256, 256), turn, 1), (512, 512)) for turn in (0, -3)]
    _, motion = houghly.cuts([frame[150:350, 150:350] for frame in frames], angle_deg=5, scale=1.05, motion=True)
    assert motion["angle_deg"] == pytest.approx([357], abs=0.2)


def test_colour_has_both_spellings():
    assert_same(sample("rocket.jpg", color=True), sample("rocket.jpg", colour=True))
    assert sample("rocket.jpg", color=True).ndim == 3
    rows = houghly.circles(DISCS)
    assert_same(houghly.draw(DISCS, rows, color="red"), houghly.draw(DISCS, rows, colour=RED))


def test_each_row_may_have_its_colour():
    rows = np.sort(houghly.circles(DISCS), order="x")
    picture = houghly.draw(DISCS, rows, color=["red", "#0000ff", np.array(GREEN)], width=3)
    for colour, (x, r) in zip([RED, BLUE, GREEN], RINGS, strict=True):
        assert columns_in(picture, colour)[[0, -1]] == pytest.approx([x - r - 1, x + r + 1], abs=1)


def test_labels_are_numbers_a_field_or_texts():
    rows = np.sort(houghly.circles(DISCS), order="x")
    numbered = houghly.draw(DISCS, rows, labels=True)
    assert_same(numbered, houghly.draw(DISCS, rows, labels=["0", "1", "2"]))
    assert_same(houghly.draw(DISCS, rows, labels="x"), houghly.draw(DISCS, rows, labels=["40.00", "120.0", "220.0"]))
    changed = (numbered != houghly.draw(DISCS, rows, labels=False)).any(axis=(0, 2))
    assert changed[[40, 120, 220]].all()
    assert not changed[[80, 170]].any()


@pytest.mark.parametrize("name", ["circles", "ellipses", "lines", "segments", "contours", "iris", "Template"])
def test_a_data_frame_is_drawn_as_its_array_is(name):
    pd = pytest.importorskip("pandas")
    image = sample({"iris": "eye.jpg", "Template": "spanners.jpg"}.get(name, "cups.jpg"))
    rows = (houghly.Template(sample("spanner.png")).find if name == "Template" else getattr(houghly, name))(image)
    frame = pd.DataFrame(rows).drop(columns="score", errors="ignore").assign(note="text")
    assert len(rows)
    assert_same(houghly.draw(image, frame, labels=True), houghly.draw(image, rows, labels=True))


def test_a_data_frame_is_labelled_by_its_index_and_must_be_of_one_image():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(houghly.circles(DISCS))
    assert_same(houghly.draw(DISCS, frame[1:], labels=True), houghly.draw(DISCS, frame[1:], labels=[1, 2]))
    assert_same(houghly.draw(DISCS, frame.iloc[0]), houghly.draw(DISCS, frame[:1]))
    assert_same(houghly.draw(DISCS, frame[:0], color=[], labels="r"), np.dstack([DISCS] * 3))
    with pytest.raises(houghly.Error, match=re.escape("table[table['source'] == 'a']")):
        houghly.draw(DISCS, frame.assign(source=["a", "a", "b"]))


def test_a_large_picture_stays_legible_when_it_is_shrunk():
    blank, edge_map = np.zeros((1000, 4000), np.uint8), np.zeros((1000, 4000), bool)
    edge_map[:, 2001] = True
    match = {"x": 2000, "y": 500, "angle_deg": 0, "scale": 1}
    for result, least_width in [(edge_map, 1), (match, 20)]:
        shrunk = cv2.resize(houghly.draw(blank, result), (1000, 250), interpolation=cv2.INTER_AREA)
        assert (shrunk[..., 1] > 200).any(axis=0).sum() >= least_width


def test_clouds_come_in_batches():
    track = np.arange(50)[:, None] * [1.0, 0.5, 0.25]
    for clouds in ([track, track + 7], np.stack([track, track + 7])):
        for rows, cloud in zip(houghly.lines3d(clouds), clouds, strict=True):
            assert_same(rows, houghly.lines3d(cloud))


@pytest.mark.parametrize(
    ("size", "origin", "heading"),
    [(1e-9, 0, "x,y,z"), (1, (512345.6, 5412345.6, 300), "x,y,z"), ((1e-5, 1e-5, 1), (11.5, 48.1, 500), "lon,lat,z")],
)
def test_a_table_keeps_the_digits_of_a_cloud_in_any_unit(tmp_path, size, origin, heading):
    path = tmp_path / "cloud.csv"
    points = np.arange(50)[:, None] * np.array([1 / 3, 1 / 13, 1 / 9]) * size + origin
    np.savetxt(path, points, delimiter=",", header=heading, comments="")
    (row,), (written,) = houghly.lines3d(path), command("lines3d", path)
    for axis, extent in zip("xyz", np.ptp(points, axis=0), strict=True):
        assert written[f"{axis}2"] == pytest.approx(row[f"{axis}2"], abs=3e-6 * extent, rel=0)
    assert written["y2"] != row["y2"]


@pytest.mark.parametrize("pixel_size", [1, 0.05, 6.5e-7, 30])
def test_a_table_has_thousandths_of_a_pixel_in_any_unit(pixel_size):
    rows = houghly.circles(sample("coins.png"))
    written = command("circles", SAMPLES / "coins.png", "--pixel-size", pixel_size)
    assert [row["r"] / pixel_size for row in written] == pytest.approx(rows["r"], abs=5.1e-4)
    assert max(len(f"{row['r']:.13e}".split("e")[0].rstrip("0")) for row in written) <= len("12.3456")


def test_a_table_keeps_the_digits_of_errors_and_limits():
    rows = houghly.Plan(SAMPLES / "plate.toml").inspect(sample("plates.jpg", color=True))
    written = command("measure", SAMPLES / "plates.jpg", "--plan", SAMPLES / "plate.toml")
    seen = [own for own in written if own["value"] is not None]
    for row, own in zip(rows[~np.isnan(rows["value"])], seen, strict=True):
        assert own["error"] == pytest.approx(row["error"], rel=0.01)
        assert own["value"] == pytest.approx(row["value"], abs=0.01 * row["error"])
    assert [own["upper"] for own in written[:4]] == [4.05, 2.06, 9.11, 9.1]


MISTAKES = {
    "houghly.circles(image, cv2.HOUGH_GRADIENT, 1, 20)": "as in circles(image, radius=(10, 40))",
    "houghly.circles(image, minRadius=10)": "use radius=",
    "houghly.circles(image, param2=30)": "use min_score=, from 0 to 1",
    "houghly.circles(image, dp=1)": "leave it out",
    "houghly.circles(image, raduis=9)": "did you mean 'radius'?",
    "houghly.circles(image, nonsense=9)": "include radius, polarity",
    "houghly.circles(image, radius=(10, 0))": "leave the end open",
    "houghly.circles('coins.png')": "houghly.read(path)",
    "houghly.circles(None)": "cv2.imread",
    "houghly.circles(cv2.UMat(image))": ".get()",
    "houghly.circles(image, mask=(0, 0, 50, 50))": "image[y:y + h, x:x + w]",
    "houghly.read(SAMPLES)": "read each file",
    "houghly.read(SAMPLES / 'film.mp4')": "VideoCapture",
    "houghly.draw(image, rows, (0, 255, 0))": "color='red'",
    "houghly.Template(image).find(image, cv2.TM_CCOEFF)": "as in find(scene, limit=1)",
    "houghly.edges(image, 50, 150)": "low=50, high=150",
    "houghly.lines(image, threshold=100)": "use min_votes=",
    "houghly.lines(image, minLineLength=100)": "use `segments`",
    "houghly.segments(image, maxLineGap=3)": "use max_gap=",
    "houghly.HoughCircles": "use houghly.circles(image)",
    "houghly.cv2.HoughLinesP": "use houghly.segments(image)",
    "houghly.read('coins.png', 0)": "color=True",
    "houghly.read('coins.png', color=True, colour=True)": "not both",
    "houghly.Template(image, min_score=0.5)": "give it to `find`",
    "houghly.Template(image).find(image, angle_deg=0)": "give it to `Template(...)`",
    "houghly.Model('cup.obj', cameraMatrix=np.eye(3))": "use camera=",
    "houghly.draw(rows, image)": "the image comes first",
    "houghly.draw(image, rows, thickness=2)": "use width=",
    "houghly.draw(image, rows, width=-1)": "from 0.1 to 200",
    "houghly.draw(image, rows, color=(1.0, 0.0, 0.0))": "integers from 0 to 255",
    "houghly.draw(image, rows, color=['red'])": "one for each row: 3, not 1",
    "houghly.draw(image, rows, labels='radius')": "(x, y, r, score)",
    "houghly.draw(image, np.ones((1, 5, 3)))": "rows with named fields",
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_an_error_says_what_to_do_next(mistake):
    with pytest.raises((houghly.Error, TypeError, AttributeError), match=re.escape(MISTAKES[mistake])):
        eval(mistake, globals(), {"image": DISCS, "rows": houghly.circles(DISCS)})


def test_many_labels_leave_a_large_picture_in_view():
    x, y = np.mgrid[100:4000:160, 100:3000:200].reshape(2, -1)
    drawn = houghly.draw(np.zeros((3000, 4000), np.uint8), {"x": x, "y": y, "r": np.full(len(x), 22)}, labels=True)
    assert 0.02 < drawn.any(axis=2).mean() < 0.07


def test_a_list_of_rows_is_labelled_by_a_field():
    image, rows = np.zeros((60, 90), np.uint8), [{"x": 20, "y": 30, "r": 9}, {"x": 60, "y": 30, "r": 12}]
    by_field = houghly.draw(image, rows, labels="r", color=(0, 0, 255.0))
    assert np.array_equal(by_field, houghly.draw(image, rows, labels=[9, 12], color=(0, 0, 255)))
