"""Imports between the library's top-level modules run one way."""

import re
from collections import defaultdict

import pytest

from scenes import ROOT

SOURCE = ROOT / "crates/houghly/src"
UPPER = {"stages", "windows", "declaration", "detectors", "opencv", "registry"}


def first_names(path):
    """The first name of each branch of a path, such as `a` and `d` of `{a::{b, c}, d}`."""
    depth, names = 0, []
    for before, token in re.findall(r"(::)?\s*(\w+|[{}])", path):
        if depth <= 1 and not before and token not in "{}":
            names.append(token)
        depth += (token == "{") - (token == "}")
        if depth == 0:
            break
    return names


def import_graph():
    exports = re.findall(r"^pub use (\w+)::([^;]*);", (SOURCE / "lib.rs").read_text(), re.MULTILINE)
    home = {name: module for module, names in exports for name in re.findall(r"(\w+)(?![\w:])", names)}
    graph = defaultdict(set)
    for path in SOURCE.rglob("*.rs"):
        if path.stem != "lib" and not path.stem.startswith("test"):
            module = path.relative_to(SOURCE).parts[0].removesuffix(".rs")
            code = re.sub(r"//.*", "", path.read_text())
            for rest in re.findall(r"\bcrate::(?=([^;]*))", code):
                graph[module] |= {home.get(name, name) for name in first_names(rest)} - {module}
    return graph


def reached_from(module):
    reached, frontier = set(), {module}
    while frontier := {imported for one in frontier for imported in GRAPH[one]} - reached:
        reached |= frontier
    return reached


GRAPH = import_graph()


def test_the_graph_follows_reexports():
    assert {"engine", "stages", "scene"} <= GRAPH["detectors"]


@pytest.mark.parametrize("module", ["engine", "cpu", "gpu"])
def test_devices_know_no_stage_or_detector(module):
    assert not reached_from(module) & UPPER


def test_stages_know_no_detector():
    assert not reached_from("stages") & UPPER


@pytest.mark.parametrize("module", sorted(UPPER))
def test_no_cycle_passes_through(module):
    assert module not in reached_from(module)
