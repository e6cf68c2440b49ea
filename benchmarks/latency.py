"""How long a speaker waits, through the real recorder and flow, while the gate has a backlog."""

import statistics
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from benchmarks.common import reference, rows
from benchmarks.gate import TURBO
from ccfqa import links
from ccfqa.demo.visitor import Visitor
from ccfqa.stages import people, takes
from tests.builders import Bench, row, until
from tests.servers import ports, started

BACKLOG = 150
FRESH = 8


def main():
    good = [line for line in rows("speech/readings.jsonl") if not line["misread"] and line["lang"] == "fra"]
    by_text = {line["text"]: reference(f"speech/{line['audio']}").read_bytes() for line in good}
    items = [
        row(n) | {"fra": {"question": good[n % len(good)]["text"], "answer": "X"}}
        for n in range(BACKLOG + FRESH)
    ]
    chosen = {"languages": ["eng", "fra"], "spoken": ["fra"], "test": len(items), "valid": 0}
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(StringIO()):
        bench = Bench(
            Path(folder), items, benchmark=chosen, speech={"model": TURBO}, services=ports()
        ).approve_all()
        name = bench.join(lang="fra")
        scripts = {
            item: bench.cell(item, "fra").text.wording.question for item in bench.settle().board.chosen
        }
        for item in range(1, BACKLOG + 1):
            bench.upload(name, item, by_text.get(scripts[item]))
        with started(Path(folder) / "log", "build", cwd=folder):
            until(lambda: bench.cell(BACKLOG, "fra").hearing, 300)
            browser, waits = Visitor("", "").http, []
            browser.get(people.reissue(bench.build, name))
            for item in range(BACKLOG + 1, BACKLOG + FRESH + 1):
                link = links.link(
                    bench.build.workspace, "record", item, "fra", takes.script_id(scripts[item])
                )
                sent = time.perf_counter()
                browser.post(
                    f"{link}/takes", content=by_text[scripts[item]], headers={"X-Speaker": name}
                ).raise_for_status()
                told = time.perf_counter() - sent
                until(lambda: not browser.get(f"{link}/state").json().get("pending"))  # noqa: B023
                waits.append((told, time.perf_counter() - sent))
                time.sleep(1)
            left = sum(1 for _ in bench.board.at("gate"))
    for what, seconds in zip(("signal check", "Whisper's verdict"), zip(*waits, strict=True), strict=True):
        print(f"{what}: median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s")
    print(f"{left} takes of the backlog were still waiting")
