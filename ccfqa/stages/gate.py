"""Refines and gates the takes that are waiting, the freshest first."""

import hashlib
import heapq
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec

from ccfqa.errors import CcfqaError
from ccfqa.files import write_atomically
from ccfqa.ledger.facts import Hearing, Take
from ccfqa.speech import scripted, weights
from ccfqa.speech.audio import read_file
from ccfqa.speech.gate import Heard, Reading
from ccfqa.stages.build import Build

SECONDS_A_ROUND = 3

Hear = Callable[[Sequence[Reading]], list[Heard]]


def check_languages(build: Build) -> None:
    if build.settings.speech.model == scripted.NAME:
        if not build.synthetic:
            raise CcfqaError("The scripted recogniser is for rehearsals. Set speech.model to a Whisper.")
        return
    spoken = {code: build.settings.languages[code] for code in build.settings.spoken}
    weights.require_languages(build.settings.speech.model, build.workspace.root, spoken)


def check_cluster(build: Build) -> None:
    if build.settings.speech.dask_scheduler and not find_spec("prefect_dask"):
        raise CcfqaError("speech.dask_scheduler needs the dask extra: pip install '.[dask]'.")


def is_due(build: Build) -> bool:
    return any(build.board().at("gate"))


def gate(build: Build, hear: Hear, batch: int) -> None:
    deadline = time.monotonic() + SECONDS_A_ROUND
    while time.monotonic() < deadline:
        # Asked again after each batch: a speaker who is at work now comes before any backlog.
        waiting = (cell.take for _, cell in build.board().at("gate") if cell.take)
        if not (takes := heapq.nlargest(batch, waiting, key=lambda take: take.id)):
            return
        readings = [
            Reading(
                read_file(build.workspace.recordings / take.path),
                take.script,
                build.settings.languages[take.lang],
            )
            for take in takes
        ]
        for take, heard in zip(takes, hear(readings), strict=True):
            _record(build, take, heard, build.settings.speech.model)


def _record(build: Build, take: Take, heard: Heard, model: str) -> None:
    with build.changing() as board:
        if board.people[take.speaker].state == "withdrawn":
            return
        path = f"{take.speaker}/refined/{take.item}-{take.id}.wav" if heard.wav else ""
        if path:
            write_atomically(build.workspace.recordings / path, heard.wav)
        sha256 = hashlib.sha256(heard.wav).hexdigest()
        build.ledger.add(
            Hearing(
                item=take.item, take=take.id, model=model, evidence=heard.evidence, path=path, sha256=sha256
            )
        )
