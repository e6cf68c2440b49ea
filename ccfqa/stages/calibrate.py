"""What listeners' decisions say about the gate, and a new calibration from them."""

from typing import NamedTuple, get_args

import msgspec

from ccfqa.errors import Wanting
from ccfqa.ledger.facts import Decision, Hearing
from ccfqa.records import Fault, Verdict
from ccfqa.speech.fitting import Example, fit
from ccfqa.stages.build import Build
from ccfqa.standing.history import MAINTAINER, ruling

LEAST_OF_EACH = 20


class Rate(NamedTuple):
    verdict: Verdict
    takes: int
    listened: int
    misread: int


Judged = list[tuple[Hearing, Verdict, bool | None]]


def _takes(build: Build) -> Judged:
    """Each take that was judged by its words: its verdict now, and whether a listener found it misread."""
    decisions: dict[int | None, list[Decision]] = {}
    for decision in build.ledger.read(Decision, "queue GLOB 'listen:*' AND person != ?", MAINTAINER):
        decisions.setdefault(decision.take, []).append(decision)
    found = []
    for hearing in build.ledger.read(Hearing, "model = ?", build.settings.speech.model):
        verdict, fault = build.judge(hearing.evidence, hearing.model)
        if hearing.evidence.letters and fault in (None, Fault.MISREAD):
            said = ruling(decisions.get(hearing.take, []))
            found.append(
                (hearing, verdict, said.choice == "rerecord" if said and said.choice != "reject" else None)
            )
    return found


def rates(build: Build) -> list[Rate]:
    return _rates(_takes(build))


def _rates(takes: Judged) -> list[Rate]:
    truths = {
        verdict: [misread for _, given, misread in takes if given == verdict] for verdict in get_args(Verdict)
    }
    return [
        Rate(verdict, len(each), len(each) - each.count(None), each.count(True))
        for verdict, each in truths.items()
    ]


def recalibrate(build: Build) -> None:
    """Listeners hear only a sample of some verdicts, so each decision stands for its share of them."""
    model, takes = build.settings.speech.model, _takes(build)
    by_verdict = {rate.verdict: rate for rate in _rates(takes)}
    examples = [
        Example(hearing.evidence, misread, by_verdict[verdict].takes / by_verdict[verdict].listened)
        for hearing, verdict, misread in takes
        if misread is not None
    ]
    unclear = [each.misread for each in examples if each.evidence.recognised.differences]
    if min(unclear.count(True), unclear.count(False)) < LEAST_OF_EACH:
        raise Wanting(
            f"Listeners have decided {unclear.count(False)} good and {unclear.count(True)} misread takes "
            f"that {model} heard differently. Recalibrating needs {LEAST_OF_EACH} of each."
        )
    fitted = fit(examples, build.judge.calibration(model))
    build.ledger.set_note(f"calibration:{model}", msgspec.to_builtins(fitted))
