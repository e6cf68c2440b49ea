"""Reading and writing files so that a kill leaves either the old content or the new."""

import codecs
import gzip
import hashlib
import os
import secrets
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec

from ccfqa.errors import CcfqaError, Wanting

MAX_LINE_BYTES = 1 << 20
MAX_TEXT_BYTES = 200_000_000
JSON_ERRORS = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines of a plain or gzipped file that are not blank, streamed."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
                if len(line) > MAX_LINE_BYTES:
                    raise Wanting(f"{path}, line {number}, is over 1 MB. Give one JSON object on each line.")
                if line := line.removeprefix(codecs.BOM_UTF8).strip():
                    yield number, line
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise Wanting(f"{path} is not a whole gzip file ({error}). Download it again.") from error
    except OSError as error:
        raise CcfqaError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path, most_bytes: int = MAX_TEXT_BYTES) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise Wanting(f"{path} is over the limit of {most_bytes // 10**6} MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Wanting(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise CcfqaError(f"Cannot read {path}: {error.strerror}.") from error


def json_fields(line: bytes) -> dict[str, object]:
    """An object whose keys were typed by somebody, in any case."""
    fields = msgspec.json.decode(line, type=dict[str, object])
    return {key.strip().lower(): value for key, value in fields.items()}


def json_lines(rows: Iterable[object]) -> bytes:
    return b"".join(msgspec.json.encode(row) + b"\n" for row in rows)


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as file:
        file.write(content)


def sync_folder(folder: Path) -> None:
    """A rename survives a power cut only once its folder is synced."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def timestamp(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


def digest(*values: object) -> str:
    """A stable name for some values. Sorting by it is a seeded shuffle."""
    return hashlib.blake2b(msgspec.json.encode(values), digest_size=12).hexdigest()
