"""What the model is told, and what it should write.

Tags are plain text, as the LLM's embeddings are frozen.
"""

from typing import NamedTuple

from ccfqa.languages import PIVOT
from ccfqa.records import Wording

QA = "<|qa|>"


class Example(NamedTuple):
    audio: str
    prompt: str
    target: str


class Reply(NamedTuple):
    question: str
    english: str
    answer: str


def _tag(lang: str) -> str:
    return f"<|{lang}|>"


def _text(text: str) -> str:
    return text.replace("<|", "< |")


def recognition(audio: str, lang: str, transcript: str) -> Example:
    return Example(audio, _tag(lang), _text(transcript))


def translation(audio: str, lang: str, transcript: str, into: str, translated: str) -> Example:
    tags = _tag(lang) + _tag(into)
    return Example(audio, tags, _text(transcript) + tags + _text(translated))


def asking(answer_in: str) -> str:
    """It does not name the question's language, which whoever asks need not know."""
    return QA + _tag(answer_in)


def answering(audio: str, english: Wording, answer_in: str = PIVOT, answer: str = "") -> Example:
    """The bridge: the question in English, its answer in English, then that in the language asked for."""
    bridge = _text(english.question) + QA + _text(english.answer)
    return Example(audio, asking(answer_in), bridge + _tag(answer_in) + _text(answer or english.answer))


def parse(written: str) -> Reply:
    """A model that stops short is taken at the last part that it reached."""
    question, _, rest = written.partition(QA)
    english, _, rest = rest.partition("<|")
    answer = rest.partition("|>")[2].partition("<|")[0]
    return Reply(question.strip(), english.strip(), (answer or english or question).strip())
