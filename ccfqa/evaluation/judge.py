"""`accuracy`: an LLM's yes or no on each response, kept in the response file as `acc`."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ccfqa.errors import CcfqaError
from ccfqa.evaluation import responses
from ccfqa.evaluation.responses import Response
from ccfqa.files import json_fields, json_lines, replacing
from ccfqa.languages import Language
from ccfqa.llm.client import Llm
from ccfqa.llm.request import Request

TRIAL = 30
CHUNK = 2000
SHOWN_CHARACTERS = 2000
INSTRUCTIONS = """\
You grade a response to a factual question against its accepted answers. It is correct if it commits to an
answer that means the same as one of them, and gives it in the language asked for; a name or a number may be
written as usual. It is not correct if it refuses, offers several answers, contradicts itself, or speaks to
the grader in place of answering. Grade by the accepted answers, not by what you believe."""
SAID = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


class Unreadable(CcfqaError):
    pass


class Grade(BaseModel):
    correct: Literal["yes", "no"]


def verdict(acc: object) -> bool | None:
    """One word and nothing else: "yes and no", or "eyes", is no verdict."""
    word = str(int(acc) if isinstance(acc, float) and acc.is_integer() else acc)
    return SAID.get(word.strip(" \t\r\n.。!*\"'`").casefold())


def _request(response: Response, languages: Mapping[str, Language]) -> Request[Grade]:
    language = languages.get(response.tgt_lang)
    data = {
        "question": response.src_q,
        "language_asked_for": language.name if language else response.tgt_lang,
        "accepted_answers": [str(response.tgt_a), *response.aliases[:20]],
        "response": str(response.lang_a)[:SHOWN_CHARACTERS],
    }
    return Request("judge", INSTRUCTIONS, data, Grade)


def judge(
    path: Path, llm: Llm, languages: Mapping[str, Language], progress: Callable[[int, int], None]
) -> tuple[int, Counter[str]]:
    """Returns how many responses were given a verdict, and why the others were not."""
    found = list(responses.lines(path))
    due = [at for at, (_, each) in enumerate(found) if each.lang_a is not None and verdict(each.acc) is None]
    lines, judged = [line + b"\n" for line, _ in found], 0
    reasons: Counter[str] = Counter()
    # A few first, so that a judge that cannot give a verdict is not paid for the whole file.
    for start, end in pairwise([0, *range(TRIAL, len(due), CHUNK), len(due)]):
        grades = llm.ask([_request(found[at][1], languages) for at in due[start:end]])
        for at, grade in zip(due[start:end], grades, strict=True):
            if isinstance(grade, Grade):
                lines[at] = json_lines(
                    [json_fields(lines[at]) | {"acc": grade.correct, "judge": llm.model.name}]
                )
                judged += 1
            else:
                reasons[grade.why] += 1
        if reasons and not judged and not any(verdict(each.acc) is not None for _, each in found):
            raise Unreadable(f"{llm.model.name} gives no readable verdict: {reasons.most_common(1)[0][0]}.")
        progress(end, len(due))
    if judged:
        with replacing(path) as file:
            file.writelines(lines)
    return judged, reasons
