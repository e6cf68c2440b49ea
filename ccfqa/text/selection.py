"""The LLM's part of selection."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, create_model

from ccfqa.llm.request import Request
from ccfqa.records import Candidate, Reason

INSTRUCTIONS = """\
You select questions for a spoken benchmark of factual knowledge that is translated into many languages.
Give the first verdict that applies to the row:
- sensitive: personal data, offensive language, or a highly controversial political or social topic.
- time-dependent: the answer may change with time.
- ambiguous: vague or badly phrased, or other answers than the given ones are just as right.
- wrong: the given answer is outdated, disputed or incorrect.
- culture-dependent: the answer differs between cultures or legal systems, and the question names none.
- needs-context: it cannot be answered without a figure, a text, a lecture or a list of options.
- not-speakable: it has formulas, code or symbols that cannot be read aloud naturally.
- no-category: it fits none of the categories.
- keep: none of the above.
Give the nearest category. Then write the row in English as one self-contained open question with one
short answer, and any other accepted answers. An exam's stem or a sentence with a blank (____) becomes a
question. Add no fact, and do not give the answer away in the question."""

REASONS = (
    Reason.SENSITIVE, Reason.TIME_DEPENDENT, Reason.AMBIGUOUS, Reason.WRONG, Reason.CULTURE_DEPENDENT,
    Reason.NEEDS_CONTEXT, Reason.NOT_SPEAKABLE, Reason.NO_CATEGORY,
)  # fmt: skip


class Selection(BaseModel):
    verdict: str
    category: str
    question: str
    answer: str
    aliases: list[str]


@cache
def _schema(categories: tuple[str, ...]) -> type[Selection]:
    verdicts = Literal[(*map(str, REASONS), "keep")]  # type: ignore[valid-type]
    fields: dict[str, Any] = {"verdict": verdicts, "category": Literal[categories]}
    return create_model("Selection", __base__=Selection, **fields)


def request(candidate: Candidate, categories: Sequence[str]) -> Request[Selection]:
    row = {"question": candidate.question, "answer": candidate.answer, "aliases": candidate.aliases[:10]}
    return Request("select", INSTRUCTIONS, row, _schema(tuple(categories)))
