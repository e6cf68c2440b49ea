"""Checks all that a build needs. A check returns what it found, or raises what to mend."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import httpx

from ccfqa.errors import CcfqaError
from ccfqa.services import label_studio
from ccfqa.services.process import answers, require_port
from ccfqa.sources import formats
from ccfqa.speech import weights
from ccfqa.stages import gate, people, prepare, scan
from ccfqa.stages.build import Build
from ccfqa.workspace import Workspace

# A take as it came, refined, in a release, and in its Parquet; with retakes.
BYTES_A_CELL = 600_000
SPARE_BYTES = 1_000_000_000


class Result(NamedTuple):
    check: str
    ok: bool
    said: str


def examine(root: Path) -> Iterator[Result]:
    try:
        build = Build(Workspace(root))
    except sqlite3.DatabaseError as error:
        yield Result("ledger", False, f"It is damaged ({error}). Restore the newest copy in data/backups.")
        return
    except (CcfqaError, OSError) as error:
        yield Result("workspace", False, str(error))
        return
    for name, check in CHECKS.items():
        try:
            yield Result(name, True, check(build))
        except (CcfqaError, OSError, sqlite3.DatabaseError) as error:
            yield Result(name, False, str(error))


def _settings(build: Build) -> str:
    prepare.check_splits(build)
    return f"{build.settings.target:,} items in {len(build.settings.languages)} languages"


def _ledger(build: Build) -> str:
    if (said := build.ledger.sql("PRAGMA quick_check")[0][0]) != "ok":
        raise CcfqaError(
            f"It is damaged ({said[:80]}). Restore the newest copy in {build.workspace.backups}."
        )
    board = build.board()
    paths = [
        each.path
        for item in board.live
        for cell in item.cells.values()
        if (each := cell.hearing or cell.take)
    ]
    if lost := [path for path in paths if path and not (build.workspace.recordings / path).is_file()]:
        raise CcfqaError(
            f"{len(lost):,} takes are missing from recordings/, such as {lost[0]}. "
            "Restore them, or ask for each again with `ccfqa correct INDEX LANG --rerecord`."
        )
    return f"{board.facts:,} facts, and the audio of {len(paths):,} cells"


def _sources(build: Build) -> str:
    if not (files := scan.sources(build)):
        raise CcfqaError("There is none. Put files in data/sources, or run `ccfqa init . --download`.")
    if stray := build.settings.source.keys() - files.keys() - build.board().scans.keys():
        raise CcfqaError(f'[source."{min(stray)}"] names no source file. They are {", ".join(files)}.')
    for path in files.values():
        next(formats.read(path, build.settings.known_languages), None)
    return ", ".join(f"{name} ({formats.detect(path)})" for name, path in files.items())


def _consent(build: Build) -> str:
    return (
        f"speakers agree to {people.terms(build).license}" if build.settings.spoken else "nobody is recorded"
    )


def _llm(build: Build) -> str:
    prepare.connect_llm(build, for_a_run=False)
    return prepare.estimate(build) + ("" if build.llm else " For one, set OPENAI_API_KEY or llm.base_url.")


def _whisper(build: Build) -> str:
    if not build.settings.spoken:
        return "not needed"
    speech, root = build.settings.speech, build.workspace.root
    gate.check_languages(build)
    # From the hub, the weights themselves are left for the first build to download.
    for name in weights.FILES if (root / Path(speech.model).expanduser()).is_dir() else []:
        weights.fetch(speech.model, name, root)
    gate.check_cluster(build)
    return f"{speech.model} knows {', '.join(build.settings.spoken)}"


def _own(build: Build, name: str, port: int, health: str) -> str:
    if not build.workspace.is_running("up"):
        require_port(name, port)
        return f"port {port} is free for `ccfqa up`"
    if not answers(f"http://127.0.0.1:{port}{health}"):
        raise CcfqaError(
            f"It is not answering on port {port}. See its log in {build.workspace.runtime / 'logs'}."
        )
    return f"it is up on port {port}"


def _prefect(build: Build) -> str:
    if not (url := build.workspace.teams_prefect):
        return _own(build, "Prefect", build.settings.services.prefect_port, "/api/health")
    try:
        found = httpx.get(f"{url}/health", timeout=10).status_code
    except httpx.HTTPError as error:
        raise CcfqaError(f"{url} is not answering ({type(error).__name__}). Check PREFECT_API_URL.") from None
    if found not in (200, 401, 403):
        raise CcfqaError(f"{url} answered {found}. Prefect's address ends in /api: check PREFECT_API_URL.")
    return f"{url} answers"


def _label_studio(build: Build) -> str:
    if url := build.workspace.teams_studio:
        return f"{url} takes the token, and has {len(build.studio.projects())} of this build's projects"
    said = _own(build, "Label Studio", build.settings.services.label_studio_port, "/health")
    return said + ("" if label_studio.is_installed() else ", which will first install it")


def _recorder(build: Build) -> str:
    for url in (build.workspace.recorder_url, build.workspace.studio_public_url):
        if (
            build.settings.spoken
            and httpx.URL(url).scheme == "http"
            and httpx.URL(url).host not in ("127.0.0.1", "localhost")
        ):
            raise CcfqaError(
                f"Browsers refuse the microphone to {url}. Serve it over HTTPS, and set its public_url."
            )
    return _own(build, "Recorder", build.settings.services.recorder_port, "/health")


def _disk(build: Build) -> str:
    root, board = build.workspace.root, build.board()
    if not os.access(root, os.W_OK):
        raise CcfqaError(f"You cannot write to {root}. Mend its owner or its permissions.")
    cells = len(build.settings.spoken) * (board.target - board.complete // 2)
    free, needed = shutil.disk_usage(root).free, cells * BYTES_A_CELL + SPARE_BYTES
    said = f"{free / 1e9:,.1f} GB are free, and the build needs about {needed / 1e9:,.1f} more"
    if free < needed:
        raise CcfqaError(f"{said}. Make room, or move the workspace.")
    return said


CHECKS: dict[str, Callable[[Build], str]] = {
    "settings": _settings, "ledger": _ledger, "sources": _sources, "consent": _consent, "LLM": _llm,
    "Whisper": _whisper, "Prefect": _prefect, "Label Studio": _label_studio, "recorder": _recorder,
    "disk": _disk,
}  # fmt: skip
