"""From a recording and its script to the evidence on it."""

from typing import NamedTuple, Protocol

from ccfqa.languages import Language
from ccfqa.records import Evidence
from ccfqa.speech import audio, signal
from ccfqa.speech.compare import compare
from ccfqa.speech.refine import refine


class Recognition(Protocol):
    name: str

    def transcribe(self, samples: audio.Samples, language: str) -> str: ...


class Heard(NamedTuple):
    evidence: Evidence
    wav: bytes
    """The refined audio that the evidence is about; empty if the file was unreadable."""


def hear(content: bytes, script: str, language: Language, recognizer: Recognition) -> Heard:
    try:
        take = audio.decode(content)
    except audio.Unreadable as error:
        return Heard(Evidence(error.fault), b"")
    refined = refine(take.samples)
    seconds = round(len(refined.samples) / audio.RATE, 2)
    # Whisper invents text on silence, so it is not asked about a take that already failed.
    if fault := signal.fault(take):
        return Heard(Evidence(fault, seconds=seconds, loudness=refined.loudness), refined.wav)
    transcript = recognizer.transcribe(refined.samples, language.whisper)
    error_rate, differences = compare(script, transcript, language)
    return Heard(Evidence(None, transcript, error_rate, differences, seconds, refined.loudness), refined.wav)
