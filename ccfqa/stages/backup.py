"""A whole copy of a workspace, made while people work. It is a workspace itself."""

import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from ccfqa.errors import CcfqaError, Outage
from ccfqa.files import sync_folder
from ccfqa.llm.replies import Replies
from ccfqa.stages import collect, people
from ccfqa.stages.build import Build
from ccfqa.workspace import Workspace

log = logging.getLogger(__name__)

# Secrets, what is made again, and the databases, which are copied through SQLite.
LEFT_OUT = shutil.ignore_patterns(".*", "secrets.env", "prefect.toml", "ledger*.sqlite*", "replies.sqlite*")


def back_up(build: Build, target: Path) -> Path:
    """Files are written before the facts that name them, so a copy made after the ledger's has them all."""
    workspace, target = build.workspace, target.resolve()
    if target.is_relative_to(workspace.root):
        raise CcfqaError(f"{target} is inside what is to be copied. Name a folder elsewhere.")
    if target.is_file() or (target.exists() and any(target.iterdir())):
        raise CcfqaError(f"{target} is not empty. Name a new folder.")
    # Label Studio's own database stays behind, so its answers are collected first.
    if workspace.is_running("up") or workspace.teams_studio:
        try:
            collect.record(build, collect.fetch(build, everything=True))
        except Outage as outage:
            log.warning("%s Answers that were not yet collected from it are not in the copy.", outage)
    draft = target.with_name(f".{target.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        (draft / "data").mkdir(parents=True)
        build.ledger.copy_to(draft / workspace.ledger.relative_to(workspace.root))
        Replies(workspace.replies).copy_to(draft / workspace.replies.relative_to(workspace.root))
        _copy(workspace.root, draft)
        copy = Build(Workspace.create(draft))
        for name in build.settings.benchmark.sources:
            if not (draft / Path(name).expanduser()).resolve().is_relative_to(draft):
                _copy(workspace.root / Path(name).expanduser(), copy.workspace.brought_along(name))
        _catch_up(build, copy)
        copy.ledger.close()
        os.sync()
        draft.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    sync_folder(target.parent)
    return target


def _copy(source: Path, target: Path) -> None:
    """A file that vanishes meanwhile was a withdrawn speaker's, or a draft."""
    with suppress(FileNotFoundError):
        if source.is_dir():
            target.mkdir(parents=True, exist_ok=True)
            names = [path.name for path in source.iterdir()]
            for name in set(names) - LEFT_OUT(source, names):
                _copy(source / name, target / name)
        elif source.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, target)


def _catch_up(build: Build, copy: Build) -> None:
    """What happened during the copy and cannot be left half there."""
    known = copy.board()
    for person in build.board().people.values():
        if person.state == "withdrawn" and person.name in known.people:
            people.withdraw(copy, person.name)
    # The copy's ledger will freeze that version itself, with its own facts.
    for release in build.board().releases[len(known.releases) :]:
        shutil.rmtree(copy.workspace.releases / release.version, ignore_errors=True)
    for about_the_servers in ("up", "projects", "signup"):
        copy.ledger.set_note(about_the_servers, None)
