"""The tasks that people should have in front of them now, in the order to do them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ccfqa import links
from ccfqa.files import digest
from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Task
from ccfqa.stages.build import Build
from ccfqa.stages.takes import script_id
from ccfqa.standing.board import Board
from ccfqa.standing.item import Cell, Standing
from ccfqa.studio import screens


class Wanted(NamedTuple):
    task: Task
    item: Standing
    cells: list[Cell]


def wanted(build: Build, board: Board) -> dict[str, dict[str, Wanted]]:
    """By queue, then by key."""
    # A link holds the recorder's address and signature, and the English form the categories.
    surroundings = digest(links.link(build.workspace, "record"), sorted(build.settings.weights))
    queues: dict[str, dict[str, Wanted]] = defaultdict(dict)
    for item in sorted((item for item in board.live if not item.complete), key=_doubtful_first):
        for queue, cells in _queues(board, item):
            texts = {cell.text.id: cell.round for cell in cells if cell.text}
            take = cells[0].take if cells[0].approved else None
            shown = [cell.text.wording for cell in cells if cell.text]
            key = digest(
                surroundings, queue, texts, item.english.id, take and take.sha256, take and take.id, shown
            )
            task = Task(
                item=item.id,
                key=key,
                queue=queue,
                texts=texts,
                pivot=item.english.id,
                take=take.id if take else None,
            )
            queues[queue][key] = Wanted(task, item, cells)
    return queues


def render(build: Build, each: Wanted) -> dict[str, Any]:
    cell, link = each.cells[0], ""
    if cell.step == "record" and cell.text:
        link = links.link(
            build.workspace, "record", each.item.id, cell.lang, script_id(cell.text.wording.question)
        )
    elif cell.step == "listen" and cell.take:
        link = links.link(build.workspace, "play", cell.take.id)
    return screens.render(each.task, each.item, each.cells, build.settings, link)


def _queues(board: Board, item: Standing) -> Iterator[tuple[str, list[Cell]]]:
    cells = item.cells.values()
    for cell in cells:
        if cell.step == "recheck":
            yield "english" if cell.lang == PIVOT else f"recheck:{cell.lang}", [cell]
        elif cell.step == "listen":
            yield f"listen:{cell.lang}", [cell]
        elif cell.step == "record" and board.may_record(item):
            speaker = board.people.get(cell.speaker or "")
            if speaker and speaker.state in ("active", "idle"):
                yield f"record:{speaker.name}", [cell]
    # One screen for all of an item's back-translations, so it waits for the last of them.
    back = [cell for cell in cells if cell.step == "back"]
    if back and not any(cell.step in ("translate", "check") and cell.lang != PIVOT for cell in cells):
        yield "back", sorted(back, key=_doubt, reverse=True)


def _doubt(cell: Cell) -> float:
    if not cell.check or cell.approved:
        return 0
    return len(cell.check.findings) + (1 - cell.check.chrf / 100 if cell.check.chrf is not None else 0)


def _doubtful_first(item: Standing) -> tuple[float, int]:
    """The same order in every language, so that whole items finish. Doubtful ones may need a second round."""
    return -max(_doubt(cell) if cell.lang != PIVOT else 0 for cell in item.cells.values()), item.id
