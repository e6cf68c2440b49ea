"""Recognition of a whole build's clips on a GPU, at large-v3's size, with random weights."""

import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from whisper.model import ModelDimensions, Whisper

from ccfqa.languages import LANGUAGES
from ccfqa.speech import decoding, loading
from ccfqa.speech.gate import Clip
from ccfqa.speech.recognizer import Recognizer

CLIPS = 14_400
CHUNK = 4096
# Random weights never stop and never follow the script, so every clip takes this many passes.
TOKENS = 20
SCRIPT = "who was the first person to walk on the moon"


def main():
    if not torch.cuda.is_available():
        print("Skipped: there is no GPU.")
        return
    model = Whisper(ModelDimensions(128, 1500, 1280, 20, 32, 51866, 448, 1280, 20, 32)).requires_grad_(False)
    model.decoder.positional_embedding.normal_(0, 0.02)
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.05, 8 * 16000).astype(np.float32)
    clips = [
        Clip(noise[: int(seconds * 16000)], SCRIPT, LANGUAGES["eng"]) for seconds in rng.uniform(2, 7, CLIPS)
    ]
    with patch.object(loading, "load", lambda *_: model), patch.object(decoding, "MAX_TOKENS", TOKENS):
        recognizer = Recognizer("random", Path())
        started = time.perf_counter()
        for at in range(0, CLIPS, CHUNK):
            recognizer.recognise(clips[at : at + CHUNK])
    seconds = time.perf_counter() - started
    print(f"{torch.cuda.get_device_name()}: {CLIPS:,} clips of 2 to 7 s in {seconds:.0f} s")
