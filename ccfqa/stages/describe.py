"""What a release and the report say of a build as a whole."""

import uuid
from collections.abc import Collection, Iterable
from pathlib import PurePath

import msgspec

from ccfqa.files import digest
from ccfqa.ledger.about import About, Agreement, Credit, Tongue
from ccfqa.ledger.facts import Screening
from ccfqa.llm.replies import Replies
from ccfqa.stages.build import Build
from ccfqa.stages.status import funnel
from ccfqa.standing.board import Board
from ccfqa.standing.item import Standing

# Licence and credit, by a source's format.
CREDITS = {
    "mkqa": ("CC BY-SA 3.0", "MKQA, by Longpre, Lu and Daiber (2021)"),
    "mooc": ("GPL-3.0", "MOOCCubeX, by Yu et al. (2021)"),
    "ccfqa": ("CC BY-NC", "CCFQA, by Du et al."),
}


def about(build: Build, board: Board, items: Collection[Standing]) -> About:
    settings, ledger = build.settings, build.ledger
    license_ = settings.benchmark.license.strip()
    voices = {cell.take.speaker for item in items for cell in item.cells.values() if cell.take}
    speakers = [board.people[name] for name in sorted(voices)]
    agreed = [each for person in speakers for each in person.consents if each.license == license_]
    models = sorted(model for (model,) in ledger.sql("SELECT DISTINCT model FROM hearings"))
    rows = {"in use": 0, "in reserve": len(board.live) - len(items)} | funnel(build, board)
    return About(
        name=settings.benchmark.name,
        license=license_,
        synthetic=build.synthetic,
        canary=f"ccfqa:{uuid.uuid5(uuid.NAMESPACE_OID, digest(ledger.note('salt'), 'canary'))}",
        languages={code: Tongue(each.name, each.tag, each.unit) for code, each in settings.languages.items()},
        domains=settings.categories,
        funnel={name: count for name, count in (rows | {"in use": len(items)}).items() if count},
        credits=_credits(build, items),
        speakers={person.name: person.gender for person in speakers},
        consents={each.version: Agreement(each.license, each.terms) for each in agreed},
        llm=Replies(build.workspace.replies).usage()._asdict(),
        prompts=ledger.notes("prompt:"),
        rule=settings.speech.rule,
        max_error_rate=settings.speech.max_error_rate,
        calibrations={public(model): msgspec.to_builtins(build.judge.calibration(model)) for model in models},
    )


def public(model: str) -> str:
    """The path to a folder of weights may hold its owner's name."""
    return PurePath(model).name if model.startswith(("/", "~", ".")) else model


def _credits(build: Build, items: Iterable[Standing]) -> tuple[Credit, ...]:
    found = set()
    for row in build.ledger.read_among(Screening, "id", [item.screening for item in items]):
        if stated := build.settings.source.get(row.source):
            found.add(Credit(row.source, stated.license, stated.credit))
        else:
            found.add(Credit(row.source, *CREDITS.get(row.format, ("not stated", "not stated"))))
        # A row of an earlier benchmark names the source that it first came from.
        if origin := CREDITS.get(row.candidate.origin or ""):
            found.add(Credit(f"{row.source}, its {row.candidate.origin} rows", *origin))
    return tuple(sorted(found, key=msgspec.structs.astuple))
