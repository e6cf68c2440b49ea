"""The build: rounds of whatever is due, until the target is met."""

from contextlib import ExitStack

from prefect import flow

from ccfqa.stages import freeze, gate, people, prepare, select
from ccfqa.stages.build import Build
from ccfqa.stages.queue import Queues, has_asked_anybody
from ccfqa.workspace import Workspace
from tasks.people import exchange
from tasks.release import Progress, freeze_release
from tasks.speech import whisper
from tasks.text import TextLane, choose_llm, read_sources, select_items


@flow(name="build-ccfqa")
def build_ccfqa(workspace: str) -> str:
    """Builds the benchmark in a workspace, waiting for people as long as it takes. Returns the release."""
    build = Build(Workspace(workspace))
    with prepare.running(build), ExitStack() as cleanup:
        progress = Progress(build)
        prepare.check_splits(build)
        people.finish_withdrawals(build)
        choose_llm(build)
        read_sources(build)
        if build.settings.spoken:
            gate.check_languages(build)
        # Whether the target can be reached is known before anybody is asked to work.
        if not has_asked_anybody(build):
            while select.is_due(build):
                select_items(build)
                progress.update()
            select.require_enough(build)
        gate_takes = cleanup.enter_context(whisper(build)) if build.settings.spoken else None

        text, queues = TextLane(build), Queues(build)
        while True:
            board = build.board()
            if gate_takes and gate.is_due(build):
                gate_takes(build)
            text.advance()
            # Before a freeze every queue is read once more, in case somebody changed their mind.
            complete = freeze.is_due(build)
            if exchange(build, queues, everything=complete) and complete and freeze.is_due(build):
                release = freeze_release(build)
                progress.finish()
                return release
            select.watch_supply(build)
            progress.update()
            build.wait_for_news(board, build.settings.services.poll_seconds)
