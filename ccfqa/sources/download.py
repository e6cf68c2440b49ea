"""Fetches the paper's two sources, going on from where an earlier try stopped."""

from collections.abc import Callable
from pathlib import Path

import httpx

from ccfqa.errors import CcfqaError
from ccfqa.sources import mkqa, mooccubex

SOURCES = {"mkqa.jsonl.gz": mkqa.URL, "problem.json": mooccubex.URL}


def download(url: str, path: Path, progress: Callable[..., None]) -> None:
    if path.exists():
        return
    # Hidden, so that half a file is not taken for a source.
    partial = path.with_name(f".{path.name}.part")
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    try:
        with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as response:
            if response.status_code != httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
                response.raise_for_status()
                have = have if response.status_code == httpx.codes.PARTIAL_CONTENT else 0
                length = response.headers.get("content-length")
                total = have + int(length) if length else None
                with partial.open("ab" if have else "wb") as file:
                    for chunk in response.iter_raw():
                        have += file.write(chunk)
                        progress(completed=have, total=total)
    except httpx.HTTPError as error:
        raise CcfqaError(f"Downloading {url} stopped ({error}). Run again to go on from there.") from error
    partial.rename(path)
