"""Tells each item's provenance from the ledger, as it stood at a given moment."""

import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from ccfqa.files import timestamp
from ccfqa.ledger.about import About
from ccfqa.ledger.facts import Decision, Fact, Hearing, Member, Screening, Take, Text
from ccfqa.records import Split
from ccfqa.release.provenance import Attempt, Clip, Record, Said, SourceRow, Trail, Version
from ccfqa.settings import Speech
from ccfqa.speech.calibration import Calibration
from ccfqa.speech.verdict import Judge
from ccfqa.stages.build import Build
from ccfqa.stages.describe import public
from ccfqa.standing.history import History
from ccfqa.standing.item import Standing

F = TypeVar("F", bound=Fact)


def member(item: Standing, split: Split | None) -> Member:
    texts = {lang: cell.text.id for lang, cell in item.cells.items() if cell.text}
    takes = {lang: cell.take.id for lang, cell in item.cells.items() if cell.take}
    return Member(item.id, split, item.category or "", texts, takes)


class Tracer:
    def __init__(self, build: Build, about: About, up_to: Mapping[str, int]) -> None:
        self._build = build
        self._board = build.board()
        self._up_to = up_to
        self._speakers = about.speakers
        fitted = msgspec.convert(about.calibrations, dict[str, Calibration])
        self._judge = Judge(Speech(rule=about.rule, max_error_rate=about.max_error_rate), fitted)
        self.originals: dict[str, Path] = {}
        """Where each clip lies in the workspace, by its name in a release."""

    def records(self, members: Sequence[Member]) -> list[Record]:
        items = [self._board.items[each.item] for each in members]
        drawn = self._build.ledger.read_among(Screening, "id", [item.screening for item in items])
        sources = {screening.id: _source(screening) for screening in drawn}
        return [
            Record(
                each.item,
                each.split,
                each.category,
                sources[item.screening],
                {lang: self._trail(item.history, lang, each.takes.get(lang)) for lang in each.texts},
            )
            for each, item in zip(members, items, strict=True)
        ]

    def _then(self, facts: Iterable[F | None]) -> list[F]:
        return [fact for fact in facts if fact and fact.id <= self._up_to[fact.table]]

    def _trail(self, history: History, lang: str, chosen: int | None) -> Trail:
        decisions = [d for d in self._then(history.decisions[lang]) if d.choice not in ("skip", "submit")]
        trail = Trail(
            [self._version(history, text, decisions) for text in self._then(history.texts[lang])], []
        )
        for take in self._then(history.takes[lang]):
            hearing = next(iter(self._then([history.hearings.get(take.id)])), None)
            if take.speaker in self._speakers:
                trail.takes.append(self._attempt(take, hearing, decisions))
            if take.id == chosen and hearing and hearing.path:
                trail.clip = self._clip(take, hearing)
        return trail

    def _version(self, history: History, text: Text, decisions: list[Decision]) -> Version:
        said = _said(d for d in decisions if d.text == text.id and d.take is None)
        version = Version(text.wording, text.origin, _date(text), text.author, text.prompt, decisions=said)
        for check in self._then([history.checks.get(text.id)]):
            version.checked_by, version.check_prompts = check.model, check.prompt
            version.back, version.chrf = check.back, check.chrf
            version.findings = tuple(finding.kind for finding in check.findings)
        return version

    def _attempt(self, take: Take, hearing: Hearing | None, decisions: list[Decision]) -> Attempt:
        attempt = Attempt(
            take.speaker, _date(take), decisions=_said(d for d in decisions if d.take == take.id)
        )
        if hearing:
            attempt.model, attempt.loudness = public(hearing.model), hearing.evidence.loudness
            attempt.verdict, attempt.fault = self._judge(hearing.evidence, attempt.model)
        return attempt

    def _clip(self, take: Take, hearing: Hearing) -> Clip:
        name = f"{take.lang}/{take.item}-{time.strftime('%Y%m%d%H%M%S', time.gmtime(take.at))}.wav"
        self.originals[name] = self._build.workspace.recordings / hearing.path
        evidence, heard = hearing.evidence, hearing.evidence.recognised
        differences = tuple((each.wanted, each.heard) for each in heard.differences)
        return Clip(
            name, hearing.sha256, take.speaker, evidence.seconds, heard.transcript, evidence.wer,
            evidence.cer, differences,
        )  # fmt: skip


def _source(screening: Screening) -> SourceRow:
    row = screening.candidate
    name = row.origin or screening.format
    return SourceRow(
        name, screening.source, row.id, row.question, row.answer, screening.model, screening.prompt
    )


def _said(decisions: Iterable[Decision]) -> tuple[Said, ...]:
    return tuple(Said(each.person, each.choice, _date(each)) for each in decisions)


def _date(fact: Fact) -> str:
    return _day(fact.at // 86400)


@cache
def _day(number: float) -> str:
    return timestamp(number * 86400)[:10]
