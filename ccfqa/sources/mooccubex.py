"""MOOCCubeX's problem.json: exam problems, of which single choices and single blanks have one answer."""

import html
import re
from collections.abc import Mapping

import msgspec

from ccfqa.languages import PIVOT, Language
from ccfqa.records import Candidate, Dropped, Reason

URL = "https://lfs.aminer.cn/misc/moocdata/data/mooccube2/entities/problem.json"
BLANK = "____"


class Row(msgspec.Struct, gc=False):
    problem_id: int | str
    content: str | None
    answer: str | None = None
    option: dict[str, str | None] | None = None
    typetext: str | None = None


_decode = msgspec.json.Decoder(Row).decode
_decode_answer = msgspec.json.Decoder(list[str] | dict[str, list[str] | str] | None).decode
_NUMBERING = re.compile(r"(?:[(（]\d+[)）]|\d+(?:[、．]|\.(?!\d))|[、\s]|[(（【\[]单选题?[)）】\]])+")
_BLANK = re.compile(r"\[填空\d+\]|\(\s*\)|（\s*[)）]|_{2,}")
_HAN = re.compile("[\u4e00-\u9fff]")


def parse(line: bytes, languages: Mapping[str, Language]) -> Candidate | Dropped:
    """The answer's shape decides the kind of problem: `type`, `typetext` and `language` all err."""
    row = _decode(line)
    id_ = str(row.problem_id)
    key = _decode_answer(row.answer or "null")
    if not key or len(key) > 1 or row.typetext in ("投票题", "主观题", "编程题"):
        return Dropped(id_, Reason.NO_SHORT_ANSWER)
    if isinstance(key, dict):
        (accepted,) = key.values()
        answers = [accepted] if isinstance(accepted, str) else accepted
    elif key[0] in ("true", "false"):
        return Dropped(id_, Reason.YES_OR_NO)
    else:
        answers = [(row.option and row.option.get(key[0])) or ""]
    answer, *aliases = [html.unescape(each).strip().strip("、,，;；。") for each in answers] or [""]
    stem = _stem(row.content or "")
    return Candidate(id_, "cmn" if _HAN.search(stem) else PIVOT, stem, answer, tuple(aliases))


def _stem(content: str) -> str:
    if numbering := _NUMBERING.match(content):
        content = content[numbering.end() :]
    return _BLANK.sub(BLANK, html.unescape(content)).strip()
