"""Settings, secrets, the ledger's file, and the commands that only read."""

import json
import re
import sqlite3
from pathlib import Path

import pytest

from ccfqa import settings
from ccfqa.errors import CcfqaError
from ccfqa.ledger import snapshots
from ccfqa.ledger.facts import Item, Person
from ccfqa.ledger.store import Ledger
from ccfqa.stages import prepare
from ccfqa.stages.build import Build
from ccfqa.workspace import Workspace
from tests.builders import cli


def test_the_defaults_are_the_papers_and_the_template_shows_them(tmp_path):
    assert cli("init", tmp_path).returncode == 0
    defaults = Workspace(tmp_path).settings
    assert (defaults.splits, len(defaults.spoken), len(defaults.weights)) == (
        {"test": 1000, "valid": 800},
        8,
        20,
    )
    assert (defaults.speech.model, defaults.llm.models[0].name) == ("large-v3", "gpt-4.1")
    toml = tmp_path / "ccfqa.toml"
    toml.write_text("\ufeff" + re.sub(r"(?m)^#(?!spoken|pass_|rerecord_)(?=\w)", "", toml.read_text()))
    assert Workspace(tmp_path).settings.model_dump() == defaults.model_dump()


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "ccfqa.toml").write_text("[benchmark]\ntest = 5\n")
    assert Workspace.create(tmp_path).settings.benchmark.test == 5


def test_every_setting_is_in_the_docs():
    docs = (Path(__file__).parents[1] / "docs/settings.md").read_text()
    assert not [
        name
        for section in settings.SECTIONS.values()
        for name in section.model_fields
        if f"`{name}`" not in docs
    ]


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ("[speech]\nmax_trys = 2", r"speech\.max_trys is not a setting\. Did you mean speech\.max_tries\?"),
        ("seed = 2", r"Did you mean benchmark\.seed\?"),
        ("[llm]\napi_key = 'sk-123456'", "Secrets go in secrets.env"),
        ("[benchmark]\ntest = -1", r"benchmark\.test: Input should be greater"),
        ("[benchmark]\nlanguages = ['eng', 'deu']", r"Add \[language\.deu\]"),
        ("[benchmark]\nlanguages = ['fra']", "the pivot"),
        ("[benchmark]\nlanguages = ['eng']\nspoken = ['fra']", r"benchmark\.spoken has"),
        ("[language.deu]\nname = 'German'\ntag = 'de'\nscript = 'Germanic'", "not a Unicode script"),
        ("[services]\nprefect_url = 'example.org'", "has to start with http"),
        ("[benchmark\n", "not valid TOML.*line 1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, toml, said):
    (tmp_path / "ccfqa.toml").write_text(toml)
    with pytest.raises(CcfqaError, match=said) as raised:
        Workspace(tmp_path)
    assert "sk-123456" not in str(raised.value)


def test_secrets_come_from_a_file_only_if_others_cannot_read_it(tmp_path):
    workspace = Workspace.create(tmp_path)
    (tmp_path / "secrets.env").write_text("OPENAI_API_KEY=sk-$1\n")
    assert workspace.secret("OPENAI_API_KEY") == "sk-$1"
    (tmp_path / "secrets.env").chmod(0o644)
    with pytest.raises(CcfqaError, match="chmod 600"):
        workspace.secret("OPENAI_API_KEY")


def test_pointing_prefects_cli_at_our_own_server_does_not_make_it_a_teams(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", "http://localhost:4200/api/")
    assert not Workspace.create(tmp_path).teams_prefect


def test_two_runs_never_work_on_one_workspace(bench):
    second = Build(Workspace(bench.root))
    with (
        prepare.running(bench.build),
        pytest.raises(CcfqaError, match="Another run"),
        prepare.running(second),
    ):
        pass
    assert not prepare.is_unfinished(second)


def test_status_says_who_is_waited_for(bench):
    bench.answer(bench.tasks("english")[0])
    bench.settle()
    status = json.loads(cli("--workspace", bench.root, "status", "--json").stdout)
    assert [(wait["who"], wait["cells"]) for wait in status["waiting_for"]] == [
        (f"a reviewer of {lang}", 1) for lang in ("eng", "fra", "spa")
    ]
    assert status["last_collected"] and status["cells"]["fra"]["wait"] == 1
    bench.approve_all()
    assert re.search(
        r"a speaker of eng \(invite one\) +record eng +2", cli("status", cwd=bench.root / "data").stdout
    )


def test_a_command_outside_a_workspace_says_how_to_make_one(tmp_path):
    run = cli("status", cwd=tmp_path)
    assert run.returncode == 2 and "ccfqa init" in run.stderr and not list(tmp_path.iterdir())


def test_a_ledger_of_a_newer_format_is_refused_untouched(tmp_path):
    with sqlite3.connect(tmp_path / "ledger") as db:
        db.execute("PRAGMA user_version=99")
    before = (tmp_path / "ledger").read_bytes()
    with pytest.raises(CcfqaError, match="Upgrade ccfqa"):
        Ledger(tmp_path / "ledger")
    assert (tmp_path / "ledger").read_bytes() == before


def test_a_failed_transaction_leaves_nothing(tmp_path):
    ledger = Ledger(tmp_path / "ledger")
    with pytest.raises(sqlite3.IntegrityError), ledger.transaction():
        ledger.add(Person(person="a", role="speaker", lang="eng", gender="other"))
        ledger.add(Item(screening=404, category=None))
    assert ledger.read(Person) == []


def test_backups_rotate_and_open_whole(bench):
    folder = bench.approve_all().build.workspace.backups
    for hours in range(0, 24 * 10, 6):
        snapshots.take(bench.build.ledger, folder, hours * 3600)
    copies = sorted(folder.glob("[!.]*"))
    assert len(copies) == snapshots.DAYS + snapshots.RECENT - 1
    assert Ledger(copies[-1]).read(Item) == bench.build.ledger.read(Item)
