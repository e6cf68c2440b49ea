"""The report of a build as it stands."""

from pathlib import Path

from ccfqa.report import overview
from ccfqa.stages import describe, trace
from ccfqa.stages.build import Build
from ccfqa.stages.status import status


def report(build: Build, out: Path | None = None) -> Path:
    with build.ledger.transaction(write=False):
        board, now, up_to = build.board(), status(build), build.ledger.ends()
        about = describe.about(build, board, board.live)
        placed = {member.item: member.split for release in board.releases for member in release.members}
        tracer = trace.Tracer(build, about, up_to)
        records = tracer.records([trace.member(item, placed.get(item.id)) for item in board.live])
    progress = overview.Progress(
        subtitle=f"The build is {now.state}."
        + "".join(
            f" Release {each.version} is {'revoked' if each.revoked else 'frozen'}." for each in now.releases
        ),
        target=board.target,
        figures=now.figures,
        steps={
            item.id: {lang: board.step(item, cell) for lang, cell in item.cells.items()}
            for item in board.live
        },
        waits=[(wait.who, wait.what, wait.cells) for wait in now.waiting_for],
        warnings=now.warnings,
    )
    return overview.write(out or build.workspace.report, about, progress, records, tracer.originals)
