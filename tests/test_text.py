"""Rules and checks, from values to values."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfqa.languages import LANGUAGES
from ccfqa.records import Candidate, Wording
from ccfqa.text import checks, duplicates
from ccfqa.text.mend import mend
from ccfqa.text.rules import first_objection
from ccfqa.text.words import words
from tests.builders import cli, configure, row, write_lines
from tests.openai_double import code


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("who wrote hamlet", "Who wrote “Hamlet”?", True),
        ("什么是 DNA？", "什么是DNA", True),
        ("well-known", "well known", True),
        ("is it 3.5", "is it 35", False),
        ("at -40 degrees", "at 40 degrees", False),
        ("who made C#", "who made C", False),
        ("50% of it", "50 of it", False),
        ("él", "el", False),
    ],
)
def test_only_case_spacing_and_silent_punctuation_leave_the_words_the_same(one, other, same):
    assert (words(one) == words(other)) is same


@pytest.mark.parametrize(
    ("answer", "mended"),
    [("202.0", "202"), (" 18.0  years", "18 years"), ("5.0 7.0 ans", "5 7 ans"), ("-4.0", "-4"),
     ("Web 2.0", "Web 2.0"), ("2.05", "2.05"), ("10.0.1", "10.0.1"), ("1.000", "1.000"), ("Ro\u200bme", "Rome")],
)  # fmt: skip
def test_mending_changes_only_what_has_one_right_repair(answer, mended):
    assert mend(Wording("q", answer)).answer == mended


@given(st.text(), st.text(), st.lists(st.text(), max_size=3))
def test_mending_twice_changes_nothing_more_and_any_text_can_be_checked(question, answer, aliases):
    mended = mend(Wording(question, answer, tuple(aliases)))
    assert mend(mended) == mended
    for lang in LANGUAGES:
        assert not {"float-integer", "stray-whitespace"} & kinds(lang, mended.question, mended.answer)


@pytest.mark.parametrize(
    ("question", "verdict"),
    [
        ("who is the current prime minister of canada", "time-dependent"),
        ("who is the mayor of lyon", "time-dependent"),
        ("which club has won the most league titles", "time-dependent"),
        ("when was the last time italy hosted the olympics", "time-dependent"),
        ("what is the population of oslo", "time-dependent"),
        ("what was the population of oslo in 1900", None),
        ("who was the first president of kenya", None),
        ("who painted the last supper", None),
        ("what is the unit of electric current", None),
        ("who directed apocalypse now", None),
        ("what is the age of consent", "culture-dependent"),
        ("what is the voting age in austria", None),
        ("what is the home address of the mayor", "sensitive"),
        ("which of the following is a metal", "needs-options"),
        ("what does the figure below show", "needs-context"),
        ("who", "ambiguous"),
    ],
)
def test_the_rules_give_the_papers_reasons(question, verdict):
    assert first_objection(Candidate("1", "eng", question, "Something")) == verdict


def kinds(lang, question, answer, english=("who painted the night watch", "Rembrandt")):
    wording = Wording(question, answer)
    cell = checks.Cell(lang, LANGUAGES[lang], wording, wording if lang == "eng" else Wording(*english))
    return {finding.kind for finding in checks.findings(cell)}


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        (("eng", "how many legs has a spider", "8.0"), "float-integer"),
        (("rus", "кто написал Ночной дозор", "Рейн, Рембрандт ван"), "inverted-name"),
        (("fra", "qui a  peint la Ronde de nuit", "Rembrandt"), "stray-whitespace"),
        (("kor", "야경은 누가 그렸나요ㅛ?", "렘브란트"), "broken-character"),
        (("spa", "quiÃ©n pintó La ronda de noche?", "Rembrandt"), "broken-character"),
        (("cmn", "谁画了《夜巡》", "倫勃朗"), "wrong-script"),
        (("yue", "边个画《夜巡》？", "林布蘭"), "wrong-script"),
        (("jpn", "「夜警」を描いた画家は谁ですか", "レンブラント"), "wrong-script"),
        (("yue", "《夜巡》係邊個制作㗎？", "林布蘭"), "wrong-script"),
        (("fra", "qui a peint la Ronde de nuit", "Рембрандт"), "wrong-script"),
        (("spa", "Who painted the Night Watch?", "Rembrandt"), "untranslated"),
        (
            ("cmn", "cell division发生在哪里", "细胞核", ("where does cell division happen", "nucleus")),
            "untranslated",
        ),
        (("fra", "qui a gagné en 1989", "Brésil", ("who won in 1998", "Brazil")), "number-mismatch"),
        (("fra", "qui a gagné la coupe", "Brésil", ("who won the 1998 cup", "Brazil")), "number-mismatch"),
        (("kor", "누가 야경을", "렘브란트"), "truncated"),
        (("fra", "qui a peint « la Ronde de", "Rembrandt"), "truncated"),
        (("eng", "painter of the night watch", "Rembrandt"), "not-a-question"),
        (("yue", "畫《夜巡》嘅人", "林布蘭"), "not-a-question"),
        (("eng", "which insects live in a bee hive", "Bees"), "answer-in-question"),
        (("cmn", "墨西哥城在哪个国家", "墨西哥"), "answer-in-question"),
        (("eng", "who is the current pope", "Leo"), "time-dependent"),
    ],
)
def test_each_defect_is_found_as_its_own_kind(cell, kind):
    assert kinds(*cell) == {kind}


@pytest.mark.parametrize(
    "cell",
    [
        ("eng", "who painted the night watch", "Rembrandt"),
        ("fra", "Qui a peint la Ronde de nuit\u00a0?", "Rembrandt"),
        ("jpn", "「夜警」を描いたのは誰", "レンブラント"),
        ("yue", "邊個畫咗《夜巡》", "林布蘭"),
        ("kor", "야경을 그린 화가는", "렘브란트"),
        ("cmn", "谁唱了let it be", "披头士", ("who sang let it be", "The Beatles")),
        ("rus", "где стоит Белый дом", "Вашингтон, США", ("where is the white house", "Washington, USA")),
        ("cmn", "阿拉斯加卖了多少钱", "720万美元", ("how much was alaska sold for", "7,200,000 dollars")),
        ("spa", "cuánto mide el Everest", "8.849 metros", ("how high is everest", "8,849 metres")),
        ("jpn", "終戦はいつですか", "1945年8月15日", ("when did the war end", "1945-08-15")),
    ],
)
def test_a_sound_cell_has_no_finding(cell):
    assert kinds(*cell) == set()


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (
            ("who wrote the novel moby dick", "Herman Melville"),
            ("who is the author of moby dick", "Melville"),
            True,
        ),
        (
            ("when did the berlin wall fall", "1989"),
            ("what date did the wall in berlin fall", "1989-11-09"),
            True,
        ),
        (("who wrote moby dick", "Herman Melville"), ("who wrote billy budd", "Herman Melville"), False),
        (("who won the 1958 world cup", "Brazil"), ("who won the 1962 world cup", "Brazil"), False),
        (("what is the voting age in peru", "18"), ("what is the voting age in india", "18"), False),
        (("who plays sam in the film", "Sean Astin"), ("who plays frodo in the film", "Elijah Wood"), False),
    ],
)
def test_duplicates_ask_the_same_fact(one, other, same):
    frames = [
        "who wrote the novel {}",
        "what is the age of {}",
        "when did the {} fall",
        "who plays {} in the film",
    ]
    items = {-n: {"eng": Wording(frames[n % 4].format(code(str(n))), code(f"a{n}"))} for n in range(200)}
    items |= {1: {"eng": Wording(*one)}, 2: {"eng": Wording(*other)}}
    assert [pair[:2] for pair in duplicates.find(items, items, duplicates.LIKELY)] == [(2, 1)] * same


def test_audit_reports_cells_items_and_lines_across_files(tmp_path):
    write_lines(
        tmp_path / "a.jsonl", [row(1, question="Who founded Rome?"), row(2, answer="7.0"), {"index": 3}]
    )
    write_lines(tmp_path / "b.jsonl", [row(4, ["fra"], question="who founded rome")])
    run = cli("audit", tmp_path / "a.jsonl", tmp_path / "b.jsonl", "--json", cwd=tmp_path)
    found = [json.loads(line) for line in run.stdout.splitlines()]
    assert run.returncode == 1 and [(f["index"], f["lang"], f["kind"], f.get("other")) for f in found] == [
        (None, "*", "malformed", None),
        *[(2, lang, "float-integer", None) for lang in ("eng", "fra", "spa")],
        (4, "spa", "missing", None),
        (4, "*", "duplicate", 1),
    ]
    assert "float-integer: 3 (eng 1, fra 1, spa 1)" in cli("audit", tmp_path / "a.jsonl").stdout


def test_audit_checks_meaning_only_when_asked_to(tmp_path, double):
    configure(tmp_path, llm={"base_url": double.url})
    write_lines(tmp_path / "a.jsonl", [row(1)])
    wrong = {"fra": {"difference": "Another city.", "same_question": True, "same_answer": False}}
    double.intercept = lambda *_: wrong
    assert cli("audit", "a.jsonl", cwd=tmp_path).returncode == 0 and not double.requests
    found = json.loads(cli("audit", "a.jsonl", "--llm", "--json", cwd=tmp_path).stdout)
    assert (found["lang"], found["field"], found["kind"]) == ("fra", "answer", "mistranslation")
