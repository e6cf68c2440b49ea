"""What a training run keeps: a folder for each stage, which is that stage's checkpoint once it is done."""

import os
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ValidationError

from ccfqa.errors import CcfqaError
from ccfqa.files import read_text
from ccfqa.settings import Architecture, Stage
from ccfqa.speech import weights

STAGES: tuple[Stage, ...] = get_args(Stage)
RECIPE = "sqa.json"
EXAMPLES = "examples.jsonl"
WEIGHTS = "model.safetensors"
STEPS = "steps"
"""The optimiser's state and the like, kept only until the stage is done."""


class Recipe(BaseModel):
    """All that a stage's weights follow from."""

    stage: Stage
    architecture: Architecture
    epochs: float
    batch: int
    learning_rate: float
    warmup_steps: int
    processes: int
    seed: int
    examples: str
    earlier: str
    """Digests of its examples, and of the stage before."""


def located(architecture: Architecture, root: Path, seen_from: Path | None = None) -> Architecture:
    """With its two models named so that they are found from anywhere or, inside `root`, from one folder."""
    fields = architecture.model_dump(include=set(Architecture.model_fields))
    for name, on_the_hub in [
        ("encoder", weights.repository_of(architecture.encoder)),
        ("llm", architecture.llm),
    ]:
        folder = root / Path(fields[name]).expanduser()
        fields[name] = str(folder.resolve()) if folder.is_dir() else on_the_hub
        if seen_from and folder.is_dir() and folder.resolve().is_relative_to(root):
            fields[name] = os.path.relpath(folder.resolve(), seen_from)
    return Architecture(**fields)


def read_recipe(folder: Path) -> Recipe:
    try:
        return Recipe.model_validate_json(read_text(folder / RECIPE))
    except ValidationError as error:
        raise CcfqaError(f"{folder / RECIPE} was altered: {error.errors()[0]['msg']}.") from error


def checkpoint(folder: Path) -> Path:
    """A stage's folder as it is. In a run's folder, the last stage that is done."""
    for each in [folder, *(folder / stage for stage in reversed(STAGES))]:
        if (each / WEIGHTS).is_file() and (each / RECIPE).is_file():
            return each
    raise CcfqaError(f"{folder} holds no LLM-SQA checkpoint. `ccfqa sqa train` makes one.")
