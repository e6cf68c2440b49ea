"""The published CCFQA format: an item a line, with `{audio, question, answer}` under each language."""

from collections.abc import Mapping

import msgspec

from ccfqa.languages import PIVOT, Language
from ccfqa.records import Candidate, Wording


class Cell(msgspec.Struct):
    question: str
    answer: str | int | float
    audio: str | None = None
    aliases: tuple[str, ...] = ()

    @property
    def wording(self) -> Wording:
        return Wording(self.question, str(self.answer), self.aliases)


class Row(msgspec.Struct):
    index: int
    source: str | None = None
    label: str | None = None
    synthetic: bool = False
    cells: dict[str, Cell] = {}


def decode(line: bytes) -> Row:
    fields = msgspec.json.decode(line, type=dict[str, object])
    cells = {key: value for key, value in fields.items() if isinstance(value, dict) and "question" in value}
    if PIVOT not in cells:
        raise ValueError(f'it has no "{PIVOT}" question')
    return msgspec.convert(fields | {"cells": cells}, Row, strict=False)


def parse(line: bytes, languages: Mapping[str, Language]) -> Candidate:
    row = decode(line)
    english = row.cells[PIVOT].wording
    cells = {
        code: cell.wording
        for code, cell in row.cells.items()
        if code in languages and cell.question.strip() and cell.wording.answer.strip()
    }
    return Candidate(
        str(row.index), PIVOT, english.question, english.answer, english.aliases, cells, row.label, row.source
    )
