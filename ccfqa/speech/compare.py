"""A script against a transcript: by the paper's error rate, and by sound."""

from itertools import groupby
from typing import NamedTuple

import jiwer
from rapidfuzz.distance import Levenshtein

from ccfqa.languages import Language
from ccfqa.speech.sounds import Unit, units
from ccfqa.text.scripts import converter
from ccfqa.text.words import tokens


def error_rates(script: str, transcript: str, language: Language) -> tuple[float, float]:
    """WER and CER, without case or punctuation."""
    if language.script in ("Hans", "Hant"):  # Whisper writes Chinese in whichever script it likes.
        script, transcript = map(converter("t2s").convert, (script, transcript))
    wanted, heard = (tokens(text.replace("ё", "е")) for text in (script, transcript))
    return float(jiwer.wer(" ".join(wanted), " ".join(heard))), float(
        jiwer.cer("".join(wanted), "".join(heard))
    )


class Stretch(NamedTuple):
    """A place where the two do not sound alike."""

    wanted: str
    heard: str
    edits: int
    """Between the two sounds, in letters."""
    before: str
    after: str
    """The transcript on either side."""


def sound(parts: list[Unit]) -> str:
    return "".join(unit.sound for unit in parts)


def stretches(script: str, transcript: str, language: Language) -> list[Stretch]:
    wanted, heard = units(script, language), units(transcript, language)
    steps = Levenshtein.opcodes([unit.sound for unit in wanted], [unit.sound for unit in heard])
    found = []
    for same, group in groupby(steps, lambda step: step.tag == "equal"):
        run = list(group)
        ours, theirs = wanted[run[0].src_start : run[-1].src_end], heard[run[0].dest_start : run[-1].dest_end]
        if same or not (edits := Levenshtein.distance(sound(ours), sound(theirs))):
            continue
        gap = (
            heard[run[0].dest_start - 1].end
            if run[0].dest_start
            else len(transcript) - len(transcript.lstrip())
        )
        start, end = (theirs[0].start, theirs[-1].end) if theirs else (gap, gap)
        words = script[ours[0].start : ours[-1].end] if ours else ""
        found.append(Stretch(words, transcript[start:end], edits, transcript[:start], transcript[end:]))
    return found


def with_script_in(place: Stretch, language: Language) -> str:
    """The transcript with the script's words in this one place, written as Whisper would write them."""
    words, before, after = place.wanted, place.before, place.after
    if language.script in ("Hans", "Hant"):
        transcript = before + place.heard + after
        conversion = "t2s" if converter("t2s").convert(transcript) == transcript else "s2t"
        return f"{before}{converter(conversion).convert(words)}{after}"
    if language.script == "Jpan" or (language.script == "Kore" and place.heard):
        return before + words + after
    opens = not before.strip(' ¿¡"«-')
    if opens or place.heard[:1].isupper():
        words = words[:1].upper() + words[1:]
    if not words:
        after = after.lstrip(", ") if opens else after
        return before + after[:1].upper() + after[1:] if opens else before.rstrip() + after
    if not place.heard:
        return f"{before}{words} {after[:1].lower()}{after[1:]}" if opens else f"{before} {words}{after}"
    return before + words + after
