"""Finds items that ask the same fact: their answers agree, and their questions share rare fragments.

Fragments are compared in every language that two items share. A paraphrase in one language is often
the same words in another, which is what lets plain overlap see through it.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from ccfqa.languages import PIVOT
from ccfqa.records import Finding, Wording
from ccfqa.text.mend import whole_numbers
from ccfqa.text.words import tokens, words

Cells = Mapping[str, Wording]

LIKELY = 1.0
POSSIBLE = 0.5
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
_QUOTED = regex.compile(r'["“](.+?)["”]')
_BLOCK = 256
# Among a few texts, whatever two of them share would look common.
_LEAST_CORPUS = 1000


class Pair(NamedTuple):
    item: int
    other: int
    score: float

    def finding(self, other: Wording) -> Finding:
        verb = "very likely asks" if self.score >= LIKELY else "may ask"
        message = f"Item {self.other} {verb} the same fact: “{other.question}” ({other.answer})"
        return Finding("duplicate", "question", message, self.other)


def find(items: Mapping[int, Cells], new: Collection[int], at_least: float) -> list[Pair]:
    """Pairs of a new item and another. A pair of two new items is given once, under the later one."""
    ids = list(items)
    cells = list(items.values())
    languages = sorted({lang for each in cells for lang in each})
    present = np.array([[lang in each for lang in languages] for each in cells], dtype=np.float32)
    questions, answers = (
        sparse.hstack([_vectors([_text(each, lang, field) for each in cells]) for lang in languages], "csr")
        for field in ("question", "answer")
    )
    rows = [row for row, item in enumerate(ids) if item in new]
    same_words = np.unique([words(each[PIVOT].question) for each in cells], return_inverse=True)[1]
    pairs = []
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        shared = np.maximum(present[block] @ present.T, 1)
        asked, answered = ((part[block] @ part.T).toarray() / shared for part in (questions, answers))
        alike = (answered > 0.3) & (asked > 0.05) | (asked > 0.7) | (same_words[block, None] == same_words)
        for at, column in zip(*np.nonzero(alike), strict=True):
            item, other = ids[block[at]], ids[column]
            if item != other and (other < item or other not in new):
                score = _score(
                    items[item], items[other], float(asked[at, column]), float(answered[at, column])
                )
                pairs.append(Pair(item, other, score))
    return [pair for pair in _with_chains(pairs, ids) if pair.score >= at_least]


def _score(ours: Cells, theirs: Cells, asked: float, answered: float) -> float:
    """Question overlap, as a multiple of the overlap that such answers call for."""
    one, other = ours[PIVOT], theirs[PIVOT]
    if words(one.question) == words(other.question):
        return 10
    if _each_has_its_own(_numbers(one.question), _numbers(other.question)):
        return 0
    figures = _numbers(one.answer), _numbers(other.answer)
    if _each_has_its_own(*figures) or answered < 0.5:
        # Answers that disagree are worth a look only if the questions are nearly the same.
        return asked / 1.5
    shared = ours.keys() & theirs.keys()
    # Overlap in one language may be chance; in eight it seldom is.
    needed = (0.21 + 0.1 * (1 - answered)) * (1 + 0.7 / len(shared))
    # Many facts have the answer 18, so a small number says little.
    if one.answer[:1].isdigit() and all(len(number) < 4 for number in figures[0] | figures[1]):
        needed = min(3 * needed, 0.9)
    # "Left ventricle" and "right ventricle", or two sayings of one philosopher.
    agree = any(words(ours[lang].answer) == words(theirs[lang].answer) for lang in shared)
    if not agree and _each_has_its_own(_stems(one.answer), _stems(other.answer)):
        needed *= 1.4
    if _each_has_its_own(*(_stems(" ".join(_QUOTED.findall(each.question))) for each in (one, other))):
        needed *= 1.4
    return asked / needed


def _with_chains(pairs: list[Pair], ids: list[int]) -> list[Pair]:
    """Two look-alikes that both ask the same as a third item ask the same as each other."""
    groups = DisjointSet(ids)
    for pair in pairs:
        if pair.score >= LIKELY:
            groups.merge(pair.item, pair.other)
    return [
        pair._replace(score=max(pair.score, LIKELY)) if groups.connected(pair.item, pair.other) else pair
        for pair in pairs
        if pair.score >= POSSIBLE
    ]


def _stems(text: str) -> set[str]:
    return {word[:5] for word in tokens(text) if len(word) > 3}


def _each_has_its_own(ours: set[str], theirs: set[str]) -> bool:
    return bool(ours - theirs and theirs - ours)


def _numbers(text: str) -> set[str]:
    years = regex.findall(r"\b(\d{4})-\d\d", text)
    return set(years or regex.findall(r"\d+", whole_numbers(text)))


def _text(cells: Cells, lang: str, field: str) -> str:
    return whole_numbers(getattr(cells[lang], field)) if lang in cells else ""


def _vectors(texts: list[str]) -> sparse.csr_array:
    """Unit vectors of fragments, each weighted by how rare it is."""
    index: dict[str, int] = {}
    columns = [[index.setdefault(part, len(index)) for part in _fragments(text)] for text in texts]
    flat = np.array([column for row in columns for column in row], dtype=np.int64)
    lengths = [len(row) for row in columns]
    weights = np.log1p(max(len(texts), _LEAST_CORPUS) / np.bincount(flat, minlength=1).clip(1))[flat] ** 2
    rows = np.repeat(np.arange(len(texts)), lengths)
    weights /= np.sqrt(np.bincount(rows, weights**2, minlength=len(texts)))[rows]
    return sparse.csr_array((weights, (rows, flat)), shape=(len(texts), len(index)), dtype=np.float32)


@lru_cache(maxsize=1 << 16)
def _fragments(text: str) -> tuple[str, ...]:
    if _UNSPACED.search(text):
        run = "".join(tokens(text))
        return tuple(dict.fromkeys([*run, *_runs(run, 2)]))
    return tuple(dict.fromkeys(_runs(f" {' '.join(tokens(text))} ", 3)))


def _runs(text: str, length: int) -> Iterator[str]:
    return (text[at : at + length] for at in range(len(text) - length + 1))
