"""Trains one stage, alone or as one of several processes: `python -m ccfqa.sqa.fit FOLDER SAVE_STEPS`."""

import math
import shutil
import sys
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments, set_seed

from ccfqa.errors import CcfqaError
from ccfqa.files import numbered_lines, write_atomically
from ccfqa.sqa import loading
from ccfqa.sqa.layout import EXAMPLES, STAGES, STEPS, WEIGHTS, located, read_recipe
from ccfqa.sqa.prompts import Example

WHOLE = "whole"
REPORTS = 10


class Watcher(TrainerCallback):
    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """A kill can leave a checkpoint half written, so a whole one is marked."""
        if torch.distributed.is_initialized():
            torch.distributed.barrier()
        (Path(args.output_dir) / f"checkpoint-{state.global_step}" / WHOLE).touch()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if state.is_world_process_zero and "loss" in logs:
            print(f"step {state.global_step:,} of {state.max_steps:,}: loss {logs['loss']:.3f}", flush=True)


def trainer_for(folder: Path, save_steps: int) -> Trainer:
    recipe = read_recipe(folder)
    architecture = located(recipe.architecture, folder)
    place = STAGES.index(recipe.stage)
    set_seed(recipe.seed)
    model = loading.pretrained(architecture, lora=place > 0)
    if place:
        model.load_state_dict(safetensors.torch.load_file(folder.with_name(STAGES[place - 1]) / WEIGHTS))
    examples = [msgspec.json.decode(line, type=Example) for _, line in numbered_lines(folder / EXAMPLES)]
    examples = [each._replace(audio=str(folder / each.audio)) for each in examples]
    steps = math.ceil(recipe.epochs * math.ceil(len(examples) / (recipe.batch * recipe.processes)))
    gpu = torch.cuda.is_available()
    arguments = TrainingArguments(
        output_dir=str(folder / STEPS),
        max_steps=steps,
        per_device_train_batch_size=recipe.batch,
        optim="adamw_torch_fused",
        learning_rate=recipe.learning_rate,
        lr_scheduler_type="linear",
        warmup_steps=recipe.warmup_steps if steps > recipe.warmup_steps else steps // 10,
        bf16=loading.dtype() == torch.bfloat16,
        use_cpu=not gpu,
        ddp_backend="gloo" if recipe.processes > 1 and not gpu else None,
        ddp_find_unused_parameters=False,
        dataloader_num_workers=4 if gpu else 0,
        seed=recipe.seed,
        save_steps=save_steps,
        save_total_limit=2,
        logging_steps=max(1, min(100, steps // REPORTS)),
        remove_unused_columns=False,
        disable_tqdm=True,
        report_to="none",
    )
    batch = loading.Processor(architecture, model).batch
    trainer = Trainer(model, arguments, batch, examples, callbacks=[Watcher()])
    trainer.remove_callback(PrinterCallback)
    return trainer


def fit(trainer: Any, folder: Path) -> None:
    saved = [mark.parent for mark in (folder / STEPS).glob(f"checkpoint-*/{WHOLE}")]
    last = max(saved, key=lambda each: int(each.name.rpartition("-")[2]), default=None)
    trainer.train(resume_from_checkpoint=last and str(last))
    trainer.accelerator.wait_for_everyone()
    if trainer.is_world_process_zero():
        write_atomically(folder / WEIGHTS, safetensors.torch.save(trainer.model.state_dict()))
        shutil.rmtree(folder / STEPS)
    trainer.accelerator.end_training()


if __name__ == "__main__":
    try:
        fit(trainer_for(Path(sys.argv[1]), int(sys.argv[2])), Path(sys.argv[1]))
    except CcfqaError as error:
        sys.exit(str(error))
