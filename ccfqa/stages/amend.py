"""A maintainer's changes. Like anybody's, they are facts, and only what they outdate is done again."""

from collections.abc import Sequence

from ccfqa.errors import CcfqaError
from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Decision, Drop
from ccfqa.records import Reason, Wording
from ccfqa.stages import prepare, takes
from ccfqa.stages.build import Build
from ccfqa.stages.texts import add_text
from ccfqa.standing.board import Board
from ccfqa.standing.history import MAINTAINER, next_round
from ccfqa.standing.item import Cell, Standing
from ccfqa.studio.answers import MAX_CHARACTERS
from ccfqa.text.mend import mend
from ccfqa.text.words import words


def find(board: Board, index: int) -> Standing:
    if not (item := board.items.get(index)):
        raise CcfqaError(f"There is no item {index}. `ccfqa report` lists them all.")
    if item.dropped:
        raise CcfqaError(f"Item {index} is no longer in the build ({item.dropped}).")
    return item


def _cell(board: Board, index: int, lang: str) -> Cell:
    cells = find(board, index).cells
    if lang not in cells or not cells[lang].text:
        has = ", ".join(code for code, cell in cells.items() if cell.text)
        raise CcfqaError(f'Item {index} has no "{lang}" text. It has {has}.')
    return cells[lang]


def correct(
    build: Build,
    index: int,
    lang: str,
    question: str | None,
    answer: str | None,
    aliases: Sequence[str] | None,
) -> None:
    """The new wording is checked and rechecked like any other."""
    with build.changing() as board:
        text = _cell(board, index, lang).text
        assert text
        old = text.wording
        question, answer = (
            old.question if question is None else question,
            old.answer if answer is None else answer,
        )
        # Other ways to say the old answer would be accepted for the new one.
        kept = old.aliases if words(answer) == words(old.answer) else ()
        new = mend(Wording(question, answer, tuple(kept if aliases is None else aliases)))
        if not all(words(each) and len(each) <= MAX_CHARACTERS for each in (new.question, new.answer)):
            raise CcfqaError(f"A question and an answer need words, and at most {MAX_CHARACTERS} characters.")
        if new == old:
            raise CcfqaError(f"The {lang} text of item {index} already reads so.")
        basis = None if lang == PIVOT else board.items[index].english.id
        add_text(build, index, lang, new, "correction", MAINTAINER, basis=basis)
        prepare.mark_unfinished(build)


def recheck(build: Build, index: int, lang: str, why: str) -> None:
    with build.changing() as board:
        note = f"A maintainer asks for another look. {why[: takes.MAX_NOTE]}"
        takes.reopen(build, _cell(board, index, lang), MAINTAINER, note)
        prepare.mark_unfinished(build)


def rerecord(build: Build, index: int, lang: str, why: str) -> None:
    """It counts as a listener's refusal of the take."""
    with build.changing() as board:
        cell = _cell(board, index, lang)
        if not (cell.text and cell.take):
            raise CcfqaError(f"Item {index} has no {lang} take to replace.")
        round_ = next_round(decision for decision in cell.decisions if decision.take == cell.take.id)
        build.ledger.add(
            Decision(
                item=index,
                answer=f"rerecord {cell.take.id} {round_}",
                queue=f"listen:{lang}",
                round=round_,
                lang=lang,
                text=cell.text.id,
                take=cell.take.id,
                person=MAINTAINER,
                choice="rerecord",
                note=why[: takes.MAX_NOTE],
            )
        )
        prepare.mark_unfinished(build)


def retire(build: Build, index: int, why: str) -> None:
    with build.changing() as board:
        build.ledger.add(Drop(item=find(board, index).id, reason=Reason.RETIRED, detail=why))
        prepare.mark_unfinished(build)
