"""LLM-SQA: the small model's whole curriculum, and on a GPU a training step at the paper's size."""

import statistics
import tempfile
import time

import torch

from ccfqa.settings import Sqa
from ccfqa.speech import weights
from ccfqa.sqa import loading
from ccfqa.sqa.model import IGNORED

PROMPT, TARGET, STEPS = 12, 100, 12


def step_at_full_size():
    """On random weights and input, with the optimiser and precision that training uses."""
    paper = Sqa(encoder=weights.repository_of(Sqa().encoder))
    model = loading.untrained(paper, "cuda").train()
    optimiser = torch.optim.AdamW(
        [each for each in model.parameters() if each.requires_grad], 1e-4, fused=True
    )
    features = torch.randn(paper.batch, 128, 3000, device="cuda")
    tokens = torch.randint(256_000, (paper.batch, PROMPT + TARGET), device="cuda")
    labels, seconds = tokens.clone(), []
    labels[:, :PROMPT] = IGNORED
    for _ in range(STEPS):
        started = time.perf_counter()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(features, tokens, labels)["loss"]
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
    print(
        f"{torch.cuda.get_device_name()}: a step of {paper.batch} clips and {TARGET} target tokens "
        f"each takes "
        f"{statistics.median(seconds[2:]):.2f} s and {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB "
        f"(loss {loss.item():.1f})"
    )


def main():
    from tests.builders import cli

    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = cli("sqa", "demo", folder, timeout=3600)
        print(*run.stdout.splitlines()[1:3] or [run.stderr], sep="\n")
        print(f"ccfqa sqa demo: {(time.perf_counter() - started) / 60:.1f} minutes")
    if torch.cuda.is_available():
        step_at_full_size()
