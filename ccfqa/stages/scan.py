"""Runs the cheap rules over each source, and pools a seeded sample of the rows that pass."""

import heapq
import logging
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from ccfqa.errors import CcfqaError
from ccfqa.files import digest
from ccfqa.ledger import pool
from ccfqa.ledger.facts import Scan
from ccfqa.records import Candidate, Dropped, Reason
from ccfqa.settings import Settings
from ccfqa.sources import formats
from ccfqa.stages.build import Build

log = logging.getLogger(__name__)

POOL = 20_000
MALFORMED_SHOWN = 20


class Sample(NamedTuple):
    candidates: list[Candidate]
    kept: int
    dropped: dict[Reason, int]
    malformed: tuple[str, ...]


def sample(path: Path, settings: Settings, size: int) -> Sample:
    """The first rows of a seeded shuffle, in bounded memory. A larger sample starts with the same rows."""
    dropped: Counter[Reason] = Counter()
    malformed: list[str] = []
    kept = 0

    def candidates() -> Iterator[Candidate]:
        nonlocal kept
        for row in formats.screen(path, settings.known_languages):
            if isinstance(row, Dropped):
                dropped[row.reason] += 1
                if row.detail and len(malformed) < MALFORMED_SHOWN:
                    malformed.append(row.detail)
            else:
                kept += 1
                yield row

    seed = settings.benchmark.seed
    first = heapq.nsmallest(size, candidates(), key=lambda row: blake2b(f"{seed} {row.id}".encode()).digest())
    return Sample(first, kept, dict(dropped), tuple(malformed))


def sources(build: Build) -> dict[str, Path]:
    """By file name, which survives moving the workspace."""
    files: dict[str, Path] = {}
    for path in build.workspace.source_files():
        name = path.name if path.name not in files else f"{path.parent.name}/{path.name}"
        if files.setdefault(name, path) != path:
            raise CcfqaError(f"The sources {files[name]} and {path} have the same name. Rename one.")
    return files


def scan(build: Build) -> None:
    """Reads each source that is new, changed, or has more rows to give than were pooled."""
    files, scans, left = sources(build), build.board().scans, pool.sizes(build.ledger)
    with build.ledger.transaction():
        pool.keep_only(build.ledger, list(files))
        # A source that was taken out and put back has lost its pool, so it is read again.
        known = build.ledger.note("sources", [])
        build.ledger.set_note("sources", [name for name in known if name in files])
    for name, path in files.items():
        stat, last = path.stat(), scans.get(name)
        settings = build.settings
        fingerprint = digest(
            stat.st_size, stat.st_mtime_ns, settings.benchmark.seed, settings.known_languages
        )
        size = max(POOL, last.pooled if last else 0)
        if last and last.fingerprint == fingerprint and name in known:
            if name in left or last.pooled == last.kept:
                continue
            size *= 2
        found = sample(path, settings, size)
        with build.ledger.transaction():
            pool.fill(build.ledger, name, found.candidates)
            build.ledger.set_note("sources", sorted({name, *build.ledger.note("sources")}))
            build.ledger.add(
                Scan(
                    source=name,
                    format=formats.detect(path),
                    fingerprint=fingerprint,
                    kept=found.kept,
                    pooled=len(found.candidates),
                    dropped=found.dropped,
                    malformed=found.malformed,
                )
            )
        log.info("%s: %d rows pass the rules, %d do not.", name, found.kept, sum(found.dropped.values()))
        for line in found.malformed:
            log.warning(line)
