"""The published CCFQA format: an item a line, with `{audio, question, answer}` under each language."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from ccfqa.errors import Wanting
from ccfqa.files import JSON_ERRORS, json_fields, numbered_lines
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

    @property
    def wordings(self) -> dict[str, Wording]:
        return {lang: cell.wording for lang, cell in self.cells.items()}


def decode(line: bytes) -> Row:
    fields = json_fields(line)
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


def read_rows(path: Path) -> tuple[list[Row], list[str]]:
    """The items, and a message for each line that is not one."""
    rows, malformed = [], []
    for number, line in numbered_lines(path):
        try:
            rows.append(decode(line))
        except (*JSON_ERRORS, ValueError) as error:
            malformed.append(f"{path.name}, line {number}: {error}")
    return rows, malformed


def read_items(paths: Sequence[Path]) -> tuple[list[tuple[int, dict[str, Wording]]], list[str]]:
    """Each item's index and cells, and a message for each line that is not an item."""
    items: list[tuple[int, dict[str, Wording]]] = []
    malformed = []
    for path in dict.fromkeys(paths):
        rows, bad = read_rows(path)
        if not rows:
            why = f" ({bad[-1]})" if bad else ""
            raise Wanting(f"{path} has no item in the published format{why}. Give UTF-8 JSON Lines.")
        items += [(row.index, row.wordings) for row in rows]
        malformed += bad
    return items, malformed


def read_split(path: Path) -> dict[int, Row]:
    """By index, for work that a skipped line would make wrong."""
    rows, malformed = read_rows(path)
    if malformed:
        raise Wanting(f"{path} is not in the published format ({malformed[0]}).")
    by_index = {row.index: row for row in rows}
    if twice := [row.index for row in rows if by_index[row.index] is not row]:
        raise Wanting(f"{path} has two items with the index {twice[0]}.")
    return by_index
