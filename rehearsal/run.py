"""Runs the servers and the cast, and does what an operator would until there is a release."""

import sqlite3
import threading
import time
from collections import Counter
from contextlib import suppress

from ccfqa.errors import CcfqaError
from ccfqa.languages import LANGUAGES
from ccfqa.ledger.facts import Decision
from ccfqa.services import prefect
from ccfqa.stages import prepare, queue
from ccfqa.stages.build import Build
from ccfqa.stages.status import status
from ccfqa.workspace import Workspace
from rehearsal import promises, setup
from rehearsal.faults import Faults
from rehearsal.meter import Meter
from rehearsal.people import Cast
from tests.builders import cli, released
from tests.openai_double import Double
from tests.servers import up

STALLED_SECONDS = 240
PICKUP_SECONDS = 25
OVERDUE_ANSWERS = 10


def rehearse(folder, items, languages=tuple(LANGUAGES), faults=0, seed=0, published=False, restore=False):
    """Returns the promises that were broken, and the faults that were injected."""
    double = Double()
    double.requests = Forgetful()
    try:
        build = setup.create(folder / "workspace", items, list(languages), double.url, published)
        trouble, meter = Faults(build, faults, seed, double), None if faults else Meter(build)
        found = _perform(build, trouble, meter, seed, folder / "backup" if restore else None)
        if restore:
            print("The backup that was made halfway is now built to its end.")
            copy = Build(Workspace(folder / "backup"))
            found += _perform(copy, Faults(copy, 0, seed, double), None, seed + 1, None)
        return found, trouble.injected
    finally:
        double.close()


class Forgetful(list):
    def append(self, _):
        pass


def _perform(build, faults, meter, seed, backup):
    workspace, began = build.workspace, time.monotonic()
    cast, collected, operator = Cast(build, seed, 3 if meter is None else 1), [], Operator(build)
    milestones = [0.1, 0.5, 0.9]
    with up(workspace.root) as process, cast.working():
        if meter:
            threading.Thread(target=meter.watch, args=(process, cast.over), daemon=True).start()
        while not operator.has_release():
            assert process.poll() is None, "`ccfqa up` ended"
            collected += build.ledger.read(Decision, "id > ?", collected[-1].id if collected else 0)
            if faults.is_due(len(cast.answers)):
                faults.strike(process)
            # People wait for a fault that is long overdue, or the build could end without it.
            (cast.going.clear if faults.is_due(len(cast.answers) - OVERDUE_ANSWERS) else cast.going.set)()
            if milestones and build.board().complete >= milestones[0] * build.settings.target:
                halfway = milestones.pop(0) == 0.5
                if backup and halfway:
                    assert cli("backup", backup, cwd=workspace.root).returncode == 0
                if meter:
                    with cast.paused():
                        meter.at_rest()
                        if halfway:
                            meter.all_at_once(cast.speakers)
            time.sleep(0.3 if faults.is_due(len(cast.answers) + 30) else 1)
        sources = Counter(each["source"] for each in released(workspace.release()).values())
        print(f"Frozen after {(time.monotonic() - began) / 60:.1f} minutes, with items from {dict(sources)}")
        if +operator.stops:
            print(f"Started again after: {dict(+operator.stops)}")
        choices = Counter(each.choice for each in collected)
        print(
            f"{len(cast.uploads):,} uploads, {cast.errors:,} pages that failed, "
            f"and the decisions {dict(choices)}"
        )
        with cast.paused():
            time.sleep(12)  # What was submitted after the freeze is collected too.
            if meter:
                meter.tell()
            return list(promises.broken(build, cast, collected, faults.deleted_projects))


class Operator:
    """Starts the deployment, adds the replacements, and starts it again whenever a run stops."""

    def __init__(self, build):
        self._build, self.stops = build, Counter()
        self._started = time.monotonic() if prepare.is_unfinished(build) else -PICKUP_SECONDS
        self._moved, self._told = (time.monotonic(), 0), time.monotonic()

    def has_release(self):
        build, now = self._build, time.monotonic()
        running, facts = build.workspace.is_running("build"), build.board().facts
        run = build.ledger.note("run", {})
        if running:
            self._started = -PICKUP_SECONDS
        elif run.get("finished"):
            return True
        elif now - self._started > PICKUP_SECONDS:
            self.stops[run.get("error", "killed")[:45]] += bool(run)
            with suppress(CcfqaError):
                prefect.start_build(build.workspace)
                self._started = time.monotonic()
        if (
            queue.has_asked_anybody(build)
            and not (build.workspace.root / "data/sources/spare.jsonl").exists()
        ):
            setup.generate(build, "spare.jsonl", range(50_000, 50_020 + build.settings.target))
        if facts != self._moved[1]:
            self._moved = now, facts
        assert now - self._moved[0] < STALLED_SECONDS, f"The build has stalled: {status(build)}"
        if now - self._told > 60:
            self._told = now
            with suppress(sqlite3.OperationalError):
                print(f"[{status(build).headline}]")
        return False
