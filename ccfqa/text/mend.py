"""Faults with one right repair, which nobody needs to look at."""

import unicodedata
from collections.abc import Callable

import regex

from ccfqa.records import Wording

# "202.0" or "18.0 years", but not "Web 2.0", "1.0.3" or "2.05".
_FLOAT_ANSWER = regex.compile(r"[-−]?\d+\.0+(?![\d.])")
_POINT_ZERO = regex.compile(r"(?<![\d.])(\d+)\.0(?![\d.])")
# Joiners are left alone: Persian and the Indic scripts spell with them.
_INVISIBLE = regex.compile(r"[\u200b\u200e\u200f\u2060\ufeff\u00ad]")


def tidy_spaces(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())


def whole_numbers(answer: str) -> str:
    """MKQA writes every number as a float."""
    return _POINT_ZERO.sub(r"\1", answer) if _FLOAT_ANSWER.match(answer.strip()) else answer


def mend(wording: Wording) -> Wording:
    def clean(text: str, repair: Callable[[str], str] = str) -> str:
        return repair(unicodedata.normalize("NFC", tidy_spaces(text)))

    answer = clean(wording.answer, whole_numbers)
    aliases = dict.fromkeys(clean(alias, whole_numbers) for alias in wording.aliases)
    return Wording(clean(wording.question), answer, tuple(a for a in aliases if a and a != answer))
