"""Trims a take and brings it to a common loudness."""

import io
import warnings
from dataclasses import dataclass

import numpy as np
import pyloudnorm

from ccfqa.speech.audio import RATE, Samples
from ccfqa.speech.signal import Levels

with warnings.catch_warnings():
    # pydub looks for ffmpeg on import, and plain WAV does not need it.
    warnings.simplefilter("ignore")
    from pydub import AudioSegment

LOUDNESS = -23.0
PEAK = 10 ** (-1 / 20)
MOST_GAIN_DB = 40
MARGIN = RATE // 4
FADE_MS = 10


@dataclass(frozen=True)
class Refined:
    wav: bytes
    samples: Samples
    """Exactly what is in the WAV."""
    loudness: float | None
    """LUFS before the gain; None for silence."""


def refine(samples: Samples) -> Refined:
    start, end = Levels.of(samples).span()
    speech = samples[max(0, start - MARGIN) : end + MARGIN]
    # The meter needs 400 ms.
    speech = np.pad(speech - (speech.mean() if speech.size else 0), (0, max(0, RATE // 2 - len(speech))))
    loudness = float(pyloudnorm.Meter(RATE).integrated_loudness(speech))
    heard = np.isfinite(loudness)
    gain = 10 ** (min(LOUDNESS - loudness, MOST_GAIN_DB) / 20) if heard else 1
    gain = min(gain, PEAK / max(float(np.abs(speech).max()), 1e-9))
    pcm = np.round(speech * gain * 32767).astype("<i2")
    clip = AudioSegment(pcm.tobytes(), sample_width=2, frame_rate=RATE, channels=1)
    clip = clip.fade_in(FADE_MS).fade_out(FADE_MS)
    wav = clip.export(io.BytesIO(), format="wav").read()
    released = (np.frombuffer(clip.raw_data, "<i2") / 32768).astype(np.float32)
    return Refined(wav, released, round(loudness, 1) if heard else None)
