"""A training run: prepares each stage's folder, and trains the stages that are not done, in order."""

import logging
import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ccfqa.errors import CcfqaError
from ccfqa.files import digest, json_lines, write_atomically
from ccfqa.services.process import free_ports, leashed
from ccfqa.sqa import require_extra
from ccfqa.sqa.curriculum import Curriculum
from ccfqa.sqa.layout import EXAMPLES, RECIPE, STEPS, WEIGHTS, Recipe, located, read_recipe
from ccfqa.workspace import Workspace

log = logging.getLogger(__name__)


@contextmanager
def running(workspace: Workspace) -> Iterator[None]:
    require_extra()
    with workspace.alone("sqa", f"Another run is already training in {workspace.root}."):
        yield


def prepare(workspace: Workspace) -> list[Path]:
    """The stages' folders, in order. Work that other settings or data made is never overwritten."""
    settings, folders, earlier = workspace.settings.sqa, [], ""
    out = (workspace.root / settings.out).resolve()
    for stage, examples in Curriculum(workspace, out / "clips").examples().items():
        folder = out / stage
        # Relative, so that a workspace can be moved in mid-run.
        lines = json_lines(each._replace(audio=os.path.relpath(each.audio, folder)) for each in examples)
        recipe = Recipe(
            stage=stage,
            architecture=located(settings, workspace.root, seen_from=folder),
            epochs=settings.epochs[stage],
            seed=workspace.settings.benchmark.seed,
            examples=digest(lines),
            earlier=earlier,
            **settings.model_dump(include={"batch", "learning_rate", "warmup_steps", "processes"}),
        )
        if (folder / WEIGHTS).exists():  # The hardware of the later stages is no concern of this one's.
            recipe = recipe.model_copy(update=read_recipe(folder).model_dump(include={"batch", "processes"}))
        begun = (folder / WEIGHTS).exists() or any((folder / STEPS).glob("*"))
        if begun and (was := read_recipe(folder)) != recipe:
            changed = next(name for name, value in recipe if getattr(was, name) != value)
            raise CcfqaError(
                f"{folder} was trained with something else for “{changed}”. Undo the change, "
                "set sqa.out to a new folder, or delete this stage's folder and the later ones."
            )
        write_atomically(folder / EXAMPLES, lines)
        write_atomically(folder / RECIPE, recipe.model_dump_json(indent=2).encode())
        folders.append(folder)
        earlier = digest(recipe.model_dump())
    return folders


def train_stage(workspace: Workspace, folder: Path) -> None:
    """In processes of its own, which give their memory back, and which die with this one."""
    if (folder / WEIGHTS).exists():
        return
    settings, env = workspace.settings.sqa, dict(os.environ)
    launcher = []
    if settings.processes > 1:
        meeting = ["--master-addr", "127.0.0.1", "--master-port", str(free_ports(1)[0])]
        launcher = ["-m", "torch.distributed.run", "--nproc-per-node", str(settings.processes), *meeting]
    else:  # One process would otherwise copy the model to every GPU on every step.
        env["CUDA_VISIBLE_DEVICES"] = env.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    command = [sys.executable, *launcher, "-m", "ccfqa.sqa.fit", str(folder), str(settings.save_steps)]
    said: deque[str] = deque(maxlen=15)
    with leashed(command, env, folder) as process:
        assert process.stdout
        for line in process.stdout:
            said.append(line.decode(errors="replace").rstrip())
            if said[-1].startswith("step "):
                log.info("%s, %s", folder.name, said[-1])
    if not (folder / WEIGHTS).exists():
        raise CcfqaError(f"The stage “{folder.name}” stopped. Run it again to go on.\n" + "\n".join(said))


def train(workspace: Workspace) -> Path:
    with running(workspace):
        folders = prepare(workspace)
        for folder in folders:
            train_stage(workspace, folder)
    return folders[-1]
