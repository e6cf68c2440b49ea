"""Shares the cells to record among each language's speakers, evenly by gender and then by speaker."""

import time
from collections import Counter

from ccfqa.ledger.facts import Assignment, Presence
from ccfqa.stages.build import Build
from ccfqa.standing.board import Board, Volunteer
from ccfqa.standing.item import Cell


def share(build: Build) -> None:
    with build.changing() as board:
        for name in _gone_quiet(board, time.time() - build.settings.speech.idle_days * 86400):
            build.ledger.add(Presence(person=name, state="idle"))
    with build.changing() as board:
        for lang in build.settings.spoken:
            for item, speaker in _moves(board, lang).items():
                build.ledger.add(Assignment(item=item, lang=lang, speaker=speaker))


def _gone_quiet(board: Board, since: float) -> set[str]:
    waiting = {c.speaker for _, c in board.at("record") if c.assignment and c.assignment.at < since}
    return {
        p.name
        for p in board.people.values()
        if p.name in waiting and p.state == "active" and p.last_active < since
    }


def _moves(board: Board, lang: str) -> dict[int, str]:
    """A cell stays where it is for as long as that keeps the shares even."""
    everyone = [p for p in board.people.values() if p.role == "speaker" and p.lang == lang]
    team = [p for p in everyone if p.state == "active"] or [p for p in everyone if p.state == "idle"]
    if not team:
        return {}
    names = [person.name for person in team]
    load: Counter[str] = Counter()
    moves: dict[int, str] = {}
    free: dict[int, Cell] = {}
    for item in board.chosen.values():
        cell = item.cells[lang]
        if cell.step != "record":
            load.update([cell.take.speaker] if cell.take else [])
        elif skipped := {
            d.queue.removeprefix("record:") for d in cell.recording_answers() if d.choice == "skip"
        }:
            willing = [name for name in names if name not in skipped] or names
            speaker = cell.speaker if cell.speaker in willing else min(willing, key=lambda name: load[name])
            moves[item.id], load[speaker] = speaker, load[speaker] + 1
        elif cell.take and cell.speaker in names:
            load[cell.speaker] += 1
        else:
            free[item.id] = cell
    room = _shares(team, everyone, load, len(free))
    homeless = []
    for id_, cell in free.items():
        if cell.speaker and room[cell.speaker] > 0:
            room[cell.speaker] -= 1
        else:
            homeless.append(id_)
    # Dealt in turns, so that the first items finish first.
    turns = sorted((turn / count, name) for name, count in room.items() for turn in range(count))
    moves |= {id_: name for id_, (_, name) in zip(homeless, turns, strict=True)}
    return {id_: name for id_, name in moves.items() if board.items[id_].cells[lang].speaker != name}


def _shares(team: list[Volunteer], everyone: list[Volunteer], load: Counter[str], cells: int) -> Counter[str]:
    """Women and men get equal totals. Anybody else gets an average speaker's share."""

    def group(person: Volunteer) -> str:
        return person.gender if person.gender in ("female", "male") else person.name

    members = {group(p): [q.name for q in team if group(q) == group(p)] for p in team}
    genders = [name for name in members if name in ("female", "male")]
    weight = {
        name: sum(len(members[g]) for g in genders) / len(genders) if name in genders else 1
        for name in members
    }
    total = {name: sum(load[p.name] for p in everyone if group(p) == name) for name in members}
    shares: Counter[str] = Counter()
    for _ in range(cells):
        lightest = min(members, key=lambda name: (total[name] + 1) / weight[name])
        total[lightest] += 1
        shares[min(members[lightest], key=lambda name: load[name] + shares[name])] += 1
    return shares
