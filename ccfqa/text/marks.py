"""Splits a text into parts, some of them marked, for a page to show."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

from ccfqa.records import Difference


class Marked(NamedTuple):
    text: str
    marked: bool


def mark_words(script: str, differences: Iterable[Difference]) -> list[Marked]:
    """The script, with the stretches that were heard differently marked."""
    parts, at = [], 0
    for difference in differences:
        words = regex.escape(difference.wanted)
        # A whole word first, so that "a" is not found inside "what".
        found = words and (
            regex.search(rf"\b{words}\b", script, pos=at) or regex.search(words, script, pos=at)
        )
        if found:
            parts += [Marked(script[at : found.start()], False), Marked(found[0], True)]
            at = found.end()
    return [*parts, Marked(script[at:], False)]
