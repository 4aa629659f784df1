"""`houghly.ray` on two nodes on loopback, against one process."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import houghly
from manual import run_page
from scenes import WEDGE, facets, wedge_scene

# A stray call must not start a cluster with Ray's own defaults, which reach beyond this machine.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
ray = pytest.importorskip("ray")
pq = pytest.importorskip("pyarrow.parquet")

from ray.cluster_utils import Cluster  # noqa: E402

from houghly.ray import Collection, detect  # noqa: E402
from houghly.ray._batches import batches, map_ahead  # noqa: E402
from houghly.ray._cluster import Workers, private_start  # noqa: E402
from houghly.ray._detector import Detector, Reader  # noqa: E402
from houghly.ray._inputs import list_files  # noqa: E402
from houghly.ray._parquet import Output  # noqa: E402
from houghly.ray._table import table_of  # noqa: E402

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray's clusters need Linux")


@pytest.fixture(scope="module")
def environment():
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("PYTHONPATH", f"{Path(houghly.__file__).parents[1]}{os.pathsep}{Path(__file__).parent}")
        yield


@pytest.fixture(scope="module")
def cluster(environment):
    """Each node has a core, and claims a GPU."""
    with private_start():
        nodes = Cluster()
        try:
            for _ in range(2):
                nodes.add_node(num_cpus=1, num_gpus=1, include_dashboard=False, node_ip_address="127.0.0.1")
            ray.init(address=nodes.address)
            assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()


def discs(seed, height=96, width=128, count=2):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    image = facets(seed, height, width) // 2
    for x0, y0, radius in rng.uniform((20, 20, 8), (width - 20, height - 20, 18), (count, 3)):
        image[np.hypot(x - x0, y - y0) < radius] = 230
    return image


def save(path, image):
    PIL.Image.fromarray(image).save(path, format="PNG")
    return str(path)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """A folder's images in order: a broken one and a blank one first, and a half transparent one last."""
    folder = tmp_path_factory.mktemp("photos")
    (folder / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (folder / "notes.txt").write_text("no image")
    alpha = np.repeat(np.uint8([[0, 255]]), 64, axis=1).repeat(96, axis=0)
    return [
        str(folder / "a.png"),
        save(folder / "b.png", np.zeros((40, 40), np.uint8)),
        *(save(folder / f"c{seed:02}.png", discs(seed)) for seed in range(20)),
        save(folder / "d.png", np.dstack([discs(20, count=5), alpha])),
    ]


def as_rows(source, found):
    rows = [{name: row[name].tolist() for name in found.dtype.names} for row in found]
    return [{"source": source, "rank": rank, **row} for rank, row in enumerate(rows)] or [{"source": source}]


def in_one_process(paths, function, colour=False, **options):
    rows = []
    for path in paths:
        try:
            image, mask = houghly.read(path, colour=colour, with_mask=True)
            rows += as_rows(path, function(image, mask=mask, **options))
        except houghly.Error as error:
            rows.append({"source": path, "error": str(error)})
    return rows


def filled(table):
    return [{name: value for name, value in row.items() if value is not None} for row in table.to_pylist()]


def count_edges(image, **options):
    return np.array([(np.count_nonzero(houghly.edges(image, **options)),)], [("edge_pixels", int)])


class Fuse:
    """A `limit` that kills the first worker to use it for a third time."""

    def __init__(self, marker):
        self.marker, self.driver, self.uses = marker, os.getpid(), 0

    def __index__(self):
        self.uses += os.getpid() != self.driver
        if self.uses == 3:
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return 100
            os.kill(os.getpid(), signal.SIGKILL)
        return 100


def test_the_rows_equal_those_of_one_process_though_a_worker_is_killed(cluster, photos, tmp_path):
    output, fuse = tmp_path / "out.parquet", Fuse(tmp_path / "blown")
    summary = detect(Path(photos[0]).parent, "circles", output, radius=[6, 20], limit=fuse, device="cpu")
    expected = in_one_process(photos, houghly.circles, radius=(6, 20), limit=100)
    assert filled(pq.read_table(output)) == expected
    assert summary == (23, sum("rank" in row for row in expected), 1)
    assert summary.shapes > 20
    assert sorted(path.name for path in tmp_path.iterdir()) == ["blown", "out.parquet"]


class Register:
    """A `limit` with which each worker signs in, and then holds its file until `count` workers have."""

    def __init__(self, folder, count):
        self.folder, self.count, self.driver = folder, count, os.getpid()

    def wait_for(self, count):
        deadline = time.monotonic() + 300
        while len(list(self.folder.iterdir())) < count and time.monotonic() < deadline:
            time.sleep(0.1)

    def __index__(self):
        if os.getpid() != self.driver and not (mark := self.folder / str(os.getpid())).exists():
            mark.touch()
            self.wait_for(self.count)
        return 100


def test_workers_spread_to_a_node_that_comes_up_during_the_call(cluster, photos, tmp_path):
    register = Register(tmp_path / "workers", 3)
    register.folder.mkdir()

    with ThreadPoolExecutor(1) as threads:
        call = threads.submit(detect, photos, "lines", tmp_path / "out", limit=register, workers=100, device="cpu")
        register.wait_for(2)
        node = cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1")
        try:
            call.result()
        finally:
            cluster.remove_node(node)
    assert len(list(register.folder.iterdir())) == 3
    assert filled(pq.read_table(tmp_path / "out")) == in_one_process(photos, houghly.lines, limit=100)


def test_a_model_reads_a_dataset_in_colour_on_gpu_workers(cluster, photos, tmp_path):
    mesh, camera, *_ = WEDGE
    model = houghly.Model(mesh, camera=camera, distance=(280, 360), view=(-1, -2, -2), view_angle_deg=(0, 30))
    paths = [photos[0], save(tmp_path / "wedge.png", wedge_scene())]
    summary = detect(ray.data.from_items([{"path": path} for path in paths]), model, tmp_path / "out", workers=1)
    assert filled(pq.read_table(tmp_path / "out")) == in_one_process(paths, model.find, colour=True)
    assert summary.shapes > 0


def test_a_dataset_keeps_its_order_though_its_first_block_is_the_slowest(cluster):
    def first_is_slow(row):
        time.sleep(1 if row["path"] == "0.png" else 0)
        return row

    names = [f"{index}.png" for index in range(4)]
    dataset = ray.data.from_items([{"path": name} for name in names]).map(first_is_slow, num_cpus=0.25)
    assert [file.source for file in list_files(dataset, "images")] == names
    assert not dataset.context.execution_options.preserve_order


def test_windows_give_the_rows_of_one_process(cluster, tmp_path):
    path = str(tmp_path / "raster.tif")
    PIL.Image.fromarray(discs(0, 600, 700, count=30)).save(path)
    plan = houghly.Windows(path, "circles", window=256, radius=(6, 20))
    summary = detect(path, "circles", tmp_path / "out", window=256, radius=(6, 20))
    assert filled(pq.read_table(tmp_path / "out")) == as_rows(path, plan.run())
    assert len(plan) > 4
    assert summary.shapes > 10


def test_a_collection_answers_from_memory_and_reloads_after_a_death(cluster, photos, tmp_path):
    paths = [*photos, save(tmp_path / "gone.png", discs(30))]
    template = houghly.Template(facets(0)[20:80, 30:100], angle_deg=(0, 0))
    outlines = houghly.Outlines([[(step, 0) for step in range(-5, 6)]])
    queries = [
        ("lines", houghly.lines, {"limit": 2}),
        ("segments", houghly.segments, {}),
        ("iris", houghly.iris, {}),
        ("edges", count_edges, {"sigma": 2}),
        (template, template.find, {"min_score": 0.3}),
        (outlines, outlines.find, {"limit": 3}),
    ]
    expected = [in_one_process(paths, function, **options) for _, function, options in queries]
    with Collection(paths) as collection:
        Path(paths[-1]).rename(tmp_path / "away")
        # A lone disc is a pupil whose iris is NaN, which this takes to equal itself.
        np.testing.assert_equal(
            [filled(collection.find(sought, **options)) for sought, _, options in queries], expected
        )
        (tmp_path / "away").rename(paths[-1])

        before = collection.shares()
        assert [share.files for share in before] == [12, 12]
        assert sum(share.gpu_bytes + share.host_bytes for share in before) == 40 * 40 + 23 * 96 * 128
        os.kill(before[1].process, signal.SIGKILL)
        assert filled(collection.find("lines", limit=2)) == expected[0]
        assert [new.process == old.process for new, old in zip(collection.shares(), before, strict=True)] == [1, 0]

        with pytest.raises(houghly.Error, match="has every GPU"):
            detect(paths, "lines", tmp_path / "out")
        with pytest.raises(houghly.Error, match="reads no images"):
            collection.find("cuts")
    with pytest.raises(houghly.Error, match="closed"):
        collection.find("lines")
    assert Workers.plan(None, None) == Workers(2, 2, cores=1, gpus=1)
    assert Workers.plan(1, "cpu") == Workers(1, 1, cores=1, gpus=0)


def test_the_manuals_examples(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page("docs/ray.md")


def test_earlier_output_is_kept_unless_asked(cluster, photos, tmp_path):
    output = tmp_path / "out.parquet"
    assert detect([], "circles", output) == (0, 0, 0)
    assert pq.read_schema(output).names == ["source", "rank", "x", "y", "r", "score", "error"]
    with pytest.raises(houghly.Error, match="overwrite=True"):
        detect([], "edges", output)
    detect([], "edges", output, overwrite=True)
    assert pq.read_schema(output).names == ["source", "rank", "edge_pixels", "error"]
    for taken in photos[1], tmp_path:
        with pytest.raises(houghly.Error, match="not a Parquet file"):
            detect(photos, "edges", taken, overwrite=True)


def test_a_failed_run_leaves_nothing(tmp_path):
    def tables():
        yield schema.empty_table()
        raise KeyboardInterrupt

    schema = Detector("lines", {}).schema
    with pytest.raises(KeyboardInterrupt):
        Output(tmp_path / "out", overwrite=False).write(schema, tables(), 1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("detector", "options", "message"),
    [
        ("squares", {}, "detector"),
        ("circles", {"radius": (9, 5)}, "radius"),
        ("edges", {"sigma": -1}, "sigma"),
        ("cuts", {"min_score": 2}, "min_score"),
        ("cuts", {"motion": True}, "motion"),
        ("cuts", {"page": 1}, "page"),
        ("lines3d", {"tolerance": -1}, "tolerance"),
        ("lines3d", {"classes": 300}, "classes"),
        ("lines3d", {"columns": ["x", "y"]}, "columns"),
        ("lines", {"band": -1}, "band"),
        ("lines", {"workers": 0}, "workers"),
        ("lines", {"device": "cuda:1"}, "device"),
        ("segments", {"window": 256}, "one raster"),
        ("lines", {"output": "no/such/folder"}, "output"),
        ("lines", {"inputs": [None]}, "inputs"),
    ],
)
def test_options_are_checked_before_ray_starts(monkeypatch, photos, tmp_path, detector, options, message):
    monkeypatch.setattr("houghly.ray._cluster.connect", lambda: pytest.fail("connected"))
    with pytest.raises(houghly.Error, match=message):
        detect(**{"inputs": photos, "detector": detector, "output": tmp_path / "out"} | options)
    assert list(tmp_path.iterdir()) == []


def as_a_worker_would(inputs, sought, **options):
    detector, reader = Detector(sought, options), Reader(colour=False, page=None, band=None)
    files = list_files(inputs, detector.reads)
    if detector.reads == "images":
        outcomes = detector.search_scenes([reader.read(file) for file in files], "cpu")
    else:
        outcomes = [detector.search_file(file, "cpu") for file in files]
    tables = [table_of(detector.schema, file.source, outcome) for file, outcome in zip(files, outcomes, strict=True)]
    return [row for table in tables for row in filled(table)]


def test_batches_are_bounded_and_read_only_a_little_ahead():
    taken = []

    def sizes():
        for size in (3, 3, 20, 1, 1, 1, 1):
            taken.append(size)
            yield size

    with ThreadPoolExecutor(2) as threads:
        cut = batches(map_ahead(threads, int, sizes(), lead=2), int, enough_bytes=5)
        assert (next(cut), len(taken)) == ([3, 3], 4)
        assert list(cut) == [[20], [1, 1, 1, 1]]


def test_a_file_spelled_in_several_ways_is_listed_once(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    save("a.png", facets(0))
    assert [file.source for file in list_files(["a.png", "./a.png", ".", Path.cwd()], "images")] == ["a.png"]


def test_odd_names_stay_text(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in "007", "[a].png", "new\nline.png", os.fsdecode(b"\xff.png"):
        save(name, facets(0))
    rows = as_a_worker_would(["[a].png", b"007", "*.png", "*.jpg", "gone"], "edges")
    assert [row["source"] for row in rows] == ["[a].png", "007", "new\nline.png", "\\xff.png", "*.jpg", "gone"]
    assert ["error" in row for row in rows] == [False] * 4 + [True] * 2


def test_a_truncated_video_keeps_its_edits_beside_the_error(tmp_path):
    frames = b"".join(b"FRAME\n" + facets(seed).tobytes() for seed in [0] * 30 + [1] * 30)
    whole, cut_short = tmp_path / "a.y4m", tmp_path / "b.y4m"
    whole.write_bytes(b"YUV4MPEG2 W128 H96 F25:1 Cmono\n" + frames)
    cut_short.write_bytes(whole.read_bytes()[:-100])
    first, second, failure = as_a_worker_would(tmp_path, "cuts")
    assert [first] == as_rows(str(whole), houghly.cuts(whole))
    assert (second["source"], second["first"], second["kind"]) == (str(cut_short), 30, "cut")
    assert failure.keys() == {"source", "error"}


def test_clouds_are_found_in_folders(tmp_path):
    path = tmp_path / "wire.xyz"
    np.savetxt(path, np.linspace((0, 0, 0), (9, 5, 2), 200) + np.random.default_rng(0).normal(0, 0.01, (200, 3)))
    rows = as_a_worker_would(tmp_path, "lines3d", tolerance=0.1)
    assert rows == as_rows(str(path), houghly.lines3d(path, tolerance=0.1))
    assert rows[0]["points"] == 200
    assert as_a_worker_would(tmp_path, "lines3d", tolerance=0.1, columns=[0, 1, 2]) == rows


def run_python(script, *arguments, **settings):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | settings)


def test_ray_is_optional(environment):
    script = "import sys, houghly; assert 'ray' not in sys.modules; sys.modules['ray'] = None; import houghly.ray"
    assert 'pip install "houghly[ray]"' in run_python(script).stderr.splitlines()[-1]


def test_with_no_cluster_a_private_one_starts(environment, photos, tmp_path):
    script = """
import os, sys, houghly.ray, ray, psutil
os.environ.pop("RAY_USAGE_STATS_ENABLED", None)
houghly.ray.detect(sys.argv[2:], "lines", sys.argv[1], workers=1)
assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
programs = [word for child in psutil.Process().children() for word in child.cmdline()]
assert not ray._common.usage.usage_lib.usage_stats_enabled()
assert any(word.endswith("gcs_server") for word in programs)
assert not any(word.endswith("dashboard.py") for word in programs)
"""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        run = run_python(script, tmp_path / "out", *photos[:3], RAY_TMPDIR=folder)
    assert run.returncode == 0, run.stderr
    assert filled(pq.read_table(tmp_path / "out")) == in_one_process(photos[:3], houghly.lines)
