"""The exchange with Label Studio. Looking costs no task run; only finding something to do does."""

from prefect.utilities.annotations import quote

from ccfqa.stages import collect
from ccfqa.stages.build import Build
from ccfqa.stages.queue import Change, Queues
from tasks.base import stage


@stage("collect decisions")
def collect_decisions(build: Build, harvest: collect.Harvest) -> None:
    collect.record(build, harvest)


@stage("update queues")
def update_queues(queues: Queues, changes: list[Change]) -> None:
    queues.apply(changes)


def exchange(build: Build, queues: Queues, everything: bool) -> bool:
    """Collects, then brings the queues up to date. False if Label Studio is away."""
    with build.despite_outage("studio"):
        harvest = collect.fetch(build, everything)
        if harvest.annotations:
            collect_decisions(build, quote(harvest))  # type: ignore[call-overload]
        else:
            collect.record(build, harvest)
        if changes := queues.changes(harvest.projects):
            update_queues(queues, quote(changes))  # type: ignore[call-overload]
        return True
    return False
