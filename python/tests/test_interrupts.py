"""Ctrl-C, and readers that leave."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import houghly
from scenes import WEDGE, assert_same, facets, wedge_scene

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")


@contextmanager
def alarms(stop_at=None):
    """Counts the turns that a handler gets. A call that gave it none would leave it one, at its end."""
    turns = []

    def handler(*_):
        turns.append(None)
        if len(turns) == stop_at:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 0.05)

    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        yield turns
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def circles():
    image = facets(0, 600, 800)
    return houghly.circles, image, [image] * 20_000


def poses():
    scene = wedge_scene()
    find = houghly.Model(WEDGE[0], camera=WEDGE[1], distance=(280, 340)).find
    return find, scene, [np.tile(scene, (2, 2, 1))] * 500


def cloud():
    points = np.random.default_rng(0).normal(size=(3_000_000, 3))
    return houghly.lines3d, np.arange(50)[:, None] * [1.0, 0.5, 0.0], points


@pytest.mark.parametrize("prepare", [circles, poses, cloud])
def test_a_handler_that_raises_stops_a_long_call_and_leaves_no_trace(prepare, device):
    function, short, long = prepare()
    expected = function(short, device="cpu")
    with pytest.raises(KeyboardInterrupt), alarms(stop_at=4):
        function(long, device=device)
    assert_same(function(short, device=device), expected)


def test_a_handler_that_returns_does_not_stop_a_call():
    image, turns, count = facets(1, 300, 400), [], 20
    expected = houghly.circles(image)
    while len(turns) < 3:
        count *= 2
        assert count < 100_000
        with alarms() as turns:
            found = houghly.circles([image] * count)
        assert all(rows.tobytes() == expected.tobytes() for rows in found)


@pytest.fixture
def command(tmp_path):
    PIL.Image.fromarray(facets(0)).save(tmp_path / "picture.png")
    environment = {**os.environ, "PYTHONPATH": str(Path(houghly.__file__).resolve().parents[1])}
    run = partial(subprocess.run, cwd=tmp_path, env=environment, timeout=60)
    return lambda line, **streams: run(["sh", "-c", f'"$0" -m houghly {line}', sys.executable], **streams)


def test_the_command_is_quiet_when_its_reader_has_left(command):
    read_end, write_end = os.pipe()
    os.close(read_end)
    run = command("lines picture.png", stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (run.returncode, run.stderr) == (0, b"")


def test_no_message_ends_up_in_the_table_when_standard_error_is_closed(command, tmp_path):
    assert command("lines missing.png picture.png -o table.jsonl 2>&-").returncode == 1
    lines = (tmp_path / "table.jsonl").read_text().splitlines()
    assert [json.loads(line)["source"] for line in lines] == ["missing.png", "picture.png"]
