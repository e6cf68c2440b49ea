"""Time and memory: of each stage and each process, and of what people wait for."""

import statistics
import threading
import time
from bisect import bisect_left
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from itertools import count

import httpx
import psutil

from benchmarks.common import timed
from ccfqa.cli.options import print_table
from ccfqa.stages import collect
from ccfqa.stages.queue import Queues
from rehearsal.people import as_a_browser_records
from tests.servers import descendants, role

BURSTS = 10
ROUNDS = 11


class Meter:
    def __init__(self, build):
        self._build = build
        self._flow, self._peaks, self._cpu = [], defaultdict(float), defaultdict(dict)
        self._queues = Queues(build)

    def watch(self, up, over):
        processes, listed = {}, 0
        while not over.wait(0.2):
            with suppress(psutil.NoSuchProcess):
                if time.monotonic() - listed > 2:
                    processes = {each: role(each) for each in descendants(up)} | {
                        psutil.Process(up.pid): "ccfqa up"
                    }
                    listed = time.monotonic()
                for process, name in processes.items():
                    if name:
                        megabytes = process.memory_info().rss / 1e6
                        self._peaks[name] = max(self._peaks[name], megabytes)
                        self._cpu[name][process.pid] = sum(process.cpu_times()[:2])
                        self._flow += [(time.time(), megabytes)] * (name == "flow")

    def at_rest(self):
        """With people paused: a round of the flow's that finds nothing new, and two commands."""
        build, seconds = self._build, []
        while (board := build.board()) is not (time.sleep(10) or build.board()):
            pass
        for _ in range(ROUNDS):
            started = time.perf_counter()
            harvest = collect.fetch(build)
            collect.record(build, harvest)
            self._queues.changes(harvest.projects)
            seconds.append(time.perf_counter() - started)
            time.sleep(0.5)
        status, help_ = (
            min(timed(word, cwd=build.workspace.root)[0] for _ in range(3)) for word in ("status", "--help")
        )
        print(
            f"With {board.complete:,} items complete: "
            f"an idle round takes {statistics.median(seconds[1:]):.2f} s, "
            f"and at most {max(seconds[1:]):.2f} s; status {status:.2f} s; --help {help_:.2f} s"
        )

    def all_at_once(self, speakers):
        """Every speaker sends five seconds of Opus at one instant, again and again, as the gate works."""
        together = threading.Barrier(len(speakers))
        plans = [[(task, as_a_browser_records(4)) for task in each.look()[:BURSTS]] for each in speakers]
        bursts = min(map(len, plans))

        def send(speaker, plan):
            return [(together.wait(60), speaker.upload(*each))[1] for each in plan[:bursts]]

        with ThreadPoolExecutor(len(speakers)) as threads:
            waits = [wait for each in threads.map(send, speakers, plans) for wait in each]
        for speaker in speakers:
            speaker.in_hand = []
        if len(waits) > 1:
            print(
                f"{len(speakers)} speakers at once, {bursts} times: "
                f"a median wait of {statistics.median(waits):.2f} s, "
                f"and {statistics.quantiles(waits, n=20)[-1]:.2f} s at the 95th percentile"
            )

    def tell(self):
        """A stage's time is that of its task runs in Prefect, and its memory the flow's while they ran."""
        stages = defaultdict(list)
        for offset in count(0, 200):
            page = httpx.post(
                f"{self._build.workspace.prefect_api}/task_runs/filter", json={"offset": offset}, timeout=60
            )
            if not (runs := page.raise_for_status().json()):
                break
            for run in (run for run in runs if run["end_time"]):
                start, end = (
                    datetime.fromisoformat(run[each]).timestamp() for each in ("start_time", "end_time")
                )
                samples = self._flow[
                    max(0, bisect_left(self._flow, (start,)) - 1) : bisect_left(self._flow, (end,)) + 1
                ]
                stages[run["name"]].append(
                    (end - start, max((megabytes for _, megabytes in samples), default=0))
                )
        print_table(
            ["stage", "runs", "seconds", "peak MB"],
            [
                [name, len(runs), round(sum(s for s, _ in runs)), round(max(m for _, m in runs))]
                for name, runs in stages.items()
            ],
        )
        print_table(
            ["process", "CPU seconds", "peak MB"],
            [[name, round(sum(self._cpu[name].values())), round(peak)] for name, peak in self._peaks.items()],
        )
