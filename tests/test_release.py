"""Freezing and verifying."""

import json
import shutil
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.release import write
from ccfqa.release.splits import assign_splits
from ccfqa.release.verify import problems
from ccfqa.stages import freeze, prepare
from tests.builders import Bench, cli, released, row


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_release_is_exactly_the_target_in_the_published_format(tmp_path):
    bench = Bench(tmp_path, map(row, range(9)), benchmark={"test": 3, "valid": 2, "reserve": 0.3})
    release = bench.finish()
    rows = released(release)
    assert Counter(each["split"] for each in rows.values()) == {"test": 3, "valid": 2}
    assert list(rows[1]) == ["index", "source", "eng", "fra", "spa", "label", "split"]
    assert rows[1]["fra"]["audio"] is None and rows[1]["source"] == "mkqa"
    heard = tmp_path / "recordings" / bench.cell().hearing.path
    assert (release / rows[1]["eng"]["audio"]).read_bytes() == heard.read_bytes()
    assert not problems(release) and b"example.org" not in b"".join(contents(release).values())
    if shutil.which("sha256sum"):
        assert subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=release).returncode == 0


def test_an_incomplete_build_is_refused_with_what_is_missing(bench):
    bench.approve_all()
    run = cli("freeze", "--workspace", bench.root)
    assert run.returncode == 1 and "2 eng cells are at the step “record”" in run.stderr


def test_the_same_ledger_gives_the_same_bytes_even_in_a_moved_workspace(bench, tmp_path_factory):
    before = contents(bench.finish())
    moved = shutil.copytree(bench.root, tmp_path_factory.mktemp("moved") / "copy")
    shutil.rmtree(moved / "data/releases")
    assert contents(freeze.freeze(Bench(moved).build)) == before


def test_a_freeze_that_dies_halfway_leaves_no_release_and_is_finished_by_the_next(bench, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(write.os, "sync", lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            bench.finish()
    assert not (bench.root / "data/releases/1.0.0").exists()
    release = freeze.freeze(bench.build)
    assert not problems(release) and list(release.parent.iterdir()) == [release]


def test_audio_that_the_gate_did_not_hear_is_never_released(bench):
    shutil.rmtree(bench.finish())
    (bench.root / "recordings" / bench.cell().hearing.path).write_bytes(b"something else")
    with pytest.raises(Wanting, match="not the audio that the gate heard"):
        freeze.freeze(bench.build)


def test_a_pilot_grows_into_a_larger_build_and_keeps_its_work(bench):
    pilot = bench.finish()
    before = contents(pilot)
    bigger = Bench(bench.root, benchmark={"test": 3, "valid": 2})
    assert [task.item.id for task in bigger.tasks("english")] == [3, 4, 5]
    release = bigger.finish()
    assert release.name == "1.1.0" and released(pilot).items() <= released(release).items()
    assert contents(pilot) == before
    with pytest.raises(CcfqaError, match="a split shrinks only"):
        prepare.check_splits(Bench(bench.root, benchmark={"test": 4, "valid": 1}).build)


def test_a_release_is_a_source_for_the_next_build(bench, tmp_path_factory):
    sources = [str(path) for path in bench.finish().glob("*.jsonl")]
    again = Bench(tmp_path_factory.mktemp("next"), benchmark={"sources": sources})
    assert len(released(again.finish())) == 2


def test_work_by_stand_ins_is_marked_on_every_row(bench):
    bench.build.ledger.set_note("synthetic", True)
    release = bench.finish()
    assert all(each["synthetic"] for each in released(release).values())
    assert "It is synthetic." in cli("verify", release).stdout


@given(st.lists(st.sampled_from("abcd"), min_size=1, max_size=60), st.floats(0, 1), st.integers())
def test_splits_have_their_sizes_and_are_stratified(categories, share, seed):
    test = round(share * len(categories))
    splits = assign_splits(
        dict(enumerate(categories)), {}, {"test": test, "valid": len(categories) - test}, seed
    )
    tested = Counter(categories[item] for item, split in splits.items() if split == "test")
    assert len(splits) == len(categories) and tested.total() == test
    assert all(
        abs(tested[name] - count * test / len(categories)) < 1 for name, count in Counter(categories).items()
    )


def rewrite(path, change):
    content = change(path.read_bytes())
    path.unlink()
    path.write_bytes(content)


def without_french(content):
    return json.dumps({key: value for key, value in json.loads(content).items() if key != "fra"}).encode()


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda r: rewrite(next(r.glob("eng/*")), lambda c: c[:-1] + b"x"), ".wav was altered"),
        (lambda r: rewrite(next(r.glob("eng/*")), lambda c: c[:500]), "not readable as 16 kHz mono WAV"),
        (lambda r: next(r.glob("eng/*")).unlink(), "has no eng clip"),
        (lambda r: (r / "eng/extra.wav").touch(), "eng/extra.wav does not belong"),
        (lambda r: (r / "SHA256SUMS").unlink(), "SHA256SUMS is missing"),
        (lambda r: (r / "valid.jsonl").unlink(), "valid.jsonl has 0 items instead of 1"),
        (lambda r: rewrite(r / "test.jsonl", without_french), "has no fra cell"),
        (lambda r: rewrite(r / "test.jsonl", lambda c: c[:20]), "test.jsonl, line 1"),
        (
            lambda r: rewrite(r / "test.jsonl", lambda _: (r / "valid.jsonl").read_bytes()),
            "has the same question",
        ),
    ],
)
def test_verify_names_the_damage(bench, damage, said):
    release = bench.finish()
    damage(release)
    assert said in "\n".join(problems(release))


def test_verify_exits_by_what_it_found(bench):
    release = bench.finish()
    assert cli("verify", release).returncode == 0
    (release / "notes.txt").touch()
    assert cli("verify", release).returncode == 1
    assert cli("verify", release / "nowhere").returncode == 2
    rewrite(release / "release.json", lambda content: content.replace(b'"format": 1', b'"format": 99'))
    assert "Upgrade ccfqa" in cli("verify", release).stderr
