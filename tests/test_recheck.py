"""What people's answers do to an item's text."""

import json

import pytest

from ccfqa.ledger.facts import Decision
from ccfqa.records import Reason, Wording
from ccfqa.stages import takes
from tests.builders import Bench, row
from tests.openai_double import completion


def test_nobody_sees_a_translation_before_the_english_is_approved(llm_bench, double):
    first, _ = llm_bench.tasks("english")
    assert not llm_bench.tasks("back") and not double.asked("translate")
    llm_bench.answer(first)
    assert [task.item.id for task in llm_bench.tasks("back")] == [1]


def test_a_rejected_item_is_replaced_by_the_next_candidate(bench):
    bench.answer(bench.tasks("english")[0], choice=["reject"])
    assert [task.item.id for task in bench.tasks("english")] == [2, 3]
    assert bench.board.items[1].dropped == Reason.REJECTED


def test_rejecting_one_translation_drops_the_whole_item(bench):
    bench.answer(bench.tasks("english")[0])
    bench.answer(bench.tasks("recheck:fra")[0], choice=["reject"])
    assert bench.board.items[1].dropped and not bench.tasks("recheck:spa")


def test_an_edit_is_its_authors_approval(bench):
    bench.answer(bench.tasks("english")[0])
    bench.answer(bench.tasks("recheck:fra")[0], question="Qui  a fondé la ville ?", aliases="Rémus | Romulus")
    assert not bench.tasks("recheck:fra")
    wording = bench.cell(1, "fra").text.wording
    assert (wording.question, wording.aliases) == ("Qui a fondé la ville ?", ("Rémus", "Romulus"))
    assert bench.cell(1, "fra").approved


def test_an_edit_that_brings_a_new_finding_is_looked_at_again(bench):
    bench.answer(bench.tasks("english")[0], question="Who founded Rome, Romulus?", answer="Romulus")
    again = bench.tasks("english")[0]
    assert again.item.id == 1 and "gives its answer away" in bench.page(again)
    bench.answer(again)
    assert bench.cell().approved


def test_a_reviewer_sets_the_category_when_nothing_else_can(tmp_path):
    bench = Bench(tmp_path, [row(index, label=None) for index in range(2)])
    bench.answer(bench.tasks("english")[0])
    assert not bench.cell().approved
    bench.answer(bench.tasks("english")[0], category=["Music"])
    assert bench.cell().approved and bench.board.items[1].category == "Music"


@pytest.mark.parametrize("how", [{"skip": True}, {"question": " "}, {"choice": ["nonsense"]}])
def test_an_answer_that_decides_nothing_brings_a_new_task(bench, how):
    task = bench.tasks("english")[0]
    bench.answer(task, **how)
    again = bench.tasks("english")[0]
    assert again.item.id == 1 and again.task.key != task.task.key
    assert bench.cell().text == task.cells[0].text


def test_a_changed_mind_replaces_the_earlier_answer(bench):
    task = bench.tasks("english")[0]
    bench.answer(task, choice=["reject"])
    bench.answer(task)
    assert not bench.board.items[1].dropped and bench.cell().approved


def test_a_reviewer_can_mend_or_take_back_their_own_edit(bench):
    task = bench.tasks("english")[0]
    bench.answer(task, question="Who foundd Rome?")
    bench.answer(task, question="Who founded Rome?")
    assert bench.settle().cell().text.wording.question == "Who founded Rome?"
    bench.answer(task)
    assert bench.settle().cell().text.wording == task.cells[0].text.wording and bench.cell().approved
    bench.answer(task, choice=["reject"])
    assert bench.board.items[1].dropped


@pytest.mark.parametrize("order", [("accept", "reject"), ("reject", "accept")])
def test_when_two_people_disagree_the_cautious_answer_stands(bench, order):
    task = bench.tasks("english")[0]
    for person, choice in zip(("ann", "bo"), order, strict=True):
        bench.answer(task, by=person, choice=[choice])
    assert bench.board.items[1].dropped == Reason.REJECTED


def test_an_edit_does_not_undo_somebody_elses_rejection(bench):
    task = bench.tasks("english")[0]
    bench.answer(task, by="ann", choice=["reject"])
    bench.answer(task, by="bo", question="Who founded Rome?")
    assert bench.board.items[1].dropped


def test_an_approval_of_old_words_does_not_approve_the_new(bench):
    task = bench.tasks("english")[0]
    bench.answer(task, by="ann", question="Who founded Rome, Romulus?", answer="Romulus")
    bench.answer(task, by="bo")
    assert not bench.settle().cell().approved


def test_an_objection_to_old_words_is_shown_beside_the_new(bench):
    task = bench.tasks("english")[0]
    bench.answer(task, by="ann", question="Who founded Rome?")
    bench.answer(task, by="bo", choice=["reject"], note="It is a legend.")
    again = bench.tasks("english")[0]
    assert again.item.id == 1 and "It is a legend." in bench.page(again)
    assert len(bench.build.ledger.read(Decision, "choice = 'reject'")) == 1


def test_an_answer_collected_twice_counts_once(bench):
    task = bench.tasks("english")[0]
    for _ in range(2):
        bench.answer(task, revision="7@noon", question="Who founded Rome?")
    (line,) = (bench.root / "annotations/decisions-0001.jsonl").read_text().splitlines()
    assert json.loads(line)["wording"]["question"] == "Who founded Rome?"
    assert "example.org" not in line


def test_one_screen_accepts_sends_back_and_passes_on(tmp_path, double):
    languages = {"languages": ["eng", "fra", "spa", "kor", "jpn"], "valid": 0}
    bench = Bench(tmp_path, [row(0, languages=())], benchmark=languages, llm={"base_url": double.url})
    bench.answer(bench.tasks("english")[0])
    (screen,) = bench.tasks("back")
    assert {cell.lang for cell in screen.cells} == {"fra", "spa", "kor"} and bench.tasks("recheck:jpn")
    old = bench.cell(1, "spa").text.wording
    bench.answer(screen, retranslate=["spa"], native=["kor"], note="It lost the name.")
    (screen,) = bench.tasks("back")
    assert [cell.lang for cell in screen.cells] == ["spa"] and screen.cells[0].text.wording != old
    assert double.asked("translate")[-1]["sent_back"]["spa"]["note"] == "It lost the name."
    assert bench.cell(1, "fra").approved
    bench.answer(bench.tasks("recheck:kor")[0], by="native")
    assert bench.cell(1, "kor").approved


def test_a_cell_with_no_back_translation_goes_to_a_native_reviewer(llm_bench, double):
    refuse = completion(None, refusal="No.")
    double.intercept = lambda name, data: refuse if data.get("language") == "French" else None
    llm_bench.answer(llm_bench.tasks("english")[0])
    assert llm_bench.tasks("recheck:fra") and [cell.lang for cell in llm_bench.tasks("back")[0].cells] == [
        "spa"
    ]


def test_the_most_doubtful_translation_is_shown_first(llm_bench, double):
    wrong = {"spa": {"difference": "It asks when.", "same_question": False, "same_answer": True}}
    double.intercept = lambda name, data: wrong if name == "compare" else None
    llm_bench.answer(llm_bench.tasks("english")[0])
    (screen,) = llm_bench.tasks("back")
    assert [cell.lang for cell in screen.cells] == ["spa", "fra"] and "It asks when." in llm_bench.page(
        screen
    )


def reopen_english(bench, **edit):
    with bench.build.changing():
        takes.reopen(bench.build, bench.cell(), "somebody", "Look again.")
    bench.answer(bench.tasks("english")[0], **edit)
    bench.settle()


def test_changing_the_english_meaning_sends_its_translations_back_to_the_llm(llm_bench):
    old = llm_bench.approve_all().cell(1, "fra").text.wording
    reopen_english(llm_bench, question="Who destroyed Carthage?")
    assert llm_bench.cell(1, "fra").step == "back" and llm_bench.cell(1, "fra").text.wording != old


def test_with_no_llm_they_go_back_to_recheck(bench):
    reopen_english(bench.approve_all(), question="Who destroyed Carthage?")
    (task,) = bench.tasks("recheck:fra")
    assert "Who destroyed Carthage?" in bench.page(task) and "The English changed" in bench.page(task)


def test_a_sources_translation_is_not_trusted_for_english_that_was_edited_first(tmp_path, double):
    bench = Bench(tmp_path, [row(0), row(1)], llm={"base_url": double.url})
    first, second = bench.tasks("english")
    bench.answer(first, question="Who destroyed Carthage?")
    bench.answer(second)
    assert [bench.settle().cell(item, "fra").text.origin for item in (1, 2)] == ["llm", "source"]


def test_case_and_punctuation_cost_neither_a_translation_nor_a_take(llm_bench):
    llm_bench.finish()
    reopen_english(llm_bench, question=llm_bench.cell().text.wording.question.upper().rstrip("?"))
    assert llm_bench.board.items[1].complete


def test_changing_an_answer_never_costs_a_take(tmp_path, double):
    rows = [row(index, languages=()) for index in range(2)]
    bench = Bench(tmp_path, rows, benchmark={"spoken": ["eng", "fra"]}, llm={"base_url": double.url})
    bench.finish()
    before = bench.cell(1, "fra")
    reopen_english(bench, answer="Romulus")
    after = bench.approve_all().cell(1, "fra")
    assert after.text.wording.answer != before.text.wording.answer
    assert after.take == before.take and bench.board.items[1].complete


def test_editing_a_question_retires_its_takes(bench):
    bench.finish()
    reopen_english(bench, question="Who destroyed Carthage?")
    assert bench.approve_all().cell().step == "record" and bench.cell().take is None


def test_mechanical_faults_are_mended_before_anybody_sees_them(tmp_path):
    bench = Bench(tmp_path, [row(0, question=" How many  legs has a spider? ", answer="8.0")])
    text = bench.tasks("english")[0].cells[0].text
    assert text.wording == Wording("How many legs has a spider?", "8")
    assert text.unmended == Wording(" How many  legs has a spider? ", "8.0")


def test_markup_in_an_item_reaches_a_page_only_as_text(bench):
    bench.answer(bench.tasks("english")[0], question="Who wrote <img src=x> {{ 7*7 }}?")
    page = bench.page(bench.tasks("recheck:fra")[0])
    assert "&lt;img src=x&gt; {{ 7*7 }}" in page and "<img" not in page
