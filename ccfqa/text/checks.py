"""Checks that need no LLM. Each looks at one cell, with its English beside it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from ccfqa.languages import PIVOT, Language
from ccfqa.records import Candidate, Finding, Wording
from ccfqa.text import rules
from ccfqa.text.mend import tidy_spaces, whole_numbers
from ccfqa.text.scripts import is_foreign, simplified_spellings
from ccfqa.text.words import fold, tokens, words

Field = Literal["question", "answer"]


@dataclass(frozen=True)
class Cell:
    lang: str
    language: Language
    wording: Wording
    english: Wording

    def fields(self) -> list[tuple[Field, str, str]]:
        """Each field's name, its text and its English."""
        return [
            ("question", self.wording.question, self.english.question),
            ("answer", self.wording.answer, self.english.answer),
        ]


def empty(cell: Cell) -> Iterator[Finding]:
    for field, text, _ in cell.fields():
        if not text.strip():
            yield Finding("missing", field, f"The {field} is empty.")


def too_long(cell: Cell) -> Iterator[Finding]:
    if len(cell.wording.question) > 1.5 * rules.MAX_QUESTION:
        yield Finding("too-long", "question", "The question may take over 30 seconds to read.")


def float_integer(cell: Cell) -> Iterator[Finding]:
    if (whole := whole_numbers(cell.wording.answer)) != cell.wording.answer:
        yield Finding("float-integer", "answer", f"A whole number has a decimal point. Write “{whole}”.")


def stray_whitespace(cell: Cell) -> Iterator[Finding]:
    for field, text, _ in cell.fields():
        # One no-break or ideographic space is typography, not a fault.
        if text.strip() and tidy_spaces(text) != regex.sub(r"[\u00a0\u202f\u3000]", " ", text):
            yield Finding("stray-whitespace", field, f"The {field} has stray spaces or invisible characters.")


_LISTS = regex.compile(r"(?: \S+){3}")  # Too many words for a surname.
_INVERTED = regex.compile(r"\p{Lu}[^,\d]*, \p{Lu}")


def inverted_name(cell: Cell) -> Iterator[Finding]:
    """Wikidata's Russian labels are "Surname, Given"."""
    answer, english = cell.wording.answer, cell.english.answer
    # An English name with a title after its comma is still one name.
    commas = len(regex.findall(r",(?! \d+\w\w )| and | & ", english))
    if _INVERTED.match(answer) and answer.count(",") > commas and not _LISTS.search(answer.partition(",")[0]):
        yield Finding("inverted-name", "answer", "The name is written surname first, as in an index.")


_BROKEN = regex.compile(
    r"[\ufffd\p{Co}\p{Cs}\x00-\x08\x0e-\x1f\x7f-\x9f]|&(?:[a-z]{2,6}|#\d+);|Ã[\x80-\xbf]|â€"
    r"|[\u3131-\u318c]"  # A Hangul letter that is not part of a syllable.
    r"|(?<=\p{Han})[a-z](?=\p{Han})(?![轴軸射线線光值型形波染方分])"  # Left by an input method.
    r"|\p{Cyrillic}[a-z]+\p{Cyrillic}|[a-z]\p{Cyrillic}+[a-z]"
)


def broken_character(cell: Cell) -> Iterator[Finding]:
    for field, text, english in cell.fields():
        if (found := _BROKEN.search(text)) and not (found[0].isascii() and found[0] in tokens(english)):
            yield Finding("broken-character", field, f"The {field} has a stray character: {found[0]!r}.")


def wrong_script(cell: Cell) -> Iterator[Finding]:
    for field, text, english in cell.fields():
        foreign = [c for c in dict.fromkeys(text) if is_foreign(c, cell.language)]
        foreign += simplified_spellings(text) if cell.language.script == "Hant" else []
        # What the English quotes in another script, a translation may quote too.
        if foreign := [c for c in foreign if cell.lang == PIVOT or c not in english]:
            message = f"{cell.language.name} is not written with {' '.join(foreign[:8])}."
            yield Finding("wrong-script", field, message)


_ENGLISH_GRAMMAR = ("with", "what", "which", "when", "where", "does", "from")


def untranslated(cell: Cell) -> Iterator[Finding]:
    if cell.lang == PIVOT:
        return
    question, answer = cell.wording.question, cell.wording.answer
    if words(question) == words(cell.english.question) or not regex.search(cell.language.letters, question):
        yield Finding("untranslated", "question", f"The question is not in {cell.language.name}.")
    elif cell.language.script != "Latin" and (left := _english_left_in(question, cell.english.question)):
        yield Finding("untranslated", "question", f"“{left}” is still in English. Is it a title or a name?")
    if words(answer) == words(cell.english.answer) and _has_common_noun(cell.english.answer, cell.language):
        yield Finding("untranslated", "answer", "The answer is still in English.")


def _english_left_in(question: str, english: str) -> str:
    """Titles and names stay in English by right, and lower-case text does not show which those are."""
    if regex.search(
        r"(?i)\b(?:song|sings?|sang|sung|singer|wrote|album|movie|film|play(?:s|ed)?)\b", english
    ):
        return ""
    unquoted = regex.sub(r"[\"“«「『《(（].*?[\"”»」』》)）]", "", question)
    runs = regex.findall(r"\b[a-z]{2,}(?: [a-z]+)+\b", unquoted, flags=regex.ASCII)
    return next((run for run in runs if run in english), "")


def _has_common_noun(answer: str, language: Language) -> bool:
    common = [
        w for w in regex.findall(r"(?<![\w'.-])[a-z]{4,}\b(?!\p{L})", answer) if w not in _ENGLISH_GRAMMAR
    ]
    # An answer all in lower case may be a name, and one word may be shared between Latin-script languages.
    return not answer.islower() and len(common) >= (2 if language.script == "Latin" else 1)


_MAGNITUDE = r"[万萬亿億만억千천]|\p{L}illi|илли|млн|млрд|тыс"


def number_mismatch(cell: Cell) -> Iterator[Finding]:
    """Only where both sides have digits that the other lacks: a number may be spelt out in either."""
    for field, text, english in cell.fields():
        if not any(map(str.isdigit, english)):
            continue
        ours, theirs = _numbers(text), _numbers(english)
        lost, gained = theirs - ours, ours - theirs
        year_lost = any(regex.fullmatch(r"(?:1\d|20)\d\d", number) for number in lost)
        spelt_out = regex.search(r"[〇零一二三四五六七八九千]{2}", text)
        rescaled = _digits(text) == _digits(english) and regex.search(_MAGNITUDE, text + english)
        if ((lost and gained) or (year_lost and not spelt_out)) and not rescaled:
            yield Finding(
                "number-mismatch", field, f"The English has {', '.join(sorted(lost))}; this does not."
            )


def _numbers(text: str) -> set[str]:
    ungrouped = regex.sub(r"(?<=\d)[,. ](?=\d{3}(?!\d))", "", whole_numbers(fold(text)))
    return {
        number.replace(",", ".").lstrip("0") or "0" for number in regex.findall(r"\d+(?:[.,]\d+)?", ungrouped)
    }


def _digits(text: str) -> str:
    """Without zeros, 7,200,000 and 720万 are alike."""
    return "".join(regex.findall(r"[1-9]", fold(text)))


def not_a_question(cell: Cell) -> Iterator[Finding]:
    """MKQA's questions are in lower case with no question mark, so only the words tell."""
    question = fold(cell.wording.question).strip()
    if (
        not question
        or not cell.language.asks
        or "?" in question
        or regex.search(cell.language.asks, question)
    ):
        return
    if cell.language.unfinished and regex.search(cell.language.unfinished, question):
        yield Finding("truncated", "question", "The question stops before its end.")
    else:
        yield Finding("not-a-question", "question", "This does not read as a question.")


def truncated(cell: Cell) -> Iterator[Finding]:
    question = cell.wording.question
    opened = any(
        question.count(a) > question.count(b) for a, b in ("()", "（）", "「」", "《》", "«»", "『』")
    )
    if opened or (question and _weight(question) < 0.3 * _weight(cell.english.question)):
        yield Finding("truncated", "question", "Part of the question seems to be missing.")


def _weight(text: str) -> int:
    """Roughly the length in Latin letters."""
    return len(text) + 2 * len(regex.findall(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]", text))


_ARTICLES = ("the", "a", "an", "le", "la", "les", "l", "un", "une", "el", "los", "las", "una")


def answer_in_question(cell: Cell) -> Iterator[Finding]:
    if " or " in cell.english.question:
        return  # It offers a choice, and so has to name the answer.
    question, answer = tokens(cell.wording.question), tokens(cell.wording.answer)
    if cell.language.unit == "character" and not "".join(answer).isascii():
        given = len(whole := "".join(answer)) > 1 and whole in "".join(question)
    else:
        answer = answer[1:] if len(answer) > 1 and answer[0] in _ARTICLES else answer
        given = bool(answer) and f" {' '.join(map(_stem, answer))} " in f" {' '.join(map(_stem, question))} "
    if given:
        yield Finding("answer-in-question", "question", "The question gives its answer away.")


def _stem(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


def time_dependent(cell: Cell) -> Iterator[Finding]:
    if cell.lang == PIVOT and rules.changes_with_time(Candidate("", PIVOT, cell.wording.question, "")):
        yield Finding("time-dependent", "question", "The answer may change with time.")


CHECKS: tuple[Callable[[Cell], Iterator[Finding]], ...] = (
    empty,
    too_long,
    float_integer,
    stray_whitespace,
    inverted_name,
    broken_character,
    wrong_script,
    untranslated,
    number_mismatch,
    not_a_question,
    truncated,
    answer_in_question,
    time_dependent,
)


def findings(cell: Cell) -> list[Finding]:
    return [finding for check in CHECKS for finding in check(cell)]
