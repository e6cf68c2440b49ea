"""Turns a complete build into a release. The ledger records it first; the folder follows from that record."""

from collections import Counter
from pathlib import Path
from typing import get_args

from ccfqa.errors import Wanting
from ccfqa.files import timestamp
from ccfqa.ledger.about import About
from ccfqa.ledger.facts import Release
from ccfqa.records import Split
from ccfqa.release import write
from ccfqa.release.layout import Manifest
from ccfqa.release.splits import assign_splits
from ccfqa.stages import describe, people, trace
from ccfqa.stages.build import Build
from ccfqa.standing.board import Board
from ccfqa.workspace import version_order


def obstacles(build: Build, board: Board) -> list[str]:
    found = []
    if (short := board.target - len(board.chosen)) > 0:
        found.append(f"{short} of {board.target} items are not yet approved in every language")
    cells = [cell for item in board.chosen.values() for cell in item.cells.values()]
    steps = Counter((cell.step, cell.lang) for cell in cells if cell.step != "done")
    found += [f"{count} {lang} cells are at the step “{step}”" for (step, lang), count in steps.items()]
    return found + unlicensed(build, board)


def unlicensed(build: Build, board: Board) -> list[str]:
    license_ = build.settings.benchmark.license.strip()
    voices = {
        cell.take.speaker for item in board.chosen.values() for cell in item.cells.values() if cell.take
    }
    return [
        f"{name} has not agreed to the licence “{license_}”, and can do so at their invitation link"
        for name in sorted(voices)
        if all(consent.license != license_ for consent in board.people[name].consents)
    ]


def is_due(build: Build) -> bool:
    board = build.board()
    if board.complete < board.target:
        return False
    waiting = unlicensed(build, board)
    build.warn("licence", "; ".join(waiting) + "." if waiting else None)
    return not waiting


def freeze(build: Build) -> Path:
    """With nothing changed since the last release, that release is the result."""
    with build.workspace.lock("freeze"):
        with build.changing() as board:
            if found := obstacles(build, board):
                raise Wanting("The build is not complete:\n" + "\n".join(f"- {each}" for each in found))
            release = _next_release(build, board)
        folder = build.workspace.releases / release.version
        if not folder.exists():
            build.snapshot()
            _write(build, release, folder)
        people.finish_withdrawals(build)
        return folder


def _next_release(build: Build, board: Board) -> Release:
    last = board.releases[-1] if board.releases else None
    categories = {id_: item.category or "" for id_, item in board.chosen.items()}
    placed = {member.item: member.split for member in last.members if member.split} if last else {}
    splits = assign_splits(categories, placed, build.settings.splits, build.settings.benchmark.seed)
    members = tuple(trace.member(item, splits[id_]) for id_, item in sorted(board.chosen.items()))
    about = describe.about(build, board, board.chosen.values())
    if last and last.members == members and _chosen(last.about) == _chosen(about):
        return last
    # A ledger restored from an old copy may not know every version that is on disk.
    taken = [each.version for each in board.releases] + [
        p.name for p in build.workspace.releases.glob("1.*.0")
    ]
    version = f"1.{max((version_order(name)[1] + 1 for name in taken), default=0)}.0"
    build.ledger.add(Release(version=version, members=members, about=about, up_to=build.ledger.ends()))
    return build.board().releases[-1]  # As it reads back, which is what any later freeze would write from.


def _chosen(about: About) -> object:
    """What a maintainer sets. Changing it alone is enough for a new version."""
    return about.name, about.license, about.credits, about.domains


def _write(build: Build, release: Release, folder: Path) -> None:
    tracer = trace.Tracer(build, release.about, release.up_to)
    records = tracer.records(release.members)
    manifest = Manifest(
        version=release.version,
        frozen=timestamp(release.at),
        languages=list(release.members[0].texts),
        spoken=list(release.members[0].takes),
        splits={split: sum(each.split == split for each in records) for split in get_args(Split)},
        about=release.about,
    )
    write.write(folder, manifest, records, tracer.originals)
