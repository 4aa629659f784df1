"""The scorers of a mesh's poses."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bench.scores.poses import Truth, is_exact, motions, overlays
from bench.workloads import Array

CAMERA = np.diag([500.0, 500, 1])
SQUARE = np.array([(0, 0, 0), (100, 0, 0), (100, 100, 0), (0, 100, 0)], float)
TRUTH = Truth(np.eye(3), np.array([0, 0, 500.0]), motions(Rotation.create_group("C4").as_matrix(), SQUARE.mean(0)))


def _rows(*poses: tuple[float, float]) -> Array:
    """Each is a turn about z in degrees, and a shift along x."""
    rows = [(Rotation.from_euler("z", turn, degrees=True).as_matrix(), (x, 0, 500)) for turn, x in poses]
    return np.array(rows, [("rotation", float, (3, 3)), ("translation", float, 3)])


@pytest.mark.parametrize(
    ("poses", "overlays_and_exact"),
    [
        pytest.param([(0.9, 4.9)], (True, True), id="near"),
        pytest.param([(90, 100)], (True, True), id="a twin about the centre"),
        pytest.param([(90, 0)], (False, False), id="turned about the origin"),
        pytest.param([(1.1, 0)], (True, False), id="turned a little"),
        pytest.param([(0, 9.9)], (True, False), id="shifted a little"),
        pytest.param([(0, 10.1)], (False, False), id="shifted"),
        pytest.param([(45, 0), (0, 0)], (True, False), id="the second"),
        pytest.param([], (False, False), id="no poses"),
    ],
)
def test_scores(poses: list[tuple[float, float]], overlays_and_exact: tuple[bool, bool]) -> None:
    assert (overlays(_rows(*poses), TRUTH, SQUARE, CAMERA), is_exact(_rows(*poses), TRUTH)) == overlays_and_exact
