"""Takes, listeners and speakers."""

import time
from collections import Counter

import pytest

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.ledger.facts import Take
from ccfqa.records import Fault
from ccfqa.release.verify import problems
from ccfqa.stages import freeze, people, scripts, takes
from tests.builders import Bench, gate_hearing, released, row, utterance, wav


@pytest.fixture
def speaker(bench):
    return bench.approve_all().join()


def queue(bench, name):
    return [task.item.id for task in bench.tasks(f"record:{name}")]


def test_an_item_is_recorded_only_once_all_its_languages_are_approved(bench):
    speaker = bench.join()
    bench.answer(bench.tasks("english")[0])
    bench.answer(bench.tasks("recheck:fra")[0])
    assert queue(bench, speaker) == []
    with pytest.raises(takes.Refused):
        bench.upload(speaker)
    bench.answer(bench.tasks("recheck:spa")[0])
    assert queue(bench, speaker) == [1]


def test_the_reserve_is_recorded_only_when_it_is_needed(tmp_path):
    bench = Bench(
        tmp_path, map(row, range(5)), benchmark={"reserve": 0.5}, speech={"max_tries": 1}
    ).approve_all()
    speaker = bench.join()
    assert len(bench.board.live) == 3 and queue(bench, speaker) == [1, 2]
    bench.record(speaker, heard="something else")
    bench.answer(bench.tasks("listen:eng")[0], choice=["reject"])
    assert queue(bench, speaker) == [2, 3]


def test_a_flagged_take_goes_back_to_its_speaker_until_a_listener_decides(bench, speaker):
    keys = set()
    for _ in range(3):
        keys.add(bench.tasks(f"record:{speaker}")[0].task.key)
        bench.record(speaker, heard="nothing like it")
    assert len(keys) == 3 and queue(bench, speaker) == [2]
    bench.answer(bench.tasks("listen:eng")[0], choice=["rerecord"], note="Slower, please.")
    assert queue(bench, speaker) == [1, 2] and bench.cell().ruling.note == "Slower, please."
    bench.record(speaker, heard="nothing like it")
    bench.answer(bench.tasks("listen:eng")[0])
    assert bench.cell().step == "done"


def test_nobody_judges_their_own_take(tmp_path):
    bench = Bench(tmp_path, map(row, range(2)), speech={"spot_checks": 1}).approve_all()
    bench.record(bench.join(email="Sam@Example.org"))
    bench.answer(bench.tasks("listen:eng")[0], by="sam")
    bench.answer(bench.tasks("listen:eng")[0], by="ann")
    assert [decision.choice for decision in bench.cell().decisions[-2:]] == ["skip", "accept"]
    assert bench.cell().step == "done"


def test_originals_are_never_altered_and_a_double_submit_is_one_take(bench, speaker):
    content = wav(utterance(level=0.02, rate=44100), rate=44100)
    for _ in range(2):
        assert bench.upload(speaker, content=content) is None
    gate_hearing(bench, bench.cell().text.wording.question)
    (take,) = bench.build.ledger.read(Take)
    assert (bench.root / "recordings" / take.path).read_bytes() == content and bench.cell().step == "done"


def test_a_take_whose_file_is_gone_is_recorded_again(bench, speaker):
    bench.upload(speaker)
    (bench.root / "recordings" / bench.cell().take.path).unlink()
    gate_hearing(bench, "")
    assert (bench.cell().step, bench.cell().fault) == ("record", Fault.BROKEN)


def test_submit_with_no_take_brings_the_task_back(bench, speaker):
    task = bench.tasks(f"record:{speaker}")[0]
    bench.answer(task)
    again = bench.tasks(f"record:{speaker}")[0]
    assert again.item.id == 1 and again.task.key != task.task.key


def test_submitting_the_old_task_leaves_the_retakes_task_alone(bench, speaker):
    first = bench.tasks(f"record:{speaker}")[0]
    bench.record(speaker, heard="nothing like it")
    retake = bench.tasks(f"record:{speaker}")[0]
    bench.answer(first)
    assert bench.tasks(f"record:{speaker}")[0].task.key == retake.task.key


def test_a_report_of_wrong_text_goes_to_a_reviewer(bench, speaker):
    script = takes.script_id(bench.cell().text.wording.question)
    takes.report(bench.build, bench.board.people[speaker], 1, script, "A word is missing.")
    (task,) = bench.tasks("english")
    assert "A word is missing." in bench.page(task) and queue(bench, speaker) == [2]
    bench.answer(task, hint="Say it as in Latin.")
    assert queue(bench, speaker) == [1, 2] and bench.cell().hint == "Say it as in Latin."


def test_no_take_counts_without_consent_to_the_present_terms(bench, speaker):
    stranger, _ = people.invite(bench.build, "speaker", "eng")
    with pytest.raises(takes.Refused, match="has not agreed"):
        bench.upload(stranger)
    (bench.root / "consent.txt").write_text("New terms, under {license}.")
    with pytest.raises(takes.Refused, match="has not agreed"):
        bench.upload(speaker)


def test_the_licence_is_chosen_before_a_speaker_is_invited(tmp_path):
    with pytest.raises(CcfqaError, match=r"benchmark\.license"):
        Bench(tmp_path, benchmark={"license": ""}).join()


def test_a_voice_is_never_released_under_a_licence_that_it_did_not_agree_to(bench):
    bench.finish()
    bench = Bench(bench.root, benchmark={"license": "CC-BY-4.0"})
    with pytest.raises(Wanting, match="speaker-eng-1 has not agreed to the licence"):
        freeze.freeze(bench.build)
    people.join(bench.build, bench.board.people["speaker-eng-1"], "a@b.c", people.terms(bench.build).version)
    assert freeze.freeze(bench.build).name == "1.1.0"


def test_withdrawal_erases_takes_queues_their_cells_and_revokes_releases(bench):
    first = bench.finish()
    before = {path: path.read_bytes() for path in first.rglob("*.*")}
    assert people.withdraw(bench.build, "speaker-eng-1") == ["1.0.0"]
    assert not list((bench.root / "recordings").rglob("*.wav"))
    assert bench.build.ledger.sql("SELECT DISTINCT evidence FROM hearings") == [("{}",)]
    assert problems(first) == ["the release is revoked: speaker-eng-1 withdrew their voice."]
    assert before == {path: path.read_bytes() for path in first.rglob("*.*")}
    with pytest.raises(takes.Refused):
        bench.upload("speaker-eng-1")
    second = bench.finish()
    assert (
        second.name == "1.1.0" and not problems(second) and released(second).keys() == released(first).keys()
    )


@pytest.fixture
def twelve(tmp_path):
    return Bench(tmp_path, map(row, range(12)), benchmark={"test": 6, "valid": 6}).approve_all()


def loads(bench):
    return Counter(item.cells["eng"].speaker for item in bench.settle().board.live)


def test_work_is_balanced_by_gender_and_shared_again_as_people_come_and_go(twelve):
    she = twelve.join(gender="female")
    assert loads(twelve) == {she: 12}
    twelve.record(she)
    he, him = twelve.join(gender="male"), twelve.join(gender="male")
    assert loads(twelve) == {she: 6, he: 3, him: 3}
    before = queue(twelve, he)
    twelve.record(him, queue(twelve, him)[0])
    assert queue(twelve, he) == before
    people.set_state(twelve.build, him, "paused")
    assert loads(twelve) == {she: 6, he: 5, him: 1} and queue(twelve, him) == []


def test_a_speaker_who_goes_quiet_loses_their_queue_until_they_come_back(twelve, monkeypatch):
    busy, quiet = twelve.join(), twelve.join()
    mine = queue(twelve, busy)[0]
    people.set_state(twelve.build, busy, "paused")
    later = time.time() + 8 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(queue(twelve, quiet)) == 12, "the last speaker keeps the work"
    people.set_state(twelve.build, busy, "active")
    assert len(queue(twelve, busy)) == 12 and twelve.board.people[quiet].state == "idle"
    monkeypatch.undo()
    twelve.record(quiet, mine)
    assert loads(twelve) == {busy: 6, quiet: 6}


def test_a_skipped_sentence_goes_to_another_speaker(twelve):
    one, other = twelve.join(), twelve.join()
    task = twelve.tasks(f"record:{one}")[0]
    twelve.answer(task, skip=True)
    assert task.item.id in queue(twelve, other) and loads(twelve) == {one: 6, other: 6}


def test_studio_recordings_come_back_by_the_names_in_the_script(tmp_path):
    bench = Bench(tmp_path, [row(0, question="-5 is whose score?"), row(1)]).approve_all()
    speaker, folder = bench.join(), tmp_path / "studio"
    _, *lines = scripts.export(bench.build, speaker).splitlines()
    assert any(",'-5 is whose score?," in line for line in lines)
    good, broken = (line.split(",")[0] for line in lines)
    folder.mkdir()
    (folder / good.upper()).write_bytes(wav(utterance()))
    (folder / broken).write_bytes(b"not audio")
    (folder / "1-00000000.wav").write_bytes(wav(utterance()))
    (folder / "take two.wav").write_bytes(wav(utterance()))
    for said in ("imported", "imported before"):
        outcomes = {each.file: each.message for each in scripts.import_folder(bench.build, speaker, folder)}
        assert outcomes[good.upper()] == said and "not audio" in outcomes[broken]
        assert "has changed" in outcomes["1-00000000.wav"] and "not named" in outcomes["take two.wav"]
    assert len(bench.build.ledger.read(Take)) == 1
