"""Writes a release beside its place, then moves it there in one step."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from ccfqa.errors import Wanting
from ccfqa.files import json_lines, sync_folder
from ccfqa.records import Split, Wording
from ccfqa.release.layout import CHECKSUMS, MANIFEST, Manifest, draft_of

SYNTHETIC = b"Stand-ins made this release. No person rechecked its text, and its voices are synthetic.\n"


class Clip(NamedTuple):
    path: Path
    sha256: str
    """Of the audio that the gate heard."""
    stamp: str


class Entry(NamedTuple):
    item: int
    split: Split
    source: str
    category: str
    wordings: dict[str, Wording]
    clips: dict[str, Clip]

    def audio(self, lang: str) -> str | None:
        return f"{lang}/{self.item}-{self.clips[lang].stamp}.wav" if lang in self.clips else None


def write(folder: Path, manifest: Manifest, entries: Sequence[Entry]) -> None:
    draft = draft_of(folder)
    shutil.rmtree(draft, ignore_errors=True)
    for name in ["", *manifest.spoken]:
        (draft / name).mkdir(parents=True)
    sums = {}
    for name, content, sha256 in _files(manifest, entries):
        sums[name] = sha256
        _write_read_only(draft / name, content)
    _write_read_only(draft / CHECKSUMS, "".join(f"{sums[name]}  {name}\n" for name in sorted(sums)).encode())
    os.sync()  # Once, since syncing 14,400 files one by one takes minutes.
    draft.rename(folder)
    sync_folder(folder.parent)


def _files(manifest: Manifest, entries: Sequence[Entry]) -> Iterator[tuple[str, bytes, str]]:
    documents = {MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"}
    for split in manifest.splits:
        documents[f"{split}.jsonl"] = json_lines(_row(e, manifest) for e in entries if e.split == split)
    if manifest.synthetic:
        documents["SYNTHETIC.txt"] = SYNTHETIC
    for name, content in documents.items():
        yield name, content, hashlib.sha256(content).hexdigest()
    for entry in entries:
        for lang, clip in entry.clips.items():
            content = clip.path.read_bytes() if clip.path.is_file() else b""
            if hashlib.sha256(content).hexdigest() != clip.sha256:
                raise Wanting(f"{clip.path} is missing, or is not the audio that the gate heard. Restore it.")
            yield str(entry.audio(lang)), content, clip.sha256


def _row(entry: Entry, manifest: Manifest) -> dict[str, object]:
    cells = {
        lang: {
            "audio": entry.audio(lang),
            "question": each.question,
            "answer": each.answer,
            "aliases": each.aliases,
        }
        for lang, each in entry.wordings.items()
    }
    # On every row, so that the mark survives when one file is copied out.
    mark = {"synthetic": True} if manifest.synthetic else {}
    return {"index": entry.item, "source": entry.source, **cells, "label": entry.category, **mark}


def _write_read_only(path: Path, content: bytes) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb") as file:
        file.write(content)
