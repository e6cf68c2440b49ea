"""Marks each response by every measure, into one table."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import polars as pl

from ccfqa.errors import Wanting
from ccfqa.evaluation import responses
from ccfqa.evaluation.judge import verdict
from ccfqa.evaluation.questions import Benchmark
from ccfqa.evaluation.responses import Response
from ccfqa.evaluation.strict import measure
from ccfqa.evaluation.tongue import Tongues
from ccfqa.languages import Language, language_code
from ccfqa.release.summary import duration_bucket
from ccfqa.speech import audio

log = logging.getLogger(__name__)

MEASURES = ("f1", "strict_f1", "accuracy", "in_language")
PAIR = ("modality", "src_lang", "tgt_lang")
WORDS = ("item", *PAIR, "question", "reference", "label", "duration")
UNKNOWN = Language("unknown", "und")
_CLIP = re.compile(r"(?:^|/)(\d+)-\d+\.wav$")


def f1(reference: str, response: str) -> float:
    """The authors' measure: of the two sets of characters, in percent, rounded."""
    wanted, given = set(reference), set(response)
    if not (shared := len(wanted & given)):
        return 0.0 if wanted or given else 100.0
    precision, recall = shared / len(given), shared / len(wanted)
    return round(2 * (precision * recall) / (precision + recall) * 100, 1)


def gather(
    files: Sequence[Path], as_text: Sequence[Path], languages: Mapping[str, Language]
) -> list[Response]:
    """One model's responses.

    The authors' files name each clip even where it was not played, hence `as_text`.
    """

    @cache
    def code(name: str) -> str:
        try:
            return language_code(name, languages)
        except ValueError as error:
            if not re.fullmatch("[a-z]{2,8}", name):
                raise Wanting(f"In the responses, {error}.") from None
        log.warning('"%s" is not a known language, so it is scored by plain words.', name)
        return name

    found: list[Response] = []
    seen: dict[object, Path] = {}
    for path in dict.fromkeys([*files, *as_text]):
        if not (rows := responses.read(path)):
            raise Wanting(f"{path} holds no responses.")
        for each in rows:
            each.src_lang, each.tgt_lang = code(each.src_lang), code(each.tgt_lang)
        _name_items(rows)
        for each in rows if path in as_text else ():
            each.src_audio = None
        keys = {each.key for each in rows}
        if twice := keys & seen.keys():
            raise Wanting(
                f"{seen[min(twice)]} and {path} answer the same questions. If one was asked as text, "
                "give it with --text. If they are two models', give one with --against."
            )
        if len(keys) < len(rows):
            log.warning(
                "%s answers %d questions more than once. Each answer counts.", path, len(rows) - len(keys)
            )
        seen |= dict.fromkeys(keys, path)
        found += rows
    _link_items(found)
    if len({each.src_lang for each in found if str(each.id).startswith(f"{each.src_lang}: ")}) > 1:
        log.warning(
            "Nothing ties an item's languages together, so intervals are too narrow. Add --benchmark."
        )
    return found


def _name_items(rows: list[Response]) -> None:
    """In the authors' files an id may only number the lines. A question then stands for its item."""
    theirs = [each for each in rows if not each.model]
    asked: dict[object, object] = {}
    ids_name_items = len({each.id for each in theirs}) < len(theirs) and all(
        each.id is not None and asked.setdefault((each.id, each.src_lang), each.src_q) == each.src_q
        for each in theirs
    )
    for number, each in enumerate([] if ids_name_items else theirs):
        clip = _CLIP.search(each.src_audio or "")
        each.id = int(clip[1]) if clip else f"{each.src_lang}: {each.src_q or each.id or number}"


def _link_items(rows: list[Response]) -> None:
    """A question that one line gives an index has it on every line."""
    indexes = {
        (each.src_lang, each.src_q): each.id for each in rows if isinstance(each.id, int) and each.src_q
    }
    for each in rows:
        if isinstance(each.id, str):
            each.id = indexes.get((each.src_lang, each.src_q or ""), each.id)


def complete(rows: Sequence[Response], benchmark: Benchmark) -> None:
    """Adds the categories, aliases and durations that the authors' files lack."""
    items = {
        (lang, cell.question): row for row in benchmark.rows.values() for lang, cell in row.cells.items()
    }
    seconds = cache(
        lambda index, lang: audio.seconds(clip) if (clip := benchmark.clip(index, lang)) else None
    )
    matched = 0
    for each in rows:
        row = benchmark.rows.get(each.id) if isinstance(each.id, int) else None
        if not (row and each.src_lang in row.cells and row.cells[each.src_lang].question == each.src_q):
            row = items.get((each.src_lang, each.src_q or ""))
        if row and each.tgt_lang in row.cells:
            each.id, each.label, each.aliases = row.index, row.label, row.cells[each.tgt_lang].aliases
            each.seconds = each.seconds or (seconds(row.index, each.src_lang) if each.src_audio else None)
            matched += 1
    if not matched:
        raise Wanting(f"None of the responses is to a question of {benchmark.path}.")
    if matched < len(rows):
        log.warning("%d responses are to questions that %s lacks.", len(rows) - matched, benchmark.path)


def mark(rows: Sequence[Response], languages: Mapping[str, Language]) -> pl.DataFrame:
    """A measure is in percent, and null where the response cannot be scored by it."""
    tongues, right = Tongues(languages), defaultdict[object, set[str]](set)
    for each in rows:
        right[each.id].add(str(each.tgt_a).casefold())

    @cache  # A model often says the same for several question languages.
    def by_text(
        item: object, lang: str, reference: str, aliases: tuple[str, ...], said: str
    ) -> list[float | None]:
        strict = measure(languages.get(lang, UNKNOWN))((reference, *aliases), said)
        fits = tongues.fits(said, reference, lang, right[item]) if lang in languages else None
        return [f1(reference, said), strict, _percent(fits)]

    table = []
    for each in rows:
        reference, marks = str(each.tgt_a), [None] * len(MEASURES)
        duration = duration_bucket(each.seconds) if each.seconds and each.src_audio else None
        if each.lang_a is not None:
            plain, strict, fits = by_text(each.id, each.tgt_lang, reference, each.aliases, str(each.lang_a))
            marks = [plain, strict, _percent(verdict(each.acc)), fits]  # type: ignore[list-item]
        table.append((*each.key, each.src_q or "", reference, each.label, duration, *marks))
    schema = dict.fromkeys(WORDS, pl.String) | dict.fromkeys(MEASURES, pl.Float64)
    return pl.DataFrame(dict(zip(schema, zip(*table, strict=True), strict=True)), schema)


def _percent(right: bool | None) -> float | None:
    return None if right is None else 100.0 * right
