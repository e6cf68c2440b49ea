"""Stand-ins who reject, edit, skip and misread some of the time. They use only what a browser can."""

import hashlib
import io
import json
import random
import threading
import time
from contextlib import contextmanager

import av
import httpx
import numpy as np

from ccfqa.demo.visitor import Visitor, filled, find, prefilled
from ccfqa.speech import audio, scripted
from ccfqa.stages import people
from ccfqa.studio.client import TOUCHED
from tests.builders import utterance, wav

SPEAKERS = 20
AT_ONCE = 3
IDLE_SECONDS = 3
OPEN = json.dumps(
    {"filters": {"conjunction": "and", "items": [TOUCHED | {"value": True}]}, "ordering": ["tasks:id"]}
)


class Cast:
    """Everybody, and a record of all that the servers acknowledged."""

    def __init__(self, build, seed, mishaps):
        """`mishaps` scales how often people err."""
        self.seed, self.mishaps = seed, mishaps
        self.uploads, self.answers, self.misread = [], [], set()
        self.errors, self.inherited = 0, build.ledger.ends()["decisions"]
        self.going, self.over = threading.Event(), threading.Event()
        self.floor = threading.Semaphore(AT_ONCE)
        self._door = threading.Lock()
        languages, spoken = list(build.settings.languages), build.settings.spoken
        if not build.board().people:
            for n in range(max(2 * len(spoken), SPEAKERS * len(spoken) // 8)):
                people.invite(
                    build, "speaker", spoken[n % len(spoken)], ("female", "male")[n // len(spoken) % 2]
                )
            for role, lang in [
                *(("reviewer", each) for each in languages),
                *(("listener", each) for each in spoken),
            ]:
                people.invite(build, role, lang)
        kinds = {"speaker": Speaker, "reviewer": Reviewer, "listener": Listener}
        self.members = [
            kinds[each.role](self, each.name, people.reissue(build, each.name), build.workspace.studio_url)
            for each in build.board().people.values()
        ]
        self.speakers = [each for each in self.members if isinstance(each, Speaker)]

    @contextmanager
    def working(self):
        threads = [threading.Thread(target=each.work, daemon=True) for each in self.members]
        self.going.set()
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self.over.set()
            self.going.set()
            for thread in threads:
                thread.join(90)

    @contextmanager
    def paused(self):
        self.going.clear()
        for _ in range(AT_ONCE):
            self.floor.acquire()
        try:
            yield
        finally:
            self.floor.release(AT_ONCE)
            self.going.set()

    @contextmanager
    def turn(self):
        self.going.wait()
        with self._door:  # Or whoever has just had a turn would get the next one too.
            self.floor.acquire()
        try:
            yield
        finally:
            self.floor.release()


class StandIn:
    def __init__(self, cast, name, invitation, studio):
        self.cast, self.name, self._invitation, self._studio = cast, name, invitation, studio
        self.rng = random.Random(f"{cast.seed} {name}")
        self.visitor = Visitor(f"{name}@ccfqa.invalid", "a stand-in's password")
        self._projects = []
        self.in_hand = []

    def errs(self, chance):
        return self.rng.random() < chance * self.cast.mishaps

    def work(self):
        idle = 0
        while not self.cast.over.is_set():
            try:
                with self.cast.turn():
                    self.in_hand = self.in_hand or self.look()
                    if busy := bool(self.in_hand):
                        self.do(self.in_hand.pop(0))
            except httpx.HTTPError:  # As a person would, they reload and go on.
                self.cast.errors += 1
                self._projects, self.in_hand, busy = [], [], False
            idle = 0 if busy else min(idle + 1, 3)
            self.cast.over.wait(IDLE_SECONDS * idle * self.rng.uniform(0.5, 1))

    def look(self):
        """From the project's list of tasks, which costs Label Studio less than asking for each next one."""
        self._projects = self._projects or self.visitor.accept(self._invitation)
        query = {
            "query": OPEN,
            "page_size": 30,
            "fields": "all",
            "include": "id,project,data,predictions,result",
        }
        pages = (
            self.visitor.http.get(f"{self._studio}/api/tasks/", params=query | {"project": p})
            for p in self._projects
        )
        return [task for page in pages for task in page.raise_for_status().json()["tasks"]]

    def do(self, task):
        if self.errs(0.01):
            self._submit(task, {"result": [], "was_cancelled": True})
        else:
            annotation = self._submit(task, {"result": filled(task, **self.decide(task))})
            self.cast.answers.append((task["project"], annotation))

    def _submit(self, task, body):
        reply = self.visitor.http.post(f"{self._studio}/api/tasks/{task['id']}/annotations/", json=body)
        return reply.raise_for_status().json()["id"]


class Reviewer(StandIn):
    def decide(self, task):
        data, form = task["data"], prefilled(task)
        if "very likely asks the same" in data["page"]:
            return {"choice": ["duplicate"]}
        if self.errs(0.02 if "categories" in data else 0.003):
            return {"choice": ["reject"]}
        if "languages" in data and self.errs(0.05):
            return {self.rng.choice(["retranslate", "native"]): [self.rng.choice(data["languages"])["alias"]]}
        if "answer" in form and self.errs(0.03):
            return {"choice": ["accept"], "aliases": f"alias {self.rng.randrange(10**6)}"}
        return {"choice": ["accept"]}


class Speaker(StandIn):
    def decide(self, task):
        pitch = (
            scripted.WRONGLY if self.errs(0.04) else scripted.UNCLEARLY if self.errs(0.02) else scripted.WELL
        )
        take = wav(utterance(0 if self.errs(0.005) else 0.2, self.rng.uniform(1, 3), pitch=pitch))
        if pitch == scripted.WRONGLY:
            self.cast.misread.add(hashlib.sha256(take).hexdigest())
        self.upload(task, take)
        return {}

    def upload(self, task, take):
        (link,) = find(r'src="(.*?)"', task["data"]["recorder"])
        started = time.perf_counter()
        reply = self.visitor.http.post(f"{link}/takes", content=take, headers={"X-Speaker": self.name})
        if reply.status_code != httpx.codes.CONFLICT:  # The sentence has changed, or gone to somebody else.
            reply.raise_for_status()
            self.cast.uploads.append(hashlib.sha256(take).hexdigest())
        return time.perf_counter() - started


class Listener(StandIn):
    def decide(self, task):
        (link,) = find(r'<audio[^>]* src="(.*?)"', task["data"]["page"])
        samples = audio.decode(self.visitor.http.get(link).raise_for_status().content).samples
        is_good = samples.std() > 0.01 and scripted.pitch(samples) != scripted.WRONGLY
        return {"choice": ["accept" if is_good else "rerecord"]}


def as_a_browser_records(seconds):
    with io.BytesIO() as buffer:
        with av.open(buffer, "w", "webm") as container:
            stream = container.add_stream("libopus", rate=48000, layout="mono")
            frame = av.AudioFrame.from_ndarray(
                utterance(seconds=seconds, rate=48000)[np.newaxis], "flt", "mono"
            )
            frame.sample_rate = 48000
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return buffer.getvalue()
