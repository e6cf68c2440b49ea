"""Invitations, consent and withdrawal. The ledger knows people by pseudonym only."""

import hashlib
import secrets
import shutil
from typing import Literal, NamedTuple

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.files import digest, read_text
from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Account, Consent, Invitation, Person, Presence, Take
from ccfqa.records import Gender, Role
from ccfqa.release.layout import revoke
from ccfqa.stages.build import Build
from ccfqa.standing.board import Board, Volunteer


class Terms(NamedTuple):
    version: str
    text: str
    license: str


def terms(build: Build) -> Terms:
    if not (license_ := build.settings.benchmark.license.strip()):
        raise CcfqaError(
            "Speakers agree to a licence, and none is chosen. Set benchmark.license in ccfqa.toml."
        )
    text = read_text(build.workspace.consent).strip()
    if "{license}" not in text:
        raise CcfqaError(
            f"{build.workspace.consent} has to name the licence. Write {{license}} where it goes."
        )
    text = text.replace("{license}", license_)
    return Terms(digest(text.split())[:12], text, license_)


def has_consented(build: Build, person: Volunteer) -> bool:
    version = terms(build).version
    return any(consent.version == version for consent in person.consents)


def invite(build: Build, role: Role, lang: str, gender: Gender = "undisclosed") -> tuple[str, str]:
    """The new person's pseudonym, and their personal link."""
    possible = list(build.settings.languages) if role == "reviewer" else build.settings.spoken
    if lang not in possible:
        raise CcfqaError(f'This build needs no {role} of "{lang}". Its languages are {", ".join(possible)}.')
    if role == "speaker":
        terms(build)
    with build.changing() as board:
        peers = sum(p.role == role and p.lang == lang for p in board.people.values())
        name = f"{role}-{lang}-{peers + 1}"
        build.ledger.add(Person(person=name, role=role, lang=lang, gender=gender))
        return name, _new_link(build, name)


def reissue(build: Build, name: str) -> str:
    """The old link, and every browser that it signed in, stops working."""
    return _new_link(build, find(build.board(), name).name)


def _new_link(build: Build, name: str) -> str:
    token = secrets.token_urlsafe(24)
    build.ledger.add(Invitation(person=name, digest=_token_digest(token)))
    return f"{build.workspace.recorder_url}/join/{token}"


def _token_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def find(board: Board, name: str) -> Volunteer:
    person = board.people.get(name.lower())
    if person is None or person.state == "withdrawn":
        raise CcfqaError(
            f"{name} {'has withdrawn' if person else 'is not known'}. See `ccfqa speakers list`."
        )
    return person


def holder_of(board: Board, token: str) -> Volunteer | None:
    wanted = _token_digest(token)
    return next((p for p in board.people.values() if p.invitation == wanted and p.state != "withdrawn"), None)


def account_digest(build: Build, email: str) -> str:
    return digest(build.ledger.note("salt"), email.strip().lower())


def join(build: Build, person: Volunteer, email: str, agreed_to: str) -> None:
    """`agreed_to` is the version of the terms that a speaker was shown and ticked."""
    with build.ledger.transaction():
        if person.role == "speaker":
            current = terms(build)
            if agreed_to != current.version:
                raise Wanting("The voice authorisation has to be agreed to as it now stands.")
            build.ledger.add(
                Consent(
                    person=person.name, version=current.version, terms=current.text, license=current.license
                )
            )
        build.ledger.add(Account(person=person.name, digest=account_digest(build, email)))


def set_state(build: Build, name: str, state: Literal["active", "paused"]) -> None:
    with build.changing() as board:
        build.ledger.add(Presence(person=find(board, name).name, state=state))


def welcome_back(build: Build, person: Volunteer) -> None:
    if person.state == "idle":
        set_state(build, person.name, "active")


def queues_of(person: Volunteer) -> list[str]:
    if person.role == "speaker":
        return [f"record:{person.name}"]
    if person.role == "listener":
        return [f"listen:{person.lang}"]
    return ["english", "back"] if person.lang == PIVOT else [f"recheck:{person.lang}"]


def withdraw(build: Build, name: str) -> list[str]:
    """Erases a person's takes and returns the versions that hold their voice. Safe to repeat."""
    with build.changing() as board:
        person = board.people.get(name.lower()) or find(board, name)
        if person.state != "withdrawn":
            build.ledger.add(Presence(person=person.name, state="withdrawn"))
    versions = erase(build, person.name)
    build.snapshot()
    return versions


def erase(build: Build, name: str) -> list[str]:
    takes = {take.id for take in build.ledger.read(Take, "speaker = ?", name)}
    # The one exception to facts never changing: a transcript is what the person said.
    build.ledger.sql(
        "UPDATE hearings SET evidence = '{}' WHERE take IN (SELECT id FROM takes WHERE speaker = ?)", name
    )
    versions = [
        release.version
        for release in build.board().releases
        if any(takes.intersection(member.takes.values()) for member in release.members)
    ]
    for version in versions:
        revoke(build.workspace.releases / version, f"{name} withdrew their voice.")
    if (folder := build.workspace.recordings / name).exists():
        # A report has their words, and may have their voice.
        for page in build.workspace.root.glob("report*.html"):
            page.unlink()
        shutil.rmtree(folder)
    return versions


def finish_withdrawals(build: Build) -> None:
    """One that was killed halfway is completed by the next run."""
    for person in build.board().people.values():
        if person.state == "withdrawn":
            erase(build, person.name)
