"""Pickles that version 0.1.0 wrote still open, and find what they did."""

import pickle

import numpy as np
import pytest

import houghly
from scenes import ROOT, assert_same


def load(name):
    return pickle.loads((ROOT / f"python/tests/data/{name}.pickle").read_bytes())


def test_a_template():
    template = load("template")
    image = template.__reduce__()[0].keywords["image"][..., 0]
    found = template.find(np.pad(np.rot90(image), 20, mode="edge"), limit=1)[0]
    assert [found["x"], found["y"], found["angle_deg"], found["scale"]] == pytest.approx([49.5, 99.5, 90, 1], abs=0.2)
    assert "scale=(0.8, 1.2)" in repr(template)


def test_outlines():
    edge_map = np.zeros((20, 30), bool)
    edge_map[5, 10:13] = edge_map[5:8, 12] = True
    assert load("outlines").find(edges=edge_map, limit=1).tolist() == [(10, 5, 0, 1.0)]


def test_a_model():
    scene = houghly.read(ROOT / "samples/cups.jpg", colour=True)
    anew = houghly.Model(ROOT / "samples/cup.obj", camera=(600, 600, 319.5, 239.5), distance=(450, 600))
    found = load("model").find(scene, limit=1)
    assert len(found) == 1
    assert_same(found, anew.find(scene, limit=1))


def test_windows(monkeypatch):
    # Its path is relative.
    monkeypatch.chdir(ROOT)
    found = load("windows").run()
    assert len(found) > 0
    assert_same(found, houghly.Windows("samples/survey.tif", "circles", window=256, radius=(10, 80)).run())
