"""How one Whisper model's evidence maps to the chance of a misreading."""

import math
from collections.abc import Sequence
from functools import cache
from importlib import resources

import msgspec

from ccfqa.records import Difference, Evidence

# What is left of a likelihood ratio once this share of the decoder's mere expectation is taken out.
PRIOR = 0.6


class Calibration(msgspec.Struct, frozen=True):
    weights: tuple[float, ...]
    pass_below: float
    rerecord_above: float

    def risk(self, evidence: Evidence) -> float:
        if not evidence.recognised.differences:
            return 0
        score = sum(weight * value for weight, value in zip(self.weights, features(evidence), strict=True))
        return 0.5 + 0.5 * math.tanh(score / 2)


def worst(differences: Sequence[Difference]) -> Difference:
    return max(differences, key=lambda each: each.ratio - PRIOR * each.prior + 2 * each.edits)


def features(evidence: Evidence) -> list[float]:
    """Of the worst difference alone, so that further mistakes can never excuse a take."""
    each = worst(evidence.recognised.differences)
    by_ear = each.ratio - PRIOR * each.prior
    return [
        1,
        math.copysign(math.log1p(abs(by_ear)), by_ear),
        math.log(each.edits),
        math.log(each.doubt + 0.01),
        math.log(evidence.recognised.doubt + 0.01),
        math.log(evidence.letters + 1),
    ]


@cache
def shipped() -> dict[str, Calibration]:
    content = resources.files("ccfqa.speech").joinpath("calibrations.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, Calibration])


def for_model(model: str) -> Calibration:
    """A model that was not measured, `large-v3` among them, takes its turbo's."""
    return shipped().get(model.removeprefix("openai/whisper-"), shipped()["large-v3-turbo"])
