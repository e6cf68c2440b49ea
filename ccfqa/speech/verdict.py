"""From evidence to a verdict. Cheap, and free of the libraries that measuring needs."""

from msgspec.structs import replace

from ccfqa.records import Evidence, Fault, Verdict
from ccfqa.settings import Speech
from ccfqa.speech import calibration
from ccfqa.speech.calibration import Calibration

# Shares of the script's sound that were heard otherwise.
ANOTHER_SENTENCE = 0.6
GARBLED = 0.4
# A word or two is too little to tell a language or a sentence by.
ENOUGH_LETTERS = 12
FOREIGN = 0.02

Judgement = tuple[Verdict, Fault | None]


class Judge:
    def __init__(self, settings: Speech, fitted: dict[str, Calibration] | None = None) -> None:
        """`fitted` holds a team's own calibrations, by model."""
        self._settings = settings
        self._fitted = fitted or {}

    def calibration(self, model: str) -> Calibration:
        found = self._fitted.get(model) or calibration.for_model(model)
        pass_below, rerecord_above = self._settings.pass_below, self._settings.rerecord_above
        found = found if pass_below is None else replace(found, pass_below=pass_below)
        return found if rerecord_above is None else replace(found, rerecord_above=rerecord_above)

    def __call__(self, evidence: Evidence, model: str) -> Judgement:
        if evidence.fault:
            return "rerecord", evidence.fault
        if self._settings.rule == "threshold":
            too_high = (evidence.error_rate or 0) > self._settings.max_error_rate
            return ("rerecord", Fault.MISREAD) if too_high else ("pass", None)
        # Whisper translates what it hears into the language it was told, so the words alone may match.
        if sounds_foreign(evidence):
            return "rerecord", Fault.OTHER_LANGUAGE
        if not evidence.recognised.differences:
            return "pass", None
        mismatch = sum(each.edits for each in evidence.recognised.differences) / max(evidence.letters, 1)
        if mismatch > ANOTHER_SENTENCE and evidence.letters >= ENOUGH_LETTERS:
            return "rerecord", Fault.OTHER_SENTENCE
        fitted = self.calibration(model)
        risk = fitted.risk(evidence)
        if risk > fitted.rerecord_above:
            return "rerecord", Fault.MISREAD
        return (
            ("pass", None) if risk < fitted.pass_below and mismatch <= GARBLED else ("listen", Fault.MISREAD)
        )


def sounds_foreign(evidence: Evidence, below: float = FOREIGN) -> bool:
    return evidence.recognised.own_language < below and evidence.letters >= ENOUGH_LETTERS


SAID = {
    Fault.BROKEN: "the file is not audio, or is damaged",
    Fault.SILENT: "the take is silent",
    Fault.TOO_QUIET: "the take is too quiet",
    Fault.NOISY: "there is too much noise",
    Fault.CLIPPED: "the take is clipped",
    Fault.CUT_START: "the start is cut off",
    Fault.CUT_END: "the end is cut off",
    Fault.TOO_LONG: "the take is too long",
    Fault.REPEATED: "the sentence is read twice",
    Fault.OTHER_SENTENCE: "another sentence is read",
    Fault.OTHER_LANGUAGE: "the take is in another language",
}


def explain(evidence: Evidence, fault: Fault | None) -> str:
    if fault != Fault.MISREAD:
        return SAID[fault] if fault else ""
    said = [
        f"heard “{each.heard}” for “{each.wanted}”" if each.heard and each.wanted
        else f"“{each.wanted}” was not heard" if each.wanted
        else f"“{each.heard}” was added"
        for each in evidence.recognised.differences
    ]  # fmt: skip
    return "; ".join(said) or "the words are spelt differently"
