"""How a text sounds, roughly: enough that numbers, scripts and homophones compare as equal."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import regex
from anyascii import anyascii
from num2words import num2words

from ccfqa.languages import Language
from ccfqa.text.scripts import converter

_NUMBER = r"\d{1,3}(?:[,\u00a0\u202f ]\d{3})+(?!\d)|\d+"
_WORD = regex.compile(
    rf"(?:{_NUMBER})(?:st|nd|rd|th)?|[\p{{Han}}\p{{Hangul}}]|[[\p{{L}}\p{{M}}]--[\p{{Han}}\p{{Hangul}}]]+|%",
    regex.V1,
)
_DIGITS = "零一二三四五六七八九"


class Unit(NamedTuple):
    """A word or a character, by its place in the text."""

    start: int
    end: int
    sound: str


def units(text: str, language: Language) -> list[Unit]:
    read = _READERS.get(language.reading, _spelt)
    found = list(read(text, language))
    pattern, spoken = _alike(language)
    for word in pattern.finditer(_converted(text, "s2t") if language.script == "Hant" else text):
        inside = [
            at for at, unit in enumerate(found) if word.start() <= unit.start and unit.end <= word.end()
        ]
        if inside and (found[inside[0]].start, found[inside[-1]].end) == word.span():
            found[inside[0] : inside[-1] + 1] = [Unit(word.start(), word.end(), spoken[word[0].lower()])]
    return [unit for unit in found if unit.sound]


@cache
def _alike(language: Language) -> tuple[regex.Pattern, dict[str, str]]:
    """A pattern for the words that have several written forms, and the sound of each."""
    read = _READERS.get(language.reading, _spelt)
    groups = [group.split("|") for group in language.alike.split()]
    spoken = {
        word: "".join(unit.sound for unit in read(group[0], language)) for group in groups for word in group
    }
    longest_first = sorted(map(regex.escape, spoken), key=len, reverse=True)
    return regex.compile("|".join([*longest_first, "(?!)"]), regex.ASCII | regex.IGNORECASE), spoken


def _spelt(text: str, language: Language) -> Iterator[Unit]:
    for word in _WORD.finditer(text):
        spelling = _number(word[0], language) if word[0][0].isdigit() else word[0]
        yield Unit(
            word.start(),
            word.end(),
            "".join(_respell(part, language) for part in regex.split(r"[\s,-]+", spelling)),
        )


def _respell(word: str, language: Language) -> str:
    word = unicodedata.normalize("NFKC", word).lower()
    for pattern, replacement in _rules(language.respell):
        word = pattern.sub(replacement, word)
    return str(regex.sub(r"(.)\1+", r"\1", regex.sub(r"[^a-z0-9%]", "", anyascii(word).lower())))


@cache
def _rules(respell: str) -> list[tuple[regex.Pattern, str]]:
    return [
        (regex.compile(pattern), new)
        for pattern, _, new in (rule.rpartition(">") for rule in respell.split())
    ]


def _number(written: str, language: Language) -> str:
    digits: str = regex.sub(r"\D", "", written)
    if len(digits) > 15:
        return digits
    year = language.whisper == "en" and digits == written and 1100 <= int(digits) <= 1999
    try:
        kind = "ordinal" if written[-1].isalpha() else "year" if year else "cardinal"
        return str(num2words(int(digits), lang=language.whisper, to=kind))
    except NotImplementedError:
        return digits


def _chinese_number(digits: str, is_year: bool) -> str:
    if is_year or len(digits) > 8 or digits[0] == "0":
        return "".join(_DIGITS[int(digit)] for digit in digits)
    places = ["", "十", "百", "千", "万", "十", "百", "千"]
    spelt = "".join(
        _DIGITS[int(digit)] + places[place] if int(digit) else "万" if place == 4 else "零"
        for place, digit in reversed(list(enumerate(reversed(digits))))
    )
    return str(regex.sub("^一(?=十)|零+(?=万|$)|(?<=零)零+", "", spelt))


def _han(syllables: Callable[[str], list[str]]) -> Callable[[str, Language], Iterator[Unit]]:
    def read(text: str, language: Language) -> Iterator[Unit]:
        # Read as a whole, since a character's sound depends on its neighbours.
        in_context = syllables(text)
        for word in _WORD.finditer(text):
            if word[0][0].isdigit():
                digits = "".join(str(int(c)) for c in word[0] if c.isdecimal())
                is_year = len(digits) == 4 and text[word.end() :].lstrip().startswith("年")
                sound = "".join(syllables(_chinese_number(digits, is_year))) if digits else ""
            else:
                sound = in_context[word.start()] or _respell(word[0], language)
            yield Unit(word.start(), word.end(), sound)

    return read


def _converted(text: str, conversion: str) -> str:
    converted = str(converter(conversion).convert(text))
    return converted if len(converted) == len(text) else text


def _pinyin(text: str) -> list[str]:
    from pypinyin import Style, lazy_pinyin

    return lazy_pinyin(_converted(text, "t2s"), Style.TONE3, errors=lambda rest: [""] * len(rest))  # type: ignore[arg-type,return-value]


def _jyutping(text: str) -> list[str]:
    import ToJyutping

    found = ToJyutping.get_jyutping_list(_converted(_converted(text, "t2s"), "s2t"))
    return [(sound or "").replace(" ", "") for _, sound in found]


@cache
def _tagger() -> Any:
    import fugashi

    return fugashi.Tagger()


def _kana(text: str, language: Language) -> Iterator[Unit]:
    def reading(words: str) -> list[tuple[str, str]]:
        return [(word.surface, word.feature.pron or word.surface) for word in _tagger()(words)]

    at = 0
    for surface, kana in reading(text.replace("\0", " ")):
        at = text.find(surface, at)
        if surface.isdecimal() and len(surface) < 16:
            kana = num2words(int(surface), lang="ja", reading=True)
        if regex.search(r"[\p{L}\p{N}]", surface):
            yield Unit(at, at + len(surface), _respell(kana, language))
        at += len(surface)


_READERS = {"pinyin": _han(_pinyin), "jyutping": _han(_jyutping), "kana": _kana}
