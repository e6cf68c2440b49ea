"""Translation, back-translation, and the comparison of meaning."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel, create_model
from sacrebleu.metrics.chrf import CHRF

from ccfqa.languages import Language
from ccfqa.llm.request import Request
from ccfqa.records import Candidate, Finding, Wording
from ccfqa.text.words import tokens

TRANSLATE = """\
Translate a factual question and its answer from English into each language of the schema.
- Keep the meaning exactly, with every number and unit. Use a formal tone and a whole, natural question
  that is easy to read aloud. Do not give the answer away in the question.
- Write names and titles as each language usually writes them, in their natural order.
- For aliases, give the forms of the answer that a native speaker would also accept, or none.
- Where "original" is given, the English was made from it: let it settle technical terms, but follow the
  English where they differ.
- Where "sent_back" is given, a reviewer refused that translation for the reason in its note."""

BACK_TRANSLATE = """\
Translate a question and its answer into English, as literally as good English allows. Keep any mistake:
do not correct facts, and do not guess what was meant."""

COMPARE = """\
Compare each translation with the English. Its meaning is the same only if the question asks for the same
fact about the same thing and the answer names the same thing. Style does not matter. Where the meaning
differs, say how in one short English sentence, and whether the question or the answer is at fault."""


class Translation(BaseModel):
    question: str
    answer: str
    aliases: list[str]

    def wording(self) -> Wording:
        return Wording(self.question, self.answer, tuple(self.aliases))


class BackTranslation(BaseModel):
    question: str
    answer: str


class Comparison(BaseModel):
    difference: str
    same_question: bool
    same_answer: bool

    def findings(self) -> list[Finding]:
        if self.same_question and self.same_answer:
            return []
        field: Any = "answer" if self.same_question else "question"
        return [Finding("mistranslation", field, f"The meaning may differ: {self.difference}")]


@cache
def _one_for_each(languages: tuple[str, ...], part: type[BaseModel]) -> type[BaseModel]:
    fields: dict[str, Any] = dict.fromkeys(languages, part)
    return create_model(f"{part.__name__}s", **fields)


def _pair(wording: Wording | Candidate) -> dict[str, str]:
    return {"question": wording.question, "answer": wording.answer}


def translate(
    english: Wording,
    languages: Mapping[str, Language],
    original: Candidate | None = None,
    sent_back: Mapping[str, tuple[Wording, str]] | None = None,
) -> Request[BaseModel]:
    """The reply has a `Translation` under each language's code."""
    data: dict[str, object] = {"english": _pair(english) | {"aliases": english.aliases[:10]}}
    if original:
        data["original"] = _pair(original)
    if sent_back:
        data["sent_back"] = {lang: _pair(old) | {"note": note} for lang, (old, note) in sent_back.items()}
    styles = "".join(f"\n{code}: {each.name}. {each.style}".rstrip() for code, each in languages.items())
    return Request("translate", TRANSLATE, data, _one_for_each(tuple(languages), Translation), styles)


def back_translate(wording: Wording, language: Language) -> Request[BackTranslation]:
    """One cell alone: the English, or another language's cell, would be copied from."""
    data = {"language": language.name} | _pair(wording)
    return Request("back-translate", BACK_TRANSLATE, data, BackTranslation)


def compare(english: Wording, translations: Mapping[str, Wording]) -> Request[BaseModel]:
    """The reply has a `Comparison` under each language's code."""
    data = {"english": _pair(english), "translations": {k: _pair(v) for k, v in translations.items()}}
    return Request("compare", COMPARE, data, _one_for_each(tuple(translations), Comparison))


def chrf(back: Wording, english: Wording) -> float:
    """Case and punctuation are left out, since MKQA's English has neither."""
    hypothesis, reference = (" ".join(tokens(f"{w.question} {w.answer}")) for w in (back, english))
    return round(float(CHRF().sentence_score(hypothesis, [reference]).score), 1)
