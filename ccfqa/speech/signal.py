"""Faults that show in the signal, without recognition. Quick enough to tell a speaker at once."""

from dataclasses import dataclass

import numpy as np

from ccfqa.records import Fault
from ccfqa.speech.audio import RATE, Audio, Samples

FRAME = RATE // 100
SILENT_DB = -66
FAINT_DB = -60
QUIET_DB = -48
CLEAN_CONTRAST_DB = 22
LEAST_CONTRAST_DB = 12
MOST_CLIPPED = 0.015
MAX_SPEECH_SECONDS = 29
PAUSE_FRAMES = 20
APART_FRAMES = 30
CLICK_FRAMES = 7


@dataclass(frozen=True)
class Levels:
    """Decibels below full scale, every 10 ms."""

    frames: Samples
    speech: float
    floor: float

    @classmethod
    def of(cls, samples: Samples) -> "Levels":
        frames = np.pad(samples, (0, FRAME - len(samples) % FRAME)).reshape(-1, FRAME)
        # Variance rather than power, so that a DC offset is not taken for sound.
        levels = 10 * np.log10(frames.var(axis=1) + 1e-10)
        # The level held for 200 ms: a click is not speech, however long the silence around it.
        speech = np.sort(levels)[-min(20, len(levels))]
        return cls(levels, float(speech), float(np.percentile(levels, 5)))

    def span(self) -> tuple[int, int]:
        """The first and last sample of anything that may be speech."""
        threshold = min(max(self.speech - 35, self.floor + 8), self.speech - 15)
        loud = np.flatnonzero(self.frames >= threshold)
        bursts = np.split(loud, np.flatnonzero(np.diff(loud) > APART_FRAMES) + 1)
        # The keys that start and stop a recording are heard in it, short and well apart from the speech.
        spoken = [burst for burst in bursts if len(burst) > CLICK_FRAMES] or bursts
        return int(spoken[0][0]) * FRAME, int(spoken[-1][-1] + 1) * FRAME


def fault(audio: Audio) -> Fault | None:
    levels = Levels.of(audio.samples)
    start, end = levels.span()
    if levels.speech < SILENT_DB or len(audio.samples) < 0.3 * RATE:
        return Fault.SILENT
    if levels.speech - levels.floor < LEAST_CONTRAST_DB:
        return Fault.SILENT if levels.speech < QUIET_DB else Fault.NOISY
    # A quiet take is only raised, unless that would raise too much noise with it.
    if (
        levels.speech < QUIET_DB and levels.speech - levels.floor < CLEAN_CONTRAST_DB
    ) or levels.speech < FAINT_DB:
        return Fault.TOO_QUIET
    if audio.clipped * len(audio.samples) / (end - start) > MOST_CLIPPED:
        return Fault.CLIPPED
    if end - start > MAX_SPEECH_SECONDS * RATE:
        return Fault.TOO_LONG
    # As loud as speech at the very edge, for longer than the click of a key.
    edge = max(levels.speech - 12, levels.floor + 10)
    if np.median(levels.frames[:7]) > edge:
        return Fault.CUT_START
    if np.median(levels.frames[-8:-1]) > edge:
        return Fault.CUT_END
    return None


def middle_pause(samples: Samples) -> int | None:
    """The centre of a pause that has about as much speech after it as before."""
    levels = Levels.of(samples)
    voiced = np.flatnonzero(levels.frames > max(levels.speech - 25, levels.floor + 5))
    gaps = np.diff(voiced)
    middle = slice(int(0.35 * len(gaps)), int(0.65 * len(gaps)))
    if not gaps[middle].size or gaps[middle].max() < PAUSE_FRAMES:
        return None
    at = middle.start + gaps[middle].argmax()
    return int(voiced[at] + gaps[at] // 2) * FRAME
