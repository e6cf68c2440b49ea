"""Our own stages at 1,800 items and at ten times that, with no server."""

import multiprocessing
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.common import rows, timed
from benchmarks.workspace import finished
from ccfqa.demo.visitor import filled
from ccfqa.languages import LANGUAGES
from ccfqa.speech.gate import hear
from ccfqa.speech.scripted import Scripted
from ccfqa.stages import check, collect, gate, select, share, translate
from ccfqa.stages.wanted import render, wanted
from ccfqa.studio.client import Annotation
from tests.builders import Bench, utterance, wav

SIZES = (1800, 18_000)
TAKES = 320


def spliced(count):
    """New items that read like the published ones: each joins the halves of two."""
    published, rng = rows("ccfqa/test.jsonl") + rows("ccfqa/valid.jsonl"), random.Random(0)
    for index in range(count):
        one, other, third = rng.sample(published, 3)
        item = {"index": index, "label": one["label"]}
        for lang in LANGUAGES:
            first, second = one[lang]["question"], other[lang]["question"]
            question = first[: len(first) // 2] + second[len(second) // 2 :]
            item[lang] = {"question": question, "answer": third[lang]["answer"]}
        yield item


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def text_stages(root, items):
    found = {}

    def clock(name, work):
        started = time.perf_counter()
        result = work()
        found[name] = time.perf_counter() - started, peak()
        return result

    def drain(stage, work):
        while stage.is_due(build):
            work(build)

    sizes = {"languages": list(LANGUAGES), "test": items, "valid": 0}
    source = list(spliced(items * 3 // 2))
    build = clock("read sources", lambda: Bench(root, source, benchmark=sizes)).build
    source.clear()
    clock("select", partial(drain, select, select.select))
    clock("check the English, with duplicates", partial(drain, check, check.check))
    tasks = clock(
        "plan and render tasks",
        lambda: [(t.task, render(build, t)) for t in wanted(build, build.board())["english"].values()],
    )
    answers = [
        (task, Annotation(task.key, f"{n}@1", 1, False, filled(form, choice=["accept"])))
        for n, (task, form) in enumerate(tasks)
    ]
    clock("collect decisions", lambda: collect.record(build, collect.Harvest({}, answers)))
    clock("translate from the source", partial(drain, translate, translate.translate))
    clock("check translations", partial(drain, check, check.check))
    return found


def speech_stages(root, items):
    """A sample of takes in a build that is nearly done, scaled up to all of them."""
    bench = finished(root, items, (0.05, 0.1), unrecorded=TAKES // 8)
    due = [(cell.speaker, item.id, wav(utterance())) for item, cell in bench.board.at("record")]
    found, started = {}, time.perf_counter()
    share.share(bench.build)
    found["share among speakers"], started = (time.perf_counter() - started, peak()), time.perf_counter()
    for each in due:
        bench.upload(*each)
    found["receive takes"], started = (
        ((time.perf_counter() - started) * 8 * items / TAKES, peak()),
        time.perf_counter(),
    )
    while gate.is_due(bench.build):
        gate.gate(bench.build, partial(hear, recognizer=Scripted()), 1)
    return found | {
        "refine and gate, but for Whisper": ((time.perf_counter() - started) * 8 * items / TAKES, peak())
    }


def measure(items):
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for stages in (text_stages, speech_stages):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                found |= fresh.submit(stages, Path(folder, stages.__name__), items).result()
        for command in (["status"], ["report"], ["freeze"], ["verify", "1.0.0"]):
            found[command[0]] = timed(*command, cwd=Path(folder, "speech_stages"))
    return found


def main():
    small, large = map(measure, SIZES)
    for name, (seconds, _) in small.items():
        longer, megabytes = large[name]
        print(
            f"{name:36}{seconds:7.2f} s {longer:8.1f} s {longer / seconds:6.1f} times, in {megabytes:5.0f} MB"
        )
