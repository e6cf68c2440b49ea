"""A release as one file, with the same bytes whoever packs it."""

import gzip
import shutil
import tarfile
import zipfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from ccfqa.errors import CcfqaError
from ccfqa.files import replacing
from ccfqa.release.layout import require_outside

SUFFIXES = (".tar", ".tar.gz", ".tgz", ".zip")


def check_place(path: Path) -> None:
    if not path.name.lower().endswith(SUFFIXES):
        raise CcfqaError(f"The name of the archive {path} has to end in one of {', '.join(SUFFIXES)}.")
    require_outside(path)


def pack(folder: Path, names: Sequence[str], top: str, path: Path) -> None:
    with replacing(path) as file:
        if path.suffix.lower() == ".zip":
            _zip(folder, names, top, file)
        else:
            _tar(folder, names, top, file, compress=path.suffix.lower() != ".tar")


def _zip(folder: Path, names: Sequence[str], top: str, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            entry = zipfile.ZipInfo(f"{top}/{name}")
            entry.file_size, entry.external_attr = (folder / name).stat().st_size, 0o644 << 16
            with (folder / name).open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)


def _tar(folder: Path, names: Sequence[str], top: str, file: BinaryIO, compress: bool) -> None:
    with (
        gzip.GzipFile("", "wb", 1, file, mtime=0) if compress else nullcontext(file) as stream,
        tarfile.open(fileobj=stream, mode="w") as archive,
    ):
        for name in names:
            entry = tarfile.TarInfo(f"{top}/{name}")  # Made afresh, so that it has no owner or time.
            entry.size = (folder / name).stat().st_size
            with (folder / name).open("rb") as source:
                archive.addfile(entry, source)
