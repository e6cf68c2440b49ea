"""Checks a release against its own manifest and checksums."""

import os
import wave
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ccfqa.errors import Wanting
from ccfqa.files import JSON_ERRORS, file_sha256, numbered_lines
from ccfqa.languages import PIVOT
from ccfqa.release.layout import CHECKSUMS, MANIFEST, Manifest, read_checksums, read_manifest, revocation
from ccfqa.sources import published
from ccfqa.text.words import words

SHOWN = 10
# What git and the hub's client keep beside a release that they download.
CARRIERS = (".git/", ".gitattributes", ".cache/huggingface/")


def problems(folder: Path) -> list[str]:
    manifest = read_manifest(folder)
    names = (os.path.join(parent, name) for parent, _, each in os.walk(folder) for name in each)  # noqa: PTH118
    inside = (name[len(str(folder)) :].lstrip("/") for name in names)
    present = {name for name in inside if not name.startswith(CARRIERS)}
    found = [*_check_files(folder, present), *_check_items(folder, manifest, present)]
    if (mark := revocation(folder.resolve())).exists():
        found.append(f"the release is revoked: {' '.join(mark.read_text().split())}")
    return found


def require_whole(folder: Path) -> Manifest:
    if found := problems(folder):
        more = [f"and {len(found) - SHOWN:,} more"] if len(found) > SHOWN else []
        raise Wanting(f"{folder} does not verify:" + "".join(f"\n- {each}" for each in found[:SHOWN] + more))
    return read_manifest(folder)


def _check_files(folder: Path, present: set[str]) -> Iterator[str]:
    if CHECKSUMS not in present:
        yield f"{CHECKSUMS} is missing"
        return
    sums = read_checksums(folder)

    def fault(name: str) -> str | None:
        if name not in present or not (folder / name).is_file():
            return f"{name} is missing"
        return f"{name} was altered" if file_sha256(folder / name) != sums[name] else None

    with ThreadPoolExecutor(4) as threads:
        yield from filter(None, threads.map(fault, sums))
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
            if row.synthetic != manifest.about.synthetic:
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
