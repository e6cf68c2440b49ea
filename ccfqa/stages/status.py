"""Where a build stands, and what or whom it waits for."""

import time
from collections import Counter
from typing import get_args

from msgspec import Struct

from ccfqa.files import timestamp
from ccfqa.languages import PIVOT
from ccfqa.ledger import pool
from ccfqa.llm.replies import Replies
from ccfqa.release.layout import revocation
from ccfqa.stages.build import Build
from ccfqa.stages.pace import estimated_finish
from ccfqa.standing.board import Board
from ccfqa.standing.item import APPROVED, Cell, Step


class Wait(Struct):
    who: str
    what: str
    cells: int


class Frozen(Struct):
    version: str
    path: str
    revoked: bool


class Status(Struct):
    state: str
    synthetic: bool
    target: int
    selected: int
    approved: int
    complete: int
    cells: dict[str, dict[str, int]]
    """By language, how many cells are at each step."""
    waiting_for: list[Wait]
    rows: dict[str, int]
    """What became of every source row."""
    takes: int
    finish: str | None
    """An estimate, at the last week's pace."""
    llm: dict[str, float]
    last_collected: str | None
    releases: list[Frozen]
    warnings: list[str]

    @property
    def percent(self) -> float:
        """Approving a cell counts as half of it."""
        steps = [(step, count) for each in self.cells.values() for step, count in each.items()]
        done = sum(count * (1 if step == "done" else 0.5 if step in APPROVED else 0) for step, count in steps)
        return (
            100.0 if self.complete == self.target else min(99.0, 100 * done / self.target / len(self.cells))
        )

    @property
    def figures(self) -> dict[str, str]:
        """The headline figures, as the report and Prefect show them."""
        cells = self.target * len(self.cells)
        done = sum(min(self.target, each["done"]) for each in self.cells.values())
        finish = self.finish[:10] if self.finish else "no pace yet"
        return {
            "items complete": f"{self.complete:,} of {self.target:,}",
            "items approved": f"{min(self.approved, self.target):,} of {self.target:,}",
            "cells done": f"{done:,} of {cells:,}",
            "takes": f"{self.takes:,}",
            "LLM cost": f"${self.llm['dollars']:,.2f}",
            "estimated finish": "finished" if self.complete == self.target else finish,
        }

    @property
    def headline(self) -> str:
        return (
            f"{self.complete} of {self.target} items complete "
            f"({self.selected} selected, {self.approved} approved, {self.takes} takes)"
        )


def status(build: Build) -> Status:
    board, ledger, workspace = build.board(), build.ledger, build.workspace
    steps = Counter(
        (cell.lang, board.step(item, cell)) for item in board.live for cell in item.cells.values()
    )
    collected, finish = ledger.note("collected"), estimated_finish(build, board, time.time())
    run = ledger.note("run", {})
    state = "frozen" if run.get("finished") else "stopped" if run else "not started"
    folders = {release.version: workspace.releases / release.version for release in board.releases}
    return Status(
        state="running" if workspace.is_running("build") else state,
        synthetic=build.synthetic,
        target=board.target,
        selected=len(board.live),
        approved=sum(item.approved for item in board.live),
        complete=board.complete,
        cells={
            lang: {step: steps[lang, step] for step in get_args(Step)} for lang in build.settings.languages
        },
        waiting_for=_waits(board) if board.complete < board.target else [],
        rows=funnel(build, board),
        takes=ledger.ends()["takes"],
        finish=timestamp(finish) if finish else None,
        llm=Replies(workspace.replies).usage()._asdict(),
        last_collected=timestamp(collected) if collected else None,
        releases=[Frozen(name, str(path), revocation(path).exists()) for name, path in folders.items()],
        warnings=[
            *([f"The last run stopped: {run['error']}"] if "error" in run else []),
            *ledger.notes("warning:").values(),
            *(line for scan in board.scans.values() for line in scan.malformed[:3]),
        ],
    )


def funnel(build: Build, board: Board) -> dict[str, int]:
    """Each source row counts once: in use, not needed, or under the reason that it was dropped for."""
    rows: Counter[str] = Counter()
    for scan in board.scans.values():
        rows.update(scan.dropped)
    rows.update({reason: count for reason, count in pool.verdicts(build.ledger).items() if reason})
    rows.update(item.dropped for item in board.items.values() if item.dropped)
    total = sum(scan.kept + sum(scan.dropped.values()) for scan in board.scans.values())
    unneeded = max(0, total - rows.total() - len(board.live))
    return {"in use": len(board.live), "not needed": unneeded} | {str(k): n for k, n in rows.most_common()}


def _waits(board: Board) -> list[Wait]:
    waits = Counter(_who(board, cell) for _, cell in board.at(*set(get_args(Step)) - {"wait", "done"}))
    return [Wait(who, what, count) for (who, what), count in sorted(waits.items())]


def _who(board: Board, cell: Cell) -> tuple[str, str]:
    if cell.step in ("translate", "check", "gate"):
        return ("the build", cell.step)
    if cell.step == "record":
        speaker = board.people.get(cell.speaker or "")
        if speaker and speaker.state in ("active", "idle"):
            return (speaker.name + ("" if speaker.consents else " (has not joined)"), f"record {cell.lang}")
        team = [
            p for p in board.people.values() if (p.role, p.lang, p.state) == ("speaker", cell.lang, "active")
        ]
        return (f"a speaker of {cell.lang}{'' if team else ' (invite one)'}", f"record {cell.lang}")
    role = "listener" if cell.step == "listen" else "reviewer"
    lang = PIVOT if cell.step == "back" else cell.lang
    what = "recheck back-translations" if cell.step == "back" else f"{cell.step} {cell.lang}"
    return (f"a {role} of {lang}", what)
