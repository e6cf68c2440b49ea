"""LLM-SQA's curriculum: each stage starts from the one before."""

from prefect import flow

from ccfqa.sqa import training
from ccfqa.workspace import Workspace
from tasks.models import prepare_curriculum, train_stage


@flow(name="train-llm-sqa")
def train_llm_sqa(workspace: str) -> str:
    """Trains by the [sqa] settings, going on where an earlier run stopped. Returns the checkpoint."""
    place = Workspace(workspace)
    with training.running(place):
        stages = prepare_curriculum(place)
        for folder in stages:
            train_stage.with_options(task_run_name=folder.name)(place, folder)
    return str(stages[-1])
