"""A team's own table: CSV, TSV, XLSX or JSON Lines, with a question and its answers in each row."""

import csv
import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ccfqa.errors import Wanting
from ccfqa.files import JSON_ERRORS, digest, json_fields, read_text
from ccfqa.languages import PIVOT, Language, language_code
from ccfqa.records import Candidate, Dropped, Reason, Wording

if TYPE_CHECKING:
    from _csv import Reader

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 200_000_000
HEADER_WITHIN = 30
SYNONYMS = {"lang": "language", "label": "category", "questions": "question", "alias": "aliases"}
COLUMNS = ("id", "question", "answer", "answers", "aliases", "language", "category")

Lines = Iterator[tuple[int, list[str]]]


def parse(line: bytes, languages: Mapping[str, Language]) -> Candidate:
    return _candidate({_column(key): value for key, value in json_fields(line).items()}, languages)


def read(path: Path, languages: Mapping[str, Language]) -> Iterator[Candidate | Dropped]:
    lines = _sheet(path) if path.suffix.lower() == ".xlsx" else _delimited(path)
    header = _header(path, lines)
    for number, values in lines:
        if not any(value.strip() for value in values) or list(map(_column, values)) == header:
            continue
        try:
            if any(value.strip() for value in values[len(header) :]):
                raise ValueError("it has more values than the header; quote any that holds the separator")
            yield _candidate(dict(zip(header, values, strict=False)), languages)
        except ValueError as error:
            yield Dropped(f"line {number}", Reason.MALFORMED, f"{path.name}, line {number}: {error}")


def _column(name: str) -> str:
    name = name.strip().lower()
    return SYNONYMS.get(name, name)


def _header(path: Path, lines: Lines) -> list[str]:
    """Reads up to the header, past any title above it."""
    widest: list[str] = []
    for _, values in islice(lines, HEADER_WITHIN):
        names = list(map(_column, values))
        if "question" in names and {"answer", "answers"} & set(names):
            if twice := [name for name in COLUMNS if names.count(name) > 1]:
                raise Wanting(f'{path} has two "{twice[0]}" columns. Rename or remove one.')
            return names
        widest = max(widest, [name for name in names if name], key=lambda row: ("question" in row, len(row)))
    missing = "answer" if "question" in widest else "question"
    raise Wanting(f'{path} has no "{missing}" column (found: {", ".join(widest)[:200]}). Rename or add it.')


def _delimited(path: Path) -> Lines:
    _refuse_if_huge(path, path.stat().st_size)
    text = read_text(path)

    def reader(separator: str) -> "Reader":
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=False)

    def names_known(separator: str) -> int:
        top = islice(reader(separator), HEADER_WITHIN)
        return max((sum(_column(name) in COLUMNS for name in row) for row in top), default=0)

    number = 1
    try:
        rows = reader(max(",;\t|", key=names_known))
        for values in rows:
            # Left open, a quotation mark swallows the rows after it.
            if any(value.count("\n") > 3 or ("\n" in value and text.count('"') % 2) for value in values):
                raise Wanting(f"{path}, line {number}, opens a quotation mark and does not close it.")
            yield number, values
            number = rows.line_num + 1
    except csv.Error as error:
        raise Wanting(f"{path} cannot be read from line {number} on: {error}.") from error


def _sheet(path: Path) -> Lines:
    """The first sheet that names a question column."""
    import fastexcel
    import polars

    try:
        with zipfile.ZipFile(path) as archive:
            _refuse_if_huge(path, sum(part.file_size for part in archive.infolist()))
        book = fastexcel.read_excel(path)
        sheets = [
            polars.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")).fill_null(
                ""
            )
            for name in book.sheet_names
        ]
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise Wanting(f"{path} is not an Excel workbook ({error}). Save it as XLSX or CSV.") from error
    named = (
        s for s in sheets if any("question" in map(_column, row) for row in s.head(HEADER_WITHIN).rows())
    )
    for number, values in enumerate(next(named, sheets[0]).iter_rows(), 1):
        # A date comes with a time of day that nobody typed.
        yield number, [value.removesuffix(" 00:00:00") for value in values]


def _refuse_if_huge(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise Wanting(f"{path} holds over {MAX_BYTES // 10**6} MB. Save it as JSON Lines, which is streamed.")


def _candidate(row: Mapping[str, object], languages: Mapping[str, Language]) -> Candidate:
    if not (question := _text(row.get("question"))):
        raise ValueError("it has no question")
    single = row.get("answer")
    given = [*(_list(single) if isinstance(single, list) else [_text(single)]), *_list(row.get("answers"))]
    answer, *aliases = dict.fromkeys(filter(None, [*given, *_list(row.get("aliases"))])) or [""]
    lang = language_code(_text(row.get("language")) or PIVOT, languages)
    id_ = _text(row.get("id")) or digest(question)[:12]
    cells = {lang: Wording(question, answer, tuple(aliases))}
    return Candidate(id_, lang, question, answer, tuple(aliases), cells, _text(row.get("category")) or None)


def _text(value: object) -> str:
    if isinstance(value, dict | list):
        raise ValueError(f"{msgspec.json.encode(value).decode()[:40]} is not text")
    return "" if value is None else " ".join(str(value).split())


def _list(value: object) -> list[str]:
    """A JSON list, or answers with "|" between them."""
    if isinstance(value, str):
        with suppress(*JSON_ERRORS):
            value = msgspec.json.decode(value, type=list[str | int | float])
    return [_text(each) for each in (value if isinstance(value, list) else _text(value).split("|"))]
