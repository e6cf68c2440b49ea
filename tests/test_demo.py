"""The whole flow, through the deployment and the real servers."""

import json
import sqlite3
import threading
from collections import Counter

import pytest

from ccfqa.ledger.facts import Decision, Take
from ccfqa.ledger.store import Ledger
from ccfqa.release.verify import problems
from tests.builders import cli, program, released, row, until, write_lines
from tests.servers import all_gone, descendants, started, status

pytestmark = pytest.mark.servers


def test_the_demo_shows_every_turn_of_a_build_even_beside_the_users_own_modules(tmp_path):
    for folder in (tmp_path, tmp_path / "flows"):
        folder.mkdir(exist_ok=True)
        for name in ("tasks.py", "__init__.py"):
            (folder / name).write_text("raise SystemExit('the user\\'s own module was imported')")
    run = cli("demo", "out", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    for turn in (
        "1 time-dependent",
        "The reviewer edits",
        "The reviewer rejects",
        "Whisper heard “Please close",
    ):
        assert turn in run.stderr
    release = tmp_path / "out/data/releases/1.0.0"
    rows = released(release).values()
    assert str(release) in run.stdout and cli("verify", release).returncode == 0
    assert run.stdout.split()[-1] == (tmp_path / "out/report.html").as_uri()
    assert len(rows) == 6 and all(each["synthetic"] and each["spa"]["audio"] for each in rows)
    assert "Нил Армстронг" in {each["rus"]["answer"] for each in rows}
    assert "Mexico" not in {each["eng"]["answer"] for each in rows}


def test_the_demo_refuses_a_real_workspace(bench):
    run = cli("demo", bench.root)
    assert run.returncode == 2 and "not an earlier demo" in run.stderr and not bench.build.synthetic


def test_a_build_killed_in_mid_run_goes_on_and_repeats_nothing(tmp_path, double):
    program("espeak-ng")
    asked = ["Who painted the Night Watch?", "Which river runs through Cairo?", "Where do polar bears live?"]
    source = write_lines(tmp_path / "rows.jsonl", [row(n, (), question=each) for n, each in enumerate(asked)])
    root, env = tmp_path / "out", {"OPENAI_BASE_URL": double.url}
    arguments = ["demo", root, "--source", source, "--items", 3, "--model", "base"]
    killed, in_flight = threading.Event(), []

    def stall_a_translation(name, data):
        if name == "translate" and "polar" in str(data) and not killed.is_set():
            in_flight.append(double.requests[-1])
            killed.wait(120)

    def kill_everything_when(condition, log):
        with started(tmp_path / log, *arguments, env=env) as process:
            until(lambda: condition() or process.poll() is not None, 400)
            children = descendants(process)
            (flow,) = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
            flow.kill()
            process.kill()
        until(lambda: all_gone(children), 30)

    double.intercept = stall_a_translation
    kill_everything_when(lambda: in_flight, "first.log")
    killed.set()
    assert status(root)["state"] == "stopped"
    ledger = Ledger(root / "data/ledger.sqlite")
    kill_everything_when(lambda: len(ledger.read(Take)) >= 2, "second.log")
    with started(tmp_path / "last.log", *arguments, env=env) as process:
        assert process.wait(400) == 0

    assert not problems(root / "data/releases/1.0.0") and len(released(root / "data/releases/1.0.0")) == 3
    repeats = Counter(json.dumps(body) for body in double.requests)
    # The stalled request, and at most one batch's worth that each kill may have caught on the wire.
    assert max(repeats.values()) == 2 and sum(repeats.values()) - len(repeats) <= 1 + 2 * 8
    assert len(repeats) == status(root)["llm"]["requests"]
    rechecks = Counter((d.item, d.lang) for d in ledger.read(Decision) if d.choice == "accept" and not d.take)
    assert len(rechecks) == 3 * 8 and set(rechecks.values()) == {1}
    with sqlite3.connect(root / ".ccfqa/label-studio/label_studio.sqlite3") as studio:
        answered = {str(id_) for (id_,) in studio.execute("SELECT id FROM task_completion")}
    # The ledger may have more: a task whose answer a kill tore in half is collected, and then retired.
    collected = Counter(answer.partition("@")[0] for answer in {d.answer for d in ledger.read(Decision)})
    assert answered <= collected.keys() and set(collected.values()) == {1}
