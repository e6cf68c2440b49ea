"""Freezing, and what Prefect's UI shows on the way there."""

import logging
import time

from prefect.artifacts import create_progress_artifact, create_table_artifact, update_progress_artifact

from ccfqa.stages import freeze
from ccfqa.stages.build import Build
from ccfqa.stages.status import status
from tasks.base import stage

log = logging.getLogger(__name__)

REFRESH_SECONDS = 5


@stage("freeze")
def freeze_release(build: Build) -> str:
    folder = freeze.freeze(build)
    rows = [{"source rows": name, "count": count} for name, count in status(build).rows.items()]
    create_table_artifact(rows, key="source-rows", description=f"Release {folder.name}")
    return str(folder)


class Progress:
    """One artifact, updated in place."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._artifact = create_progress_artifact(0, key="progress")
        self._shown = (-1, 0.0)

    def update(self, now: bool = False) -> None:
        facts, at = self._shown
        board = self._build.board()
        if board.facts == facts or not (now or time.monotonic() - at > REFRESH_SECONDS):
            return
        self._shown = board.facts, time.monotonic()
        standing = status(self._build)
        waits = "".join(f"\n- {wait.cells} × {wait.what}: {wait.who}" for wait in standing.waiting_for)
        try:
            update_progress_artifact(self._artifact, standing.percent, f"{standing.headline}\n{waits}")  # type: ignore[arg-type]
        except Exception as error:  # Prefect is only a view: a build goes on without it.
            log.warning("Prefect did not take the progress update: %s", error)
