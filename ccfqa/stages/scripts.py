"""Recording elsewhere: a speaker's script goes out, and a folder of files comes back."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.files import file_sha256
from ccfqa.ledger.facts import Take
from ccfqa.speech.audio import read_file
from ccfqa.stages import people, share, takes
from ccfqa.stages.build import Build
from ccfqa.standing.board import Volunteer

FILE_NAME = re.compile(r"(\d+)[-_ ]([0-9a-f]{8})(?![0-9a-f])")


class Outcome(NamedTuple):
    file: str
    taken: bool
    message: str


def _speaker(build: Build, name: str) -> Volunteer:
    person = people.find(build.board(), name)
    if person.role != "speaker":
        raise CcfqaError(f"{name} is a {person.role}, not a speaker.")
    return person


def export(build: Build, name: str) -> str:
    speaker = _speaker(build, name)
    share.share(build)
    text = io.StringIO()
    text.write("\ufeff")  # Or Excel takes UTF-8 for a legacy encoding.
    rows = csv.writer(text)
    rows.writerow(["file", "sentence", "hint"])
    for item, cell in build.board().at("record"):
        if cell.speaker == speaker.name and cell.text:
            question = cell.text.wording.question
            rows.writerow(
                [f"{item.id}-{takes.script_id(question)}.wav", _as_text(question), _as_text(cell.hint)]
            )
    return text.getvalue()


def _as_text(value: str) -> str:
    """A spreadsheet would run it as a formula."""
    return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value


def import_folder(build: Build, name: str, folder: Path) -> Iterator[Outcome]:
    speaker = _speaker(build, name)
    if not people.has_consented(build, speaker):
        raise CcfqaError(f"{name} has to agree to the voice authorisation first, at their invitation link.")
    files = sorted(
        p for p in folder.rglob("[!.]*") if p.is_file() and p.suffix.lower() not in (".csv", ".txt", ".xlsx")
    )
    if not files:
        raise CcfqaError(f"There are no recordings in {folder}.")
    known = {(take.item, take.sha256) for take in build.ledger.read(Take, "speaker = ?", speaker.name)}
    for path in files:
        try:
            if not (named := FILE_NAME.search(path.name.lower())):
                raise Wanting("It is not named as in the script, such as 12-0a1b2c3d.wav.")
            if (int(named[1]), file_sha256(path)) in known:
                yield Outcome(path.name, True, "imported before")
                continue
            fault = takes.receive(build, speaker, int(named[1]), named[2], read_file(path))
            yield Outcome(path.name, True, f"imported, but {fault}" if fault else "imported")
        except Wanting as error:
            yield Outcome(path.name, False, str(error))
