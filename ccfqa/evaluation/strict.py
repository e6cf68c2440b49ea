"""`strict_f1`: overlap of the words that carry an answer, which a wrong number voids."""

import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

import regex

from ccfqa.evaluation.quantities import DAY, MONTH, NUMBER, Quantities
from ccfqa.languages import Language
from ccfqa.text.scripts import converter
from ccfqa.text.words import fold

Tokens = tuple[str, ...]

_MARKS = NUMBER + MONTH + DAY
_ACCENTS = regex.compile(rf"(?<=[\p{{Latin}}е])\p{{M}}+|[{_MARKS}]")
_ASIDE = regex.compile(r"\s*[(（][^()（）]*[)）]\s*$")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}ー]+")
_DIGIT = regex.compile(r"\d")


class Strict:
    """The measure for answers in one language."""

    def __init__(self, language: Language) -> None:
        self._by_character = language.unit == "character"
        self._is_chinese = language.script in ("Hans", "Hant")
        self._quantities = Quantities(language, self._fold)
        self._fillers = set(self._fold(language.fillers).split())
        single = language.letters if self._by_character else r"\p{Han}"
        unspaced = "".join(f"{regex.escape(each)}|" for each in self._fillers if self._by_character)
        word = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{single}]+[+#]*"
        self._token = regex.compile(rf"[{_MARKS}]\S+|{unspaced}{single}|{word}", regex.V1)
        self._tokens = lru_cache(maxsize=1 << 16)(self._tokenise)

    def __call__(self, references: Iterable[str], response: str) -> float:
        """Against the best of an answer and its aliases, in percent.

        "Mercury (planet)" counts as "Mercury" too.
        """
        forms = {form for each in references for form in (each, _ASIDE.sub("", each) or each)}
        return 100 * max(self._against(form, response) for form in forms)

    def _fold(self, text: str) -> str:
        text = fold(text)
        if not text.isascii():
            text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
            text = converter("t2s").convert(text) if self._is_chinese else text
        return " ".join(text.split())

    def _tokenise(self, text: str, numeric: bool) -> Tokens:
        text = self._fold(text)
        found: list[str] = self._token.findall(self._quantities.mark(text) if numeric else text)
        # A filler comes before a word, so the "A" of "vitamin A" is none.
        telling = [
            token
            for at, token in enumerate(found, 1)
            if token not in self._fillers or (at == len(found) and len(token) == 1 and token.isascii())
        ]
        return tuple(telling or found or text.split())

    def _against(self, reference: str, response: str) -> float:
        # Only beside digits does a number's name become one: "Three Kingdoms" is no quantity.
        numeric = bool(_DIGIT.search(reference) or _DIGIT.search(response))
        wanted, given = self._tokens(reference, numeric), self._tokens(response, numeric)
        if wanted == given:
            return 1
        if not (shared := set(wanted) & set(given)):
            return 0
        if _has_a_wrong_number(self._tokens(reference, True), self._tokens(response, True), numeric):
            return 0
        if self._by_character and len(wanted) > 1:
            in_runs = _in_shared_runs(wanted, given)
            shared = {token for token in shared if len(token) > 1 or token in in_runs}
        overlap = sum(min(wanted.count(token), given.count(token)) for token in shared)
        return 2 * overlap / (len(wanted) + len(given))


def _in_shared_runs(wanted: Tokens, given: Tokens) -> set[str]:
    """A few characters are in most names, so one counts only with its neighbour, and a kana with two."""
    pairs, triples = (_runs(wanted, length) & _runs(given, length) for length in (2, 3))
    telling = (pair for pair in pairs if len(wanted) == 2 or not _KANA.fullmatch("".join(pair)))
    return {token for run in (*telling, *triples) for token in run}


def _runs(tokens: Tokens, length: int) -> set[Tokens]:
    return {tokens[at : at + length] for at in range(len(tokens) - length + 1)}


def _has_a_wrong_number(wanted: Tokens, given: Tokens, needs_one: bool) -> bool:
    """A day or a month may be left out, but no part may be wrong, and a year or amount has to be there."""
    for mark in _MARKS:
        ours, theirs = ({token for token in tokens if token[0] == mark} for tokens in (wanted, given))
        if ours - theirs and (theirs - ours or (needs_one and mark == NUMBER and not theirs)):
            return True
    return False


measure = cache(Strict)


def strict_f1(references: Iterable[str], response: str, language: Language) -> float:
    return measure(language)(references, response)
