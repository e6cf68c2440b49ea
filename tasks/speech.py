"""Refinement and the gate, in this process or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from ccfqa.speech import scripted
from ccfqa.speech.gate import Heard, Reading, Recognition, hear
from ccfqa.stages import gate
from ccfqa.stages.build import Build
from tasks.base import stage

TAKES_A_TASK = 4
TAKES_ON_A_CLUSTER = 64
_one_at_a_time = threading.Lock()


@cache
def _recognizer(model: str, root: Path) -> Recognition:
    if model == scripted.NAME:
        return scripted.Scripted()
    from ccfqa.speech.recognizer import Recognizer

    return Recognizer(model, root)


def hear_here(model: str, root: Path, readings: Sequence[Reading]) -> list[Heard]:
    """A worker has several threads, and loads the model once for all of them."""
    with _one_at_a_time:
        return hear(readings, _recognizer(model, root))


@stage("load Whisper")
def load_whisper(build: Build) -> None:
    _recognizer(build.settings.speech.model, build.workspace.root)


@stage("gate on a worker")
def hear_on_a_worker(model: str, root: Path, readings: Sequence[Reading]) -> list[Heard]:
    """It is sent audio and returns evidence: a worker needs neither the workspace nor the ledger."""
    return hear_here(model, root, readings)


@stage("refine and gate")
def gate_here(build: Build) -> None:
    model, root = build.settings.speech.model, build.workspace.root
    gate.gate(build, partial(hear_here, model, root), _recognizer(model, root).batch)


@contextmanager
def whisper(build: Build) -> Iterator[Callable[[Build], None]]:
    """Gives what gates a round of takes."""
    model, root = build.settings.speech.model, build.workspace.root
    if not (address := build.settings.speech.dask_scheduler):
        load_whisper(build)
        yield gate_here
        return
    gate.check_cluster(build)
    from prefect_dask.task_runners import DaskTaskRunner

    with DaskTaskRunner(address=address) as cluster:

        def hear_there(readings: Sequence[Reading]) -> list[Heard]:
            parts = [readings[at : at + TAKES_A_TASK] for at in range(0, len(readings), TAKES_A_TASK)]
            runs = [
                cluster.submit(hear_on_a_worker, {"model": model, "root": root, "readings": part})
                for part in parts
            ]
            return [heard for run in runs for heard in run.result()]

        # Not a task itself: Prefect would send its parameters, the ledger among them, to the workers.
        yield partial(gate.gate, hear=hear_there, batch=TAKES_ON_A_CLUSTER)
