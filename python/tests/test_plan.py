"""Plans: no bad part passes, and no good one fails."""

import csv
import pickle
import subprocess
import sys

import cv2
import numpy as np
import pytest

import houghly
from scenes import ROOT

SHAPES = """[shapes]
bore = { x = 70, y = 70, r = 20 }
top = { x1 = 35, y1 = 25, x2 = 165, y2 = 25 }
bottom = { x1 = 35, y1 = 115, x2 = 145, y2 = 115 }
"""
BORE = 'measure = "diameter"\nof = "bore"\nnominal = 40\ntolerance = 0.5'
TAPER = 'measure = "angle"\nof = ["top", "bottom"]\nnominal = 1\ntolerance = 0.2'
CAMERA = "[camera]\nfx = 500\nfy = 500\ncx = 100\ncy = 70\nrvec = [{}, 0, 0]\ntvec = [0, 0, 500]"


def plate(bore=0.0, taper_deg=1.0, contrast=160):
    """`bore` is the level in the hole, where the ground has 0 and the plate 1."""
    y, x = np.mgrid[:140, :200]
    bottom = 115 + (x - 90) * np.tan(np.radians(taper_deg))
    body = np.clip(0.5 + np.min([x - 20, 180 - x, y - 25, bottom - y, (275 - x - y) / 2**0.5], axis=0), 0, 1)
    levels = body + (bore - 1) * np.clip(20.5 - np.hypot(x - 70, y - 70), 0, 1)
    noise = np.random.default_rng(0).normal(0, 2, x.shape)
    return np.rint(30 + contrast * cv2.GaussianBlur(levels, (0, 0), 1) + noise).clip(0, 255).astype(np.uint8)


@pytest.fixture
def plan(tmp_path):
    def make(check, head="", shapes=SHAPES, name="a"):
        cv2.imwrite(tmp_path / "part.png", plate())
        (tmp_path / "plan.toml").write_text(
            f'template = "part.png"\n{head}\n{shapes}[[checks]]\nname = "{name}"\n{check}'
        )
        return houghly.Plan(tmp_path / "plan.toml")

    return make


def verdicts(plan, *images):
    return [rows["verdict"].item() for rows in plan.inspect(list(images))]


def test_a_plan_gives_every_part_every_check():
    plan, image = (
        pickle.loads(pickle.dumps(houghly.Plan(ROOT / "samples/plate.toml"))),
        houghly.read(ROOT / "samples/plates.jpg"),
    )
    whole, empty = plan.inspect([image, np.zeros_like(image)])
    assert whole["part"].tolist() == empty["part"].tolist() == np.repeat(range(4), 4).tolist()
    assert set(empty["verdict"]) == {"fail"}
    assert np.abs(whole[whole["check"] == "width"]["value"] - 9).max() < 0.01
    red, green, _ = np.int16(plan.draw(image)).transpose(2, 0, 1)
    assert (red - green).max() > 100 < (green - red).max()


def test_a_boss_or_a_mark_is_no_hole_but_a_dim_part_has_one(plan):
    parts = plate(), plate(contrast=50), plate(bore=1.35), plate(bore=0.75)
    assert verdicts(plan(BORE), *parts) == ["pass", "pass", "fail", "fail"]
    lenient = SHAPES.replace("r = 20", 'r = 20, polarity = "any", min_contrast = 0')
    assert verdicts(plan(BORE, shapes=lenient), *parts) == ["pass"] * 4


def test_a_slight_taper_turns_as_on_the_template_and_not_as_its_shapes_were_typed(plan):
    assert verdicts(plan(TAPER), plate(), plate(taper_deg=-1)) == ["pass", "fail"]


@pytest.mark.parametrize("tilt", [0, np.pi])
def test_in_perspective_a_slight_taper_must_say_which_way_it_turns(plan, tilt):
    with pytest.raises(houghly.Error, match=r"line 13.*clockwise"):
        plan(TAPER, CAMERA.format(tilt))
    told = plan(TAPER + "\nclockwise = true", CAMERA.format(tilt))
    assert verdicts(told, plate(), plate(taper_deg=-1)) == ["pass", "fail"]


def test_a_perfect_form_is_surely_not_under_zero(plan):
    assert verdicts(plan('measure = "form"\nof = "bore"\ntolerance = [0, 0.5]'), plate()) == ["pass"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((BORE, "[search]\nlimit = 1"), "line 3.*unchecked"),
        ((BORE, "", SHAPES.replace("165", "37")), "line 5.*shorter"),
        ((BORE + "\nclockwise = true",), "line 13.*only an angle"),
    ],
)
def test_a_mistake_has_its_line(plan, arguments, words):
    with pytest.raises(houghly.Error, match=words):
        plan(*arguments)


def test_a_name_like_a_formula_stays_text(plan, tmp_path):
    plan(BORE, name="-X side")
    command = [sys.executable, "-m", "houghly", "measure", "part.png", "--plan", "plan.toml", "-o", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert [row["check"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == ["'-X side"]
