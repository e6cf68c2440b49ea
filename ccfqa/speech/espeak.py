"""A synthetic voice, for stand-ins and for LLM-SQA's training clips."""

import random
import shutil
import subprocess

from ccfqa.errors import CcfqaError
from ccfqa.speech import audio

ENGLISH = ("en-us", "en-gb", "en-gb-x-rp", "en-gb-scotland", "en-029")
TIMBRES = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5")


def program() -> str:
    if not (path := shutil.which("espeak-ng")):
        raise CcfqaError(
            "Synthesising speech needs espeak-ng. Install it: `apt install espeak-ng`, "
            "or `brew install espeak-ng`."
        )
    return path


def say(text: str, voice: str, words_a_minute: int, pitch: int = 50) -> audio.Samples:
    options = ["-b", "1", "-v", voice, "-s", str(words_a_minute), "-p", str(pitch), "-a", "70"]
    run = subprocess.run(
        [program(), *options, "--stdin", "--stdout"], input=text.encode(), capture_output=True
    )
    if run.returncode:
        raise CcfqaError(f"espeak-ng cannot speak as {voice}: {run.stderr.decode(errors='replace').strip()}")
    return audio.decode(run.stdout).samples


def render(text: str, seed: str, accents: tuple[str, ...] = ENGLISH) -> audio.Samples:
    """Each seed gives another accent, timbre, speed and pitch."""
    rng = random.Random(seed)
    return say(
        text, f"{rng.choice(accents)}+{rng.choice(TIMBRES)}", rng.randint(140, 190), rng.randint(30, 70)
    )
