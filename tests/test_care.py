"""Backups, the doctor, and stored data of earlier and later formats."""

import json
import shutil
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from ccfqa.doctor import examine
from ccfqa.ledger.store import Ledger
from ccfqa.release.diff import diff
from ccfqa.release.verify import problems
from ccfqa.report import overview
from ccfqa.stages import amend, backup, people, select
from ccfqa.stages.backup import back_up
from ccfqa.stages.status import status
from tests.builders import Bench, cli, configure, gate_hearing, released, row, write_lines
from tests.servers import ports
from tests.test_release import contents

FORMAT_1 = Path(__file__).with_name("fixtures") / "format-1"


def test_each_backup_of_a_workspace_in_use_finishes_the_build_elsewhere(tmp_path):
    source = write_lines(tmp_path / "far/rows.jsonl", map(row, range(30)))
    chosen = {"test": 24, "sources": [str(source)]}
    bench = Bench(tmp_path / "live", benchmark=chosen).approve_all()
    (bench.root / "secrets.env").write_text("HF_TOKEN=a-secret\n")
    speaker, copies = bench.join(), []
    with ThreadPoolExecutor(1) as thread:
        recording = thread.submit(
            lambda: [bench.record(speaker, item) for item in bench.settle().board.chosen]
        )
        while not (recording.done() and recording.result()):
            copies.append(back_up(bench.build, tmp_path / f"copy-{len(copies)}"))
    shutil.rmtree(bench.root), shutil.rmtree(source.parent)
    for copy in {copies[0], copies[len(copies) // 2], copies[-1]}:
        assert b"a-secret" not in b"".join(contents(copy).values())
        restored = Bench(copy, benchmark=chosen)
        for _, cell in list(restored.board.at("gate")):
            gate_hearing(restored, cell.text.wording.question)
        amend.retire(restored.build, 1, "")
        assert len(released(restored.finish())) == 25


def test_a_voice_withdrawn_during_a_backup_is_not_in_it(bench, tmp_path_factory, monkeypatch):
    bench.finish()
    copy_file = backup.shutil.copy2

    def withdraw_after_the_first_take(source, target):
        copy_file(source, target)
        if "recordings" in source.parts:
            people.withdraw(bench.build, "speaker-eng-1")

    monkeypatch.setattr(backup.shutil, "copy2", withdraw_after_the_first_take)
    copy = back_up(bench.build, tmp_path_factory.mktemp("copy"))
    assert (
        not list((copy / "recordings").iterdir()) and "revoked" in problems(copy / "data/releases/1.0.0")[0]
    )


def test_a_backup_overwrites_nothing(bench):
    for place, said in [
        (bench.root / "data/copy", "inside what is to be copied"),
        (bench.root.parent, "not empty"),
    ]:
        assert said in cli("backup", place, cwd=bench.root).stderr


def test_the_newest_copy_of_the_ledger_knows_every_withdrawal_and_freeze(bench):
    for deed in (bench.finish, lambda: people.withdraw(bench.build, "speaker-eng-1")):
        deed()
        assert (
            Ledger(
                shutil.copy(max(bench.build.workspace.backups.glob("*.sqlite")), bench.root / deed.__name__)
            ).ends()
            == bench.build.ledger.ends()
        )


def test_a_ledger_that_forgot_a_release_never_takes_its_number(bench):
    (bench.root / "data/releases/1.0.0").mkdir(parents=True)
    assert bench.finish().name == "1.1.0"


def test_the_doctor_passes_a_sound_workspace(tmp_path, double):
    Bench(
        tmp_path, map(row, range(3)), speech={"model": "tiny"}, llm={"base_url": double.url}, services=ports()
    )
    run = cli("doctor", "--json", cwd=tmp_path)
    said = {each["check"]: each["said"] for each in map(json.loads, run.stdout.splitlines())}
    assert run.returncode == 0 and "gpt-4.1 should cost" in said["LLM"] and len(said) == 10


def test_the_doctor_names_every_fault_and_how_to_mend_it(bench, double, monkeypatch):
    bench.finish()
    shutil.rmtree(bench.root / "recordings/speaker-eng-1")
    (bench.root / "data/sources/notes.csv").write_text("question,reponse\n")
    double.models = {"other": None}
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(1, 1, 0))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        nowhere = f"http://127.0.0.1:{ports()['prefect_port']}"
        services = {
            "label_studio_url": nowhere,
            "prefect_port": taken.getsockname()[1],
            "recorder_public_url": "http://lab.invalid",
        }
        benchmark = {"license": "", "languages": ["eng", "yue"], "spoken": ["eng", "yue"], "test": 0}
        configure(
            bench.root,
            benchmark=benchmark,
            speech={"model": "tiny"},
            llm={"base_url": double.url},
            services=services,
        )
        found = {each.check: each.said for each in examine(bench.root) if not each.ok}
    for check, said in {
        "settings": "ccfqa retire", "ledger": "--rerecord", "sources": 'no "answer" column', "consent": "benchmark.license",
        "LLM": "llm.models", "Whisper": "does not know yue", "Prefect": "services.prefect_port",
        "Label Studio": "LABEL_STUDIO_API_KEY", "recorder": "HTTPS", "disk": "Make room",
    }.items():  # fmt: skip
        assert said in found[check]
    assert "ccfqa init" in cli("doctor", "--workspace", bench.root / "data").stdout


def test_an_address_with_a_password_is_refused_without_showing_it(bench):
    run = cli(
        "doctor",
        cwd=bench.root,
        env={"OPENAI_BASE_URL": "http://me:hunter2@127.0.0.1:1/v1", "HF_HUB_OFFLINE": "1"},
    )
    assert "OPENAI_BASE_URL: it holds a password" in run.stdout and "hunter2" not in run.stdout + run.stderr


def test_a_source_added_to_a_build_that_ran_dry_is_read(tmp_path):
    bench = Bench(tmp_path, [row(1)]).settle()
    select.watch_supply(bench.build)
    write_lines(tmp_path / "data/sources/more.jsonl", [row(2)])
    select.watch_supply(bench.build)
    assert len(bench.settle().board.live) == 2 and not bench.build.ledger.note("warning:supply")


def test_a_workspace_and_a_release_of_format_1_open_whole(tmp_path):
    root = shutil.copytree(FORMAT_1, tmp_path / "workspace")
    old = root / "data/releases/1.0.0"
    assert (
        not problems(old) and "Who founded" in overview.of_release(old, tmp_path / "report.html").read_text()
    )
    bench = Bench(root, benchmark={"test": 2})
    now = status(bench.build)
    assert (now.complete, now.approved, now.takes, now.rows["rejected"]) == (2, 3, 3, 1)
    changes = diff(old, bench.finish()).changes
    assert [(each.index, each.kind) for each in changes] == [(4, "added")]


def test_a_newer_format_is_refused_untouched(tmp_path):
    root = shutil.copytree(FORMAT_1, tmp_path / "workspace", copy_function=shutil.copyfile)
    with closing(sqlite3.connect(root / "data/ledger.sqlite")) as ledger:
        ledger.execute("PRAGMA user_version = 99")
    manifest = root / "data/releases/1.0.0/release.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 99'))
    before = contents(root)
    for command in (
        ["status"],
        ["build"],
        ["verify", "1.0.0"],
        ["report", "1.0.0"],
        ["diff", "1.0.0", "1.0.0"],
        ["publish", "--archive", "a.zip"],
        ["eval", "--python", "a:b"],
    ):
        run = cli(*command, cwd=root)
        assert run.returncode == 2 and "has format 99" in run.stderr
    assert contents(root) == before
