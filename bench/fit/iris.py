"""Reports how many hard eyes `iris` finds, or fits the weights of its score and rewrites them.

    python -m bench.fit.iris DATA [--fit]

It learns from one half of the generated pictures and of DATA's files, and reports on both. After a fit, build the
package again. Which fits are tried depends on the weights, so fit twice after a large change.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

import houghly
from bench import ROOT
from bench.fit.eye_scenes import Scene, scenes
from bench.workloads import Array

WEIGHTS = ROOT / "crates/houghly/src/detectors/iris/weights.rs"
MIN_SCORE = 0.33
IRIS_ODDS_RANGE = (-3, 5)
"""Both as in the detector's params.rs."""
BLANKS = ("street", "texture")
BLANK_SHARE = 8
"""How many examples a fit in one of those is."""
FALSE_SHARE = 0.01
"""Of the streets and textures, the share that may give a row."""
TEMPERATURE = 2.2
"""What the log odds are divided by, so that the scores of good fits still differ."""
DECAY = 0.3
"""The penalty on each squared weight, in units of one example's loss."""
RISING = {"support", "exact", "aligned", "enclosed", "iris"}
RISING |= {"radius", "share_of_image", "share_without_iris", "small_pupil", "contrast"}
"""The terms that can only speak for an eye. The rest can only speak against, so that few quirks are learnt."""
TOLERANCE = 5
"""In pixels, for a pupil's centre."""

Terms = dict[str, float]


@dataclass
class Fit:
    picture: int
    kind: str
    shapes: Array
    truth: Array | None
    pupil: Terms
    iris: Terms


def _errors(shapes: Array, truth: Array) -> Array:
    """Of the pupil and of the iris: the greater of the centre's and the radius's, as a share of the radius."""
    return np.asarray(np.maximum(np.hypot(*(shapes - truth)[:, :2].T), abs(shapes - truth)[:, 2]) / truth[:, 2])


def _dumped_fits(pictures: Iterable[tuple[str, Scene]]) -> tuple[list[Fit], int]:
    """Every distinct fit that the detector judges, and how many streets and textures there were."""

    def terms(text: str) -> Terms:
        return {name: float(value) for name, value in (term.split("=") for term in text.split())}

    os.environ["HOUGHLY_DUMP_EYES"] = "1"
    fits, blanks, stderr = [], 0, os.dup(sys.stderr.fileno())
    for number, (kind, scene) in enumerate(pictures):
        blanks += kind in BLANKS
        with tempfile.TemporaryFile("w+") as dump:
            os.dup2(dump.fileno(), sys.stderr.fileno())
            try:
                houghly.iris(scene.image, device="cpu")
            finally:
                os.dup2(stderr, sys.stderr.fileno())
            dump.seek(0)
            for shapes, pupil, iris in (line.split(";") for line in dict.fromkeys(dump)):
                fits.append(
                    Fit(number, kind, np.reshape(json.loads(shapes), (2, 3)), scene.truth, terms(pupil), terms(iris))
                )
    return fits, blanks


def _table(terms: list[Terms]) -> Array:
    return np.array([list(row.values()) for row in terms])


def _logistic(terms: list[Terms], labels: Array, shares: Array) -> Array:
    table, signs = _table(terms), np.where(labels, 1, -1)
    means = np.r_[0, table.mean(0)[1:]]
    table = table - means

    def loss(weights: Array) -> tuple[float, Array]:
        margins, decayed = signs * (table @ weights), np.r_[0, weights[1:]]
        slope = -(shares * signs * expit(-margins)) @ table + 2 * DECAY * decayed
        return shares @ np.logaddexp(0, -margins) + DECAY * decayed @ decayed, slope

    bounds = [(None, None), *((0, None) if name in RISING else (None, 0) for name in list(terms[0])[1:])]
    weights: Array = minimize(loss, np.zeros(len(means)), jac=True, bounds=bounds, method="L-BFGS-B").x
    weights[0] -= weights @ means
    return weights


def _shares(fits: list[Fit], labels: Array) -> Array:
    """The right fits of one picture are one example between them."""
    pictures = np.array([fit.picture for fit in fits])
    wrong = [BLANK_SHARE if fit.kind in BLANKS else 0.5 for fit in fits]
    return np.where(labels, 1 / np.maximum(np.bincount(pictures, labels)[pictures], 1), wrong)


def _rust(name: str, terms: Terms, weights: Array) -> str:
    rows = "".join(f"    {weight + 0:.3f}, // {term}\n" for term, weight in zip(terms, weights, strict=True))
    return f"\n#[rustfmt::skip]\npub(super) const {name}: [f32; {len(terms)}] = [\n{rows}];\n"


def fit_weights(pictures: Iterable[tuple[str, Scene]]) -> None:
    fits, blanks = _dumped_fits(pictures)
    errors = np.array([[9, 9] if fit.truth is None else _errors(fit.shapes, fit.truth) for fit in fits])
    ringed = [index for index, fit in enumerate(fits) if fit.iris]
    is_right, terms = errors[ringed, 1] < 0.15, [fits[index].iris for index in ringed]
    is_plain = is_right | (errors[ringed, 1] > 0.22)
    iris = _logistic(terms, is_right, is_plain * np.sqrt(_shares([fits[index] for index in ringed], is_right)))
    for index, odds in zip(ringed, _table(terms) @ iris, strict=True):
        own, evidence = fits[index].pupil, np.clip(odds, *IRIS_ODDS_RANGE) - IRIS_ODDS_RANGE[0]
        without_iris = 1 - evidence / np.ptp(IRIS_ODDS_RANGE)
        own.update(iris=evidence, share_without_iris=without_iris * own["share_of_image"])

    is_right, terms = errors[:, 0] < 0.18, [fit.pupil for fit in fits]
    pupil = _logistic(terms, is_right, (is_right | (errors[:, 0] > 0.3)) * _shares(fits, is_right)) / TEMPERATURE
    best: dict[int, float] = defaultdict(lambda: -np.inf)
    for fit, odds in zip(fits, _table(terms) @ pupil, strict=True):
        if fit.kind in BLANKS:
            best[fit.picture] = max(best[fit.picture], odds)
    pupil[0] += logit(MIN_SCORE) - sorted(best.values())[-1 - int(FALSE_SHARE * blanks)]
    header = "//! The weights of the terms in score.rs. `python -m bench.fit.iris DATA --fit` writes this file.\n"
    WEIGHTS.write_text(header + _rust("IRIS", fits[ringed[0]].iris, iris) + _rust("PUPIL", terms[0], pupil))


def report(pictures: Iterable[tuple[str, Scene]]) -> None:
    results = defaultdict(list)
    for kind, scene in pictures:
        rows, near, pupil, iris, wrong_iris = houghly.iris(scene.image, device="cpu"), False, False, False, False
        if len(rows) and scene.truth is not None:
            shapes = np.reshape(rows[0].tolist()[:6], (2, 3))
            near, errors = np.hypot(*(shapes - scene.truth)[0, :2]) <= TOLERANCE, _errors(shapes, scene.truth)
            pupil, iris, wrong_iris = errors[0] < 0.25, errors[1] < 0.2, errors[1] >= 0.2
        results[kind].append([len(rows), near, pupil, iris, wrong_iris])
    print(
        f"{'':14}{'pictures':>9}{'a row':>12}{'within 5 px':>12}{'pupil right':>12}{'iris right':>12}{'iris wrong':>12}"
    )
    for kind, rows_of_kind in results.items():
        print(f"{kind:14}{len(rows_of_kind):9}" + "".join(f"{share:12.3f}" for share in np.mean(rows_of_kind, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of iris/ and urban/")
    parser.add_argument("--fit", action="store_true", help="fit the weights")
    parser.add_argument("--count", type=int, default=250, help="pictures for each share of a half")
    arguments = parser.parse_args()
    if arguments.fit:
        fit_weights(scenes(arguments.data, 0, arguments.count))
        return
    for half, name in enumerate(["The half that is fitted to", "The other half"]):
        print(name)
        report(scenes(arguments.data, half, arguments.count))


if __name__ == "__main__":
    main()
