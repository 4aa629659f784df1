"""What follows from the library's registry of detectors."""

import inspect
import pickle
import runpy
import subprocess
import sys

import pytest

import houghly
from houghly import _native
from scenes import ROOT, assert_same, step

GENERATED = [detector["name"] for detector in _native.declarations() if detector["is_generated"]]


def test_the_generated_files_are_up_to_date():
    pytest.importorskip("ruff")
    for path, text in runpy.run_path(ROOT / "python/write_stubs.py")["contents"]().items():
        assert path.read_text() == text, f"{path} is stale: run `cargo xtask stubs`"


@pytest.mark.parametrize(
    ("function", "keyword", "default"),
    [
        (houghly.edges, "sigma", 1.0),
        (houghly.segments, "sigma", 0.6),
        (houghly.lines, "theta_range_deg", (0, 180)),
        (houghly.circles, "norm", "l2"),
        (houghly.circles, "radius", None),
        (houghly.unwrap_iris, "width", 512),
        (houghly.cuts, "angle_deg", (-30, 30)),
        (houghly.lines3d, "min_points", 8),
        (houghly.Template, "scale", (1, 1)),
        (houghly.Model.find, "exhaustive", False),
    ],
)
def test_help_shows_the_real_defaults(function, keyword, default):
    assert inspect.signature(function).parameters[keyword].default == default
    assert f"\n    {keyword}: " in function.__doc__


@pytest.mark.parametrize("name", GENERATED)
def test_a_function_behaves_as_any_other(name):
    function = getattr(houghly, name)
    assert pickle.loads(pickle.dumps(function)) is function
    assert_same(function(image=step()), function(step()))
    with pytest.raises(TypeError, match="multiple values"):
        function(step(), image=step())
    with pytest.raises(TypeError, match="positional"):
        function(step(), step())


@pytest.mark.parametrize("name", GENERATED)
def test_the_command_has_every_option_of_the_function(name):
    command = [sys.executable, "-m", "houghly", name, "--help"]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    for keyword in inspect.signature(getattr(houghly, name)).parameters.keys() - {"image", "axes", "errors"}:
        assert f"--{keyword.replace('_', '-')} " in text.replace("\n", " ")


@pytest.mark.parametrize("name", [detector["name"] for detector in _native.declarations()])
def test_every_detector_is_in_python_and_the_command(name):
    assert name in houghly.__all__
    # `Outlines` takes polygons, for which the command has no file format.
    if subcommand := {"Template": "match", "Model": "pose", "Outlines": None}.get(name, name):
        subprocess.run([sys.executable, "-m", "houghly", subcommand, "--help"], capture_output=True, check=True)


def test_rows_that_have_no_picture_are_refused_as_such():
    with pytest.raises(houghly.Error, match="only rows of contours, lines"):
        houghly.draw(step(), houghly.cuts([step()]))


def test_declared_rows_are_those_that_come():
    for name in GENERATED:
        assert _native.check_options(name, {}) == getattr(houghly, name)(step()).dtype
    assert _native.check_options("cuts", {}) == houghly.cuts([step()]).dtype
