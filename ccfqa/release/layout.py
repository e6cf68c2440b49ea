"""What a release's folder holds."""

import shutil
from pathlib import Path

import msgspec

from ccfqa.files import write_atomically
from ccfqa.records import Split

FORMAT = 1
MANIFEST = "release.json"
CHECKSUMS = "SHA256SUMS"


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    version: str
    frozen: str
    license: str
    synthetic: bool
    languages: list[str]
    spoken: list[str]
    splits: dict[Split, int]


def revocation(folder: Path) -> Path:
    """Beside the release, whose own bytes never change."""
    return folder.with_name(f"{folder.name}.REVOKED")


def draft_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.draft")


def revoke(folder: Path, why: str) -> None:
    shutil.rmtree(draft_of(folder), ignore_errors=True)  # A freeze that was killed left the voice there too.
    mark = revocation(folder)
    reasons = mark.read_text().splitlines() if mark.exists() else []
    if why not in reasons:
        write_atomically(mark, "".join(f"{line}\n" for line in [*reasons, why]).encode())
