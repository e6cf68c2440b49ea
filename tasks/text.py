"""The text stages. One task run is one bounded batch."""

from collections.abc import Callable

from prefect import get_run_logger
from prefect.futures import PrefectFuture, wait

from ccfqa.stages import check, prepare, scan, select, translate
from ccfqa.stages.build import Build
from tasks.base import stage

RETRY_SECONDS = 15


def _patiently(build: Build, work: Callable[[Build], None]) -> None:
    """An outage is waited out inside one task run, so that failed runs do not pile up."""
    while not build.stopping.is_set():
        with build.despite_outage("llm"):
            return work(build)
        build.stopping.wait(RETRY_SECONDS)
    return None


@stage("choose the LLM")
def choose_llm(build: Build) -> None:
    _patiently(build, prepare.connect_llm)
    get_run_logger().info(prepare.estimate(build))


@stage("read sources")
def read_sources(build: Build) -> None:
    select.reconsider(build)
    scan.scan(build)


@stage("select")
def select_items(build: Build) -> None:
    _patiently(build, select.select)


@stage("translate")
def translate_items(build: Build) -> None:
    _patiently(build, translate.translate)


@stage("back-translate and check")
def check_texts(build: Build) -> None:
    _patiently(build, check.check)


class TextLane:
    """Runs one text task at a time beside the flow's loop, so that a slow LLM keeps no speaker waiting."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._running: PrefectFuture[None] | None = None

    def advance(self) -> None:
        if self._running:
            if not wait([self._running], timeout=0.05).done:
                return
            self._running.result()
        # What is nearest to a reviewer comes first.
        stages = [
            (check.is_due, check_texts),
            (translate.is_due, translate_items),
            (select.is_due, select_items),
        ]
        due = next((task for is_due, task in stages if is_due(self._build)), None)
        self._running = due.submit(self._build) if due else None
