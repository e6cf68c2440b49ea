"""What counts as the same words."""

import unicodedata
from functools import lru_cache

import regex

# Letters, digits and whatever is read aloud: symbols, a decimal point, a minus sign, "%" and the like.
_SPOKEN = regex.compile(r"[\p{L}\p{M}\p{N}\p{Sm}\p{Sc}#%&@°]+|(?<=\d)[.,:/-](?=\d)|(?<![\p{L}\p{N}])-(?=\d)")
_TOKEN = regex.compile(r"[\p{L}\p{M}\p{N}]+")


@lru_cache(maxsize=1 << 16)
def words(text: str) -> str:
    """Equal for two texts that differ only in case, spacing or punctuation."""
    return "".join(_SPOKEN.findall(fold(text)))


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def tokens(text: str) -> list[str]:
    found: list[str] = _TOKEN.findall(fold(text))
    return found
