"""The figures of a set of items, for the card and the report alike."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ccfqa.ledger.about import About
from ccfqa.release.provenance import Attempt, Clip, Record
from ccfqa.text.words import tokens

DURATIONS = ("0–5 s", "5–10 s", "10–30 s")


def duration_bucket(seconds: float) -> str:
    return DURATIONS[bisect_right((5, 10), seconds)]


class Spoken(NamedTuple):
    """One language's clips."""

    clips: int
    hours: float
    speakers: Counter[str]
    """By gender."""
    durations: Counter[str]
    wer: float | None
    cer: float


class Voice(NamedTuple):
    speaker: str
    takes: int
    passed: float
    """The gate's pass rate, in percent."""
    loudness: float | None
    """The median, in LUFS before refinement."""
    faults: Counter[str]


def spoken(records: Sequence[Record], about: About) -> dict[str, Spoken]:
    found = {}
    for lang, tongue in about.languages.items():
        trails = (record.cells[lang] for record in records if lang in record.cells)
        if read := [(each.clip, tokens(each.wording.question)) for each in trails if each.clip]:
            clips = [clip for clip, _ in read]
            found[lang] = Spoken(
                len(clips),
                sum(clip.seconds for clip in clips) / 3600,
                Counter(about.speakers[name] for name in sorted({clip.speaker for clip in clips})),
                Counter(duration_bucket(clip.seconds) for clip in clips),
                _pooled([(clip.wer, len(words)) for clip, words in read]) if tongue.unit == "word" else None,
                _pooled([(clip.cer, sum(map(len, words))) for clip, words in read]),
            )
    return found


def _pooled(rates: list[tuple[float | None, int]]) -> float:
    """All errors over all words or characters, in percent, so that a short clip weighs no more than it is."""
    heard = [(rate, length) for rate, length in rates if rate is not None]
    return 100 * sum(rate * length for rate, length in heard) / (sum(length for _, length in heard) or 1)


def clips(records: Sequence[Record]) -> list[Clip]:
    return [trail.clip for record in records for trail in record.cells.values() if trail.clip]


def voices(records: Sequence[Record]) -> list[Voice]:
    takes: dict[str, list[Attempt]] = {}
    for take in (
        t for record in records for trail in record.cells.values() for t in trail.takes if t.verdict
    ):
        takes.setdefault(take.speaker, []).append(take)
    return [_voice(speaker, takes[speaker]) for speaker in sorted(takes)]


def _voice(speaker: str, takes: list[Attempt]) -> Voice:
    levels = [take.loudness for take in takes if take.loudness is not None]
    passed = 100 * sum(take.verdict == "pass" for take in takes) / len(takes)
    faults = Counter(str(take.fault) for take in takes if take.fault)
    return Voice(speaker, len(takes), passed, median(levels) if levels else None, faults)


def models(records: Sequence[Record]) -> Counter[tuple[str, str, str]]:
    """How often each model was used for each job, with each prompt."""
    used: Counter[tuple[str, str, str]] = Counter()
    for record in records:
        used["selection", record.source.selected_by, record.source.prompt] += 1
        for trail in record.cells.values():
            for text in trail.texts:
                used["text", text.author if text.origin == "llm" else "", text.prompt] += 1
                used["checks", text.checked_by, text.check_prompts] += 1
            used.update(("speech gate", take.model, "") for take in trail.takes)
    return Counter({key: count for key, count in used.items() if key[1]})
