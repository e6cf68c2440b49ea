"""Tells a source's format from its content, and reads it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from ccfqa.errors import Wanting
from ccfqa.files import JSON_ERRORS, numbered_lines
from ccfqa.languages import PIVOT, Language
from ccfqa.records import Candidate, Dropped, Reason
from ccfqa.sources import mkqa, mooccubex, published, table
from ccfqa.text.rules import first_objection

Parser = Callable[[bytes, Mapping[str, Language]], Candidate | Dropped]

# A format's name, a key that only its rows have, and its parser.
JSON_FORMATS: dict[str, tuple[str, Parser]] = {
    "mkqa": ("queries", mkqa.parse),
    "mooc": ("problem_id", mooccubex.parse),
    "ccfqa": (PIVOT, published.parse),
    "table": ("question", table.parse),
}


def detect(path: Path) -> str:
    if path.suffix.lower() in table.SUFFIXES:
        return "table"
    found = "no JSON object"
    for _, line in islice(numbered_lines(path), 100):
        with suppress(*JSON_ERRORS):
            keys = [key.strip().lower() for key in msgspec.json.decode(line, type=dict[str, msgspec.Raw])]
            if name := next((name for name, (key, _) in JSON_FORMATS.items() if key in keys), None):
                return name
            found = f"the keys {', '.join(keys[:10])}"
    raise Wanting(
        f"{path} is not a source that ccfqa knows (found {found}). Give MKQA, MOOCCubeX's problem.json, a "
        'CCFQA release, or a table with "question" and "answer": CSV, TSV, XLSX, or UTF-8 JSON Lines.'
    )


def read(path: Path, languages: Mapping[str, Language]) -> Iterator[Candidate | Dropped]:
    if path.suffix.lower() in table.SUFFIXES:
        yield from table.read(path, languages)
        return
    _, parse = JSON_FORMATS[detect(path)]
    for number, line in numbered_lines(path):
        try:
            yield parse(line, languages)
        except (*JSON_ERRORS, ValueError) as error:
            yield Dropped(f"line {number}", Reason.MALFORMED, f"{path.name}, line {number}: {error}")


def screen(path: Path, languages: Mapping[str, Language]) -> Iterator[Candidate | Dropped]:
    """Every row of a source, after the cheap rules."""
    for row in read(path, languages):
        if isinstance(row, Candidate) and (reason := first_objection(row)):
            yield Dropped(row.id, reason)
        else:
            yield row
