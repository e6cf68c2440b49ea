"""The kinds of model that can be asked: one on a server, or a Python object; either behind Whisper."""

import base64
import importlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, get_args

from ccfqa.errors import CcfqaError
from ccfqa.evaluation.questions import Answerer, Modality, Question
from ccfqa.files import digest
from ccfqa.languages import Language
from ccfqa.llm.engine import Body, Engine
from ccfqa.llm.replies import Reply
from ccfqa.llm.request import Failure
from ccfqa.llm.server import Server
from ccfqa.settings import LlmSettings, Model
from ccfqa.speech import audio, weights

T = TypeVar("T")

BATCH = 16
ONLY_THE_ANSWER = "Answer with only the name, number, date or short phrase that is asked for. Do not explain."


class Outcome(NamedTuple):
    text: str | None
    error: str = ""
    tokens: int = 0
    dollars: float = 0


Keep = Callable[[T, Outcome], None]


class Respondent(Protocol):
    name: str
    setup: str
    """Differs when the same name may answer differently."""
    modalities: Sequence[Modality]

    def ask(self, questions: Iterable[tuple[T, Question]], keep: Keep[T], spent: float) -> None: ...


class Served:
    modalities: Sequence[Modality] = get_args(Modality)

    def __init__(self, server: Server, model: Model, settings: LlmSettings) -> None:
        self.name, self.setup = model.name, digest(model.parameters, ONLY_THE_ANSWER)[:8]
        self._engine = partial(Engine, server, model, settings)

    def ask(self, questions: Iterable[tuple[T, Question]], keep: Keep[T], spent: float) -> None:
        engine = self._engine(spent)
        jobs = ((key, engine.body(_request(question))) for key, question in questions)
        engine.run(jobs, lambda key, reply: keep(key, _outcome(reply)))


def _request(question: Question) -> Body:
    content: object = f"{question.text}\n\n{question.instruction}"
    if question.audio:
        clip = {"type": "input_audio", "input_audio": {"data": _encoded(question.audio), "format": "wav"}}
        content = [clip, {"type": "text", "text": question.instruction}]
    return {
        "messages": [{"role": "system", "content": ONLY_THE_ANSWER}, {"role": "user", "content": content}]
    }


@lru_cache(maxsize=2)  # A clip is asked about in each answer language in turn.
def _encoded(path: Path) -> str:
    """Written anew, so that no tag in the file can tell the question."""
    return base64.b64encode(audio.to_wav(audio.load(path))).decode()


def _outcome(reply: Reply | Failure) -> Outcome:
    """A refusal, or a reply that runs on, is the model's answer. Only one with no words has failed."""
    if isinstance(reply, Failure):
        return Outcome(None, reply.why)
    said = reply.content.rpartition("</think>")[2].partition("<think>")[0].strip()
    paid = reply.input_tokens + reply.output_tokens, reply.dollars
    return Outcome(None, reply.failure, *paid) if reply.failure and not said else Outcome(said, "", *paid)


class InProcess:
    def __init__(self, name: str, answerer: Answerer, setup: str = "") -> None:
        self.name, self.setup, self._answerer = name, setup, answerer
        self.modalities: Sequence[Modality] = getattr(answerer, "modalities", get_args(Modality))

    @classmethod
    def named(cls, reference: str, folder: Path) -> "InProcess":
        """`module:name`, of an object or of a class or function that makes one, importable from `folder`."""
        module, _, name = reference.partition(":")
        sys.path.append(str(folder))
        try:
            found: Any = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError, ValueError) as error:
            raise CcfqaError(f"Cannot load {reference} ({error}). Give it as module:name.") from error
        found = (
            found()
            if isinstance(found, type) or (callable(found) and not hasattr(found, "answer"))
            else found
        )
        if not hasattr(found, "answer"):
            raise CcfqaError(
                f"{reference} has no method `answer`, from a list of questions to their answers."
            )
        return cls(reference, found)

    def ask(self, questions: Iterable[tuple[T, Question]], keep: Keep[T], spent: float) -> None:
        due = iter(questions)
        while batch := list(islice(due, BATCH)):
            answers = list(self._answerer.answer([question for _, question in batch]))
            if len(answers) != len(batch) or not all(isinstance(each, str) for each in answers):
                raise CcfqaError(
                    f"{self.name} has to return one string for each of its {len(batch)} questions."
                )
            for (key, _), answer in zip(batch, answers, strict=True):
                keep(key, Outcome(answer))


class BehindWhisper:
    """A model for text, which is given what Whisper hears."""

    modalities: Sequence[Modality] = get_args(Modality)

    def __init__(self, inner: Respondent, whisper: str, root: Path, languages: dict[str, Language]) -> None:
        weights.require_languages(whisper, root, languages)
        self.name, self.setup = f"{inner.name} behind Whisper {Path(whisper).name}", inner.setup
        self._inner, self._whisper, self._root, self._languages = inner, whisper, root, languages

    @cached_property
    def _transcribe(self) -> Callable[[Path, str], str]:
        from ccfqa.speech.recognizer import Recognizer

        recognizer = Recognizer(self._whisper, self._root)
        return cache(lambda path, lang: recognizer.transcribe(audio.load(path), self._languages[lang]))

    def ask(self, questions: Iterable[tuple[T, Question]], keep: Keep[T], spent: float) -> None:
        def as_text() -> Iterator[tuple[T, Question]]:
            for key, each in questions:
                heard = self._transcribe(each.audio, each.src_lang) if each.audio else each.text
                yield key, each._replace(text=heard, audio=None)

        self._inner.ask(as_text(), keep, spent)
