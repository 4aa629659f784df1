"""The scorer of best lines."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from bench.scores.lines import best_lines, judge

ROW = np.pi / 2
SEGMENTS = np.array(
    [
        [10, 100, 50, 100],
        [200, 100, 230, 100],
        [300, 10, 300, 69],
        [400, 10, 400, 200],
        [395, 300, 405, 300],
    ],
    float,
)


@pytest.mark.parametrize(
    ("lines", "real_and_repeats"),
    [
        pytest.param([(100, ROW), (400, 0)], (2, 0), id="segments add up"),
        pytest.param([(300, 0)], (0, 0), id="too short"),
        pytest.param([(102.1, ROW)], (0, 0), id="too far"),
        pytest.param([(100, ROW), (101.5, ROW)], (1, 1), id="a repeat"),
        pytest.param([(400, 0), (-400, np.pi)], (1, 1), id="a repeat across the seam"),
        pytest.param([], (0, 0), id="no lines"),
    ],
)
def test_judge(lines: list[tuple[float, float]], real_and_repeats: tuple[int, int]) -> None:
    assert judge(np.array(lines), SEGMENTS) == real_and_repeats


def test_near_segments_that_cross_the_line_do_not_count() -> None:
    slanted = np.array([[x, 99, x + 20, 101] for x in range(0, 600, 30)], float)
    assert judge(np.array([(100, ROW)]), slanted) == (0, 0)


def test_labels_are_shifted_and_missing_lines_are_misses(tmp_path: Path) -> None:
    photo = tmp_path / "photo.jpg"
    cv2.imwrite(str(photo), np.zeros((480, 640), np.uint8))
    photo.with_suffix(".csv").write_text("x1,y1,x2,y2\n1,102.5,100,102.5\n")
    assert best_lines(lambda _: np.array([(100, ROW)]), [photo]) == (0.1, 0)
