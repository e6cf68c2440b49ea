"""Checks the recordings that a manifest lists, with no workspace."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from ccfqa.errors import Wanting
from ccfqa.files import JSON_ERRORS, json_fields, numbered_lines
from ccfqa.languages import Language, language_code
from ccfqa.records import Verdict
from ccfqa.speech.audio import read_file
from ccfqa.speech.gate import Reading, Recognition, hear
from ccfqa.speech.verdict import Judge, explain

MAX_SCRIPT = 1000


class Entry(msgspec.Struct):
    audio: str
    lang: str
    text: str
    id: str | int | None = None
    translations: dict[str, str] = {}


class Result(msgspec.Struct):
    id: str | int
    verdict: Verdict
    reason: str
    transcript: str
    error_rate: float | None
    wer: float | None
    cer: float | None


def read(path: Path, languages: Mapping[str, Language]) -> list[Entry]:
    """The whole manifest is read first, so that a slip on its last line is not found an hour in."""
    entries = []
    for number, line in numbered_lines(path):
        try:
            entry = msgspec.convert(json_fields(line), Entry)
            if not any(map(str.isalnum, entry.text)) or len(entry.text) > MAX_SCRIPT:
                raise ValueError(f"its text has to have words, and at most {MAX_SCRIPT} characters")
            audio = entry.audio.strip().replace("\\", "/")
            entry.audio, entry.lang = str(path.parent / audio), language_code(entry.lang, languages)
            entry.translations = {language_code(k, languages): v for k, v in entry.translations.items()}
            entries.append(entry)
        except (*JSON_ERRORS, ValueError) as error:
            raise Wanting(
                f"{path}, line {number}: {error}. Each line is {{id, audio, lang, text}}."
            ) from error
    if not entries:
        raise Wanting(f"{path} lists no recordings.")
    return entries


def check(
    entries: Sequence[Entry],
    languages: Mapping[str, Language],
    recognizer: Recognition,
    judge: Judge,
    model: str,
) -> Iterator[Result]:
    # Many batches at a time, since only clips of one length share one.
    size = max(8, recognizer.batch**2 // 4)
    for chunk in (entries[at : at + size] for at in range(0, len(entries), size)):
        readings = [Reading(read_file(Path(each.audio)), each.text, languages[each.lang]) for each in chunk]
        for entry, (evidence, _) in zip(chunk, hear(readings, recognizer), strict=True):
            verdict, fault = judge(evidence, model)
            reason = (
                explain(evidence, fault) if Path(entry.audio).is_file() else f"{entry.audio} does not exist"
            )
            transcript = evidence.recognised.transcript
            yield Result(
                entry.audio if entry.id is None else entry.id,
                verdict,
                reason,
                transcript,
                evidence.error_rate,
                evidence.wer,
                evidence.cer,
            )
