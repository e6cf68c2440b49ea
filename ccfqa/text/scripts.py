"""Writing systems: which letters belong in a language's text."""

from functools import cache

import opencc
import regex

from ccfqa.languages import Language

# A Han character belongs where the national character set has it.
_CHARSETS = {"Hans": "gb2312", "Hant": "cp950", "Jpan": "cp932"}
_CONVERSIONS = {"Hans": "t2s", "Hant": "s2hk", "Jpan": "s2t"}
HAN = regex.compile(r"\p{Han}")


@cache
def converter(conversion: str) -> opencc.OpenCC:
    return opencc.OpenCC(conversion)


@cache
def is_foreign(character: str, language: Language) -> bool:
    """Latin and Greek letters are at home everywhere, in titles and in science."""
    if not character.isalpha() or regex.match(r"[\p{Latin}\p{Greek}\p{Common}]", character):
        return False
    if not regex.match(language.letters, character):
        return True
    script = language.script
    if script not in _CHARSETS or not HAN.match(character):
        return False
    # Outside the character set, and with another form: a rare character has only one.
    return not character.encode(_CHARSETS[script], "ignore") and (
        converter(_CONVERSIONS[script]).convert(character) != character
    )


def simplified_spellings(text: str) -> list[str]:
    """Characters that Traditional script has too, in words where it writes another: 制作 for 製作."""
    converted = converter("s2t").convert(text)
    # Only these merged distinct words in simplification; the converter's other changes are matters of taste.
    changed = (old for old, new in zip(text, converted, strict=False) if old != new)
    return [*(old for old in changed if old in "制后斗虫余几"), *regex.findall("(?<=[哪那這])里", text)]
