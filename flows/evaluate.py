"""Evaluating a model: ask, judge if there is a judge, and score."""

from prefect import flow

from ccfqa.evaluating import Endpoint, Evaluation
from ccfqa.workspace import Workspace
from tasks.models import ask_model, judge_responses, score_responses


@flow(name="evaluate-ccfqa")
def evaluate_ccfqa(workspace: str, job: Evaluation, release: str = "", judge: Endpoint | None = None) -> str:
    """`release` is a version or a path, and the newest unless named. Returns the file of responses."""
    place = Workspace(workspace)
    responses = ask_model(place, job, place.release(release))
    if judge:
        judge_responses(place, judge, responses)
    score_responses(place, responses)
    return str(responses)
