"""Refines and gates the takes that are waiting, the freshest first."""

import hashlib
import time

from ccfqa.files import write_atomically
from ccfqa.ledger.facts import Hearing, Take
from ccfqa.speech import weights
from ccfqa.speech.gate import Heard, Recognition, hear
from ccfqa.stages.build import Build

SECONDS_A_ROUND = 5


def check_languages(build: Build) -> None:
    spoken = {code: build.settings.languages[code] for code in build.settings.spoken}
    weights.require_languages(build.settings.speech.model, build.workspace.root, spoken)


def load_recognizer(build: Build) -> Recognition:
    from ccfqa.speech.recognizer import Recognizer

    return Recognizer(build.settings.speech.model, build.workspace.root)


def is_due(build: Build) -> bool:
    return any(build.board().at("gate"))


def gate(build: Build, recognizer: Recognition) -> None:
    deadline = time.monotonic() + SECONDS_A_ROUND
    while time.monotonic() < deadline:
        # Asked again after each take: a speaker who is at work now comes before any backlog.
        waiting = [cell.take for _, cell in build.board().at("gate") if cell.take]
        if not waiting:
            return
        take = max(waiting, key=lambda each: each.id)
        heard = hear(_original(build, take), take.script, build.settings.languages[take.lang], recognizer)
        _record(build, take, heard, recognizer.name)


def _original(build: Build, take: Take) -> bytes:
    try:
        return (build.workspace.recordings / take.path).read_bytes()
    except FileNotFoundError:
        return b""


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
