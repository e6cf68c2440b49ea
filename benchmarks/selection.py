"""Rule selection over a generated problem.json of MOOCCubeX's size, against a bare `json.loads` loop."""

import json
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import rows

ROWS = 2_454_422


def generate(path):
    """Real problems under new ids, each stem made unique so that no cache can help."""
    problems, rng = rows("mooccubex/problem.sample.jsonl"), random.Random(0)
    with path.open("w") as file:
        for number in range(ROWS):
            problem = rng.choice(problems)
            word = "".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(3))
            stem = problem["content"] + (f" {number}" if problem["content"].isascii() else word)
            file.write(
                json.dumps(problem | {"problem_id": number, "content": stem}, ensure_ascii=False) + "\n"
            )


def bare(path):
    with path.open() as file:
        for line in file:
            json.loads(line)


def select(path):
    from ccfqa.settings import Settings
    from ccfqa.stages import scan

    found = scan.sample(path, Settings(), scan.POOL)
    print(f"{found.kept:,} rows pass the rules, {sum(found.dropped.values()):,} do not")


def measure(work, path):
    started = time.perf_counter()
    work(path)
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    with tempfile.TemporaryDirectory() as folder:
        generate(path := Path(folder) / "problem.json")
        print(f"{ROWS:,} rows, {path.stat().st_size / 1e9:.2f} GB", flush=True)
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
            (theirs, _), (ours, memory) = (
                fresh.submit(measure, work, path).result() for work in (bare, select)
            )
    print(f"json.loads {theirs:.1f} s, selection {ours:.1f} s: {ours / theirs:.2f}x, in {memory:.0f} MB")
