"""Writes a release beside its place, then moves it there in one step."""

import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from ccfqa.errors import Wanting
from ccfqa.files import json_lines, sync_folder
from ccfqa.records import Split
from ccfqa.release import card, parquet
from ccfqa.release.layout import CARD, CHECKSUMS, MANIFEST, PROVENANCE, Manifest, draft_of
from ccfqa.release.provenance import Record

SYNTHETIC = b"Stand-ins made this release. No person rechecked its text, and its voices are synthetic.\n"


def write(folder: Path, manifest: Manifest, records: Sequence[Record], originals: Mapping[str, Path]) -> None:
    """`originals` says where each clip is now, by its name in the release."""
    draft = draft_of(folder)
    shutil.rmtree(draft, ignore_errors=True)
    for name in [
        PROVENANCE.partition("/")[0],
        *manifest.spoken,
        *(f"parquet/{code}" for code in manifest.languages),
    ]:
        (draft / name).mkdir(parents=True)
    sums: dict[str, str] = {}

    def put(name: str, content: bytes | memoryview) -> str:
        with os.fdopen(os.open(draft / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb") as file:
            file.write(content)
        return sums.setdefault(name, hashlib.sha256(content).hexdigest())

    def put_part(lang: str, split: Split, number: int, part: Sequence[Record]) -> None:
        audio = {}
        for clip in filter(None, (record.cells[lang].clip for record in part)):
            original = originals[clip.audio]
            audio[clip.audio] = original.read_bytes() if original.is_file() else b""
            if put(clip.audio, audio[clip.audio]) != clip.sha256:
                raise Wanting(f"{original} is missing, or is not the audio that the gate heard. Restore it.")
        put(parquet.path(lang, split, f"{number:05}"), parquet.table(manifest, part, lang, audio))

    splits = {split: [record for record in records if record.split == split] for split in manifest.splits}
    threads = ThreadPoolExecutor(2)
    try:
        parts = [
            threads.submit(put_part, lang, split, number, rows[at : at + parquet.ROWS_A_FILE])
            for lang in manifest.languages
            for split, rows in splits.items()
            for number, at in enumerate(range(0, len(rows), parquet.ROWS_A_FILE))
        ]
        for split, rows in splits.items():
            put(f"{split}.jsonl", json_lines(_row(record, manifest) for record in rows))
        put(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        put(CARD, card.render(manifest, records).encode())
        put(PROVENANCE, json_lines(records))
        if manifest.about.synthetic:
            put("SYNTHETIC.txt", SYNTHETIC)
        for each in parts:
            each.result()
    finally:
        threads.shutdown(cancel_futures=True)
    put(CHECKSUMS, "".join(f"{sums[name]}  {name}\n" for name in sorted(sums)).encode())
    os.sync()  # Once, since syncing 14,400 files one by one takes minutes.
    draft.rename(folder)
    sync_folder(folder.parent)


def _row(record: Record, manifest: Manifest) -> dict[str, object]:
    cells = {
        lang: {
            "audio": trail.clip and trail.clip.audio,
            "question": trail.wording.question,
            "answer": trail.wording.answer,
            "aliases": trail.wording.aliases,
        }
        for lang, trail in record.cells.items()
    }
    # On every row, so that the mark survives when one file is copied out.
    mark = {"synthetic": True} if manifest.about.synthetic else {}
    return {"index": record.index, "source": record.source.name, **cells, "label": record.label, **mark}
