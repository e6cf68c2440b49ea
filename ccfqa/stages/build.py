"""What every stage is handed: a workspace, its ledger, and where the build stands."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from ccfqa.errors import Outage
from ccfqa.ledger import snapshots
from ccfqa.ledger.store import Ledger
from ccfqa.speech.calibration import Calibration
from ccfqa.speech.verdict import Judge
from ccfqa.standing.board import Board, Follower
from ccfqa.workspace import Workspace

if TYPE_CHECKING:
    from ccfqa.llm.client import Llm
    from ccfqa.studio.client import Studio

log = logging.getLogger(__name__)


class Build:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.settings = workspace.settings
        self.ledger = Ledger(workspace.ledger)
        self.id: str = self.ledger.note("id")
        self.llm: Llm | None = None
        self.stopping = threading.Event()
        fitted = msgspec.convert(self.ledger.notes("calibration:"), dict[str, Calibration])
        self.judge = Judge(self.settings.speech, fitted)
        self.board = Follower(self.ledger, self.settings, self.judge).board

    @cached_property
    def studio(self) -> "Studio":
        from ccfqa.studio.client import Studio

        return Studio(self.workspace.studio_url, self.workspace.studio_token, self.id)

    @property
    def synthetic(self) -> bool:
        """Stand-ins have worked here. The mark is never removed."""
        return bool(self.ledger.note("synthetic"))

    @contextmanager
    def changing(self) -> Iterator[Board]:
        """A transaction, and a board that no other process can outdate while it lasts."""
        with self.ledger.transaction():
            yield self.board()

    def snapshot(self) -> None:
        """Also at once after a withdrawal or a freeze, which restoring the ledger must not undo."""
        snapshots.take(self.ledger, self.workspace.backups, time.time())

    def warn(self, topic: str, message: str | None) -> None:
        """Shown by `ccfqa status` until it is cleared with None."""
        if self.ledger.note(f"warning:{topic}") != message:
            self.ledger.set_note(f"warning:{topic}", message)
            if message:
                log.warning(message)

    @contextmanager
    def despite_outage(self, service: str) -> Iterator[None]:
        try:
            yield
        except Outage as outage:
            self.warn(service, f"{outage} Waiting for it.")
        else:
            self.warn(service, None)

    def wait_for_news(self, since: Board, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.board() is since and time.monotonic() < deadline:
            time.sleep(0.1)
