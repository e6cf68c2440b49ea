"""The demo's workspace and its cast."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ccfqa import settings
from ccfqa.demo import voice
from ccfqa.demo.standins import StandIn
from ccfqa.demo.visitor import Visitor
from ccfqa.errors import CcfqaError
from ccfqa.files import write_atomically
from ccfqa.ledger.store import Ledger
from ccfqa.records import Role
from ccfqa.services.process import free_ports
from ccfqa.sources import formats
from ccfqa.speech import espeak
from ccfqa.stages import people
from ccfqa.stages.build import Build
from ccfqa.workspace import Workspace

PORTS = ("prefect_port", "label_studio_port", "recorder_port")
SAMPLE_CREDIT = {"license": "CC0-1.0", "credit": "The sample that comes with ccfqa, written by a model"}


def create(root: Path, sources: Sequence[Path], items: int, model: str, llm: bool) -> Build:
    """A demo that was stopped goes on in the same folder. Any other folder with files in it is refused."""
    for source in sources:
        formats.detect(source)
    if sources:
        espeak.program()
    ledger = root / "data/ledger.sqlite"
    if root.is_file() or (
        root.exists() and any(root.iterdir()) and not (ledger.exists() and Ledger(ledger).note("synthetic"))
    ):
        raise CcfqaError(f"{root} is not empty, and is not an earlier demo. Name a new folder.")
    if (root / "ccfqa.toml").exists() and Workspace(root).is_running("up"):
        raise CcfqaError(f"A demo is already running in {root}.")
    Ledger(ledger).set_note("synthetic", True)
    # Stand-ins never sign up on a team's servers.
    for name in ("PREFECT_API_URL", "LABEL_STUDIO_URL"):
        os.environ.pop(name, None)
    test = (items * 5 + 4) // 9
    chosen: dict[str, dict[str, Any]] = {
        "benchmark": {
            "name": "A demonstration",
            "sources": [str(path.resolve()) for path in sources] or ["data/sources"],
            "spoken": list(voice.VOICES),
            "test": test,
            "valid": items - test,
            "reserve": 0,
            "license": "CC0-1.0" if not sources else "other",
        },
        "source": {} if sources else {"sample.jsonl": SAMPLE_CREDIT},
        "llm": {"enabled": llm},
        "speech": {"model": model, "spot_checks": 0},
        "services": {"poll_seconds": 0.5} | dict(zip(PORTS, free_ports(len(PORTS)), strict=True)),
    }
    write_atomically(root / "ccfqa.toml", settings.template(**chosen).encode())
    if not sources:
        write_atomically(root / "data/sources/sample.jsonl", (voice.SAMPLE / "mkqa.jsonl").read_bytes())
    return Build(Workspace.create(root))


def cast(build: Build) -> list[StandIn]:
    """One stand-in reviews and listens, and another speaks."""

    def invitation(role: Role, lang: str) -> str:
        known = [
            p
            for p in build.board().people.values()
            if (p.role, p.lang) == (role, lang) and p.state != "withdrawn"
        ]
        return people.reissue(build, known[0].name) if known else people.invite(build, role, lang)[1]

    password = build.workspace.keys.studio_password
    reviewer, speaker = (
        StandIn(Visitor(f"stand-in-{job}@ccfqa.invalid", password)) for job in ("reviewer", "speaker")
    )
    for lang in build.settings.languages:
        reviewer.reviews(invitation("reviewer", lang))
    for lang in build.settings.spoken:
        speaker.speaks(invitation("speaker", lang), lang)
        reviewer.listens(invitation("listener", lang))
    return [reviewer, speaker]
