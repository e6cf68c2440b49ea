"""Evaluating models, and training LLM-SQA."""

import logging
import time
from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from ccfqa.evaluating import Endpoint, Evaluation, evaluate, judge_file
from ccfqa.workspace import Workspace
from tasks.base import stage

log = logging.getLogger("ccfqa.evaluation")

LOG_SECONDS = 30


@stage("ask the model")
def ask_model(workspace: Workspace, job: Evaluation, release: Path) -> Path:
    logged = time.monotonic()

    def progress(tally: object) -> None:
        nonlocal logged
        if time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            log.info("%s.", tally)

    path, tally = evaluate(job, release, workspace.root, workspace.settings, workspace.secret, progress)
    log.info("%s, in %s.", tally, path)
    return path


@stage("judge")
def judge_responses(workspace: Workspace, judge: Endpoint, path: Path) -> None:
    def progress(done: int, total: int) -> None:
        log.info("%d of %d judged.", done, total)

    log.info(judge_file(path, judge, workspace.settings, workspace.secret, progress))


@stage("score")
def score_responses(workspace: Workspace, path: Path) -> None:
    from ccfqa.evaluation import marks, page, scores, tables

    languages = workspace.settings.known_languages
    responses = marks.gather([path], [], languages)
    found = scores.score(marks.mark(responses, languages))
    written = page.write(path.with_suffix(".html"), found, responses[0].model)
    create_markdown_artifact(tables.markdown(found), key="scores", description=f"Also in {written.name}")


@stage("prepare the curriculum")
def prepare_curriculum(workspace: Workspace) -> list[Path]:
    from ccfqa.sqa import training

    return training.prepare(workspace)


@stage("train")
def train_stage(workspace: Workspace, folder: Path) -> None:
    from ccfqa.sqa import training

    training.train_stage(workspace, folder)
