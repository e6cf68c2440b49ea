"""Decoding, refinement and the gate, from values to values."""

import io
import wave
from pathlib import Path

import av
import numpy as np
import pyloudnorm
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfqa.errors import CcfqaError
from ccfqa.languages import LANGUAGES
from ccfqa.records import Fault
from ccfqa.speech import audio, refine, signal, weights
from ccfqa.speech.compare import error_rates, stretches
from tests.builders import utterance, wav


def encode(samples, container, codec, rate, layout="mono"):
    with io.BytesIO() as buffer:
        with av.open(buffer, "w", format=container) as output:
            stream = output.add_stream(codec, rate=rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(np.atleast_2d(samples), format="fltp", layout=layout)
            frame.sample_rate = rate
            output.mux([*stream.encode(frame), *stream.encode(None)])
        return buffer.getvalue()


@pytest.mark.parametrize(
    ("container", "codec", "rate", "suffix"),
    [("webm", "libopus", 48000, "webm"), ("ogg", "libopus", 48000, "ogg"), ("mp4", "aac", 44100, "m4a"),
     ("mp3", "libmp3lame", 44100, "mp3"), ("flac", "flac", 96000, "flac"), ("wav", "pcm_s24le", 44100, "wav"),
     ("wav", "pcm_f32le", 22050, "wav"), ("wav", "pcm_mulaw", 8000, "wav"), ("aiff", "pcm_s16be", 44100, "aiff")],
)  # fmt: skip
def test_what_browsers_phones_and_editors_save_is_decoded(container, codec, rate, suffix):
    decoded = audio.decode(encode(utterance(rate=rate), container, codec, rate))
    assert decoded.suffix == suffix and signal.fault(decoded) is None
    assert len(decoded.samples) / audio.RATE == pytest.approx(2, abs=0.1)
    assert decoded.samples.std() == pytest.approx(utterance().std(), rel=0.1)


@pytest.mark.parametrize("other", [0, -1], ids=["silent", "opposite"])
def test_a_second_channel_takes_nothing_away(other):
    left = utterance()
    decoded = audio.decode(encode(np.stack([other * left, left]), "wav", "pcm_s16le", 16000, "stereo"))
    assert decoded.samples.std() == pytest.approx(left.std(), rel=0.01)


@pytest.mark.parametrize("content", [b"", b"RIFF", b"hello" * 1000, wav(np.zeros(0))])
def test_a_broken_file_is_unreadable(content):
    with pytest.raises(audio.Unreadable):
        audio.decode(content)


def noise(level, seconds=2):
    return np.random.default_rng(0).normal(0, level, seconds * 16000)


@pytest.mark.parametrize(
    ("samples", "fault"),
    [
        (np.zeros(32000), Fault.SILENT),
        (noise(0.001), Fault.SILENT),
        (np.full(32000, 0.3), Fault.SILENT),
        (utterance(level=0.003) + noise(0.0003), Fault.TOO_QUIET),
        (utterance(level=0.003), None),
        (utterance() + noise(0.1), Fault.NOISY),
        (utterance(level=3), Fault.CLIPPED),
        (utterance()[8500:], Fault.CUT_START),
        (utterance()[:-10500], Fault.CUT_END),
        (utterance(seconds=35), Fault.TOO_LONG),
        (utterance(level=0.02), None),
        (utterance(pause=20), None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_of_the_signal_has_its_own_reason(samples, fault):
    assert signal.fault(audio.decode(wav(samples))) == fault


@pytest.mark.parametrize("level", [0.01, 0.8])
def test_refinement_trims_silence_keeps_speech_and_levels_the_loudness(level):
    refined = refine.refine(utterance(level=level, pause=2))
    with wave.open(io.BytesIO(refined.wav)) as clip:
        assert clip.getparams()[:3] == (1, 2, 16000)
        assert np.array_equal(np.frombuffer(clip.readframes(-1), "<i2") / 32768, refined.samples)
    assert 1.4 < len(refined.samples) / 16000 < 1.6
    assert pyloudnorm.Meter(16000).integrated_loudness(refined.samples) == pytest.approx(
        refine.LOUDNESS, abs=0.2
    )


@pytest.mark.parametrize(
    "samples", [np.zeros(10), utterance(seconds=0.1, pause=0), np.r_[utterance(0.003), 0.9]]
)
def test_refinement_never_clips_or_fails(samples):
    assert np.abs(refine.refine(samples.astype(np.float32)).samples).max() < 0.9


@pytest.mark.parametrize(
    ("lang", "script", "transcript", "rate"),
    [
        ("eng", "who wrote (the) hobbit", " Who wrote The Hobbit?", 0),
        ("eng", "who wrote the hobbit", "who wrote a hobbit", 0.25),
        ("eng", "who wrote it", "", 1),
        ("cmn", "谁发明了电话", "誰發明了電話?", 0),
        ("jpn", "誰が書いた", "誰が聞いた", 0.2),
        ("kor", "누가 썼나요", "누가썼나요", 0),
    ],
)
def test_the_error_rate_is_by_word_or_by_character(lang, script, transcript, rate):
    wer, cer = error_rates(script, transcript, LANGUAGES[lang])
    assert (wer if LANGUAGES[lang].unit == "word" else cer) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("lang", "script", "transcript"),
    [
        ("eng", "who won in nineteen ninety-eight", "Who won in 1998?"),
        ("eng", "the 3rd of 2,000 new yorkers", "The third of two thousand NewYorkers"),
        ("eng", "who is doctor seuss", "Who is Dr. Seuss?"),
        ("fra", "qui a chanté les vingt et un airs", "Qui a chanter les 21 air ?"),
        ("spa", "quién tuvo dos hijos", "¿Quien tubo 2 ijos?"),
        ("rus", "кто нашёл сто две звезды", "Кто нашел 100 две звезды?"),
        ("cmn", "1949年有一百零五个国家", "一九四九年有105個國家"),
        ("cmn", "他在哪里", "她在哪裡？"),
        ("yue", "佢哋喺邊度", "他们在哪里"),
        ("jpn", "わたしは三十の猫を見た", "私は30のネコをみた。"),
        ("kor", "삼십 년 전", "30년전"),
    ],
)
def test_numbers_scripts_and_homophones_are_not_misreadings(lang, script, transcript):
    assert stretches(script, transcript, LANGUAGES[lang]) == []


@pytest.mark.parametrize(
    ("lang", "script", "transcript", "difference"),
    [
        ("eng", "who won in 1998", "Who won in 1989?", ("1998", "1989")),
        ("eng", "who first won it", "Who won it?", ("first", "")),
        ("cmn", "谁买了它", "谁卖了它", ("买", "卖")),
        ("jpn", "誰が書いた", "誰が昨日書いた", ("", "昨日")),
    ],
)
def test_a_difference_says_which_words(lang, script, transcript, difference):
    assert [each[:2] for each in stretches(script, transcript, LANGUAGES[lang])] == [difference]


@given(st.text(max_size=30), st.text(max_size=30))
def test_any_two_texts_can_be_compared(script, transcript):
    for language in LANGUAGES.values():
        assert stretches(script, script, language) == []
        for each in stretches(script, transcript, language):
            assert each.before + each.heard + each.after == transcript and each.wanted in script


def test_a_model_that_does_not_know_a_language_is_refused():
    with pytest.raises(CcfqaError, match="Whisper tiny does not know yue"):
        weights.require_languages("tiny", Path(), LANGUAGES)


def test_the_clicks_of_the_keys_are_trimmed_and_a_short_last_word_is_not():
    click, pause = noise(0.3)[:600], np.zeros(12000)
    take = np.r_[click, pause, utterance(pause=0), pause, utterance(seconds=0.15, pause=0), pause, click]
    assert len(refine.refine(take.astype(np.float32)).samples) / 16000 == pytest.approx(1.9 + 0.5, abs=0.03)
