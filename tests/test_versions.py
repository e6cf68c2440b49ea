"""Corrections after a freeze, the versions that they make, and what a release says of itself."""

import json
import shutil

import pytest
import yaml

from ccfqa.errors import CcfqaError
from ccfqa.ledger.facts import Decision, Take
from ccfqa.release import provenance
from ccfqa.release.diff import diff
from ccfqa.release.verify import problems
from ccfqa.speech import audio
from ccfqa.stages import amend, freeze, people, prepare
from tests.builders import Bench, cli, program, released, row
from tests.test_release import contents


def test_a_correction_and_a_retirement_repeat_only_their_own_work_and_diff_shows_exactly_that(tmp_path):
    sizes = {"test": 2, "valid": 2, "spoken": ["eng", "fra"]}
    bench = Bench(tmp_path, map(row, range(8)), benchmark=sizes)
    before, ends = released(bench.finish()), bench.build.ledger.ends()
    assert cli("correct", 1, "fra", "--question", "Qui a fondé Lyon ?", cwd=tmp_path).returncode == 0
    assert cli("retire", 2, "--yes", cwd=tmp_path).returncode == 0
    assert "not complete" in cli("freeze", cwd=tmp_path).stderr

    after = released(bench.finish())
    new = {(1, "fra"), (5, "eng"), (5, "fra")}
    decisions, takes = (
        bench.build.ledger.read(kind, "id > ?", ends[kind.table]) for kind in (Decision, Take)
    )
    assert sorted((each.item, each.lang) for each in takes) == sorted(new)
    assert sorted((each.item, each.lang) for each in decisions) == sorted(new | {(5, "spa")})
    assert after[5]["split"] == before[2]["split"] and (after[3], after[4]) == (before[3], before[4])

    found = json.loads(cli("diff", "1.0.0", "1.1.0", "--json", cwd=tmp_path).stdout)
    assert [(each["index"], each["lang"], each["kind"]) for each in found["changes"]] == [
        (1, "fra", "audio"), (1, "fra", "question"), (2, "*", "removed"), (5, "*", "added"),
    ]  # fmt: skip
    assert sorted(index for each in found["comparable"].values() for index in each["unchanged"]) == [3, 4]
    assert not found["comparable"][before[1]["split"]]["text"] and found["related"]
    said = cli("diff", "1.0.0", "1.1.0", cwd=tmp_path).stdout
    assert f"item 1 fra question: “{before[1]['fra']['question']}” → “Qui a fondé Lyon ?”" in said


def test_a_new_take_leaves_text_scores_comparable(bench):
    first = bench.finish()
    amend.rerecord(bench.build, 1, "eng", "A door slams.")
    assert bench.cell().step == "record" and bench.cell().ruling.note == "A door slams."
    found = diff(first, bench.finish())
    touched = released(first)[1]["split"]
    assert [change.kind for change in found.changes] == ["audio"]
    assert {split: (c.text, c.speech) for split, c in found.comparable.items()} == {
        split: (True, split != touched) for split in ("test", "valid")
    }


def test_a_corrected_answer_costs_no_take_and_loses_the_old_answers_aliases(tmp_path):
    rows = [row(n) | {"eng": row(n)["eng"] | {"aliases": ["Old"]}} for n in range(2)]
    bench = Bench(tmp_path, rows)
    bench.finish()
    amend.correct(bench.build, 1, "eng", None, "Romulus", None)
    assert "A maintainer corrected this" in bench.page(bench.tasks("english")[0])
    cell = released(bench.finish())[1]["eng"]
    assert (cell["answer"], cell["aliases"], len(bench.build.ledger.read(Take))) == ("Romulus", [], 2)


def test_with_no_replacement_a_split_may_shrink_by_what_was_retired(tmp_path):
    bench = Bench(tmp_path, map(row, range(3)), benchmark={"test": 2})
    tested = next(index for index, each in released(bench.finish()).items() if each["split"] == "test")
    amend.retire(bench.build, tested, "")
    smaller = Bench(tmp_path)
    prepare.check_splits(smaller.build)
    assert sorted(each["split"] for each in released(smaller.finish()).values()) == ["test", "valid"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((99, "eng", "Who?", None), "no item 99"),
        ((1, "deu", "Wer?", None), 'no "deu" text'),
        ((1, "eng", " ", None), "need words"),
        ((1, "eng", None, None), "already reads so"),
    ],
)
def test_a_correction_that_makes_no_sense_is_refused(bench, arguments, said):
    with pytest.raises(CcfqaError, match=said):
        amend.correct(bench.approve_all().build, *arguments, None)


def test_a_release_is_written_again_byte_for_byte_whatever_happened_since(bench):
    release = bench.finish()
    before = contents(release)
    shutil.rmtree(release)
    amend.recheck(bench.build, 1, "fra", "")
    later = Bench(bench.root, speech={"rule": "threshold", "max_error_rate": 0}).approve_all()
    assert contents(freeze.freeze(later.build)) == before


def test_a_speaker_with_no_clip_in_a_release_leaves_no_trace_in_it(bench):
    failed = bench.approve_all().join()
    bench.settle().record(failed, heard="Something else altogether was read out")
    people.set_state(bench.build, failed, "paused")
    release = bench.finish()
    before = contents(release)
    people.withdraw(bench.build, failed)
    shutil.rmtree(release)
    assert contents(freeze.freeze(Bench(bench.root).build)) == before and not problems(release)
    assert failed.encode() not in b"".join(before.values())


def test_datasets_loads_each_language_and_decodes_a_clip(bench, tmp_path):
    import datasets

    program("ffmpeg")
    release = bench.finish()
    english, french = (
        datasets.load_dataset(str(release), lang, cache_dir=tmp_path / "hf") for lang in ("eng", "fra")
    )
    assert {name: len(split) for name, split in english.items()} == {"test": 1, "validation": 1}
    loaded = english["test"][0]
    expected = released(release)[loaded["index"]]
    assert french["test"][0]["question"] == expected["fra"]["question"] and not problems(release)
    clip = audio.decode((release / expected["eng"]["audio"]).read_bytes()).samples
    assert loaded["audio"].get_all_samples().data[0].numpy() == pytest.approx(clip, abs=1e-4)


@pytest.fixture
def eventful(llm_bench):
    """An edit with a private note, a misreading, and a speaker of each gender."""
    first, _ = llm_bench.tasks("english")
    llm_bench.answer(first, question="Who founded the city of Rome?", note="Call Ann on 555-0100")
    llm_bench.approve_all()
    llm_bench.join(gender="female"), llm_bench.join(gender="male")
    llm_bench.settle().record(llm_bench.cell().speaker, heard="My name is Ann Example and I live here")
    llm_bench.record(llm_bench.cell().speaker, heard="Who founded the city of Roam")
    if llm_bench.cell().step != "done":
        amend.rerecord(llm_bench.build, 1, "eng", "")
    return llm_bench.finish()


def test_provenance_tells_every_step_and_nothing_private(eventful):
    record = provenance.read(eventful)[0]
    english, french = record.cells["eng"], record.cells["fra"].texts[-1]
    assert (record.source.file, record.source.selected_by) == ("rows.jsonl", "gpt-4.1")
    assert [text.origin for text in english.texts] == ["source", "edit"]
    assert [said.choice for said in english.texts[0].decisions] == ["edit"]
    assert english.takes[0].verdict == "rerecord" and english.takes[-1].speaker == english.clip.speaker
    assert (french.author, french.decisions[0].choice) == ("gpt-4.1", "accept") and french.back
    everything = b"".join(contents(eventful).values())
    assert not [secret for secret in (b"555-0100", b"Ann Example", b"example.org") if secret in everything]


def test_the_card_states_the_facts(eventful):
    _, front, card = (eventful / "README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front)["license"] == "cc0-1.0"
    canary = json.loads((eventful / "release.json").read_text())["about"]["canary"]
    for fact in (
        "| eng | English | 2 | 0.00 | 1 female, 1 male |",
        "| humanities | History | 1 | 1 |",
        "| in use | 2 |\n| not needed | 3 |",
        "| text | gpt-4.1 | translate@",
        "Translate a factual question",
        "CC BY-SA 3.0 | MKQA",
        "under the licence CC0-1.0. Anybody",
        canary,
    ):
        assert fact in card


def test_the_cards_error_rate_is_pooled_over_words(tmp_path):
    questions = ["Who founded Rome?", "In which year did the first human being walk on the Moon?"]
    rows = [row(n, question=each) for n, each in enumerate(questions)]
    bench = Bench(tmp_path, rows, speech={"rule": "threshold", "max_error_rate": 1}).approve_all()
    speaker = bench.join()
    for item in bench.settle().board.chosen:
        bench.record(speaker, item, bench.cell(item).text.wording.question.replace("Rome", "Paris"))
    assert f"| 1 undisclosed | {100 / 15:.1f} |" in (bench.finish() / "README.md").read_text()


def test_a_maintainers_words_stay_text_in_the_card_and_a_new_credit_is_a_new_version(bench):
    bench.finish()
    credit = {"rows.jsonl": {"license": "A | B", "credit": "<script>[x](y)"}}
    release = Bench(bench.root, source=credit, benchmark={"name": "a: *b*"}).finish()
    _, front, card = (release / "README.md").read_text().split("---\n", 2)
    assert release.name == "1.1.0" and yaml.safe_load(front)["pretty_name"] == "a: *b*"
    assert r"| rows.jsonl | A \| B | \<script\>\[x\](y) |" in card
