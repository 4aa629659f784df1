"""The scorer of segments."""

import numpy as np
import pytest

from bench.scores.segments import judge

LABELS = np.array([[0.0, 10, 100, 10]])


@pytest.mark.parametrize(
    ("segments", "hits_and_found"),
    [
        pytest.param([(100, 11, 0, 11)], (100, 100), id="either way round"),
        pytest.param([(0, 10, 40, 10)], (40, 40), id="a part"),
        pytest.param([(0, 9, 100, 9), (0, 11, 100, 11)], (100, 200), id="a repeat"),
        pytest.param([(0, 12.1, 100, 12.1)], (0, 100), id="too far"),
        pytest.param([(50, 0, 50, 20)], (0, 20), id="across"),
        pytest.param([], (0, 0), id="no segments"),
    ],
)
def test_judge(segments: list[tuple[float, ...]], hits_and_found: tuple[int, int]) -> None:
    assert judge(np.array(segments, float).reshape(-1, 4), LABELS) == (*hits_and_found, 100)
