"""Freezing and publishing, and what Prefect's UI shows on the way there."""

import json
import logging
import threading
import time
from contextvars import copy_context
from pathlib import Path
from typing import Any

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
PATIENCE_SECONDS = 10


@stage("freeze")
def freeze_release(build: Build) -> str:
    return str(freeze.freeze(build))


@stage("publish")
def publish_release(
    workspace: Workspace, version: str, repo: str, archive: Path | None, **options: bool
) -> str:
    from ccfqa.release.publish import publish

    place = publish(workspace.release(version), repo, archive, token=workspace.secret("HF_TOKEN"), **options)
    get_run_logger().info(place)
    return place


class Progress:
    """Two artifacts, updated in place: a progress bar, and the report's headline figures.

    Prefect is only a view. They are sent from a thread, so that no speaker waits while it is away.
    """

    def __init__(self, build: Build) -> None:
        self._build = build
        self._artifacts: Any = None
        self._shown = (-1, 0.0)
        self._sending: threading.Thread | None = None

    def update(self) -> None:
        facts, at = self._shown
        board = self._build.board()
        if board.facts != facts and time.monotonic() - at > REFRESH_SECONDS and not self._is_sending():
            self._shown = board.facts, time.monotonic()
            self._sending = threading.Thread(target=copy_context().run, args=[self._send], daemon=True)
            self._sending.start()

    def finish(self) -> None:
        if not self._is_sending(PATIENCE_SECONDS):
            self._send(last=True)

    def _is_sending(self, after_seconds: float = 0) -> bool:
        if self._sending:
            self._sending.join(after_seconds)
        return bool(self._sending and self._sending.is_alive())

    def _send(self, last: bool = False) -> None:
        try:
            now = status(self._build)
            waits = "".join(f"\n- {wait.cells} × {wait.what}: {wait.who}" for wait in now.waiting_for)
            figures = json.dumps([{"figure": name, "value": value} for name, value in now.figures.items()])
            self._artifacts = self._artifacts or (
                create_progress_artifact(0, key="progress"),
                create_table_artifact([], key="figures", description="As in `ccfqa report`"),
            )
            bar, table = self._artifacts
            update_progress_artifact(bar, now.percent, f"{now.headline}\n{waits}")
            with get_client(sync_client=True) as client:
                client.update_artifact(table, ArtifactUpdate(data=figures))
            if last:
                rows = [{"source rows": name, "count": count} for name, count in now.rows.items()]
                create_table_artifact(
                    rows, key="source-rows", description=f"Release {now.releases[-1].version}"
                )
        except Exception as error:
            self._artifacts = None  # Its database may have been lost.
            log.warning("Prefect did not take the progress update: %s", error)
