"""Everything that a workspace needs running, kept running."""

import logging
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.ledger import snapshots
from ccfqa.services import label_studio, leash, prefect
from ccfqa.services.process import Service, answers, is_free, require_port, without_secrets
from ccfqa.stages import collect, prepare
from ccfqa.stages.build import Build
from ccfqa.workspace import Workspace

log = logging.getLogger(__name__)

RESTART_SECONDS = 5
REVIVE_SECONDS = 20
PICKED_UP_SECONDS = 120


def recorder(workspace: Workspace) -> Service:
    port = workspace.settings.services.recorder_port
    command = [sys.executable, "-m", "ccfqa.recorder", str(workspace.root)]
    health = f"http://127.0.0.1:{port}/health"
    return Service("Recorder", command, without_secrets(), workspace.runtime, lambda: answers(health), port)


@contextmanager
def despite_the_disk() -> Iterator[None]:
    """The servers stay up through a full disk, so that all goes on once there is room."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        log.warning("Cannot write to the workspace: %s. Is the disk full?", error)
        time.sleep(1)


class Stack:
    def __init__(self, build: Build, services: list[Service]) -> None:
        self.build = build
        self._services = services
        self._restarted = 0.0
        self._snapped = (0.0, 0)
        self._revived = (time.monotonic(), 0, 0)

    def keep(self) -> None:
        """One round of housekeeping, which goes on whether or not a build is running."""
        for chore in (self._restart, self._collect, self._snapshot, self._trim_logs):
            with despite_the_disk():
                chore()

    def _restart(self) -> None:
        for service in self._services:
            if not service.is_alive and time.monotonic() - self._restarted > RESTART_SECONDS:
                log.warning(
                    "%s stopped, and is being started again. Its log is %s.", service.name, service.log
                )
                self._restarted = time.monotonic()
                service.start()

    def _trim_logs(self) -> None:
        for service in self._services:
            service.trim_log()

    def revive(self) -> None:
        """Starts a run in the place of one that died. Nobody watches a build all night."""
        at, facts, tries = self._revived
        # Ever more slowly while the runs get nothing done, as when each is killed for memory.
        if time.monotonic() - at < REVIVE_SECONDS * 2**tries or not prepare.has_died(self.build):
            return
        now = self.build.board().facts
        self._revived = time.monotonic(), now, min(tries + 1, 5) if now == facts else 0
        log.warning("The build's run died, and another is being started.")
        try:
            prefect.start_build(self.build.workspace)
        except CcfqaError as error:
            log.warning("%s", error)

    def _collect(self) -> None:
        build = self.build
        # A running build collects too, but not while it is busy with a long step.
        patience = build.settings.services.poll_seconds + (3 if build.workspace.is_running("build") else 0)
        if not 0 <= time.time() - build.ledger.note("collected", 0) < patience:
            with build.despite_outage("studio"):
                collect.record(build, collect.fetch(build))

    def _snapshot(self) -> None:
        now, (then, board) = time.time(), self._snapped
        if now - then > snapshots.INTERVAL_SECONDS and self.build.board().facts != board:
            self._snapped = now, self.build.board().facts
            self.build.snapshot()


@contextmanager
def running(build: Build) -> Iterator[Stack]:
    workspace = build.workspace
    # A proxy set for the outside world cannot reach this machine's loopback.
    os.environ["no_proxy"] = ",".join(
        filter(None, [os.getenv("no_proxy") or os.getenv("NO_PROXY"), "127.0.0.1"])
    )
    with workspace.alone("up", f"The services of {workspace.root} are already up."), ExitStack() as cleanup:
        if workspace.teams_studio:
            build.studio.projects()
        orchestrator = None if workspace.teams_prefect else prefect.server(workspace)
        studio = None if workspace.teams_studio else label_studio.service(workspace)
        servers = [each for each in (recorder(workspace), orchestrator, studio) if each]
        # The processes of a run that was killed take a moment to follow it.
        deadline = time.monotonic() + (leash.GRACE_SECONDS + 2 if build.ledger.note("up") else 0)
        while time.monotonic() < deadline and (
            workspace.is_running("serve") or not all(is_free(s.port) for s in servers if s.port)
        ):
            time.sleep(0.2)
        for server in servers:
            if server.port:
                require_port(server.name, server.port)
        build.ledger.set_note("up", True)
        cleanup.callback(build.ledger.set_note, "up", None)
        cleanup.callback(_stop_all, servers)
        log.info("Starting %s. This takes about 20 seconds.", ", ".join(s.name for s in servers))
        for server in servers:
            server.start()
        if orchestrator:
            orchestrator.wait_until_ready()
        flows = prefect.deployments(workspace)
        cleanup.callback(flows.stop)
        flows.start()
        for service in [*servers, flows]:
            service.wait_until_ready()
        prefect.point_the_cli_here(workspace)
        yield Stack(build, [*servers, flows])


def _stop_all(services: list[Service]) -> None:
    with ThreadPoolExecutor() as threads:
        list(threads.map(Service.stop, services))


def drive(build: Build, meanwhile: Callable[[], None]) -> Path:
    """Runs the deployment, or follows the run that is under way, and returns its release."""
    workspace, ledger = build.workspace, build.ledger
    deadline = time.monotonic() + PICKED_UP_SECONDS
    earlier = None
    if not workspace.is_running("build"):
        earlier = ledger.note("run")
        prefect.start_build(workspace)
    logs = f"See Prefect's UI, or the logs in {workspace.runtime / 'logs'}."
    while ledger.note("run") == earlier or workspace.is_running("build"):
        if ledger.note("run") == earlier and time.monotonic() > deadline:
            raise CcfqaError(f"Prefect has not picked up the run. {logs}")
        meanwhile()
    run = ledger.note("run")
    if "error" in run:
        raise (Wanting if run["wanting"] else CcfqaError)(run["error"])
    if not run.get("finished"):
        raise CcfqaError(f"The run was stopped. Nothing is lost: run it again to go on. {logs}")
    return workspace.releases / build.board().releases[-1].version
