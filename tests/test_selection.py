"""From source rows to items."""

import re
from collections import Counter

import pytest

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.ledger.facts import Screening
from ccfqa.records import Reason
from ccfqa.stages import prepare, scan, select
from ccfqa.stages.build import Build
from ccfqa.stages.status import status
from ccfqa.stages.wanted import render
from ccfqa.workspace import Workspace
from tests.builders import Bench, cli, configure, row, shared, write_lines
from tests.openai_double import completion


def questions(bench):
    return [item.english.wording.question for item in bench.settle().board.live]


def test_the_seed_alone_decides_the_selection(tmp_path):
    rows = [row(index) for index in range(50)]
    first, reordered = Bench(tmp_path / "a", rows), Bench(tmp_path / "b", rows[::-1])
    assert (
        questions(first)
        == questions(reordered)
        != questions(Bench(tmp_path / "c", rows, benchmark={"seed": 1}))
    )


def test_every_source_row_is_accounted_for(tmp_path):
    rows = [
        *map(row, range(5)),
        row(5, question="Who is the current mayor?"),
        row(6, answer="yes"),
        {"eng": 1},
    ]
    bench = Bench(tmp_path, rows)
    bench.answer(bench.tasks("english")[0], choice=["reject"])
    report = status(bench.settle().build)
    assert report.rows == {
        "in use": 2, "not needed": 2, "time-dependent": 1, "yes-or-no": 1, "malformed": 1, "rejected": 1,
    }  # fmt: skip
    assert any("rows.jsonl, line 8" in warning for warning in report.warnings)


def test_without_an_llm_a_shortfall_of_translations_is_said_and_a_key_mends_it(tmp_path, double):
    bench = Bench(tmp_path, [row(0), row(1, languages=["fra"]), row(2, languages=())]).settle()
    with pytest.raises(Wanting, match=r"give 1 usable items, and the target is 2\. 2 more would need an LLM"):
        select.require_enough(bench.build)
    assert len(Bench(tmp_path, llm={"base_url": double.url}).settle().board.live) == 2


def test_when_rejections_exhaust_the_sources_the_work_in_hand_is_finished_first(tmp_path):
    bench = Bench(tmp_path, [row(0), row(1)], benchmark={"spoken": []})
    bench.answer(bench.tasks("english")[0], choice=["reject"])
    select.watch_supply(bench.settle().build)
    assert "give 1 usable items" in status(bench.build).warnings[-1]
    with pytest.raises(Wanting):
        select.watch_supply(bench.approve_all().build)


def test_the_llm_sees_only_as_many_candidates_as_the_target_needs(tmp_path, double):
    rows = [row(index, label=None) for index in range(100)]
    double.intercept = lambda name, data: (
        {"verdict": "wrong"} if len(double.requests) == 1 else {"category": "Movies"}
    )
    bench = Bench(tmp_path, rows, benchmark={"valid": 0}, llm={"base_url": double.url}).settle()
    assert len(double.asked("select")) == 2
    assert status(bench.build).rows == {"in use": 1, "not needed": 98, "wrong": 1}
    screening = bench.build.ledger.read(Screening)[-1]
    assert screening.model == "gpt-4.1" and screening.prompt.startswith("select@")


def test_quotas_follow_the_published_proportions(tmp_path):
    rows = [row(index, label=["Math", "Movies", "History"][index % 3]) for index in range(30)]
    bench = Bench(tmp_path, rows).settle()
    assert Counter(item.category for item in bench.board.live) == {"Movies": 1, "History": 1}
    assert not status(bench.build).warnings


def test_a_category_that_falls_short_is_reported_and_filled_from_the_others(tmp_path):
    bench = Bench(tmp_path, [row(index, label="Movies") for index in range(5)]).settle()
    assert len(bench.board.live) == 2
    assert status(bench.build).warnings == [
        "The sources fall short of these categories' quotas: History by 1."
    ]


def test_sources_take_turns(tmp_path):
    write_lines(
        tmp_path / "data/sources/small.jsonl", [row(1000, question="Who founded Rome?", label="Movies")]
    )
    assert "Who founded Rome?" in questions(Bench(tmp_path, map(row, range(200))))


def test_a_source_is_read_deeper_when_its_pool_runs_dry(tmp_path, monkeypatch):
    rows = [row(index, label=None) for index in range(20)]
    whole = questions(Bench(tmp_path / "a", rows, benchmark={"test": 9}))
    monkeypatch.setattr(scan, "POOL", 3)
    assert questions(Bench(tmp_path / "b", rows, benchmark={"test": 9})) == whole


def test_a_source_that_grows_adds_only_its_new_rows(tmp_path):
    Bench(tmp_path, [row(0)]).settle()
    bench = Bench(tmp_path, [row(0), row(1)]).settle()
    assert len(bench.board.items) == 2 and status(bench.build).rows == {"in use": 2, "not needed": 0}


def test_a_question_that_repeats_another_is_dropped_unseen(tmp_path):
    rows = [row(0, question="Who founded Rome?"), row(1, question="who founded rome")]
    bench = Bench(tmp_path, rows)
    assert len(bench.tasks("english")) == 1 and bench.board.items[2].dropped == Reason.DUPLICATE


def test_a_paraphrase_is_held_for_a_person_before_it_is_translated(tmp_path, double):
    asked = [
        "Who painted the ceiling of the Sistine Chapel?",
        "Which artist decorated the Sistine Chapel's ceiling?",
    ]
    rows = [row(index, (), question=question, answer="Michelangelo") for index, question in enumerate(asked)]
    bench = Bench(tmp_path, rows, llm={"base_url": double.url})
    _, suspect = bench.tasks("english")
    assert "Item 1 very likely asks the same fact" in bench.page(suspect)
    (prefill,) = render(bench.build, suspect)["predictions"]
    assert "choice" not in {region["from_name"] for region in prefill["result"]}
    bench.answer(suspect, choice=["duplicate"])
    assert bench.settle().board.items[2].dropped == Reason.DUPLICATE and not double.asked("translate")


def test_an_item_that_the_llm_will_not_translate_is_replaced(llm_bench, double):
    first, second = llm_bench.tasks("english")
    bad = first.item.english.wording.question
    cut_off = completion('{"fra": ', finish_reason="length")
    double.intercept = lambda name, data: cut_off if name == "translate" and bad in str(data) else None
    llm_bench.answer(first)
    llm_bench.answer(second)
    assert [task.item.id for task in llm_bench.tasks("back")] == [2]
    assert llm_bench.board.items[1].dropped == Reason.LLM_FAILED and len(llm_bench.board.live) == 2


def test_back_translation_sees_one_cell_and_never_the_english(llm_bench, double):
    english = llm_bench.approve_all().cell().text.wording.question
    asked = double.asked("back-translate")
    assert len(asked) == 4 and all(set(data) == {"language", "question", "answer"} for data in asked)
    assert english not in str(asked) and 0 < llm_bench.cell(1, "fra").check.chrf < 100


def test_one_request_asks_for_just_the_missing_languages(tmp_path, double):
    Bench(tmp_path, [row(0, ["fra"])], benchmark={"valid": 0}, llm={"base_url": double.url}).approve_all()
    (body,) = [
        body for body in double.requests if body["response_format"]["json_schema"]["name"] == "translate"
    ]
    assert list(body["response_format"]["json_schema"]["schema"]["properties"]) == ["spa"]


def test_a_ninth_language_is_configuration(tmp_path, double):
    bench = Bench(tmp_path, [row(0), row(1)], llm={"base_url": double.url})
    bench.finish()
    toml = (
        (tmp_path / "ccfqa.toml").read_text().replace('\nlanguages = ["eng",', '\nlanguages = ["deu", "eng",')
    )
    (tmp_path / "ccfqa.toml").write_text(toml + '[language.deu]\nname = "German"\ntag = "de"\n')
    bench.build = Build(Workspace(tmp_path))
    prepare.connect_llm(bench.build)
    assert '"deu":{"audio":null,"question":"was ist' in (bench.finish() / "test.jsonl").read_text()


def test_a_second_run_of_an_unchanged_build_asks_the_llm_nothing(llm_bench, double):
    release, asked = llm_bench.finish(), len(double.requests)
    assert Bench(llm_bench.root, llm={"base_url": double.url}).finish() == release
    assert len(double.requests) == asked


def test_a_build_never_switches_its_model_silently(llm_bench, double):
    text = llm_bench.approve_all().cell(1, "fra").text
    double.models["gpt-4.1"] = "2020-01-14"
    with pytest.raises(CcfqaError, match=r"does not serve gpt-4\.1\. Put one .* gpt-6-luna"):
        Bench(llm_bench.root, llm={"base_url": double.url})
    with pytest.raises(CcfqaError, match=r"translates with gpt-4\.1, and OPENAI_API_KEY is not set"):
        Bench(llm_bench.root)
    chosen = {"base_url": double.url, "models": [{"name": "gpt-6-luna"}]}
    bench = Bench(llm_bench.root, benchmark={"test": 2}, llm=chosen).approve_all()
    assert bench.cell(1, "fra").text == text and text.author == "gpt-4.1"
    assert bench.cell(3, "fra").text.author == "gpt-6-luna"


def test_the_mooccubex_sample_gets_through_selection_and_translation(tmp_path, double):
    chosen = {"sources": [str(shared("mooccubex/problem.sample.jsonl"))], "test": 10, "valid": 10}
    chosen["languages"] = ["cmn", "eng", "fra", "jpn", "kor", "rus", "spa", "yue"]
    bench = Bench(tmp_path, benchmark=chosen, llm={"base_url": double.url}).approve_all()
    assert sum(item.approved for item in bench.board.live) == 20
    assert sum(status(bench.build).rows.values()) == 70
    assert any(not data["original"]["question"].isascii() for data in double.asked("translate"))


def test_the_estimate_spends_nothing_and_grows_with_the_target(tmp_path, double):
    def dollars(items):
        configure(tmp_path, benchmark={"test": items}, llm={"base_url": double.url})
        return float(re.search(r"about \$([\d.]+)", cli("build", "--estimate", cwd=tmp_path).stdout)[1])

    assert dollars(1000) == pytest.approx(10 * dollars(100), rel=0.05) and dollars(100) > 0
    assert not double.requests
