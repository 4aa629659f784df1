"""Fits a network that ranks right candidates above wrong ones, and accepts only those."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import softmax

from bench.fit.network import MEMBERS, UNITS, Network
from bench.workloads import Array

ITERATIONS = 150


@dataclass
class Contests:
    """Each is a softmax loss in which one group of candidates should beat some others.

    A group has the soft maximum of its log-odds. Group -1 stands for "nothing", and has even odds.
    """

    groups: list[Array]
    """The features of each group's candidates."""
    offsets: list[float]
    """What is added to each group's log-odds."""
    entrants: list[list[int]]
    """For each contest, the groups in it, the winner first."""
    weights: list[float]

    def group(self, features: Array, *, is_mean: bool = False) -> list[int]:
        """Adds a group unless it is empty. With `is_mean`, each of its candidates should win, and not just one."""
        if len(features) == 0:
            return []
        self.groups.append(features)
        self.offsets.append(-np.log(len(features)) if is_mean else 0)
        return [len(self.groups) - 1]

    def add(self, weight: float, winner: list[int], losers: list[int]) -> None:
        if winner and losers:
            self.entrants.append(winner + losers)
            self.weights.append(weight)


def fit(contests: Contests, trends: list[int], decay: float) -> Network:
    """The mean of several networks, as one wide one. The arguments are as for `network.fit`."""
    features, sizes = np.concatenate(contests.groups), np.array([len(group) for group in contests.groups])
    mean, spread = features.mean(0), features.std(0) + 1e-3
    inputs = np.c_[(features - mean) / spread, np.ones(len(features))].astype(np.float32)
    # Group -2 fills the table, and never wins.
    table = np.full((len(contests.entrants), max(map(len, contests.entrants))), -2)
    for row, entrants in zip(table, contests.entrants, strict=True):
        row[: len(entrants)] = entrants
    weights, starts = np.array(contests.weights), sizes.cumsum() - sizes

    def unpack(vector: Array) -> tuple[Array, Array, float]:
        return vector[: -UNITS - 1].reshape(-1, UNITS), vector[-UNITS - 1 : -1], vector[-1]

    def loss(vector: Array) -> tuple[float, Array]:
        first, outputs, bias = unpack(vector.astype(np.float32))
        hidden = np.maximum(inputs @ first, 0)
        log_odds = hidden @ outputs + bias
        peaks = np.maximum.reduceat(log_odds, starts)
        odds = np.exp((log_odds - peaks.repeat(sizes)).clip(-30))
        sums = np.add.reduceat(odds, starts)
        chances = softmax(np.r_[peaks + np.log(sums) + contests.offsets, -np.inf, 0][table], axis=1)
        cost = -weights @ np.log(chances[:, 0] + 1e-300)
        chances[:, 0] -= 1
        errors = np.bincount(table.ravel() % (len(sizes) + 2), (weights[:, None] * chances).ravel(), len(sizes))
        slope = odds * (errors[: len(sizes)] / sums).repeat(sizes)
        # Most candidates are far behind, and add nothing.
        rows = np.flatnonzero(np.abs(slope) > 1e-7)
        slope, hidden = slope[rows].astype(np.float32), hidden[rows]
        gradient = np.r_[
            (inputs[rows].T @ ((hidden > 0) * slope[:, None]) * outputs).ravel(), slope @ hidden, slope.sum()
        ]
        penalised = np.r_[vector[:-1], 0]
        return cost + decay * penalised @ penalised, gradient + 2 * decay * penalised

    sides = np.resize([1, -1], UNITS)
    signs = np.r_[np.outer([*trends, 0], sides).ravel(), sides, 0]
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    members = []
    for seed in range(MEMBERS):
        start = np.random.default_rng(seed).normal(0, 0.2, len(signs))
        start = np.where(signs, signs * np.abs(start), start)
        members.append(
            unpack(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": ITERATIONS}).x)
        )
    firsts, outputs, biases = zip(*members, strict=True)
    first = np.hstack(firsts)
    return Network(
        first[:-1] / spread[:, None],
        first[-1] - (mean / spread) @ first[:-1],
        np.hstack(outputs) / MEMBERS,
        np.mean(biases),
    )
