"""Rewrites numbers and dates, however a language writes them, into tokens of one form."""

import re
from collections.abc import Callable
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol

from ccfqa.evaluation.numbers import Numbers, any_of, plain
from ccfqa.languages import Language

# Each opens a token. They are private characters, which folding takes out of any text.
NUMBER, MONTH, DAY = "\ue000", "\ue001", "\ue002"

_ORDINAL = r"(?:(?:st|nd|rd|th|er|re|e|eme|o|a|-[а-я]{1,2})\b)?"
_START = rf"(?<![\d{NUMBER}{MONTH}{DAY}])"
_ISO = re.compile(rf"{_START}(\d{{3,4}})([-/.])([01]?\d)\2([0-3]?\d)(?!\d)")
_WITH_UNITS = re.compile(
    rf"{_START}(?:(\d{{1,4}}) ?[年년] ?)?([01]?\d) ?[月월](?: ?([0-3]?\d)(?: ?[日号일]|, (\d{{4}})))?"
)
_YEAR_LAST = re.compile(rf"{_START}([0-3]?\d)([-/.])([0-3]?\d)\2(\d{{4}})(?!\d)")
_FRACTION = re.compile(rf"{_START}(?:(\d+) ?[/⁄] ?(\d+)|(\d+)(?:分[の之]|분의 ?)(\d+))")
_MARKED = rf"[{NUMBER}{MONTH}{DAY}]\S+"


class Quantities:
    def __init__(self, language: Language, fold: Callable[[str], str]) -> None:
        """The text to come has been through `fold`."""
        locale = _locale(language.tag)
        self._numbers = Numbers(language, fold, get_decimal_symbol(locale) == ",")
        self._month_first = locale.date_formats["short"].pattern.startswith("M")
        self._months = {"sept": 9} | {
            fold(name).strip("."): number
            for each in (Locale("en"), locale)
            for context in ("format", "stand-alone")
            for width in ("abbreviated", "wide")
            for number, name in each.months[context][width].items()
            if not name[0].isdigit() and (language.unit == "word" or name.isascii())
        }
        self._named_month = re.compile(
            rf"(?:{_START}([0-3]?\d){_ORDINAL}[ -](?:of |de )?)?\b({any_of(self._months)})\b\.?"
            rf"(?: ([0-3]?\d){_ORDINAL}(?!\d))?(?:,?[ -](?:of |del? )?(\d{{3,4}})(?!\d))?"
        )
        self._number = re.compile(rf"{_MARKED}|((?<![\w.])[-−])?({self._numbers.digits}){_ORDINAL}")

    def mark(self, text: str) -> str:
        # French "sept" is a month before a year, and seven anywhere else.
        text = self._numbers.in_digits(re.sub(r"\bsept\b\.?(?= \d{4})", "sep", text))
        if not any(map(str.isdigit, text)):
            return text
        text = _ISO.sub(lambda found: _date(found[1], found[3], found[4]), text)
        text = _WITH_UNITS.sub(lambda found: _date(found[1] or found[4], found[2], found[3]), text)
        text = self._named_month.sub(self._named, _YEAR_LAST.sub(self._year_last, text))
        text = _FRACTION.sub(lambda f: f" {NUMBER}{f[1] or f[4]}/{f[2] or f[3]} ", text)
        return self._number.sub(self._value, text)

    def _year_last(self, found: re.Match[str]) -> str:
        day, month = int(found[1]), int(found[3])
        if month > 12 or (self._month_first and day <= 12):
            day, month = month, day
        return _date(found[4], month, day)

    def _named(self, found: re.Match[str]) -> str:
        """With no number beside it, "May" may be a name."""
        day, year = found[1] or found[3], found[4]
        return _date(year, self._months[found[2]], day) if day or year else found[0]

    def _value(self, found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        return f" {NUMBER}{'-' if found[1] else ''}{plain(self._numbers.value(found[2]))} "


def _locale(tag: str) -> Any:
    try:
        return Locale.parse(tag.partition("-")[0])
    except (UnknownLocaleError, ValueError):
        return Locale("en")


def _date(year: str | None, month: str | int, day: str | int | None) -> str:
    parts = [(NUMBER, year), (MONTH, month), (DAY, day)]
    return "".join(f" {mark}{int(part)} " for mark, part in parts if part)
