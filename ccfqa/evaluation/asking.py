"""Asks what a response file still lacks. The file is the only record, and gets each line as it arrives."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from msgspec.structs import replace

from ccfqa.errors import CcfqaError, Outage, Wanting
from ccfqa.evaluation import responses
from ccfqa.evaluation.models import Outcome, Respondent
from ccfqa.evaluation.questions import TASKS, Benchmark, Modality, Question, Task
from ccfqa.evaluation.responses import MAX_CHARACTERS, Key, Response
from ccfqa.files import json_lines, replacing
from ccfqa.languages import Language
from ccfqa.release.layout import require_outside
from ccfqa.speech import audio

log = logging.getLogger(__name__)

SCRIPTS = {"Hans": ", in Simplified characters", "Hant": ", in Traditional characters"}


class Tally(NamedTuple):
    total: int
    answered: int
    failed: int
    tokens: int
    dollars: float

    def __str__(self) -> str:
        said = [
            (self.total, f"{self.answered:,} of {self.total:,} answered"),
            (self.failed, f"{self.failed:,} failed"),
            (self.tokens, f"{self.tokens:,} tokens"),
            (self.dollars, f"${self.dollars:,.2f}"),
        ]
        return ", ".join(words for amount, words in said if amount)


def plan(
    benchmark: Benchmark,
    tasks: Sequence[Task],
    items: Sequence[int],
    asked_in: Sequence[str],
    answer_in: Sequence[str],
) -> list[Response]:
    """Every request, as a response with no answer. Item by item, so that a run cut short is a sample."""
    seconds = cache(lambda path: round(audio.seconds(path), 2))
    ways = [
        (modality, src, tgt)
        for modality in ("text", "speech")
        for src in asked_in
        for tgt in answer_in
        if any(TASKS[task][0] == modality and (TASKS[task][1] or src == tgt) for task in tasks)
    ]
    spoken, planned = {src for modality, src, _ in ways if modality == "speech"}, []
    for row in (benchmark.rows[index] for index in items):
        clips = {src: benchmark.clip(row.index, src) for src in spoken}
        for modality, src, tgt in ways:
            clip = clips[src] if modality == "speech" else None
            if src in row.cells and tgt in row.cells and (clip or modality == "text"):
                planned.append(
                    Response(
                        id=row.index,
                        source=row.source,
                        src_lang=src,
                        tgt_lang=tgt,
                        src_audio=row.cells[src].audio if clip else None,
                        src_q=row.cells[src].question,
                        tgt_a=str(row.cells[tgt].answer),
                        lang_a=None,
                        label=row.label,
                        aliases=row.cells[tgt].aliases,
                        seconds=seconds(clip) if clip else None,
                    )
                )
    return planned


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """One writer at a time, and none inside a release."""
    require_outside(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=0):
            yield
    except Timeout:
        raise CcfqaError(f"Another run is already writing {path}.") from None


def ask(
    respondent: Respondent,
    planned: Sequence[Response],
    folder: Path,
    languages: Mapping[str, Language],
    out: Path,
    progress: Callable[[Tally], None],
) -> Tally:
    """`folder` is where the audio's paths start."""
    earlier = _resume(out, respondent, planned)
    # What failed before comes last, so that it cannot keep the rest from being asked.
    due = sorted(
        (each for each in planned if not _answered(earlier.get(each.key))), key=lambda e: e.key in earlier
    )
    tokens, dollars = sum(e.tokens for e in earlier.values()), sum(e.dollars for e in earlier.values())
    tally, errors = Tally(len(planned), len(planned) - len(due), 0, tokens, dollars), Counter[str]()

    def questions(modality: Modality) -> Iterator[tuple[Response, Question]]:
        for each in (each for each in due if each.modality == modality):
            src, tgt = languages[each.src_lang], languages[each.tgt_lang]
            told = f"The question is in {src.name}. Answer in {tgt.name}{SCRIPTS.get(tgt.script, '')}."
            text, clip = (None, folder / each.src_audio) if each.src_audio else (each.src_q, None)
            yield each, Question(text, clip, each.src_lang, each.tgt_lang, told)

    def keep(asked: Response, outcome: Outcome) -> None:
        nonlocal tally
        before = earlier.get(asked.key, asked)
        line = replace(
            asked,
            lang_a=outcome.text and outcome.text[:MAX_CHARACTERS],
            error=outcome.error,
            model=respondent.name,
            setup=respondent.setup,
            tokens=before.tokens + outcome.tokens,
            dollars=before.dollars + outcome.dollars,
        )
        file.write(json_lines([line.fields()]))
        file.flush()
        failed = outcome.text is None
        errors[outcome.error] += failed
        tally = Tally(
            tally.total, tally.answered + (not failed), tally.failed + failed, tally.tokens + outcome.tokens,
            tally.dollars + outcome.dollars,
        )  # fmt: skip
        progress(tally)

    progress(tally)
    with out.open("ab") as file:
        respondent.ask(questions("text"), keep, dollars)
        try:
            respondent.ask(questions("speech"), keep, tally.dollars)
        except Outage as error:
            raise Outage(f"{error} If it takes no audio, add --whisper, or --tasks qa,xqa.") from None
        os.fsync(file.fileno())
    if any(each.key in earlier for each in due):
        _drop_superseded(out)
    if tally.failed:
        message = f"{tally.failed:,} requests failed, most with “{errors.most_common(1)[0][0]}”."
        if not tally.answered:
            raise CcfqaError(f"{message} None succeeded.")
        log.warning("%s They count as unscored. Run again to ask them again.", message)
    return tally


def _answered(response: Response | None) -> bool:
    return response is not None and response.lang_a is not None


def _resume(out: Path, respondent: Respondent, planned: Sequence[Response]) -> dict[Key, Response]:
    if not out.exists():
        return {}
    content = out.read_bytes()
    whole, ends, torn = content.rpartition(b"\n")
    # Only a line of ours that a kill cut short is taken off. Anything else is somebody's file.
    cut_short = (
        b'{"id":'.startswith(torn[:6]) and not torn.endswith(b"}") and (b'"model":' in whole or not whole)
    )
    if torn and cut_short:
        os.truncate(out, len(whole + ends))
    earlier = {each.key: each for each in responses.read(out)}
    if other := next(
        (e for e in earlier.values() if (e.model, e.setup) != (respondent.name, respondent.setup)), None
    ):
        how = ", with other parameters" if other.model == respondent.name else ""
        whose = other.model or "another model"
        raise Wanting(f"{out} holds {whose}'s responses{how}. Name another file with --out.")
    for each in planned:
        if (old := earlier.get(each.key)) and _question(old) != _question(each):
            raise Wanting(f"{out} is about another version of item {each.id}. Name another file with --out.")
    if torn and not cut_short:
        with out.open("ab") as file:
            file.write(b"\n")
    return earlier


def _question(response: Response) -> object:
    return response.src_q, response.src_audio, response.tgt_a, response.aliases


def _drop_superseded(out: Path) -> None:
    latest = {response.key: line for line, response in responses.lines(out)}
    with replacing(out) as file:
        file.writelines(line + b"\n" for line in latest.values())
