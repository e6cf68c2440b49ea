"""Freezing and publishing, and what Prefect's UI shows on the way there."""

import json
import logging
import time
from pathlib import Path

from prefect import get_client, get_run_logger
from prefect.artifacts import create_progress_artifact, create_table_artifact, update_progress_artifact
from prefect.client.schemas.actions import ArtifactUpdate

from ccfqa.stages import freeze
from ccfqa.stages.build import Build
from ccfqa.stages.status import status
from ccfqa.workspace import Workspace
from tasks.base import stage

log = logging.getLogger(__name__)

REFRESH_SECONDS = 5


@stage("freeze")
def freeze_release(build: Build) -> str:
    folder = freeze.freeze(build)
    rows = [{"source rows": name, "count": count} for name, count in status(build).rows.items()]
    create_table_artifact(rows, key="source-rows", description=f"Release {folder.name}")
    return str(folder)


@stage("publish")
def publish_release(
    workspace: Workspace, version: str, repo: str, archive: Path | None, **options: bool
) -> str:
    from ccfqa.release.publish import publish

    place = publish(workspace.release(version), repo, archive, token=workspace.secret("HF_TOKEN"), **options)
    get_run_logger().info(place)
    return place


class Progress:
    """Two artifacts, updated in place: a progress bar, and the report's headline figures."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._bar = create_progress_artifact(0, key="progress")
        self._figures = create_table_artifact([], key="figures", description="As in `ccfqa report`")
        self._shown = (-1, 0.0)

    def update(self, now: bool = False) -> None:
        facts, at = self._shown
        board = self._build.board()
        if board.facts == facts or not (now or time.monotonic() - at > REFRESH_SECONDS):
            return
        self._shown = board.facts, time.monotonic()
        standing = status(self._build)
        waits = "".join(f"\n- {wait.cells} × {wait.what}: {wait.who}" for wait in standing.waiting_for)
        figures = json.dumps([{"figure": name, "value": value} for name, value in standing.figures.items()])
        try:
            update_progress_artifact(self._bar, standing.percent, f"{standing.headline}\n{waits}")  # type: ignore[arg-type]
            with get_client(sync_client=True) as client:
                client.update_artifact(self._figures, ArtifactUpdate(data=figures))  # type: ignore[arg-type]
        except Exception as error:  # Prefect is only a view: a build goes on without it.
            log.warning("Prefect did not take the progress update: %s", error)
