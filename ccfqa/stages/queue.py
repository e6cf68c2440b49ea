"""Brings Label Studio's queues into line with the ledger: posts what is missing, retires what is stale."""

import time
from dataclasses import dataclass, field

from ccfqa.ledger.facts import Task
from ccfqa.stages import share
from ccfqa.stages.build import Build
from ccfqa.stages.wanted import Wanted, render, wanted
from ccfqa.standing.board import Board
from ccfqa.studio.client import BATCH, Project

# A speaker who has just recorded still has the task open, and has to be able to submit it.
GRACE_SECONDS = 600
REPLAN_SECONDS = 60


@dataclass
class Posted:
    """What one project holds, as far as we know."""

    keys: dict[int, str]
    answered: set[int] = field(default_factory=set)


@dataclass
class Change:
    project: Project
    post: list[Wanted]
    retire: list[int]


class Queues:
    """Only the run that holds the workspace has one."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._posted: dict[str, Posted] = {}
        self._settled: tuple[Board | None, float] = None, 0

    def changes(self, projects: dict[str, Project]) -> list[Change]:
        build = self._build
        for project in projects.values():
            posted = self._posted.get(project.mark)
            if not posted or len(posted.keys) != project.tasks:
                self._posted[project.mark] = Posted(build.studio.keys(project) if project.tasks else {})
                self._settled = None, 0
        settled, at = self._settled
        if build.board() is settled and time.monotonic() - at < REPLAN_SECONDS:
            return []
        share.share(build)
        board = build.board()
        queues = wanted(build, board)
        changes = [self._change(board, project, queues.get(queue, {})) for queue, project in projects.items()]
        changes = [change for change in changes if change.post or change.retire]
        self._settled = None if changes or queues.keys() - projects.keys() else board, time.monotonic()
        return changes

    def _change(self, board: Board, project: Project, tasks: dict[str, Wanted]) -> Change:
        posted = self._posted[project.mark]
        first = {key: id_ for id_, key in reversed(posted.keys.items())}
        stale = [
            i
            for i, key in posted.keys.items()
            if i not in posted.answered and (key not in tasks or first[key] != i)
        ]
        retire = []
        if stale := stale[:BATCH]:
            unanswered = self._build.studio.keys(project, unanswered_among=stale)
            posted.answered.update(set(stale) - unanswered.keys())
            in_use = self._in_use(board, list(unanswered.values()))
            retire = [id_ for id_, key in unanswered.items() if key not in in_use]
        # A ledger restored from a backup may not know a task that is already answered: read it again.
        present = [key for key in tasks if key in first]
        for key in set(present) - self._build.ledger.known(Task, "key", present):
            self._build.ledger.add(tasks[key].task)
            self._build.ledger.set_note(f"cursor:{project.mark}", None)
        return Change(project, [each for key, each in tasks.items() if key not in first][:BATCH], retire)

    def _in_use(self, board: Board, keys: list[str]) -> set[str]:
        """Recording tasks on which their speaker has just made a take, and that they have not skipped."""
        return {
            task.key
            for task in self._build.ledger.read_among(Task, "key", keys)
            for cell in board.items[task.item].cells.values()
            if cell.take and task.queue == f"record:{cell.take.speaker}" and cell.take.id != task.take
            if time.time() - cell.take.at < GRACE_SECONDS
            if not any(
                d.queue == task.queue and d.take == task.take and d.round == task.texts.get(d.text)
                for d in cell.decisions
            )
        }

    def apply(self, changes: list[Change]) -> None:
        build = self._build
        for change in changes:
            posted = self._posted[change.project.mark]
            if change.post:
                # The ledger first, so that no answer can arrive for a task that it does not know.
                with build.ledger.transaction():
                    for each in change.post:
                        build.ledger.add(each.task)
                ids = build.studio.post(change.project, [render(build, each) for each in change.post])
                posted.keys.update(zip(ids, (each.task.key for each in change.post), strict=True))
            if change.retire:
                build.studio.delete_unanswered(change.project, change.retire)
                for id_ in change.retire:
                    del posted.keys[id_]


def has_asked_anybody(build: Build) -> bool:
    return bool(build.ledger.sql("SELECT 1 FROM tasks LIMIT 1"))
