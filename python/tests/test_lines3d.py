import numpy as np
import pytest

import houghly
from scenes import DATA, ROOT, needs_data


def cloud():
    """A line of 100 points and one of 40, at survey coordinates, and a stray point."""
    rng = np.random.default_rng(0)
    lines = np.vstack([rng.random((100, 1)) * [50, 20, 5], rng.random((40, 1)) * [0, 30, 30] + [0, 20, 0]])
    return np.vstack([lines + rng.normal(0, 0.05, lines.shape) + [600_000, 5_000_000, 0], [0, 0, 0]])


def test_rows_and_labels(device):
    rows, labels = houghly.lines3d(cloud(), labels=True, device=device)
    assert rows.dtype.names == ("x1", "y1", "z1", "x2", "y2", "z2", "points", "score")
    assert np.mean(labels == np.repeat([0, 1, -1], [100, 40, 1])) > 0.98
    assert np.bincount(labels[labels >= 0]).tolist() == rows["points"].tolist()
    assert abs(rows["x1"][1] - 600_000) < 0.05
    assert rows.tobytes() == houghly.lines3d(cloud(), device="cpu").tobytes()


def test_any_array_of_real_numbers():
    points = cloud()
    masked = np.ma.masked_array(np.vstack([points, points + 9]), np.arange(6 * len(points)) >= points.size)
    for form in [points.tolist(), np.asfortranarray(points), points.astype(">f8"), masked]:
        assert houghly.lines3d(form).tobytes() == houghly.lines3d(points).tobytes()
    assert len(houghly.lines3d(np.arange(60).reshape(20, 3))) == 1
    assert len(houghly.lines3d([])) == len(houghly.lines3d(np.empty((0, 3)))) == 0


def test_labels_of_a_filtered_file_match_the_file(tmp_path):
    path = tmp_path / "cloud.csv"
    classes = np.repeat([14, 2, 1], [100, 40, 1])
    np.savetxt(path, np.column_stack([cloud(), classes]), delimiter=",", header="x,y,z,classification")
    assert houghly.lines3d(path).tobytes() == houghly.lines3d(cloud()).tobytes()
    for wanted in [2, [2, 9], {2}, np.array([2])]:
        rows, labels = houghly.lines3d(str(path), classes=wanted, labels=True)
        assert len(rows) == 1
        assert set(classes[labels == 0]) == {2}


@pytest.mark.parametrize("names", [None, list("xyz"), list("abc")])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("missing", ["", "#N/A"])
def test_labels_match_the_rows_that_pandas_saved(tmp_path, names, index, separator, missing):
    frame = pytest.importorskip("pandas").DataFrame(cloud(), columns=names).sample(frac=1, random_state=0)
    frame.iloc[[0, 70, -1]] = frame.iloc[[1, 90], 0] = np.nan
    frame.to_csv(tmp_path / "cloud.csv", sep=separator, index=index, na_rep=missing)
    found, expected = (houghly.lines3d(it, labels=True) for it in (tmp_path / "cloud.csv", frame.to_numpy()))
    assert [part.tobytes() for part in found] == [part.tobytes() for part in expected]


def test_columns_are_chosen_by_name_or_number(tmp_path):
    path = tmp_path / "cloud.csv"
    np.savetxt(path, np.column_stack([np.ones(141), cloud()[:, ::-1]]), delimiter=",", header="t,c,b,a", comments="")
    for columns in ["a", "b", "c"], (3, 2, 1), np.array([3, 2, 1]):
        assert houghly.lines3d(path, columns=columns).tobytes() == houghly.lines3d(cloud()).tobytes()


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (np.zeros((5, 2)), {}, r"points: must have shape \(N, 3\), not \(5, 2\)"),
        (np.zeros((5, 3), complex), {}, "points: must be a path or real numbers"),
        ([[1, 2, 3], [4]], {}, "points: "),
        (np.broadcast_to(0.0, (2**31, 3)), {}, "the limit is"),
        (np.zeros((5, 3)), {"tolerance": -1}, "tolerance: "),
        (np.zeros((5, 3)), {"classes": 14}, "classes: an array has none"),
        ("missing.laz", {"classes": 256}, "classes: must be"),
        (np.zeros((5, 3)), {"columns": (0, 1, 2)}, "columns: are for a text file"),
        ("missing.csv", {"columns": "xyz"}, "columns: must be three"),
        ("missing.csv", {"columns": (0, 1, -1)}, "columns: must be three"),
        ("missing.csv", {"columns": range(4)}, "columns: must be three"),
        ("missing.laz", {}, "cannot read missing.laz"),
    ],
)
def test_bad_input_is_named(points, options, message):
    with pytest.raises(houghly.Error, match=message):
        houghly.lines3d(points, **options)


@needs_data
@pytest.mark.parametrize(("name", "count"), [("attpc_a", 3), ("attpc_b", 4), ("synthetic_a", 4), ("synthetic_b", 4)])
def test_the_authors_counts(name, count, device):
    assert len(houghly.lines3d(DATA / "points" / f"{name}.dat", device=device)) == count


@needs_data
def test_the_wires_of_a_power_line(device):
    path = DATA / "points" / "powerline_corridor.laz"
    rows, labels = houghly.lines3d(path, classes=14, labels=True, device=device)
    assert 16 <= len(rows) <= 60
    assert len(labels) == 101_135
    assert 0.95 * 9453 < np.count_nonzero(labels >= 0) <= 9453


def sample_tracks():
    return np.loadtxt(ROOT / "samples/tracks.csv", delimiter=",", skiprows=1)


def test_a_distant_thick_line_changes_no_track():
    pipe = np.linspace([3000] * 3, [4000, 3500, 3200], 300) + np.random.default_rng(0).normal(0, 7, (300, 3))
    found = houghly.lines3d(np.vstack([sample_tracks(), pipe]))
    assert ((found["x1"] < 500).sum(), len(found)) == (6, 7)


@pytest.mark.parametrize("copies", [2, 3, 12])
def test_near_copies_are_evidence_once(copies):
    rng = np.random.default_rng(copies)
    clouds = [np.repeat(cloud, copies, 0) for cloud in (sample_tracks(), rng.uniform(0, 100, (1500, 3)))]
    (tracks, labels), (noise, _) = houghly.lines3d(
        [own + rng.normal(0, 0.01, own.shape) for own in clouds], labels=True
    )
    assert (len(tracks), len(noise)) == (6, 0)
    assert tracks["points"].tolist() == np.bincount(labels[labels >= 0]).tolist()
    assert int(tracks["points"].sum()) == pytest.approx(copies * 600, rel=0.05)


@pytest.mark.parametrize(("share", "scatter"), [(0.1, 0.01), (1, 0.1)])
def test_rare_or_loose_copies_make_no_lines(share, scatter):
    rng, points = np.random.default_rng(0), sample_tracks()
    copies = np.repeat(points[rng.random(len(points)) < share], 4, 0)
    assert len(houghly.lines3d(np.vstack([points, copies + rng.normal(0, scatter, copies.shape)]))) == 6


@pytest.mark.parametrize(("copies", "scatter"), [(5, 0.05), (10, 0.03), (10, 0.01)])
@pytest.mark.parametrize("seed", range(3))
def test_loose_copies_do_not_break_a_line(copies, scatter, seed):
    rng = np.random.default_rng(seed)
    points = np.repeat(rng.random((100, 1)) * [60, 40, 10] + rng.normal(0, 0.05, (100, 3)), copies, 0)
    (found,) = houghly.lines3d(points + rng.normal(0, scatter, points.shape))
    assert found["points"] > 0.9 * len(points)


def test_short_lines_far_apart_are_no_copies():
    rng = np.random.default_rng(0)
    steps = np.arange(12)[:, None]
    lines = [1000 * np.array(place) + steps * rng.normal(size=3) for place in np.ndindex(3, 3, 2)]
    assert len(houghly.lines3d(np.vstack(lines) + rng.normal(0, 0.01, (18 * 12, 3)))) == 18


def test_a_list_of_clouds_is_a_batch():
    points, path = sample_tracks(), ROOT / "samples/tracks.csv"
    expected = houghly.lines3d(points.tolist()).tolist()
    found = houghly.lines3d([points, path, points.tolist()], limit=[None, None, 2])
    assert [rows.tolist() for rows in found] == [expected, expected, expected[:2]]
    bad, missing, good = houghly.lines3d([None, "missing.las", points], errors="return")
    assert (bad.index, missing.index, good.tolist()) == (0, 1, expected)
    with pytest.raises(houghly.Error, match=r"^item 1: points"):
        houghly.lines3d([points, points[:, :2]])
    assert isinstance(houghly.lines3d(points[:, :2], errors="return"), houghly.Error)
