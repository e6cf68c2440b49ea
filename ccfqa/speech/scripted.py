"""A recogniser for rehearsals, where Whisper would take hours: a take's pitch says how it was read."""

from collections.abc import Sequence

import numpy as np

from ccfqa.records import Difference, Recognised
from ccfqa.speech.audio import RATE, Samples
from ccfqa.speech.gate import Clip

NAME = "scripted"
WELL, UNCLEARLY, WRONGLY = 220, 330, 440
"""In hertz."""


class Scripted:
    batch = 16

    def recognise(self, clips: Sequence[Clip], full_window: bool = False) -> list[Recognised]:
        return [_heard(clip) for clip in clips]


def pitch(samples: Samples) -> int:
    found = np.abs(np.fft.rfft(samples[len(samples) // 2 :], RATE // 10)).argmax() * 10
    return min((WELL, UNCLEARLY, WRONGLY), key=lambda each: abs(each - int(found)))


def _heard(clip: Clip) -> Recognised:
    if not (ratio := {WELL: 0, UNCLEARLY: 4, WRONGLY: 1000}[pitch(clip.samples)]):
        return Recognised(clip.script)
    return Recognised(clip.script[:-3], (Difference(clip.script[-3:], "", 3, ratio, doubt=0.1),), doubt=0.1)
