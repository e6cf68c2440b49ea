"""`ccfqa up` and the deployment, and what the build does about Label Studio's ways."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import httpx
import psutil
import pytest

from ccfqa.demo import voice
from ccfqa.demo.visitor import Visitor, filled, find
from ccfqa.languages import LANGUAGES
from ccfqa.ledger.facts import Decision, Hearing
from ccfqa.release.verify import problems
from ccfqa.services.process import free_ports
from ccfqa.stages import collect, people
from ccfqa.stages.queue import Queues
from tests.builders import Bench, cli, configure, released, row, shared, until
from tests.openai_double import code
from tests.servers import descendants, ports, started, status, up
from tests.tiny_models import small

pytestmark = pytest.mark.servers
TEXT_ONLY = {"languages": ["eng"], "spoken": []}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """A workspace that is up, with servers of its own."""
    bench = Bench(tmp_path_factory.mktemp("ours"), map(row, range(5)), benchmark=TEXT_ONLY, services=ports())
    with up(bench.root) as bench.process:
        yield bench


@pytest.fixture
def guest(ours, tmp_path, monkeypatch):
    """Another workspace, to which those servers are a team's own."""
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", ours.build.workspace.keys.studio_token)
    theirs = {
        "label_studio_url": ours.build.workspace.studio_url,
        "prefect_url": ours.build.workspace.prefect_api,
    }
    services = ports() | theirs | {"deployment": tmp_path.name}
    bench = Bench(tmp_path, map(row, range(5)), benchmark=TEXT_ONLY, services=services)
    bench.queues = Queues(bench.build)
    return bench


def prefect(bench, path, **body):
    """Its server answers 503 while its database is busy, and its own client then asks again too."""
    for _ in range(10):
        if (
            reply := httpx.post(f"{bench.build.workspace.prefect_api}/{path}", json=body, timeout=60)
        ).status_code != 503:
            break
    return reply.raise_for_status().json()


def reviewer(bench, name):
    visitor, (_, invitation) = (
        Visitor(f"{name}@example.org", "a long password"),
        people.invite(bench.build, "reviewer", "eng"),
    )
    english, _ = until(lambda: visitor.accept(invitation))
    return visitor, english


def test_the_deployment_waits_quietly_survives_a_kill_and_ends_in_a_release(ours):
    def run_deployment():
        command = [Path(sys.executable).with_name("prefect"), "deployment", "run", "build-ccfqa/default"]
        env = os.environ | {"PREFECT_HOME": str(ours.root / "users-own-prefect")}
        subprocess.run(command, cwd=ours.root, env=env, check=True, capture_output=True)

    def states():
        return sorted(run["state_type"] for run in prefect(ours, "flow_runs/filter"))

    visitor, project = reviewer(ours, "ann")
    run_deployment()
    until(
        lambda: (
            ("update queues", "COMPLETED")
            in {(r["name"], r["state_type"]) for r in prefect(ours, "task_runs/filter")}
        )
    )
    first = visitor.next_task(project)
    task_runs = prefect(ours, "task_runs/count")
    run_deployment()
    until(lambda: states() == ["FAILED", "RUNNING"])
    assert prefect(ours, "task_runs/count") == task_runs and status(ours.root)["state"] == "running"

    (flow,) = [
        child
        for child in descendants(ours.process)
        if "spawn_main" in " ".join(child.cmdline())
        and child.is_running()
        and any("build.lock" in f.path for f in child.open_files())
    ]
    flow.kill()
    visitor.submit(first)
    until(lambda: ours.cell(first["data"]["item"]).approved, 15)
    until(lambda: states() == ["CRASHED", "FAILED", "RUNNING"] and status(ours.root)["state"] == "running")

    with started(ours.root / "build.log", "build", cwd=ours.root) as build:
        until(lambda: "1 of 2 items complete" in (ours.root / "build.log").read_text())
        visitor.submit(visitor.next_task(project))
        assert build.wait(90) == 0
    assert (
        len(released(ours.root / "data/releases/1.0.0")) == 2 and len(ours.build.ledger.read(Decision)) == 2
    )
    until(lambda: states() == ["COMPLETED", "CRASHED", "FAILED"])
    assert 100 in [each["data"] for each in prefect(ours, "artifacts/filter") if each["type"] == "progress"]
    figures = [
        json.loads(each["data"]) for each in prefect(ours, "artifacts/filter") if each["key"] == "figures"
    ]
    assert any({"figure": "items complete", "value": "2 of 2"} in of_a_run for of_a_run in figures)
    assert list(ours.build.workspace.backups.glob("ledger-*.sqlite"))


def run_to_its_end(bench, flow, **parameters):
    name = f"{flow}/{bench.build.settings.services.deployment}"
    deployment = httpx.get(f"{bench.build.workspace.prefect_api}/deployments/name/{name}").json()
    run = prefect(bench, f"deployments/{deployment['id']}/create_flow_run", parameters=parameters)

    def ended():
        (found,) = prefect(bench, "flow_runs/filter", flow_runs={"id": {"any_": [run["id"]]}})
        return found["state_type"] in ("COMPLETED", "FAILED", "CRASHED") and found["state"]

    state = until(ended, 180)
    assert state["type"] == "COMPLETED", state["message"]


def test_the_publish_deployment_packs_the_newest_release(ours):
    ours.finish()
    run_to_its_end(ours, "publish-ccfqa", archive="out/release.zip")
    assert "1.0.0/test.jsonl" in zipfile.ZipFile(ours.root / "out/release.zip").namelist()


def test_the_evaluate_deployment_asks_judges_and_scores(ours, double):
    ours.finish()
    served = {"model": "tiny", "url": double.url}
    run_to_its_end(ours, "evaluate-ccfqa", job=served, judge=served)
    (scores,) = [each["data"] for each in prefect(ours, "artifacts/filter") if each["key"] == "scores"]
    assert "| QA | 1 |" in scores and len(double.asked("judge")) == 1
    assert (ours.root / "responses/tiny-1.0.0-test.html").exists()


def test_everything_listens_on_loopback_only_and_strangers_cannot_sign_up(ours):
    listening = [
        c.laddr for p in descendants(ours.process) for c in p.net_connections() if c.status == "LISTEN"
    ]
    assert len(listening) >= 3 and {address.ip for address in listening} == {"127.0.0.1"}
    studio = ours.build.workspace.studio_url
    with httpx.Client(base_url=studio) as stranger:
        stranger.get("/user/signup/")
        form = {
            "email": "x@example.org",
            "password": "a long password",
            "csrfmiddlewaretoken": stranger.cookies["csrftoken"],
        }
        assert stranger.post("/user/signup/", data=form).status_code == 403
    health = httpx.get(
        f"{ours.build.workspace.prefect_api}/health", headers={"Origin": "https://example.org"}
    )
    assert "access-control-allow-origin" not in health.headers
    assert (
        httpx.get(f"{ours.build.workspace.prefect_api}/admin/settings").json()["server"]["analytics_enabled"]
        is False
    )


def test_a_service_that_dies_is_started_again(ours):
    def recorders():
        return [
            p
            for p in descendants(ours.process)
            if p.status() != psutil.STATUS_ZOMBIE and p.cmdline()[1:3] == ["-m", "ccfqa.recorder"]
        ]

    (old,) = recorders()
    old.kill()
    until(lambda: recorders() not in ([], [old]), 30)


def test_a_busy_port_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        configure(tmp_path, services=ports() | {"label_studio_port": taken.getsockname()[1]})
        run = cli("up", cwd=tmp_path)
    assert run.returncode == 2 and "is in use" in run.stderr and "services.label_studio_port" in run.stderr


def test_on_a_teams_servers_a_hopeless_target_is_said_before_anybody_is_asked(guest):
    toml = guest.root / "ccfqa.toml"
    toml.write_text(toml.read_text().replace("\ntest = 1\n", "\ntest = 50\n"))
    run = cli("build", cwd=guest.root)
    assert run.returncode == 1 and "give 5 usable items, and the target is 51" in run.stderr
    assert "Starting Recorder." in run.stderr and not any(
        p.tasks for p in guest.build.studio.projects().values()
    )


def test_the_train_deployment_runs_the_whole_curriculum(guest, models):
    small(guest.root, models, services=guest.build.settings.services.model_dump())
    with up(guest.root):
        run_to_its_end(guest, "train-llm-sqa")
    assert (guest.root / "data/sqa/few-shot/model.safetensors").exists()


def test_up_resumes_an_unfinished_build(guest):
    guest.approve_all().build.ledger.set_note("run", {"started": 0})
    with up(guest.root):
        until(lambda: status(guest.root)["state"] == "frozen")


def exchange(bench):
    for _ in range(2):
        bench.settle()
        harvest = collect.fetch(bench.build, everything=True)
        collect.record(bench.build, harvest)
        bench.queues.apply(bench.queues.changes(harvest.projects))
    return bench.build.studio.projects()["english"]


def posted(bench):
    tasks = bench.build.studio._api.tasks.list(project=exchange(bench).id, fields="all").items
    return [task.model_dump() for task in tasks]


def submit(bench, task, skip=False, **fields):
    result = [] if skip else filled(task, **fields)
    return bench.build.studio._api.annotations.create(task["id"], result=result, was_cancelled=skip)


def test_a_deleted_project_or_task_is_rebuilt_with_only_what_is_still_open(guest):
    first, second = posted(guest)
    submit(guest, first)
    guest.build.studio._api.projects.delete(exchange(guest).id)
    (again,) = posted(guest)
    assert again["data"] == second["data"] and guest.cell(first["data"]["item"]).approved
    guest.build.studio._api.tasks.delete(again["id"])
    assert [task["data"] for task in posted(guest)] == [second["data"]]


def test_a_new_run_posts_nothing_twice_and_clears_what_was(guest):
    first, second = posted(guest)
    guest.build.studio.post(exchange(guest), [{"data": first["data"]}])
    guest.queues = Queues(guest.build)
    assert [task["id"] for task in posted(guest)] == [first["id"], second["id"]]


def test_a_skip_is_replaced_a_draft_is_no_decision_and_an_answered_task_stays_for_second_thoughts(guest):
    first, second = posted(guest)
    submit(guest, first, skip=True)
    token = {"Authorization": f"Token {guest.build.workspace.studio_token}"}
    draft = {"result": filled(second, choice=["reject"])}
    httpx.post(
        f"{guest.build.studio.url}/api/tasks/{second['id']}/drafts", json=draft, headers=token
    ).raise_for_status()
    kept, again = posted(guest)
    assert (kept["id"], again["data"]["item"]) == (second["id"], first["data"]["item"]) and len(
        guest.board.live
    ) == 2
    annotation = submit(guest, again)
    exchange(guest)
    guest.build.studio._api.annotations.update(annotation.id, result=filled(again, choice=["reject"]))
    exchange(guest)
    assert [d.choice for d in guest.build.ledger.read(Decision)] == ["skip", "accept", "reject"]
    assert guest.board.items[first["data"]["item"]].dropped


def test_a_task_answered_just_before_it_is_retired_is_spared(guest):
    first, second = posted(guest)
    submit(guest, first)
    guest.build.studio.delete_unanswered(
        guest.build.studio.projects()["english"], [first["id"], second["id"]]
    )
    assert list(guest.build.studio.keys(guest.build.studio.projects()["english"])) == [first["id"]]


def test_an_answer_whose_task_label_studio_died_before_dating_is_still_collected(ours, guest):
    first, second = posted(guest)
    submit(guest, first)
    exchange(guest)
    annotation = submit(guest, second)
    with sqlite3.connect(ours.root / ".ccfqa/label-studio/label_studio.sqlite3") as studio:
        torn = "UPDATE task SET updated_at = '2020-01-01 00:00:00', total_annotations = 0 WHERE id = ?"
        studio.execute(torn, [annotation.task])
    exchange(guest)
    assert guest.board.complete == 2


def test_a_ledger_restored_from_a_backup_collects_the_answers_that_it_missed(guest):
    guest.settle().build.ledger.copy_to(guest.root / "backup")
    for task in posted(guest):
        submit(guest, task)
    exchange(guest)
    for path in guest.root.glob("data/ledger*"):
        path.unlink()
    (guest.root / "backup").rename(guest.root / "data/ledger.sqlite")
    restored = Bench(guest.root, benchmark=TEXT_ONLY, services=guest.build.settings.services.model_dump())
    restored.queues = Queues(restored.build)
    assert exchange(restored).tasks == 2 and restored.board.complete == 2


def test_a_label_studio_that_is_away_is_waited_for(tmp_path):
    bench = Bench(tmp_path, services=ports())
    with bench.build.despite_outage("studio"):
        collect.fetch(bench.build)
    assert "Waiting for it" in status(tmp_path)["warnings"][0]


def on_the_same_servers(guest, rows, benchmark, speech):
    services = guest.build.settings.services.model_dump()
    return Bench(guest.root, rows, benchmark=benchmark, speech=speech, services=services).approve_all()


def test_dask_workers_gate_the_takes_even_if_one_is_killed(guest):
    script = "what is the capital of australia"
    rows = [row(n, question=f"{script} {code(str(n))}") for n in range(12)]
    address = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    speech = {"model": "tiny", "rule": "threshold", "max_error_rate": 5, "dask_scheduler": address}
    bench = on_the_same_servers(guest, rows, {"languages": ["eng"], "test": 11}, speech)
    speaker = bench.join()
    for item in bench.settle().board.chosen:
        bench.upload(speaker, item, voice.read_aloud(script, "eng", item))
    dask = [Path(sys.executable).with_name("dask")]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--port", address.rpartition(":")[2], *local]]
    commands += [[*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]] * 2
    cluster = [
        subprocess.Popen(command, cwd=guest.root, env=os.environ | {"OMP_NUM_THREADS": "1"})
        for command in commands
    ]
    try:
        with started(guest.root / "build.log", "build", cwd=guest.root) as build:
            # It has loaded PyTorch, so it is in the middle of a batch.
            victim = psutil.Process(cluster[1].pid)
            until(lambda: build.poll() or any("libtorch" in each.path for each in victim.memory_maps()), 120)
            victim.kill()
            assert build.wait(180) == 0
    finally:
        for process in cluster:
            process.kill()
    hearings = bench.build.ledger.read(Hearing)
    assert len(hearings) == 12 and all("capital" in each.evidence.recognised.transcript for each in hearings)


def test_human_voices_go_from_record_through_rerecord_to_a_release_in_all_eight_languages(guest):
    readings = [json.loads(line) for line in shared("speech/readings.jsonl").open()]
    good = {
        lang: [r for r in readings if r["lang"] == lang and not r["misread"] and len(r["text"]) > 9]
        for lang in LANGUAGES
    }
    item = {"index": 1, "label": "Art"} | {
        lang: {"question": good[lang][0]["text"], "answer": "X"} for lang in LANGUAGES
    }
    languages = {"languages": list(LANGUAGES), "spoken": list(LANGUAGES), "valid": 0}
    bench = on_the_same_servers(guest, [item], languages, {"model": "large-v3-turbo"})
    speaker, listener = (Visitor(f"{name}@example.org", "a long password") for name in ("voices", "ears"))
    with started(guest.root / "build.log", "build", cwd=guest.root) as build:
        until(lambda: bench.build.workspace.is_running("build"))
        invitations = {
            (role, lang): people.invite(bench.build, role, lang)
            for role in ("speaker", "listener")
            for lang in LANGUAGES
        }
        projects = {
            (role, lang): until(partial((speaker if role == "speaker" else listener).accept, link), 120)[0]
            for (role, lang), (_, link) in invitations.items()
        }
        # Each speaker reads another sentence first.
        takes = {lang: [good[lang][0], good[lang][1]] for lang in LANGUAGES}

        def work():
            for lang in LANGUAGES:
                if task := speaker.next_task(projects["speaker", lang]):
                    (link,) = find(r'src="(.*?)"', task["data"]["recorder"])
                    content = shared(f"speech/{takes[lang].pop()['audio']}").read_bytes()
                    headers = {"X-Speaker": invitations["speaker", lang][0]}
                    speaker.http.post(f"{link}/takes", content=content, headers=headers).raise_for_status()
                    speaker.submit(task)
                if task := listener.next_task(projects["listener", lang]):
                    listener.submit(task, choice=["rerecord" if takes[lang] else "accept"])
            return build.poll() is not None

        until(work, 300)
    assert (
        build.returncode == 0 and not any(takes.values()) and not problems(guest.root / "data/releases/1.0.0")
    )
