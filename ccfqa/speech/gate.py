"""From recordings and their scripts to the evidence on each."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz import fuzz

from ccfqa.languages import Language
from ccfqa.records import Evidence, Fault, Recognised
from ccfqa.speech import audio, signal
from ccfqa.speech.compare import error_rates, sound
from ccfqa.speech.refine import Refined, refine
from ccfqa.speech.sounds import units
from ccfqa.speech.verdict import sounds_foreign

# Slower than this, a take with a pause in its middle may hold the sentence twice.
SLOW_LETTERS_A_SECOND = 9
WHOLE_SENTENCE = 80
LANGUAGE_IN_DOUBT = 0.1


class Reading(Struct, frozen=True):
    """Not a named tuple, which Prefect and Dask would take apart on the way to a worker."""

    content: bytes
    script: str
    language: Language


class Clip(NamedTuple):
    samples: audio.Samples
    script: str
    language: Language


class Recognition(Protocol):
    batch: int
    """How many clips it can use at once."""

    def recognise(self, clips: Sequence[Clip], full_window: bool = False) -> list[Recognised]: ...


class Heard(NamedTuple):
    evidence: Evidence
    wav: bytes
    """The refined audio that the evidence is about; empty if the file was unreadable."""


def hear(readings: Sequence[Reading], recognizer: Recognition) -> list[Heard]:
    with ThreadPoolExecutor() as threads:
        prepared = list(threads.map(_prepare, readings))
    evidence = [each for each, _ in prepared]
    # Whisper invents text on silence, so it is not asked about a take that has already failed.
    clips = {
        n: Clip(refined.samples, reading.script, reading.language)
        for n, (reading, (found, refined)) in enumerate(zip(readings, prepared, strict=True))
        if refined and not found.fault
    }
    for (n, clip), recognised in zip(clips.items(), recognizer.recognise(list(clips.values())), strict=True):
        evidence[n] = _with_words(evidence[n], clip, recognised)
    # The short window is good for words, but less sure of the language.
    doubtful = [n for n in clips if sounds_foreign(evidence[n], LANGUAGE_IN_DOUBT)]
    for n, recognised in zip(doubtful, recognizer.recognise([clips[n] for n in doubtful], True), strict=True):
        evidence[n] = _with_words(evidence[n], clips[n], recognised)
    # Whisper often writes a repeated sentence once, so the first half of a suspect is heard alone.
    halves = {
        n: half
        for n, clip in clips.items()
        if not evidence[n].fault and (half := _first_half(clip, evidence[n]))
    }
    for (n, half), recognised in zip(
        halves.items(), recognizer.recognise(list(halves.values())), strict=True
    ):
        if fuzz.ratio(_sound(half.script, half), _sound(recognised.transcript, half)) > WHOLE_SENTENCE:
            evidence[n] = replace(evidence[n], fault=Fault.REPEATED)
    return [
        Heard(each, refined.wav if refined else b"")
        for each, (_, refined) in zip(evidence, prepared, strict=True)
    ]


def _prepare(reading: Reading) -> tuple[Evidence, Refined | None]:
    try:
        take = audio.decode(reading.content)
    except audio.Unreadable as error:
        return Evidence(error.fault), None
    refined = refine(take.samples)
    seconds = round(len(refined.samples) / audio.RATE, 2)
    return Evidence(signal.fault(take), seconds=seconds, loudness=refined.loudness), refined


def _sound(text: str, clip: Clip) -> str:
    return sound(units(text, clip.language))


def _with_words(evidence: Evidence, clip: Clip, recognised: Recognised) -> Evidence:
    wer, cer = error_rates(clip.script, recognised.transcript, clip.language)
    wanted, heard = _sound(clip.script, clip), _sound(recognised.transcript, clip)
    twice = fuzz.ratio(wanted * 2, heard) > max(WHOLE_SENTENCE, fuzz.ratio(wanted, heard))
    return replace(
        evidence,
        fault=Fault.REPEATED if twice else None,
        recognised=recognised,
        wer=round(wer, 4),
        cer=round(cer, 4),
        error_rate=round(cer if clip.language.unit == "character" else wer, 4),
        letters=len(wanted),
    )


def _first_half(clip: Clip, evidence: Evidence) -> Clip | None:
    if evidence.letters > SLOW_LETTERS_A_SECOND * evidence.seconds:
        return None
    pause = signal.middle_pause(clip.samples)
    return clip._replace(samples=clip.samples[:pause]) if pause else None
