"""Finds items that ask the same fact: their answers agree, and their questions share rare fragments.

Fragments are compared in every language that two items share. A paraphrase in one language is often
the same words in another, which is what lets plain overlap see through it.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from ccfqa.languages import PIVOT
from ccfqa.records import Finding, Wording
from ccfqa.text.mend import whole_numbers
from ccfqa.text.words import tokens, words

Cells = Mapping[str, Wording]
Numbers = NDArray[np.intp]

LIKELY = 1.0
POSSIBLE = 0.5
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
_QUOTED = regex.compile(r'["“](.+?)["”]')
_BLOCK = 256
_RAREST = 12
_LEAST_OVERLAP = 0.2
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
    ids, cells = list(items), list(items.values())
    languages = sorted({lang for each in cells for lang in each})
    present = np.array([[lang in each for lang in languages] for each in cells])
    questions, answers = (
        [_vectors([_text(each, lang, field) for each in cells]) for lang in languages]
        for field in ("question", "answer")
    )
    same_words = np.unique([words(each[PIVOT].question) for each in cells], return_inverse=True)[1]
    signs = [
        *(sparse.hstack([_rarest(each) for each in part], "csr") for part in (questions, answers)),
        sparse.csr_array((np.full(len(ids), len(languages)), (np.arange(len(ids)), same_words))),
    ]
    whole = [sparse.hstack(part, "csr") for part in (questions, answers)]
    is_new, numbers, pairs = np.array([item in new for item in ids]), np.array(ids), []
    for ours, theirs in _look_alikes(signs, np.flatnonzero(is_new), present):
        once = (numbers[theirs] < numbers[ours]) | ~is_new[theirs]
        ours, theirs = ours[once], theirs[once]
        shared = (present[ours] & present[theirs]).sum(1).clip(1)
        asked, answered = (part[ours].multiply(part[theirs]).sum(1) / shared for part in whole)
        alike = (answered > 0.3) & (asked > 0.05) | (asked > 0.7) | (same_words[ours] == same_words[theirs])
        for at in np.flatnonzero(alike):
            item, other = ids[ours[at]], ids[theirs[at]]
            pairs.append(
                Pair(item, other, _score(items[item], items[other], float(asked[at]), float(answered[at])))
            )
    return [pair for pair in _with_chains(pairs, ids) if pair.score >= at_least]


def _look_alikes(
    signs: list[sparse.csr_array], rows: Numbers, present: NDArray[np.bool_]
) -> Iterator[tuple[Numbers, Numbers]]:
    """The pairs worth measuring, a block at a time. Measuring them all would take quadratic time."""
    turned = [each.T.tocsr() for each in signs]
    for block in (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)):
        first, *rest = (each[block] @ other for each, other in zip(signs, turned, strict=True))
        overlap = sum(rest, first).tocoo()
        ours, theirs = block[overlap.row], overlap.col
        enough = overlap.data > _LEAST_OVERLAP * (present[ours] & present[theirs]).sum(1)
        yield ours[enough], theirs[enough]


def _rarest(vectors: sparse.csr_array) -> sparse.csr_array:
    """Unit vectors of each text's few rarest fragments, among those that another text has too."""
    entries = vectors.tocoo()
    counts = np.bincount(entries.col)[entries.col]
    order = np.lexsort((entries.col, counts, entries.row))
    order = order[counts[order] > 1]
    rows = entries.row[order]
    kept = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < _RAREST]
    rows = entries.row[kept]
    weights = np.bincount(rows)[rows].astype(np.float32) ** -0.5
    return sparse.csr_array((weights, (rows, entries.col[kept])), shape=vectors.shape)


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
