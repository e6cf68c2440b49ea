"""Seconds a clip for the whole gate, against two transcribers on the same weights and clips."""

import os
import random
import tempfile
import time
from pathlib import Path

import torch
import whisper
from huggingface_hub import snapshot_download

from benchmarks.common import rows
from benchmarks.gate import TURBO, reading
from ccfqa.settings import Speech
from ccfqa.speech import audio, loading
from ccfqa.speech.gate import hear
from ccfqa.speech.recognizer import Recognizer
from ccfqa.speech.verdict import Judge

CLIPS = 24


def ours():
    recognizer, judge = Recognizer(TURBO, Path()), Judge(Speech())
    return lambda each: judge(hear([each], recognizer)[0].evidence, TURBO)


def faster_whisper():
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    source = snapshot_download(
        f"openai/whisper-{TURBO}", allow_patterns=["*.json", "*.txt", "model.safetensors"]
    )
    with tempfile.TemporaryDirectory() as folder:
        converter = TransformersConverter(source, copy_files=["tokenizer.json", "preprocessor_config.json"])
        converter.convert(folder, quantization="int8", force=True)
        model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=os.cpu_count())
    options = {"beam_size": 1, "temperature": 0, "without_timestamps": True}
    return lambda each: list(
        model.transcribe(audio.decode(each.content).samples, each.language.whisper, **options)[0]
    )


def openai_whisper():
    model = loading.load(TURBO, Path()).to(torch.float32)
    options = {"temperature": 0, "without_timestamps": True, "fp16": False}
    return lambda each: whisper.transcribe(
        model, audio.decode(each.content).samples, language=each.language.whisper, **options
    )


def main():
    good = [line for line in rows("speech/readings.jsonl") if not line["misread"]]
    warm_up, *readings = map(reading, random.Random(0).sample(good, CLIPS + 1))
    seconds = {}
    for make in (ours, faster_whisper, openai_whisper):
        started = time.perf_counter()
        run = make()
        loaded = time.perf_counter() - started
        run(warm_up)
        started = time.perf_counter()
        for each in readings:
            run(each)
        seconds[make] = (time.perf_counter() - started) / CLIPS
        ratio = seconds[make] / seconds[ours]
        print(
            f"{make.__name__:15}{seconds[make]:6.2f} s a clip, {ratio:4.1f}x ours (ready in {loaded:.0f} s)",
            flush=True,
        )
