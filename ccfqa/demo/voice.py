"""A synthetic voice. The sample's clips come ready-made; any other text needs espeak-ng."""

from pathlib import Path

import numpy as np

from ccfqa.speech import audio, espeak
from ccfqa.stages.takes import script_id

SAMPLE = Path(__file__).with_name("sample")
# Whisper understands espeak-ng in these two of our languages only.
VOICES = {"eng": "en-us", "spa": "es"}
WORDS_A_MINUTE = (140, 120, 160)
ANOTHER_SENTENCE = "please close the window before you leave"


def clip(text: str, lang: str) -> Path:
    return SAMPLE / "clips" / f"{lang}-{script_id(text)}.opus"


def read_aloud(text: str, lang: str, attempt: int = 0) -> bytes:
    """A WAV with a pause at each end. No two attempts are the same bytes."""
    ready_made = clip(text, lang)
    speed = WORDS_A_MINUTE[attempt % len(WORDS_A_MINUTE)]
    speech = audio.load(ready_made) if ready_made.exists() else espeak.say(text, VOICES[lang], speed)
    return audio.to_wav(np.pad(speech, (audio.RATE // 2, audio.RATE // 2 + attempt)))
