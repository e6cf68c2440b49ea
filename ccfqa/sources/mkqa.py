"""MKQA: search queries with answers, translated by people into 26 locales."""

from collections.abc import Mapping

import msgspec

from ccfqa.languages import PIVOT, Language
from ccfqa.records import Candidate, Dropped, Reason, Wording

URL = "https://github.com/apple/ml-mkqa/raw/main/dataset/mkqa.jsonl.gz"


class Answer(msgspec.Struct):
    type: str = ""
    text: str | None = None
    aliases: list[str] | None = None


class Row(msgspec.Struct):
    example_id: int | str
    queries: dict[str, str | None]
    answers: dict[str, list[Answer]]


_decode = msgspec.json.Decoder(Row).decode


def parse(line: bytes, languages: Mapping[str, Language]) -> Candidate | Dropped:
    row = _decode(line)
    id_ = str(row.example_id)
    if not row.queries.get("en"):
        raise ValueError('it has no "en" query')
    cells = {
        code: cell
        for code, language in languages.items()
        if (cell := _cell(row.queries.get(language.mkqa), row.answers.get(language.mkqa, [])))
    }
    if not (english := cells.get(PIVOT)):
        return Dropped(id_, Reason.NO_SHORT_ANSWER)
    return Candidate(id_, PIVOT, english.question, english.answer, english.aliases, cells)


def _cell(query: str | None, answers: list[Answer]) -> Wording | None:
    """The first answer is the answer; the others, and all their aliases, are accepted too."""
    texts = [text for answer in answers if answer.text for text in [answer.text, *(answer.aliases or [])]]
    if not query or not texts:
        return None
    answer, *aliases = dict.fromkeys(texts)
    return Wording(query, answer, tuple(aliases))
