"""Fits a calibration to takes whose truth is known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ccfqa.records import Evidence
from ccfqa.speech.calibration import Calibration, features

MISSED = 0.02
"""The share of misreadings that may pass."""
NEEDLESS = 0.02
"""The share of good readings that may go straight back to their speaker."""
PULL = 0.3


class Example(NamedTuple):
    evidence: Evidence
    misread: bool
    weight: float = 1
    """How many takes it stands for, where only a sample was listened to."""


def fit(examples: Sequence[Example], start: Calibration | None = None) -> Calibration:
    """Logistic regression, pulled towards `start` so that a few decisions move it only a little."""
    unclear = [each for each in examples if each.evidence.recognised.differences]
    x = np.array([features(each.evidence) for each in unclear])
    y = np.array([each.misread for each in unclear])
    centre = np.array(start.weights) if start else np.zeros(x.shape[1])
    pull = PULL * np.r_[0.01, np.full(len(centre) - 1, 10 if start else 1)]
    # Sampling weights are scaled down, or three spot checks would count as a hundred and fifty decisions.
    weight = np.array([each.weight for each in unclear])
    weight = weight / weight.mean()

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        score, away = x @ w, w - centre
        value = weight @ (np.logaddexp(0, score) - y * score) + pull @ away**2 / 2
        return value, x.T @ (weight * (expit(score) - y)) + pull * away

    fitted = Calibration(tuple(minimize(loss, centre, jac=True).x.round(3).tolist()), 0, 1)

    def quantile(misread: bool, share: float) -> float:
        some = [each for each in examples if each.misread == misread]
        risks, weights = [fitted.risk(each.evidence) for each in some], [each.weight for each in some]
        return float(np.quantile(risks, share, weights=weights, method="inverted_cdf"))

    # Never zero: a take that sounds just like its script passes whatever was missed.
    pass_below = max(quantile(True, MISSED), 0.01)
    return Calibration(
        fitted.weights, round(pass_below, 4), round(max(pass_below, quantile(False, 1 - NEEDLESS)), 4)
    )
