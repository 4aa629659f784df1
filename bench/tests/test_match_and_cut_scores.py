"""The scorers of poses and of edits."""

import numpy as np
import pytest

from bench.scores import cuts, matches


@pytest.mark.parametrize(
    ("answer", "hits", "f"),
    [
        pytest.param([(101, 50, 1, 1.22)], 1, 1, id="across zero degrees"),
        pytest.param([(100, 50, 359, 1.2), (101, 50, 359, 1.2)], 1, 2 / 3, id="a repeat"),
        pytest.param([(103, 52, 359, 1.2)], 0, 0, id="too far"),
        pytest.param([(100, 50, 179, 1.2)], 0, 0, id="turned"),
        pytest.param([(100, 50, 359, 1.1)], 0, 0, id="too small"),
        pytest.param([], 0, 0, id="nothing"),
    ],
)
def test_poses(answer: list[tuple[float, ...]], hits: int, f: float) -> None:
    score = matches.judge([np.reshape(answer, (-1, 4))], [np.array([(100, 50, 359, 1.2)])], matches.PART_TOLERANCE)
    assert score[:2] == (hits, f)


def test_the_errors_are_those_of_the_nearest_answer() -> None:
    answer = np.array([(12, 10, 5, 1), (10.3, 10.4, 5.25, 1)])
    score = matches.judge([answer], [np.array([(10, 10, 5, 1)])], matches.PART_TOLERANCE)
    assert (score.position_error, score.angle_error) == pytest.approx((0.5, 0.25))


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        pytest.param([(31, 31), (98, 131)], (1, 1), id="near enough"),
        pytest.param([(30, 30), (115, 115)], (1, 0.5), id="a cut inside a fade"),
        pytest.param([(33, 33), (100, 130)], (0.5, 0.5), id="late"),
        pytest.param([], (0, 0), id="nothing"),
    ],
)
def test_edits(answer: list[tuple[int, int]], score: tuple[float, float]) -> None:
    assert cuts.judge([np.reshape(answer, (-1, 2))], [np.array([(30, 30), (100, 130)])]) == score
