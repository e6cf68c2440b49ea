"""Rewrites numbers and dates, however a language writes them, into one form."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol
from num2words import num2words

from ccfqa.languages import Language

# Each opens a token. They are private characters, which folding takes out of any text.
NUMBER, MONTH, DAY = "\ue000", "\ue001", "\ue002"

_HAN_DIGITS = dict(zip("零〇一二两三四五六七八九", [0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9], strict=True))
_HAN_PLACES = {"十": 10, "百": 100, "千": 1000}
_MYRIADS = {"万": 10**4, "만": 10**4, "亿": 10**8, "億": 10**8, "억": 10**8}
_HAN_NUMBER = re.compile(f"[{''.join(_HAN_DIGITS)}十][{''.join([*_HAN_DIGITS, *_HAN_PLACES])}]*")
_ORDINAL = r"(?:(?:st|nd|rd|th|er|re|e|eme|o|a|-[а-я]{1,2})\b)?"
_START = rf"(?<![\d{NUMBER}{MONTH}{DAY}])"
_YEAR_FIRST = re.compile(
    rf"{_START}(?P<y>\d{{3,4}})([-/.])(?P<m>[01]?\d)\2(?P<d>[0-3]?\d)(?!\d)"
    rf"|{_START}(?:(?P<Y>\d{{1,4}}) ?[年년] ?)?(?P<M>[01]?\d) ?[月월](?: ?(?P<D>[0-3]?\d) ?[日号일])?"
)
_YEAR_LAST = re.compile(rf"{_START}([0-3]?\d)([-/.])([0-3]?\d)\2(\d{{4}})(?!\d)")


class Quantities:
    def __init__(self, language: Language, fold: Callable[[str], str]) -> None:
        """The text to come has been through `fold`."""
        locale = _locale(language.tag)
        self._month_first = locale.date_formats["short"].pattern.startswith("M")
        self._months = {
            fold(name).strip("."): number
            for each in (Locale("en"), locale)
            for context in ("format", "stand-alone")
            for width in ("abbreviated", "wide")
            for number, name in each.months[context][width].items()
            if not name[0].isdigit() and (language.unit == "word" or name.isascii())
        }
        self._named_month = re.compile(
            rf"(?:{_START}([0-3]?\d){_ORDINAL} (?:of |de )?)?\b({_any_of(self._months)})\b\.?"
            rf"(?: ([0-3]?\d){_ORDINAL}(?!\d))?(?:,? (?:of |del? )?(\d{{3,4}})(?!\d))?"
        )
        self._spelt: dict[str, int] = {}
        self._scales = dict(_MYRIADS)
        if language.unit == "word":
            with suppress(NotImplementedError):
                self._learn_words(language.whisper or language.tag, fold)
        self._word = re.compile(rf"\b(?:{_any_of(self._spelt)})\b")
        group = r"[ .]" if get_decimal_symbol(locale) == "," else "[ ,]"
        self._number = re.compile(
            rf"(?P<sign>(?<![\w.])[-−])?{_START}(?<![\d{NUMBER}]\.)(?:(?P<grouped>[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
            rf"|[1-9]\d{{0,2}}(?:,\d{{3}}){{2,}})(?!\d)|(?P<whole>\d+))(?:[.,](?P<part>\d+))?"
            rf"(?: ?(?P<scale>{_any_of(self._scales)})(?:s|es|а|ов)?(?![a-zа-я])|{_ORDINAL})"
        )

    def _learn_words(self, lang: str, fold: Callable[[str], str]) -> None:
        for number in range(101):
            for kind in ("cardinal", "ordinal")[: 1 + (0 < number < 32)]:
                word = fold(num2words(number, lang=lang, to=kind))
                self._spelt |= {word: number, word.replace("-", " "): number}
        for scale in (10**3, 10**6, 10**9):
            word = fold(num2words(scale, lang=lang)).split()[-1]
            if not word.startswith(tuple(known for known, size in self._scales.items() if size > 10**3)):
                self._scales[word] = scale

    def mark(self, text: str) -> str:
        text = self._word.sub(lambda found: str(self._spelt[found[0]]), text)
        if not text.isascii():
            text = _HAN_NUMBER.sub(_from_han, text)
        if not any(map(str.isdigit, text)):
            return text
        text = _YEAR_FIRST.sub(lambda f: _date(f["y"] or f["Y"], f["m"] or f["M"], f["d"] or f["D"]), text)
        text = _YEAR_LAST.sub(self._year_last, text)
        return self._number.sub(self._value, self._named_month.sub(self._named, text))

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
        whole = re.sub(r"\D", "", found["grouped"]) if found["grouped"] else found["whole"]
        places = len(str(self._scales.get(found["scale"], 1))) - 1
        written = format(Decimal(f"{whole}.{found['part'] or 0}e{places}"), "f")
        plain = written.rstrip("0").rstrip(".") if "." in written else written
        return f" {NUMBER}{'-' if found['sign'] else ''}{plain} "


def _locale(tag: str) -> Any:
    try:
        return Locale.parse(tag.partition("-")[0])
    except (UnknownLocaleError, ValueError):
        return Locale("en")


def _any_of(words: dict[str, int]) -> str:
    return "|".join([*map(re.escape, sorted(words, key=len, reverse=True)), "(?!)"])


def _date(year: str | None, month: str | int, day: str | int | None) -> str:
    parts = [(NUMBER, year), (MONTH, month), (DAY, day)]
    return "".join(f" {mark}{int(part)} " for mark, part in parts if part)


def _from_han(found: re.Match[str]) -> str:
    if _HAN_PLACES.keys().isdisjoint(found[0]):  # Digit by digit, as a year is.
        return "".join(str(_HAN_DIGITS[char]) for char in found[0])
    total = digit = 0
    for char in found[0]:
        if char in _HAN_PLACES:
            total, digit = total + (digit or 1) * _HAN_PLACES[char], 0
        else:
            digit = _HAN_DIGITS[char]
    return str(total + digit)
