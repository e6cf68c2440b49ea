"""The gate, on real Whisper weights."""

import json
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import torch
import whisper

from ccfqa.demo import voice
from ccfqa.errors import CcfqaError, Wanting
from ccfqa.languages import LANGUAGES
from ccfqa.ledger.facts import Hearing
from ccfqa.records import Difference, Evidence, Fault, Recognised
from ccfqa.settings import Speech
from ccfqa.speech import audio, loading, manifest, weights
from ccfqa.speech.gate import Clip, Heard, Reading, hear
from ccfqa.speech.network import FULL_WINDOW
from ccfqa.speech.precision import Precision
from ccfqa.speech.recognizer import Recognizer
from ccfqa.speech.verdict import Judge
from ccfqa.stages import calibrate, gate
from ccfqa.stages.build import Build
from tests.builders import Bench, cli, row, wav, write_lines

ENGLISH = LANGUAGES["eng"]
CAPITAL, OCEAN = "what is the capital of australia", "what is the largest ocean in the world"


def samples(text, lang="eng"):
    return audio.decode(voice.read_aloud(text, lang)).samples


@pytest.fixture(scope="module")
def small():
    return Recognizer("small", Path())


@pytest.mark.parametrize("guess", [CAPITAL, "who sang the national anthem of peru", "<|endoftext|>"])
def test_the_script_is_no_prompt_and_the_transcript_is_openai_whispers_own(guess):
    ours = Recognizer("tiny", Path(), Precision("cpu", torch.float32, torch.float32))
    clip = samples(CAPITAL)
    options = whisper.DecodingOptions(language="en", without_timestamps=True, fp16=False)
    theirs = whisper.decode(
        loading.load("tiny", Path()).float(), whisper.log_mel_spectrogram(whisper.pad_or_trim(clip)), options
    )
    assert (
        ours.decoder.transcribe(ours.network.encode([clip], FULL_WINDOW), ["en"], [guess])[0].strip()
        == theirs.text
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_the_precisions_of_other_hardware_hear_the_same(dtype):
    other = Recognizer("tiny", Path(), Precision("cpu", dtype, dtype))
    other.batch = 2
    clips = [Clip(samples(OCEAN), script, ENGLISH) for script in (OCEAN, OCEAN.replace("world", "north"))]
    good, misread = other.recognise(clips)
    assert not good.differences and [(d.wanted, d.ratio > 3) for d in misread.differences] == [
        ("north", True)
    ]


def test_a_verdict_does_not_depend_on_the_batch(small, monkeypatch):
    same_length = [samples(text)[: 4 * 16000] for text in (CAPITAL, OCEAN, voice.ANOTHER_SENTENCE)]
    clips = [Clip(np.pad(each, (0, 4 * 16000 - len(each))), OCEAN, ENGLISH) for each in same_length]
    alone = small.recognise(clips)
    monkeypatch.setattr(small, "batch", 3)
    together = small.recognise(clips[::-1])[::-1]
    for one, other in zip(alone, together, strict=True):
        assert one.transcript == other.transcript
        assert [d.ratio for d in one.differences] == pytest.approx(
            [d.ratio for d in other.differences], abs=1
        )


@pytest.mark.parametrize(
    ("content", "script", "expected"),
    [
        (lambda: voice.read_aloud(OCEAN, "eng"), OCEAN, ("pass", None)),
        (
            lambda: voice.read_aloud(OCEAN, "eng"),
            OCEAN.replace("largest", "deepest"),
            ("rerecord", Fault.MISREAD),
        ),
        (lambda: voice.read_aloud(voice.ANOTHER_SENTENCE, "eng"), OCEAN, ("rerecord", Fault.OTHER_SENTENCE)),
        (lambda: wav(np.tile(samples(OCEAN), 2)), OCEAN, ("rerecord", Fault.REPEATED)),
        (
            lambda: voice.read_aloud(OCEAN, "eng"),
            "cuál es el océano más grande del mundo",
            ("rerecord", Fault.OTHER_LANGUAGE),
        ),
    ],
)
def test_each_kind_of_reading_gets_its_verdict(small, content, script, expected):
    language = ENGLISH if script.isascii() else LANGUAGES["spa"]
    (heard,) = hear([Reading(content(), script, language)], small)
    assert Judge(Speech())(heard.evidence, "small") == expected


def test_check_gates_a_manifest_with_weights_from_a_folder_and_one_bad_file_stops_nothing(tmp_path):
    (tmp_path / "mine").mkdir()
    for name in weights.FILES:
        (tmp_path / "mine" / name).symlink_to(weights.fetch("small", name, tmp_path))
    files = {
        "good.mp3": voice.read_aloud(OCEAN, "eng"),
        "broken.wav": b"RIFF",
        "silent.wav": wav(np.zeros(16000)),
    }
    lines = [{"id": name, "audio": name, "lang": "EN", "text": OCEAN} for name in [*files, "absent.wav"]]
    write_lines(
        tmp_path / "takes/list.jsonl",
        [*lines, lines[0] | {"id": 5, "text": OCEAN.replace("ocean", "country")}],
    )
    for name, content in files.items():
        (tmp_path / "takes" / name).write_bytes(content)
    run = cli("check", "takes/list.jsonl", "--model", "mine", "--out", "out.jsonl", cwd=tmp_path)
    good, broken, silent, absent, misread = map(json.loads, (tmp_path / "out.jsonl").open())
    assert run.returncode == 0 and (good["verdict"], good["error_rate"]) == ("pass", 0)
    assert (
        "not audio" in broken["reason"]
        and "silent" in silent["reason"]
        and "does not exist" in absent["reason"]
    )
    assert (misread["id"], misread["reason"], misread["wer"]) == (5, "heard “ocean” for “country”", 0.125)


@pytest.mark.parametrize(
    ("line", "said"),
    [({"id": 1}, "line 1: .*`audio`"), ({"id": 1, "audio": "a", "lang": "xx", "text": "a"}, "not a known language"),
     ({"id": 1, "audio": "a", "lang": "eng", "text": "?"}, "has to have words")],
)  # fmt: skip
def test_a_bad_manifest_is_refused_by_line(tmp_path, line, said):
    with pytest.raises(Wanting, match=said):
        manifest.read(write_lines(tmp_path / "list.jsonl", [line]), LANGUAGES)


def test_a_folder_without_weights_is_named(tmp_path):
    with pytest.raises(CcfqaError, match=r"has no config\.json"):
        Recognizer(".", tmp_path)


def evidence(ratio, edits=3, **more):
    recognised = Recognised("heard", (Difference("a", "b", edits, ratio=ratio, doubt=0.3),), doubt=0.1)
    return Evidence(recognised=recognised, error_rate=0.125, letters=40, **more)


def test_doubt_goes_to_a_listener_and_the_papers_rule_is_a_setting():
    verdicts = [Judge(Speech())(evidence(ratio), "large-v3")[0] for ratio in np.linspace(-10, 30, 200)]
    assert [verdict for verdict, _ in groupby(verdicts)] == ["pass", "listen", "rerecord"]
    assert Judge(Speech(rule="threshold"))(evidence(-10), "large-v3")[0] == "rerecord"
    assert Judge(Speech(rule="threshold", max_error_rate=0.2))(evidence(30), "large-v3")[0] == "pass"


def test_a_garbled_take_never_passes_however_unsure_whisper_is():
    assert Judge(Speech())(evidence(-500, edits=18), "large-v3")[0] != "pass"


def gate_with(bench, speaker, item, found):

    bench.upload(speaker, item)
    gate.gate(bench.build, lambda _: [Heard(found, wav(np.zeros(16000)))], 1)


def test_a_new_threshold_needs_no_new_inference(bench):
    gate_with(bench, bench.approve_all().join(), 1, evidence(30))
    assert bench.cell().step == "record"
    lenient = Bench(bench.root, speech={"pass_below": 1, "rerecord_above": 1})
    assert lenient.cell().step == "done" and len(lenient.build.ledger.read(Hearing)) == 1


def test_listeners_decisions_show_the_gates_errors_and_recalibrate_it(tmp_path):
    bench = Bench(
        tmp_path, map(row, range(60)), benchmark={"test": 59}, speech={"spot_checks": 1, "max_tries": 1}
    )
    speaker = bench.approve_all().join()
    with pytest.raises(Wanting, match="needs 20 of each"):
        calibrate.recalibrate(bench.build)
    # This team's listeners refuse even what Whisper barely doubts.
    ratios = dict(enumerate(np.linspace(-12, 4, 60).tolist(), 1))
    for item, ratio in ratios.items():
        gate_with(bench, speaker, item, evidence(ratio))
    for task in bench.tasks("listen:eng"):
        bench.answer(task, choice=["rerecord" if ratios[task.item.id] > -4 else "accept"])
    assert calibrate.rates(bench.build)[0].misread > 5
    run = cli("calibrate", "--apply", cwd=tmp_path)
    assert run.returncode == 0 and "Misses:" in run.stdout
    assert calibrate.rates(Build(bench.build.workspace))[0].misread <= 1
