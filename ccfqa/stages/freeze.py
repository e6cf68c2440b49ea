"""Turns a complete build into a release. The ledger records it first; the folder follows from that record."""

import time
from collections import Counter
from pathlib import Path

from ccfqa.errors import Wanting
from ccfqa.ledger.facts import Hearing, Item, Member, Release, Screening, Take, Text
from ccfqa.release import write
from ccfqa.release.layout import Manifest
from ccfqa.release.splits import assign_splits
from ccfqa.stages import people
from ccfqa.stages.build import Build
from ccfqa.standing.board import Board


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
            _write(build, release, folder)
        people.finish_withdrawals(build)
        return folder


def _next_release(build: Build, board: Board) -> Release:
    last = board.releases[-1] if board.releases else None
    categories = {id_: item.category or "" for id_, item in board.chosen.items()}
    placed = {member.item: member.split for member in last.members} if last else {}
    splits = assign_splits(categories, placed, build.settings.splits, build.settings.benchmark.seed)
    members = tuple(
        Member(
            id_,
            splits[id_],
            categories[id_],
            texts={lang: cell.text.id for lang, cell in item.cells.items() if cell.text},
            takes={lang: cell.take.id for lang, cell in item.cells.items() if cell.take},
        )
        for id_, item in sorted(board.chosen.items())
    )
    license_ = build.settings.benchmark.license.strip()
    if last and (last.members, last.license) == (members, license_):
        return last
    version = f"1.{len(board.releases)}.0"
    return build.ledger.add(
        Release(version=version, license=license_, synthetic=build.synthetic, members=members)
    )


def _write(build: Build, release: Release, folder: Path) -> None:
    ledger, members = build.ledger, release.members
    text_ids = [id_ for member in members for id_ in member.texts.values()]
    take_ids = [id_ for member in members for id_ in member.takes.values()]
    texts = {text.id: text for text in ledger.read_among(Text, "id", text_ids)}
    takes = {take.id: take for take in ledger.read_among(Take, "id", take_ids)}
    hearings = {hearing.take: hearing for hearing in ledger.read_among(Hearing, "take", take_ids)}
    items = {item.screening: item.id for item in ledger.read_among(Item, "id", [m.item for m in members])}
    sources = {
        items[s.id]: s.candidate.origin or s.format for s in ledger.read_among(Screening, "id", list(items))
    }

    def clip(take: int) -> write.Clip:
        stamp = time.strftime("%Y%m%d%H%M%S", time.gmtime(takes[take].at))
        return write.Clip(build.workspace.recordings / hearings[take].path, hearings[take].sha256, stamp)

    entries = [
        write.Entry(
            member.item,
            member.split,
            sources[member.item],
            member.category,
            {lang: texts[id_].wording for lang, id_ in member.texts.items()},
            {lang: clip(id_) for lang, id_ in member.takes.items()},
        )
        for member in members
    ]
    manifest = Manifest(
        version=release.version,
        frozen=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(release.at)),
        license=release.license,
        synthetic=release.synthetic,
        languages=list(members[0].texts),
        spoken=list(members[0].takes),
        splits={split: sum(member.split == split for member in members) for split in build.settings.splits},
    )
    write.write(folder, manifest, entries)
