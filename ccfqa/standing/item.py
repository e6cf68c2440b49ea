"""Where an item stands: for each cell, the one step that it waits for."""

from collections.abc import Container
from typing import Literal

from msgspec import Struct

from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Assignment, Check, Decision, Hearing, Take, Text
from ccfqa.records import Fault, Reason
from ccfqa.settings import Settings
from ccfqa.speech.verdict import Judge
from ccfqa.standing.history import History, next_round, rejects, ruling, same_meaning
from ccfqa.text.words import words

Step = Literal["wait", "translate", "check", "recheck", "back", "record", "gate", "listen", "done"]
APPROVED: tuple[Step, ...] = ("record", "gate", "listen", "done")


class Cell(Struct, gc=False):
    lang: str
    step: Step = "wait"
    round: int = 0
    """Of the task that the step needs."""
    text: Text | None = None
    basis: Text | None = None
    check: Check | None = None
    ruling: Decision | None = None
    """On the text or, once that is approved, on the take."""
    decisions: tuple[Decision, ...] = ()
    assignment: Assignment | None = None
    take: Take | None = None
    hearing: Hearing | None = None
    fault: Fault | None = None

    @property
    def approved(self) -> bool:
        return self.step in APPROVED

    @property
    def hint(self) -> str:
        approvals = [d for d in self.decisions if d.choice in ("accept", "edit") and d.take is None]
        return approvals[-1].hint if approvals else ""

    @property
    def speaker(self) -> str | None:
        """Whoever last recorded the cell or was given it."""
        claims = [claim for claim in (self.take, self.assignment) if claim]
        return max(claims, key=lambda claim: claim.at).speaker if claims else None

    def recording_answers(self) -> list[Decision]:
        """Submits and skips of the tasks that ask for the next take."""
        replaces = self.take.id if self.take else None
        return [d for d in self.decisions if d.queue.startswith("record:") and d.take == replaces]


class Standing(Struct, gc=False):
    id: int
    screening: int
    category: str | None
    english: Text
    cells: dict[str, Cell]
    dropped: Reason | None
    approved: bool
    """In every language, so that it may be recorded."""
    begun: bool
    complete: bool
    history: History


def derive(history: History, settings: Settings, judge: Judge, withdrawn: Container[str]) -> Standing:
    english = history.texts[PIVOT][-1]
    chosen = [d.category for d in history.decisions[PIVOT] if d.category in settings.weights]
    category = chosen[-1] if chosen else history.item.category
    pivot = _text_cell(history, PIVOT, english, settings)
    if pivot.approved and category not in settings.weights:
        pivot.step = "recheck"
    cells = {
        lang: pivot if lang == PIVOT else _text_cell(history, lang, english, settings)
        for lang in settings.languages
    }
    dropped = history.drop.reason if history.drop else None
    for lang, cell in cells.items():
        if cell.text and lang in settings.spoken:
            _add_speech(cell, cell.text, history, settings, judge, withdrawn)
        if cell.ruling and rejects(cell.ruling):
            dropped = dropped or (Reason.DUPLICATE if cell.ruling.choice == "duplicate" else Reason.REJECTED)
        # Nobody works on translations of a question that may yet be dropped.
        if cell is not pivot and not cell.approved and not pivot.approved:
            cell.step = "wait"
    return Standing(
        history.item.id,
        history.item.screening,
        category,
        english,
        cells,
        dropped,
        approved=all(cell.approved for cell in cells.values()),
        begun=any(history.takes.values()),
        complete=all(cell.step == "done" for cell in cells.values()),
        history=history,
    )


def _text_cell(history: History, lang: str, english: Text, settings: Settings) -> Cell:
    texts = history.texts[lang]
    if not texts:
        return Cell(lang, "translate")
    text = texts[-1]
    decisions = tuple(history.decisions[lang])
    on_text = [d for d in decisions if d.text == text.id and not d.queue.startswith(("record:", "listen:"))]
    basis = next((each for each in history.texts[PIVOT] if each.id == text.basis), None)
    check = history.checks.get(text.id)
    cell = Cell(lang, "recheck", next_round(on_text), text, basis, check, ruling(on_text), decisions)
    choice = cell.ruling.choice if cell.ruling else None
    if (basis and not same_meaning(basis, english)) or (basis and choice == "retranslate"):
        cell.step = "translate"
    elif check is None:
        cell.step = "check"
    elif choice == "accept" or (
        not choice and text.origin == "edit" and _edit_is_clean(history, check, texts)
    ):
        cell.step = "done"
    elif not choice and check.back and text.origin != "edit" and lang not in settings.recheck.direct:
        cell.step = "back"
    return cell


def _edit_is_clean(history: History, check: Check, texts: list[Text]) -> bool:
    """An edit is its author's approval, unless checking it found something that they had not been shown."""
    before = history.checks.get(texts[-2].id)
    shown = {(finding.kind, finding.other) for finding in before.findings} if before else set()
    return all((finding.kind, finding.other) in shown for finding in check.findings)


def _add_speech(
    cell: Cell, text: Text, history: History, settings: Settings, judge: Judge, withdrawn: Container[str]
) -> None:
    question = text.wording.question
    takes = [
        take
        for take in history.takes[cell.lang]
        if take.speaker not in withdrawn
        and (take.script == question or words(take.script) == words(question))
    ]
    cell.assignment = history.assignments.get(cell.lang)
    cell.take = takes[-1] if takes else None
    if not cell.approved:
        return
    cell.ruling = None
    cell.hearing = history.hearings.get(cell.take.id) if cell.take else None
    if not cell.take:
        cell.step = "record"
    elif not cell.hearing:
        cell.step = "gate"
    else:
        verdict, cell.fault = judge(cell.hearing.evidence, cell.hearing.model)
        listened = [d for d in cell.decisions if d.take == cell.take.id and d.queue.startswith("listen:")]
        cell.ruling, cell.round = ruling(listened), next_round(listened)
        if cell.ruling:
            cell.step = "done" if cell.ruling.choice == "accept" else "record"
        elif verdict == "pass":
            sampled = int(cell.take.sha256[:8], 16) / 16**8 < settings.speech.spot_checks
            cell.step = "listen" if sampled else "done"
        else:
            heard = [history.hearings[take.id] for take in takes if take.id in history.hearings]
            tries = sum(judge(each.evidence, each.model)[0] != "pass" for each in heard)
            for_a_person = verdict == "listen" or tries >= settings.speech.max_tries
            cell.step = "listen" if for_a_person and cell.hearing.path else "record"
    if cell.step == "record":
        cell.round = next_round(cell.recording_answers())
