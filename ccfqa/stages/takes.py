"""Takes coming in from speakers, and their reports of wrong text."""

import hashlib

from ccfqa.errors import Wanting
from ccfqa.files import digest, write_atomically
from ccfqa.ledger.facts import Decision, Take
from ccfqa.records import Fault
from ccfqa.speech import audio, signal
from ccfqa.stages import people
from ccfqa.stages.build import Build
from ccfqa.standing.board import Board, Volunteer
from ccfqa.standing.history import next_round
from ccfqa.standing.item import Cell
from ccfqa.text.words import words

MAX_NOTE = 1000


class Refused(Wanting):
    """`phrase` names what the speaker is told, in their own language."""

    def __init__(self, phrase: str, message: str) -> None:
        super().__init__(message)
        self.phrase = phrase


def script_id(question: str) -> str:
    """Names the words that are read, so that a take cannot be filed under other words."""
    return digest(words(question))[:8]


def cell_to_record(build: Build, board: Board, speaker: Volunteer, item_id: int, script: str) -> Cell:
    if board.people[speaker.name].state == "withdrawn" or not people.has_consented(build, speaker):
        raise Refused("no-consent", f"{speaker.name} has not agreed to the voice authorisation.")
    item = board.items.get(item_id)
    cell = item.cells.get(speaker.lang) if item and not item.dropped else None
    if not item or not cell or not cell.text or script_id(cell.text.wording.question) != script:
        raise Refused("outdated", "The sentence has changed or was dropped.")
    # A take that was asked for is still welcome when another language has gone back to recheck since.
    asked_for = cell.assignment or board.may_record(item)
    if not (cell.approved and asked_for and speaker.lang in build.settings.spoken):
        raise Refused("outdated", "The sentence is being rechecked.")
    if (
        cell.step != "record"
        and cell.take
        and (cell.take.speaker != speaker.name or item_id in board.released)
    ):
        raise Refused("taken", "The sentence is already recorded.")
    return cell


def receive(build: Build, speaker: Volunteer, item: int, script: str, content: bytes) -> Fault | None:
    """Stores a take as it came. It is on disk and in the ledger before this returns."""
    cell_to_record(build, build.board(), speaker, item, script)
    decoded = audio.decode(content)
    sha256 = hashlib.sha256(content).hexdigest()
    path = f"{speaker.name}/{item}-{sha256[:16]}.{decoded.suffix}"
    # Inside the transaction, so that a withdrawal cannot slip in between the file and its row.
    with build.changing() as board:
        cell = cell_to_record(build, board, speaker, item, script)
        assert cell.text
        if not cell.take or cell.take.path != path:
            write_atomically(build.workspace.recordings / path, content)
            question = cell.text.wording.question
            build.ledger.add(
                Take(
                    item=item, lang=cell.lang, script=question, speaker=speaker.name, path=path, sha256=sha256
                )
            )
    people.welcome_back(build, speaker)
    return signal.fault(decoded)


def report(build: Build, speaker: Volunteer, item: int, script: str, note: str) -> None:
    """Sends the text back to recheck."""
    with build.changing() as board:
        cell = cell_to_record(build, board, speaker, item, script)
        reopen(build, cell, speaker.name, f"A speaker reports that the text is wrong. {note[:MAX_NOTE]}")


def reopen(build: Build, cell: Cell, person: str, note: str) -> None:
    assert cell.text
    round_ = next_round(decision for decision in cell.decisions if decision.text == cell.text.id)
    build.ledger.add(
        Decision(
            item=cell.text.item,
            answer=f"report {round_}",
            queue="report",
            round=round_,
            lang=cell.lang,
            text=cell.text.id,
            person=person,
            choice="report",
            note=note.strip(),
        )
    )
