"""Writing systems: which letters belong in a language's text."""

from functools import cache

import opencc
import regex

_MIXTURES = {
    "Hans": ["Han"],
    "Hant": ["Han"],
    "Jpan": ["Han", "Hiragana", "Katakana"],
    "Kore": ["Hangul", "Han"],
}
# A Han character belongs where the national character set has it.
_CHARSETS = {"Hans": "gb2312", "Hant": "big5hkscs", "Jpan": "cp932"}
_CONVERSIONS = {"Hans": "t2s", "Hant": "s2t", "Jpan": "s2t"}
HAN = regex.compile(r"\p{Han}")


@cache
def letters_of(script: str) -> regex.Pattern:
    return regex.compile("[" + "".join(rf"\p{{{name}}}" for name in _MIXTURES.get(script, [script])) + "]")


@cache
def converter(conversion: str) -> opencc.OpenCC:
    return opencc.OpenCC(conversion)


@cache
def is_foreign(character: str, script: str) -> bool:
    """Latin and Greek letters are at home everywhere, in titles and in science."""
    if not character.isalpha() or regex.match(r"[\p{Latin}\p{Greek}\p{Common}]", character):
        return False
    if not letters_of(script).match(character):
        return True
    if script not in _CHARSETS or not HAN.match(character):
        return False
    # Outside the character set, and with another form: a rare character has only one.
    return not character.encode(_CHARSETS[script], "ignore") and (
        converter(_CONVERSIONS[script]).convert(character) != character
    )
