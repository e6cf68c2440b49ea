"""Small builders for test data, and a way to work a build by hand without any server."""

import io
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
import wave
from pathlib import Path

import numpy as np
import pytest

from ccfqa import settings
from ccfqa.demo.visitor import filled
from ccfqa.records import Difference, Recognised
from ccfqa.speech.compare import stretches
from ccfqa.speech.gate import hear
from ccfqa.stages import check, collect, freeze, gate, people, prepare, scan, select, share, takes, translate
from ccfqa.stages.build import Build
from ccfqa.stages.wanted import render, wanted
from ccfqa.studio.client import Annotation
from ccfqa.workspace import Workspace
from tests.openai_double import ASKS, code

SHARED = Path(__file__).parents[2] / "shared/data"
CCFQA = str(Path(sys.executable).with_name("ccfqa"))
_serial = itertools.count(1)


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"the reference data ({name}) is not beside this checkout")
    return SHARED / name


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def cli(*arguments, cwd=None, timeout=600, env=None):
    command, env = [CCFQA, *map(str, arguments)], os.environ | (env or {})
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=timeout, env=env)


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


def row(index, languages=("fra", "spa"), label="History", question=None, answer=None):
    """An item in the published format that no check objects to."""
    name, answer = code(f"q{index}"), answer or code(f"a{index}")
    cells = {lang: {"question": f"{ASKS[lang]} {name}?", "answer": answer} for lang in languages}
    english = {"question": question or f"Who founded {name}?", "answer": answer}
    return {"index": index, "source": "mkqa", "label": label, "eng": english, **cells}


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in rows))
    return path


def wav(samples, rate=16000, channels=1):
    with io.BytesIO() as buffer:
        with wave.open(buffer, "wb") as file:
            file.setparams((channels, 2, rate, 0, "NONE", ""))
            file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
        return buffer.getvalue()


def utterance(level=0.2, seconds=1.0, rate=16000, pause=0.5, pitch=220):
    """Sound with the shape of speech: syllables between two pauses. No two are the same."""
    at = np.arange(int(seconds * rate)) / rate
    voice = level * np.sin(2 * np.pi * pitch * at) * (0.6 + 0.4 * np.sin(2 * np.pi * 4 * at))
    voice = np.pad(voice, int(pause * rate))
    return (voice + np.random.default_rng(next(_serial)).normal(0, 5e-5, len(voice))).astype(np.float32)


class Hears:
    """A recogniser that hears what it is told to, and is sure of it."""

    batch = 1

    def __init__(self, transcript):
        self.transcript = transcript

    def recognise(self, clips, full_window=False):
        def differences(clip):
            places = stretches(clip.script, self.transcript, clip.language)
            return tuple(
                Difference(each.wanted, each.heard, each.edits + 3, ratio=20, doubt=0.01) for each in places
            )

        return [Recognised(self.transcript, differences(clip), doubt=0.01) for clip in clips]


def gate_hearing(bench, transcript):
    gate.gate(bench.build, lambda readings: hear(readings, Hears(transcript)), 1)


def configure(root, **sections):
    chosen = {
        "benchmark": {
            "languages": ["eng", "fra", "spa"], "spoken": ["eng"], "test": 1, "valid": 1, "reserve": 0,
            "license": "CC0-1.0",
        },
        "speech": {"spot_checks": 0},
    }  # fmt: skip
    for name, values in sections.items():
        chosen[name] = chosen.get(name, {}) | values
    workspace = Workspace.create(root)
    (root / "ccfqa.toml").write_text(settings.template(**chosen))
    return Workspace(workspace.root)


class Bench:
    """A build whose stages and people are driven one step at a time."""

    def __init__(self, root, rows=None, **sections):
        workspace = configure(root, **sections)
        if rows is not None:
            write_lines(root / "data/sources/rows.jsonl", rows)
        self.root = root
        self.build = Build(workspace)
        prepare.connect_llm(self.build)
        select.reconsider(self.build)
        scan.scan(self.build)

    @property
    def board(self):
        return self.build.board()

    def cell(self, item=1, lang="eng"):
        return self.board.items[item].cells[lang]

    def settle(self):
        """Does all the work that needs no person."""
        stages = [
            (check.is_due, check.check),
            (translate.is_due, translate.translate),
            (select.is_due, select.select),
        ]
        while work := next((work for is_due, work in stages if is_due(self.build)), None):
            work(self.build)
        share.share(self.build)
        return self

    def tasks(self, queue):
        self.settle()
        return sorted(wanted(self.build, self.board).get(queue, {}).values(), key=lambda each: each.item.id)

    def page(self, task):
        return render(self.build, task)["data"]["page"]

    def answer(self, task, by="ann", skip=False, revision=None, **fields):
        """Submits a task's form as it was prefilled, but for `fields`."""
        self.build.ledger.add(task.task)
        result = [] if skip else filled(render(self.build, task), **fields)
        annotation = Annotation(task.task.key, revision or str(next(_serial)), 1, skip, result)
        collect.record(self.build, collect.Harvest({}, [(task.task, annotation)], {1: f"{by}@example.org"}))

    def approve_all(self):
        queues = ["english", "back", *(f"recheck:{lang}" for lang in self.build.settings.languages)]
        while due := [task for queue in queues for task in self.tasks(queue)]:
            for task in due:
                category = {} if task.item.category else {"category": ["History"]}
                self.answer(task, choice=["accept"], **category)
        return self

    def join(self, role="speaker", lang="eng", gender="undisclosed", email=None):
        name, _ = people.invite(self.build, role, lang, gender)
        people.join(
            self.build,
            self.board.people[name],
            email or f"{name}@example.org",
            people.terms(self.build).version,
        )
        return name

    def upload(self, speaker, item=1, content=None):
        person = self.board.people[speaker]
        script = takes.script_id(self.cell(item, person.lang).text.wording.question)
        return takes.receive(self.build, person, item, script, content or wav(utterance()))

    def record(self, speaker, item=1, heard=None):
        self.upload(speaker, item)
        script = self.cell(item, self.board.people[speaker].lang).text.wording.question
        gate_hearing(self, heard or script)

    def finish(self):
        self.approve_all()
        for lang in self.build.settings.spoken:
            team = [
                p
                for p in self.board.people.values()
                if (p.role, p.lang, p.state) == ("speaker", lang, "active")
            ]
            if not team:
                self.join(lang=lang)
        self.settle()
        for item, cell in list(self.board.at("record")):
            self.record(cell.speaker, item.id)
        return freeze.freeze(self.build)


def released(folder):
    rows = [
        json.loads(line) | {"split": split}
        for split in ("test", "valid")
        for line in (folder / f"{split}.jsonl").open()
    ]
    return {each["index"]: each for each in rows}
