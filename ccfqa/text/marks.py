"""Splits a text into parts, some of them marked, for a page to show."""

from collections.abc import Iterable
from typing import NamedTuple


class Marked(NamedTuple):
    text: str
    marked: bool


def mark_words(script: str, stretches: Iterable[str]) -> list[Marked]:
    """The script, with the stretches that were heard differently marked."""
    parts, at = [], 0
    for stretch in stretches:
        # A whole word first, so that "a" is not found inside "what".
        places = [start for start in range(at, len(script)) if stretch and script.startswith(stretch, start)]
        if places:
            start = min(
                places, key=lambda start: _joins(script, start) or _joins(script, start + len(stretch))
            )
            parts += [Marked(script[at:start], False), Marked(stretch, True)]
            at = start + len(stretch)
    return [*parts, Marked(script[at:], False)]


def _joins(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isalnum()
