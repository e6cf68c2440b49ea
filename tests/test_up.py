"""`ccfqa up` and the deployment, and what the build does about Label Studio's ways."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from ccfqa.demo.visitor import Visitor, filled
from ccfqa.ledger.facts import Decision
from ccfqa.stages import collect, people
from ccfqa.stages.queue import Queues
from tests.builders import Bench, cli, configure, released, row, until
from tests.servers import all_gone, descendants, ports, started, status, up

pytestmark = pytest.mark.servers
TEXT_ONLY = {"languages": ["eng"], "spoken": []}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """A workspace that is up, with servers of its own."""
    bench = Bench(tmp_path_factory.mktemp("ours"), map(row, range(5)), benchmark=TEXT_ONLY, services=ports())
    with up(bench.root) as bench.process:
        yield bench
        children = descendants(bench.process)
    assert bench.process.returncode == 0 and all_gone(children)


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
    return httpx.post(f"{bench.build.workspace.prefect_api}/{path}", json=body).raise_for_status().json()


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
    assert status(ours.root)["state"] == "stopped"

    with started(ours.root / "build.log", "build", cwd=ours.root) as build:
        visitor.submit(visitor.next_task(project))
        assert build.wait(90) == 0
    assert (
        len(released(ours.root / "data/releases/1.0.0")) == 2 and len(ours.build.ledger.read(Decision)) == 2
    )
    until(lambda: states() == ["COMPLETED", "CRASHED", "FAILED"])
    assert 100 in [each["data"] for each in prefect(ours, "artifacts/filter") if each["type"] == "progress"]
    assert list(ours.build.workspace.backups.glob("ledger-*.sqlite"))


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
