"""Splits a text into parts, some of them marked, for a page to show."""

from collections.abc import Iterable
from typing import NamedTuple

import regex


class Marked(NamedTuple):
    text: str
    marked: bool


def mark_words(script: str, differences: Iterable[tuple[str, str]]) -> list[Marked]:
    """The script, with the stretches that were heard differently marked."""
    parts, at = [], 0
    for wanted, _ in differences:
        letters = r"\W*".join(map(regex.escape, wanted.replace(" ", "")))
        whole = rf"\b{letters}\b"
        found = letters and (
            regex.search(whole, script, regex.I, pos=at) or regex.search(letters, script, regex.I, pos=at)
        )
        if found:
            parts += [Marked(script[at : found.start()], False), Marked(found[0], True)]
            at = found.end()
    return [*parts, Marked(script[at:], False)]
