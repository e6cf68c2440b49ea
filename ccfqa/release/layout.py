"""What a release's folder holds."""

import shutil
from pathlib import Path

import msgspec

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.files import JSON_ERRORS, write_atomically
from ccfqa.ledger.about import About
from ccfqa.records import Split

FORMAT = 1
MANIFEST = "release.json"
CHECKSUMS = "SHA256SUMS"
CARD = "README.md"
PROVENANCE = "provenance/items.jsonl"


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    version: str
    frozen: str
    languages: list[str]
    spoken: list[str]
    splits: dict[Split, int]
    about: About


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


def read_checksums(folder: Path) -> dict[str, str]:
    lines = (folder / CHECKSUMS).read_text("utf-8", "replace").splitlines()
    return {name: sha256 for sha256, _, name in (line.partition("  ") for line in lines)}


def require_outside(path: Path) -> None:
    if any(
        (folder / MANIFEST).exists() and (folder / CHECKSUMS).exists() for folder in path.resolve().parents
    ):
        raise CcfqaError(f"{path} is inside a release, which never changes. Name another place.")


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
