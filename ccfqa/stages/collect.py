"""Brings people's answers from Label Studio into the ledger."""

import time
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from ccfqa.files import json_lines, write_atomically
from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Decision, Take, Task, Text
from ccfqa.stages import people
from ccfqa.stages.build import Build
from ccfqa.stages.takes import reopen
from ccfqa.stages.texts import add_text
from ccfqa.standing.board import Board
from ccfqa.standing.item import Standing
from ccfqa.studio import answers, screens
from ccfqa.studio.client import Annotation, Project

# A changed mind leaves a project's counts as they were, so each is also read in its turn.
SWEEP_SECONDS = 10
SWEEPS_A_ROUND = 3
DECISIONS_A_FILE = 1000


class Cursor(msgspec.Struct, frozen=True):
    """How far a project has been read."""

    since: float = 0
    """On the server's clock."""
    read: float = 0
    counts: tuple[int, int] = (0, 0)
    """Of its answers and its skips."""
    newest: int = 0
    unseen: int = 0
    """How many annotations its counts have gained that no read has shown."""


@dataclass
class Harvest:
    projects: dict[str, Project]
    annotations: list[tuple[Task, Annotation]] = field(default_factory=list)
    emails: dict[int, str] = field(default_factory=dict)
    cursors: dict[str, Cursor] = field(default_factory=dict)


def open_projects(build: Build) -> dict[str, Project]:
    """A project for every queue, made again if somebody deleted it."""
    settings, studio = build.settings, build.studio
    queues = ["english", "back", *(f"recheck:{lang}" for lang in settings.languages if lang != PIVOT)]
    queues += [f"listen:{lang}" for lang in settings.spoken]
    queues += [
        f"record:{p.name}"
        for p in build.board().people.values()
        if p.role == "speaker" and p.state != "withdrawn"
    ]
    with build.workspace.lock("projects"):
        projects = studio.projects()
        if absent := [queue for queue in queues if queue not in projects]:
            for queue in absent:
                studio.create(queue, screens.title(queue, settings), screens.config(queue))
            projects = studio.projects()
        # For the recorder, which sends each person to their own queue.
        ids = {queue: project.id for queue, project in projects.items()}
        if absent or ids != build.ledger.note("projects"):
            build.ledger.set_note("signup", studio.signup_token())
            build.ledger.set_note("projects", ids)
    return projects


def fetch(build: Build, everything: bool = False) -> Harvest:
    """The answers that the ledger does not have yet."""
    harvest, now = Harvest(open_projects(build)), time.time()
    cursors = msgspec.convert(build.ledger.notes("cursor:"), dict[str, Cursor])
    found: list[Annotation] = []
    sweeps = 0
    for project in sorted(harvest.projects.values(), key=lambda each: cursors.get(each.mark, Cursor()).read):
        cursor, counts = cursors.get(project.mark, Cursor()), (project.answers, project.skips)
        is_swept = any(counts) and not 0 <= now - cursor.read < SWEEP_SECONDS and sweeps < SWEEPS_A_ROUND
        sweeps += is_swept
        if counts != cursor.counts or is_swept or (everything and any(counts)):
            annotations, harvest.cursors[project.mark] = _read(build, project, cursor, now)
            found += annotations
    tasks = {task.key: task for task in build.ledger.read_among(Task, "key", [each.key for each in found])}
    known = build.ledger.known(Decision, "answer", [each.revision for each in found])
    harvest.annotations = [(tasks[a.key], a) for a in found if a.key in tasks and a.revision not in known]
    if harvest.annotations:
        harvest.emails = build.studio.emails()
    return harvest


def _read(build: Build, project: Project, cursor: Cursor, now: float) -> tuple[list[Annotation], Cursor]:
    counts = (project.answers, project.skips)
    quiet = counts == cursor.counts
    # Label Studio saves an annotation, and only then dates its task. If it dies in between, asking by date
    # never finds that annotation, and its author is never shown the task again.
    annotations, since = build.studio.annotations(project, 0 if quiet and cursor.unseen > 0 else cursor.since)
    gained = sum(max(0, new - old) for new, old in zip(counts, cursor.counts, strict=True))
    unseen = (0 if quiet else cursor.unseen) + gained - sum(each.id > cursor.newest for each in annotations)
    newest = max([cursor.newest, *(each.id for each in annotations)])
    return annotations, Cursor(since, now, counts, newest, unseen)


def record(build: Build, harvest: Harvest) -> None:
    for task, annotation in harvest.annotations:
        account = people.account_digest(build, harvest.emails.get(annotation.user, str(annotation.user)))
        with build.changing() as board:
            for text in build.ledger.read_among(Text, "id", list(task.texts)):
                _decide(build, board, task, annotation, text, account)
    # Only now: a kill before this point makes the same answers come again.
    with build.ledger.transaction():
        for mark, cursor in harvest.cursors.items():
            build.ledger.set_note(f"cursor:{mark}", cursor)
        build.ledger.set_note("collected", time.time())
        _export(build)


def _decide(build: Build, board: Board, task: Task, annotation: Annotation, text: Text, account: str) -> None:
    answer = answers.read(task.queue, annotation, text)
    owners = [person for person in board.people.values() if account in person.accounts]
    owners.sort(key=lambda person: task.queue not in people.queues_of(person))
    if task.queue.startswith("listen:"):
        (take,) = build.ledger.read(Take, "id = ?", task.take)
        if any(person.name == take.speaker for person in owners):
            answer = answers.Answer("skip")  # Nobody judges their own take.
    decision = build.ledger.add(
        Decision(
            item=task.item,
            answer=annotation.revision,
            queue=task.queue,
            round=task.texts[text.id],
            lang=text.lang,
            text=text.id,
            take=task.take,
            person=owners[0].name if owners else f"guest-{account[:6]}",
            choice=answer.choice,
            wording=answer.wording,
            category=answer.category,
            hint=answer.hint,
            note=answer.note,
        )
    )
    if decision.id and decision.choice not in ("skip", "submit") and not task.take:
        _apply(build, board.items[task.item], decision, text)


def _apply(build: Build, item: Standing, decision: Decision, seen: Text) -> None:
    """A decision on the cell's present text speaks for itself. Edits and late answers take more."""
    cell = item.cells.get(seen.lang)
    if not cell or not cell.text:
        return
    newer = build.ledger.read(Text, "item = ? AND lang = ? AND id > ?", item.id, seen.lang, seen.id)
    own = all(text.origin == "edit" and text.author == decision.person for text in newer)
    rejected_by_another = item.dropped and not (cell.ruling and cell.ruling.person == decision.person)
    if not own:
        # They answered words that are gone. An objection still earns the new words another look.
        if decision.choice != "accept":
            said = (
                f"“{decision.wording.question}” ({decision.wording.answer})"
                if decision.wording
                else decision.choice
            )
            reopen(
                build,
                cell,
                decision.person,
                f"A reviewer's answer to an earlier wording: {said}. {decision.note}",
            )
    elif decision.choice == "edit" or (newer and decision.choice == "accept"):
        wording = decision.wording or seen.wording
        if wording != cell.text.wording and not rejected_by_another:
            add_text(build, item.id, seen.lang, wording, "edit", decision.person, basis=seen.basis)
    elif newer:
        build.ledger.add(replace(decision, text=cell.text.id, round=0))


def _export(build: Build) -> None:
    """annotations/ mirrors the ledger's decisions, in files small enough to rewrite whole."""
    done = build.ledger.note("exported", 0)
    ((last,),) = build.ledger.sql("SELECT coalesce(max(id), 0) FROM decisions")
    if last > done:
        for part in range(done // DECISIONS_A_FILE, (last - 1) // DECISIONS_A_FILE + 1):
            rows = build.ledger.read(
                Decision, "id > ? AND id <= ?", part * DECISIONS_A_FILE, (part + 1) * DECISIONS_A_FILE
            )
            write_atomically(build.workspace.annotations / f"decisions-{part + 1:04}.jsonl", json_lines(rows))
        build.ledger.set_note("exported", last)
