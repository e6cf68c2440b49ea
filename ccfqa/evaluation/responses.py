"""Response files in the authors' format. The fields after `acc` are our additions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ccfqa.errors import Wanting
from ccfqa.evaluation.questions import Modality
from ccfqa.files import JSON_ERRORS, json_fields, numbered_lines

MAX_CHARACTERS = 20_000

Key = tuple[str, Modality, str, str]


class Response(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    id: int | str | None = None
    source: str | None = None
    src_lang: str
    tgt_lang: str
    src_audio: str | None = None
    """Empty for a question that was asked as text."""
    src_q: str | None = None
    tgt_a: str | int | float
    lang_a: str | int | float | bool | None
    """Null for a request that failed."""
    acc: Any = None
    label: str | None = None
    aliases: tuple[str, ...] = ()
    seconds: float | None = None
    model: str = ""
    setup: str = ""
    tokens: int = 0
    dollars: float = 0
    error: str = ""

    @property
    def modality(self) -> Modality:
        return "speech" if self.src_audio else "text"

    @property
    def key(self) -> Key:
        return str(self.id), self.modality, self.src_lang, self.tgt_lang

    def fields(self) -> dict[str, Any]:
        """With all of the authors' fields, even where they are null."""
        theirs = dict.fromkeys(self.__struct_fields__[: self.__struct_fields__.index("acc")])
        return theirs | dict(msgspec.to_builtins(self))


_decode = msgspec.json.Decoder(Response).decode


def lines(path: Path) -> Iterator[tuple[bytes, Response]]:
    for number, line in numbered_lines(path):
        try:
            try:
                response = _decode(line)
            except msgspec.ValidationError:
                response = msgspec.convert(json_fields(line), Response, strict=False)
            if max(len(str(response.lang_a)), len(str(response.tgt_a))) > MAX_CHARACTERS:
                raise ValueError(f"an answer is over {MAX_CHARACTERS:,} characters")
        except (*JSON_ERRORS, ValueError) as error:
            raise Wanting(
                f"{path}, line {number}: {error}. Each line is a JSON object with at least "
                "src_lang, tgt_lang, tgt_a and lang_a."
            ) from error
        yield line, response


def read(path: Path) -> list[Response]:
    """A failed request is left out if a later line has its outcome."""
    found = [response for _, response in lines(path)]
    last = {each.key: each for each in found} if any(each.error for each in found) else {}
    return [each for each in found if not each.error or last[each.key] is each]
