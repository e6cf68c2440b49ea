"""Checks a release against its own manifest and checksums."""

import os
import wave
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.files import JSON_ERRORS, file_sha256, numbered_lines
from ccfqa.languages import PIVOT
from ccfqa.release.layout import CHECKSUMS, FORMAT, MANIFEST, Manifest, revocation
from ccfqa.sources import published
from ccfqa.text.words import words


def read_manifest(folder: Path) -> Manifest:
    if not folder.is_dir():
        raise CcfqaError(f"{folder} is not a folder. Name a release, such as data/releases/1.0.0.")
    try:
        fields = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, object])
        if isinstance(found := fields.get("format"), int) and found > FORMAT:
            raise CcfqaError(f"{folder} has format {found}, and this ccfqa knows {FORMAT}. Upgrade ccfqa.")
        return msgspec.convert(fields, Manifest)
    except FileNotFoundError:
        raise Wanting(f"{folder} is not a whole release: {MANIFEST} is missing.") from None
    except JSON_ERRORS as error:
        raise Wanting(f"{folder / MANIFEST} was altered: {error}.") from error


def problems(folder: Path) -> list[str]:
    manifest = read_manifest(folder)
    present = {
        os.path.relpath(f"{parent}/{name}", folder) for parent, _, names in os.walk(folder) for name in names
    }
    found = [*_check_files(folder, present), *_check_items(folder, manifest, present)]
    if (mark := revocation(folder.resolve())).exists():
        found.append(f"the release is revoked: {' '.join(mark.read_text().split())}")
    return found


def _check_files(folder: Path, present: set[str]) -> Iterator[str]:
    if CHECKSUMS not in present:
        yield f"{CHECKSUMS} is missing"
        return
    lines = (folder / CHECKSUMS).read_text("utf-8", "replace").splitlines()
    sums = {name: sha256 for sha256, _, name in (line.partition("  ") for line in lines)}
    for name, sha256 in sums.items():
        if name not in present or not (folder / name).is_file():
            yield f"{name} is missing"
        elif file_sha256(folder / name) != sha256:
            yield f"{name} was altered"
    yield from (
        f"{name} does not belong to the release" for name in sorted(present - sums.keys() - {CHECKSUMS})
    )


def _check_items(folder: Path, manifest: Manifest, present: set[str]) -> Iterator[str]:
    seen: dict[object, str] = {}
    for split, size in manifest.splits.items():
        name = f"{split}.jsonl"
        lines = list(numbered_lines(folder / name)) if name in present else []
        if len(lines) != size:
            yield f"{name} has {len(lines)} items instead of {size}"
        for number, line in lines:
            try:
                row = published.decode(line)
            except (*JSON_ERRORS, ValueError) as error:
                yield f"{name}, line {number}: {error}"
                continue
            here = f"item {row.index} of {split}"
            for what, key in [("index", row.index), ("question", words(row.cells[PIVOT].question))]:
                if key in seen:
                    yield f"{here} has the same {what} as {seen[key]}"
                seen[key] = here
            if row.synthetic != manifest.synthetic:
                yield f"{here} and {MANIFEST} disagree on whether it is synthetic"
            for lang in manifest.languages:
                cell = row.cells.get(lang)
                if not cell or not cell.question.strip() or not cell.wording.answer.strip():
                    yield f"{here} has no {lang} cell"
                elif lang in manifest.spoken and cell.audio not in present:
                    yield f"{here} has no {lang} clip"
                elif cell.audio in present and not _is_whole_wav(folder / cell.audio):
                    yield f"{cell.audio} is not readable as 16 kHz mono WAV"


def _is_whole_wav(path: Path) -> bool:
    try:
        with wave.open(str(path)) as clip:
            shape = (clip.getframerate(), clip.getnchannels(), clip.getsampwidth())
            return shape == (16_000, 1, 2) and 0 < 2 * clip.getnframes() < path.stat().st_size
    except (wave.Error, EOFError, OSError):
        return False
