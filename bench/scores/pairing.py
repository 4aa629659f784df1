"""Pairs answers with labels one to one, so that a repeat counts as a false answer."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from bench.workloads import Array


def assign(allowed: Array, cost: Array) -> tuple[Array, Array]:
    """As many allowed (found, true) pairs as possible; of those pairings, the cheapest."""
    i, j = linear_sum_assignment(np.where(allowed, cost, 1e6))
    return i[allowed[i, j]], j[allowed[i, j]]
