"""Saving figures and writing them into the page."""

from pathlib import Path

import pytest

from bench import report, results
from bench.__main__ import PAGE
from bench.features import SECTIONS
from bench.results import FAILED, MISSED, Row, Table

TEXT = "Top\n<!-- begin cpu -->\nold\n<!-- end cpu -->\nBottom\n"
ROWS = [Row("broken", FAILED, notes=["no <b>|\x1b[2J.jpg"]), Row("slow", MISSED, {"Ratio": 0.12345, "OpenCV": 1410.2})]


def test_saved_figures_replace_only_their_section(tmp_path: Path) -> None:
    page, saved = tmp_path / "page.md", tmp_path / "figures.json"
    page.write_text(TEXT)
    results.save([Table("cpu", "A machine.", True, ROWS)], saved)
    report.write(results.load(saved), page)
    text = page.read_text()
    assert text.startswith("Top\n<!-- begin cpu -->\n\nA machine.")
    assert "| slow   | 0.123 |  1,410 | missed  |" in text
    assert text.endswith("- broken. no \\<b>\\| \\[2J.jpg\n\n<!-- end cpu -->\nBottom\n")
    assert "old" not in text


@pytest.mark.parametrize(
    ("table", "cause"), [(Table("cpu", "", False, ROWS), "--only"), (Table("cuda", "", True, ROWS), "no marked")]
)
def test_a_refused_table_leaves_the_page_alone(tmp_path: Path, table: Table, cause: str) -> None:
    page = tmp_path / "page.md"
    page.write_text(TEXT)
    with pytest.raises(ValueError, match=cause):
        report.write([Table("cpu", "", True, ROWS), table], page)
    assert page.read_text() == TEXT


@pytest.mark.parametrize("section", SECTIONS)
def test_the_page_has_a_place_for_every_section(section: str) -> None:
    assert f"<!-- begin {section} -->" in PAGE.read_text("utf-8")
