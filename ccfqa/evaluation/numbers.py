"""Turns numbers that are spelt out, in whole or in part, into digits."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal

from num2words import num2words

from ccfqa.languages import Language

_HAN_DIGITS = dict(zip("零〇一二两三四五六七八九", [0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9], strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8, "億": 10**8}
# Also common syllables, so they count only after a digit.
_HANGUL_SCALES = {"백": 100, "천": 1000, "만": 10**4, "억": 10**8}
_HANGUL_COUNTS = "한|하나 두|둘 세|셋 네|넷 다섯 여섯 일곱 여덟 아홉 열"
_ROMAN = [
    tens + ones
    for tens in ("", "x", "xx")
    for ones in ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
]
# Alone, "I", "V" and "X" are numerals only at the end of a name.
_ROMAN_NUMERAL = re.compile(r"\b[ivx]{2,}(?=e?\b)|(?<=\w )[ivx](?=\W*$| (?:of|de|d)\b)")


def any_of(words: Iterable[str]) -> str:
    return "|".join([*map(re.escape, sorted(words, key=len, reverse=True)), "(?!)"])


class Numbers:
    def __init__(self, language: Language, fold: Callable[[str], str], decimal_comma: bool) -> None:
        """The text to come has been through `fold`."""
        self._values = {w: n for n, forms in enumerate(_HANGUL_COUNTS.split(), 1) for w in forms.split("|")}
        self._scales: dict[str, int] = {}
        if language.unit == "word":
            with suppress(NotImplementedError):
                self._learn(
                    lambda n, kind="cardinal": fold(
                        num2words(n, lang=language.whisper or language.tag, to=kind)
                    )
                )
        group = "[ .]" if decimal_comma else "[ ,]"
        self._grouped = re.compile(rf"[1-9]\d{{0,2}}(?:(?:,\d{{3}}){{2,}}|(?:{group}\d{{3}})+)(?!\d)")
        self.digits = rf"(?:{self._grouped.pattern}|\d+|(?<!\S)(?=\.\d))(?:[.,]\d+)?"
        """A pattern for a number in digits."""
        word = rf"\b(?:{any_of(self._values | self._scales)})\b"
        unspaced = (
            rf"[{''.join(_HAN_DIGITS)}]+|[{''.join(_HAN_SCALES)}]|(?<=[\d백천])[{''.join(_HANGUL_SCALES)}]"
        )
        self._scales |= _HAN_SCALES | _HANGUL_SCALES
        self._spelt = re.compile(f"{word}|{unspaced}")
        self._part = re.compile(f"{self.digits}|{word}|{unspaced}")
        self._run = re.compile(f"(?:{self._part.pattern})(?:(?: and |[ -])?(?:{self._part.pattern}))*+")

    def _learn(self, spell: Callable[..., str]) -> None:
        for number in range(100):
            for word in [spell(number), *([spell(number, "ordinal")] if 0 < number < 32 else [])]:
                self._values |= {word: number, word.replace("-", " "): number}
        for scale in (100, 10**3, 10**6, 10**9):
            for times in range(1, 10):
                *first, last = spell(times * scale).split()
                # One word for all of it, as "doscientos" is, or else a form of the scale's own word.
                known, value = (self._scales, scale) if first or times == 1 else (self._values, times * scale)
                known.setdefault(last, value)
                if first and first[0] not in self._scales:  # Such as a feminine "two".
                    self._values.setdefault(first[0], times)
        if (hundred := spell(101).split()[0]) not in self._values | self._scales:
            self._values[hundred] = 100

    def value(self, digits: str) -> Decimal:
        if grouped := self._grouped.match(digits):
            digits = re.sub(r"\D", "", grouped[0]) + digits[grouped.end() :]
        return Decimal(digits.replace(",", "."))

    def in_digits(self, text: str) -> str:
        text = _ROMAN_NUMERAL.sub(lambda f: str(_ROMAN.index(f[0])) if f[0] in _ROMAN else f[0], text)
        return self._run.sub(self._rewritten, text) if self._spelt.search(text) else text

    def _rewritten(self, run: re.Match[str]) -> str:
        if not self._spelt.search(run[0]):
            return run[0]
        return "; ".join(plain(each) for each in self._amounts(self._part.findall(run[0])))

    def _amounts(self, parts: list[str]) -> Iterator[Decimal]:
        """A scale multiplies the smaller terms before it, and terms add up for as long as they fit."""
        terms: list[tuple[Decimal, int]] = []  # Each with the size of what may still be added to it.
        for part in parts:
            if scale := self._scales.get(part):
                times = Decimal(0)
                while terms and terms[-1][0] < scale and (not times or times < terms[-1][1]):
                    times += terms.pop()[0]
                terms.append(((times or 1) * Decimal(scale), scale))
            elif part in self._values:
                terms.append((Decimal(self._values[part]), 100 * (self._values[part] >= 100)))
            else:  # Han digits stand one for one, as in a year.
                terms.append((self.value("".join(str(_HAN_DIGITS.get(char, char)) for char in part)), 0))
        total, room = terms[0]
        for value, next_room in terms[1:]:
            if value >= room:
                yield total
                total = Decimal(0)
            total, room = total + value, next_room
        yield total


def plain(number: Decimal) -> str:
    written = format(number, "f")
    return written.rstrip("0").rstrip(".") if "." in written else written
