"""A synthetic voice. The sample's clips come ready-made; any other text needs espeak-ng."""

import io
import shutil
import subprocess
import wave
from pathlib import Path

import numpy as np

from ccfqa.errors import CcfqaError
from ccfqa.speech import audio
from ccfqa.stages.takes import script_id

SAMPLE = Path(__file__).with_name("sample")
# Whisper understands espeak-ng in these two of our languages only.
VOICES = {"eng": "en-us", "spa": "es"}
WORDS_A_MINUTE = (140, 120, 160)
ANOTHER_SENTENCE = "please close the window before you leave"


def require_espeak() -> str:
    if not (espeak := shutil.which("espeak-ng")):
        raise CcfqaError(
            "The stand-in speaker needs espeak-ng to read anything but the sample. "
            "Install it (`apt install espeak-ng`, or `brew install espeak-ng`)."
        )
    return espeak


def clip(text: str, lang: str) -> Path:
    return SAMPLE / "clips" / f"{lang}-{script_id(text)}.opus"


def synthesise(text: str, lang: str, attempt: int = 0) -> bytes:
    speed = WORDS_A_MINUTE[attempt % len(WORDS_A_MINUTE)]
    command = [
        require_espeak(),
        "-b",
        "1",
        "-v",
        VOICES[lang],
        "-s",
        str(speed),
        "-a",
        "70",
        "--stdin",
        "--stdout",
    ]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def read_aloud(text: str, lang: str, attempt: int = 0) -> bytes:
    """A WAV with a pause at each end. No two attempts are the same bytes."""
    ready_made = clip(text, lang)
    speech = audio.decode(ready_made.read_bytes() if ready_made.exists() else synthesise(text, lang, attempt))
    samples = np.pad(speech.samples, (audio.RATE // 2, audio.RATE // 2 + attempt))
    with io.BytesIO() as buffer:
        with wave.open(buffer, "wb") as file:
            file.setparams((1, 2, audio.RATE, 0, "NONE", ""))
            file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
        return buffer.getvalue()
