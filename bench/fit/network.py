"""Fits the small networks that accept rims, from what a detector writes of them."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from bench.workloads import Array

UNITS, MEMBERS = 16, 4
"""A rule is the mean of so many networks of so many units. One alone is erratic where it has seen few examples."""
MOST_FALSE = 100
"""The most weight that one picture's false rims have in all."""
SLIP = 1e-4
"""The chance that any label is wrong."""

Group = tuple[Array, bool, float, float]
"""Rims' features, whether they have a label, their weight, and the chance that a true shape there has no label."""


def dumped_lines(detect: Callable[[], object], variable: str) -> list[str]:
    """What a detector writes of its candidates when its environment variable is set."""
    os.environ[variable] = "1"
    with tempfile.TemporaryFile("w+") as file:
        standard_error = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            detect()
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        file.seek(0)
        # Threads and devices write them in any order.
        return sorted(file.read().splitlines())


def parsed(lines: list[str], columns: int) -> tuple[Array, Array, list[str]]:
    """The places, the features and their names, from lines of so many numbers and `Features { name: value, ... }`."""
    if not lines:
        return np.empty((0, columns)), np.empty((0, 0)), []
    values = np.array([re.findall(r"(?<!\w)-?\d[\d.e-]*", line) for line in lines], np.float32)
    return values[:, :columns], values[:, columns:], re.findall(r"(\w+):", lines[0])


def dumped(
    detect: Callable[[], object], columns: int, variable: str = "HOUGHLY_DUMP_RIMS"
) -> tuple[Array, Array, list[str]]:
    return parsed(dumped_lines(detect, variable), columns)


def false_groups(features: Array, weight: float, unlabelled: float) -> list[Group]:
    """Those of one picture. The cells of one grid are all alike, and tell no more than a few would."""
    return [(row[None], False, weight * MOST_FALSE / max(len(features), MOST_FALSE), unlabelled) for row in features]


class Examples:
    """A true group is one shape's rims at all levels, of which one is enough. A false group is one rim."""

    def __init__(self, groups: list[Group]) -> None:
        rows, is_true, weights, unlabelled = zip(*groups, strict=True)
        self.features, self.sizes = np.concatenate(rows), np.array([len(group) for group in rows])
        self.weights = np.array(weights)
        # The logarithm of the chance of each group's label, if it is a shape and if it is not.
        self.if_shape = np.log(np.where(is_true, 1, np.maximum(unlabelled, SLIP)))
        self.if_not = np.log(np.where(is_true, SLIP, 1))

    def pooled(self, log_odds: Array) -> tuple[Array, Array]:
        """Each group's log-odds, a soft maximum, and each rim's share in it."""
        pooled = np.logaddexp.reduceat(log_odds, self.sizes.cumsum() - self.sizes)
        return pooled, np.exp(log_odds - pooled.repeat(self.sizes))


@dataclass
class Network:
    """One hidden layer of rectified linear units."""

    weights: Array
    biases: Array
    outputs: Array
    bias: float

    def log_odds(self, features: Array) -> Array:
        return np.asarray((features @ self.weights + self.biases).clip(0) @ self.outputs + self.bias)

    def write(self, path: Path, names: list[str]) -> None:
        """Rewrites a detector's `weights.rs`."""

        def number(value: float) -> str:
            return np.format_float_positional(value, 4, trim="0")

        def array(values: Array) -> str:
            return f"[{', '.join(map(number, values))}]"

        fields = "".join(f"{name}: {array(row)}," for name, row in zip(names, self.weights, strict=True))
        text = f"""//! Written by `python -m bench.fit.{path.parent.name}`. Fit it again, and do not edit it.

            // Some weight is bound to resemble a mathematical constant.
            #![allow(clippy::approx_constant)]

            use super::classifier::Features;

            /// The hidden units.
            pub(super) const WIDTH: usize = {len(self.biases)};
            pub(super) const WEIGHTS: Features<[f32; WIDTH]> = Features {{ {fields} }};
            pub(super) const BIASES: [f32; WIDTH] = {array(self.biases)};

            /// Their weights in the log-odds.
            pub(super) const OUTPUTS: [f32; WIDTH] = {array(self.outputs)};
            pub(super) const BIAS: f32 = {number(self.bias)};
        """
        path.write_text(text)
        subprocess.run(["rustfmt", path], check=True)


def fit(examples: Examples, trends: list[int], decay: float) -> Network:
    """The mean of several networks, as one wide one.

    Each feature's trend is the way that the odds must go with it, or 0. That keeps the rule sane where it has
    seen few examples. The decay is the penalty on each squared weight, in units of one example's loss.
    """
    members = [fit_member(examples, trends, decay, seed) for seed in range(MEMBERS)]
    return Network(
        np.hstack([member.weights for member in members]),
        np.hstack([member.biases for member in members]),
        np.hstack([member.outputs for member in members]) / MEMBERS,
        sum(member.bias for member in members) / MEMBERS,
    )


def fit_member(examples: Examples, trends: list[int], decay: float, seed: int) -> Network:
    """Minimises the groups' cross-entropy, on standardised features."""
    mean, spread = examples.features.mean(0), examples.features.std(0)
    inputs = np.c_[(examples.features - mean) / spread, np.ones(len(examples.features))].astype(np.float32)

    def unpack(vector: Array) -> tuple[Array, Array, float]:
        return vector[: -UNITS - 1].reshape(-1, UNITS), vector[-UNITS - 1 : -1], vector[-1]

    def loss(vector: Array) -> tuple[float, Array]:
        first, outputs, bias = unpack(vector.astype(np.float32))
        hidden = np.maximum(inputs @ first, 0)
        pooled, shares = examples.pooled(hidden @ outputs + bias)
        labelled_odds = pooled + examples.if_shape
        cost = examples.weights @ (np.logaddexp(0, pooled) - np.logaddexp(labelled_odds, examples.if_not))
        error = examples.weights * (expit(pooled) - expit(labelled_odds - examples.if_not))
        slope = (shares * error.repeat(examples.sizes)).astype(np.float32)
        gradient = np.r_[(inputs.T @ ((hidden > 0) * slope[:, None]) * outputs).ravel(), slope @ hidden, slope.sum()]
        return cost + decay * vector @ vector, gradient + 2 * decay * vector

    # Units count for a shape and against one by turns.
    sides = np.resize([1, -1], UNITS)
    signs = np.r_[np.outer([*trends, 0], sides).ravel(), sides, 0]
    start = np.random.default_rng(seed).normal(0, 0.2, len(signs))
    start = np.where(signs, signs * np.abs(start), start)
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 400})
    first, outputs, bias = unpack(best.x)
    return Network(first[:-1] / spread[:, None], first[-1] - (mean / spread) @ first[:-1], outputs, bias)
