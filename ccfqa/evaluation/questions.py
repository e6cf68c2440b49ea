"""A benchmark's split, and the questions that a model is asked from it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.records import Split
from ccfqa.release.layout import MANIFEST, read_manifest, revocation
from ccfqa.sources import published

Modality = Literal["text", "speech"]
Task = Literal["qa", "xqa", "sqa", "xsqa"]
# Its modality, and whether it asks for answers in other languages too.
TASKS: dict[Task, tuple[Modality, bool]] = {
    "qa": ("text", False), "xqa": ("text", True), "sqa": ("speech", False), "xsqa": ("speech", True),
}  # fmt: skip


class Question(NamedTuple):
    """It has its text or its audio, never both."""

    text: str | None
    audio: Path | None
    src_lang: str
    tgt_lang: str
    instruction: str


class Answerer(Protocol):
    """Any model. An attribute `modalities` may limit it to "text" or to "speech"."""

    def answer(self, questions: Sequence[Question]) -> Sequence[str]: ...


@dataclass(frozen=True)
class Benchmark:
    path: Path
    rows: dict[int, published.Row]

    @classmethod
    def open(cls, path: Path, split: Split = "test") -> "Benchmark":
        """A release, a folder of the published files, or one such file."""
        file = path / f"{split}.jsonl" if path.is_dir() else path
        if not file.is_file():
            raise CcfqaError(f"{file} does not exist. Name a release, or a file in the published format.")
        folder = file.parent.resolve()
        if (folder / MANIFEST).exists():
            read_manifest(folder)
        if revocation(folder).exists():
            raise Wanting(
                f"{folder} is revoked: it has the voice of somebody who withdrew. Use a later version."
            )
        return cls(folder / file.name, published.read_split(file))

    @cached_property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(lang for row in self.rows.values() for lang in row.cells))

    def clip(self, index: int, lang: str) -> Path | None:
        """A benchmark from elsewhere cannot have a file from outside its folder sent to a server."""
        cell = self.rows[index].cells.get(lang)
        if not (cell and cell.audio):
            return None
        path = Path(os.path.normpath(self.path.parent / cell.audio))
        if not path.is_relative_to(self.path.parent):
            raise Wanting(f"The {lang} audio of item {index}, {cell.audio}, is outside {self.path.parent}.")
        return path if path.is_file() else None
