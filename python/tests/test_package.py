"""The command, the stubs and the examples in docstrings."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import houghly
from manual import run_session
from scenes import ROOT, assert_same, facets, step

COMMAND = [sys.executable, "-m", "houghly"]
FUNCTIONS = [
    value
    for module in (houghly, houghly.cv2)
    for name in module.__all__
    if callable(value := getattr(module, name))
    and (value in (houghly.Model, houghly.Outlines, houghly.Template, houghly.Windows) or not isinstance(value, type))
]


@pytest.fixture
def picture(tmp_path, monkeypatch):
    """A working directory with the file that the examples read."""
    monkeypatch.setenv("PYTHONPATH", str(Path(houghly.__file__).resolve().parents[1]))
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(facets(0, 240, 320)).save("picture.png")
    yield "picture.png"
    houghly.set_threads(os.cpu_count())


def test_devices_can_be_passed_back():
    listed = houghly.devices()
    assert [str(info) for info in listed] == ["cpu", *(f"cuda:{ordinal}" for ordinal in range(len(listed) - 1))]
    for info in listed:
        assert info.name
        assert_same(houghly.edges(step(), device=info), houghly.edges(step(), device="cpu"))


def test_the_command_finds_what_the_function_does(picture):
    output = subprocess.run([*COMMAND, "lines", picture], capture_output=True, check=True).stdout
    found = [shape["rho"] for shape in json.loads(output)["shapes"]]
    assert found == pytest.approx(houghly.lines(houghly.read(picture))["rho"].tolist(), abs=0.01)


@pytest.mark.parametrize(("arguments", "status"), [(["lines", "missing.png"], 1), (["lines", "--nonsense"], 2)])
def test_the_commands_exit_status_is_passed_on(picture, arguments, status):
    assert subprocess.run([*COMMAND, *arguments], capture_output=True).returncode == status


def test_the_command_reports_the_packages_version(picture):
    output = subprocess.run([*COMMAND, "--version"], capture_output=True, check=True, text=True).stdout
    assert output.split() == ["houghly", houghly.__version__]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_the_command(picture):
    # A job that a shell started in the background would hand down an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*COMMAND, "lines", "-"], stdin=subprocess.PIPE, bufsize=0) as command:
        signal.signal(signal.SIGINT, previous)
        # More than a pipe holds, so this returns only once the command is reading.
        command.stdin.write(Path(picture).read_bytes() + bytes(1 << 21))
        command.send_signal(signal.SIGINT)
        assert command.wait(timeout=30) in (-signal.SIGINT, 128 + signal.SIGINT)


def test_the_stubs_match_the_module(picture):
    pytest.importorskip("mypy")
    command = [sys.executable, "-m", "mypy.stubtest", "--mypy-config-file", "pyproject.toml", "houghly._native"]
    check = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert check.returncode == 0, check.stdout


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_docstring_examples(picture, function):
    run_session(function.__doc__, function.__name__, {"houghly": houghly, "np": np})
