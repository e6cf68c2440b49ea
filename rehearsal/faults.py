"""The faults, each at a seeded moment of the build."""

import random
import shutil
import time
from collections import Counter
from contextlib import suppress

import psutil

from ccfqa.errors import Outage
from tests.openai_double import error
from tests.servers import descendants, role

OF_THE_LLM = ("LLM stalls", "LLM fails", "LLM out of quota")
OF_THE_REST = (
    "kill flow", "kill recorder", "kill Label Studio", "kill Prefect", "delete a project",
    "delete Prefect's database", "full disk",
)  # fmt: skip
FULL_SECONDS = 4
SMALL_DISK = 4e9


class Faults:
    def __init__(self, build, count, seed, double):
        self._build, self._rng = build, random.Random(seed)
        kinds = [(OF_THE_REST + OF_THE_LLM)[n % 10] for n in range(count)]
        self._rng.shuffle(kinds)
        cells = build.settings.target * len(build.settings.languages)
        # Moments are counted in people's answers and in the LLM's requests, of which a build has more than
        # this.
        rest = [kind for kind in kinds if kind in OF_THE_REST]
        self._due = list(zip(sorted(self._rng.sample(range(1, cells), len(rest))), rest, strict=True))
        llm = [kind for kind in kinds if kind in OF_THE_LLM]
        self._at_request = dict(zip(self._rng.sample(range(cells), len(llm)), llm, strict=True))
        self._requests, self._failing_until = iter(range(10**9)), 0
        self.injected, self.deleted_projects = Counter(), set()
        double.intercept = self._llm

    def _llm(self, name, data):
        if kind := self._at_request.get(next(self._requests)):
            self.injected[kind] += 1
            if kind == "LLM out of quota":
                return error(429, "You exceeded your quota", code="insufficient_quota")
            if kind == "LLM stalls":
                time.sleep(self._build.settings.llm.timeout + 1)
            else:
                self._failing_until = time.monotonic() + 5
        return error(500) if time.monotonic() < self._failing_until else None

    def is_due(self, answers):
        return bool(self._due) and self._due[0][0] <= answers

    def strike(self, up):
        """A fault whose victim is not up just now waits for it."""
        kind = self._due[0][1]
        with suppress(psutil.NoSuchProcess, Outage):
            if self._strike(kind, up):
                self.injected[kind] += 1
                self._due.pop(0)

    def _strike(self, kind, up):
        workspace = self._build.workspace
        if kind == "full disk":
            return self._fill_the_disk(up)
        if kind == "delete a project":
            projects = sorted(self._build.studio.projects().values())
            victim = self._rng.choice([each for each in projects if each.tasks] or projects)
            self.deleted_projects.add(victim.id)
            with self._build.studio._errors():
                self._build.studio._api.projects.delete(victim.id, request_options={"max_retries": 0})
            return True
        name = "Prefect" if "Prefect" in kind else kind.removeprefix("kill ")
        victims = [each for each in descendants(up) if role(each) == name]
        is_up = (
            workspace.is_running("build")
            if name == "flow"
            else any(each.net_connections() for each in victims)
        )
        for victim in victims if is_up else []:
            victim.kill()
        if is_up and kind == "delete Prefect's database":
            for path in workspace.runtime.glob("prefect-home/prefect.db*"):
                path.unlink()
        return is_up

    def _fill_the_disk(self, up):
        """A small disk is really filled. On a large one, every process is forbidden to write instead."""
        root = self._build.workspace.root
        if shutil.disk_usage(root).total < SMALL_DISK:
            with suppress(OSError), (root / "ballast").open("wb", buffering=0) as ballast:
                for _ in range(FULL_SECONDS * 10):
                    with suppress(OSError):
                        while ballast.write(bytes(1 << 20)):
                            pass
                    time.sleep(0.1)
            (root / "ballast").unlink()
            return True
        for limit, seconds in [(0, FULL_SECONDS), (psutil.RLIM_INFINITY, 0.2), (psutil.RLIM_INFINITY, 0)]:
            for process in [psutil.Process(up.pid), *descendants(up)]:
                with suppress(psutil.NoSuchProcess):
                    process.rlimit(psutil.RLIMIT_FSIZE, (limit, psutil.RLIM_INFINITY))
            time.sleep(seconds)
        return True
