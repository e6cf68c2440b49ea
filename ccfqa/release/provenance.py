"""Where an item's every word and clip came from. People appear by pseudonym, and their notes not at all."""

from pathlib import Path

import msgspec
from msgspec import Struct

from ccfqa.errors import Wanting
from ccfqa.files import JSON_ERRORS, numbered_lines
from ccfqa.records import Fault, Origin, Split, Verdict, Wording
from ccfqa.release.layout import PROVENANCE


class Entry(Struct, omit_defaults=True, gc=False):
    pass


class Said(Entry):
    person: str
    choice: str
    date: str


class Version(Entry):
    wording: Wording
    origin: Origin
    date: str
    author: str = ""
    """A model or a pseudonym."""
    prompt: str = ""
    checked_by: str = ""
    check_prompts: str = ""
    back: Wording | None = None
    chrf: float | None = None
    findings: tuple[str, ...] = ()
    decisions: tuple[Said, ...] = ()


class Attempt(Entry):
    """What was said in a take is given only for the one that is released."""

    speaker: str
    date: str
    model: str = ""
    verdict: Verdict | None = None
    fault: Fault | None = None
    loudness: float | None = None
    decisions: tuple[Said, ...] = ()


class Clip(Entry):
    audio: str
    sha256: str
    speaker: str
    seconds: float
    transcript: str
    wer: float | None
    cer: float | None
    differences: tuple[tuple[str, str], ...] = ()
    """The script's words, and what was heard in their place."""


class Trail(Entry):
    """One cell's. The last text is the cell's own."""

    texts: list[Version]
    takes: list[Attempt] = []
    clip: Clip | None = None

    @property
    def wording(self) -> Wording:
        return self.texts[-1].wording


class SourceRow(Entry):
    name: str
    """The published format's `source`."""
    file: str
    id: str
    question: str
    answer: str
    selected_by: str = ""
    prompt: str = ""


class Record(Entry):
    index: int
    split: Split | None
    label: str
    source: SourceRow
    cells: dict[str, Trail]


def read(folder: Path) -> list[Record]:
    decode = msgspec.json.Decoder(Record).decode
    try:
        return [decode(line) for _, line in numbered_lines(folder / PROVENANCE)]
    except JSON_ERRORS as error:
        raise Wanting(f"{folder / PROVENANCE} was altered: {error}.") from error
