"""Scoring responses."""

import json
import random
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.scoring import best_constant
from ccfqa.errors import Wanting
from ccfqa.evaluation import marks, page, scores, tables
from ccfqa.evaluation.judge import verdict
from ccfqa.evaluation.strict import strict_f1
from ccfqa.evaluation.tongue import Tongues
from ccfqa.languages import LANGUAGES
from tests.builders import cli, row, shared, write_lines
from tests.chromium import chromium


def response(id_=1, src="eng", tgt="eng", reference="Paris", said="Paris", spoken=False, **more):
    audio = f"{src}/{id_}-20250722130334.wav" if spoken else None
    names = ("id", "src_lang", "tgt_lang", "src_audio", "src_q", "tgt_a", "lang_a")
    return dict(zip(names, (id_, src, tgt, audio, f"Q{id_}", reference, said), strict=True)) | more


@pytest.fixture
def scored(tmp_path):
    def scored(*sides):
        files = [write_lines(tmp_path / f"{at}.jsonl", rows) for at, rows in enumerate(sides)]
        return scores.score(*(marks.mark(marks.gather([file], [], LANGUAGES), LANGUAGES) for file in files))

    return scored


@pytest.mark.parametrize(
    ("reference", "said", "f1"),
    [("1788", "1877", 100), ("", "", 100), ("a", "", 0), ("Paris", "paris", 80), ("abc", "a b", 66.7)],
)
def test_f1_is_the_authors(reference, said, f1):
    assert marks.f1(reference, said) == f1


@pytest.mark.parametrize(
    ("lang", "reference", "said", "expected"),
    [
        ("eng", "1788", "1877", 0),
        ("eng", "202.0", "202", 100),
        ("eng", "1954-06-14", "14 June 1954", 100),
        ("eng", "1954-06-14", "June 14th, 1954.", 100),
        ("eng", "1954-06-14", "6/14/1954", 100),
        ("eng", "1954-06-14", "15 June 1954", 0),
        ("eng", "1954-06-14", "14 June 1955", 0),
        ("eng", "1954-06-14", "14 June", 0),
        ("eng", "1954-06-14", "1954", 50),
        ("eng", "1954-06-07", "6 July 1954", 0),
        ("fra", "1954-06-01", "le 1er juin 1954", 100),
        ("fra", "1954-06-07", "07/06/1954", 100),
        ("spa", "1954-06-14", "14 de junio de 1954", 100),
        ("rus", "1954-06-14", "14 июня 1954 года", 100),
        ("cmn", "1954-06-14", "1954年6月14日", 100),
        ("yue", "1954-06-14", "一九五四年六月十四號", 100),
        ("kor", "1954-06-14", "1954년 6월 14일입니다", 100),
        ("jpn", "1954", "１９５４年です", 100),
        ("eng", "18.0 years", "21 years", 0),
        ("eng", "18.0 years", "years", 0),
        ("eng", "21.0", "twenty-one", 100),
        ("eng", "2500000", "2.5 million", 100),
        ("eng", "1,200", "1200", 100),
        ("eng", "3.14", "3.41", 0),
        ("eng", "-40", "40", 0),
        ("eng", "1914-1918", "1914 to 1918", 100),
        ("fra", "3.14", "3,14", 100),
        ("fra", "12000", "12\u202f000", 100),
        ("spa", "12000.0", "12.000", 100),
        ("cmn", "206", "二百零六", 100),
        ("cmn", "30000", "3万", 100),
        ("eng", "206.0", "two hundred and six", 100),
        ("eng", "2", "two hundred", 0),
        ("eng", "1000000", "a million", 100),
        ("eng", "2 million to 3 million", "between two million and three million", 80),
        ("fra", "200", "deux cents", 100),
        ("fra", "1090", "mille quatre-vingt-dix", 100),
        ("spa", "2105", "dos mil ciento cinco", 100),
        ("spa", "200", "doscientos", 100),
        ("rus", "2000", "две тысячи", 100),
        ("rus", "5200", "5 тысяч двести", 100),
        ("rus", "19 век", "XIX век", 100),
        ("cmn", "25000", "两万五千", 100),
        ("jpn", "125000000", "1億2500万", 100),
        ("jpn", "1億2500万人", "1億人", 0),
        ("kor", "25000", "2만 5천", 100),
        ("kor", "세 개", "3개", 100),
        ("eng", "George III of England", "George II of England", 0),
        ("eng", "Elizabeth I", "Elizabeth II", 0),
        ("eng", "Four grades", "Five grades", 0),
        ("eng", "Three Kingdoms", "Kingdoms", 66.7),
        ("cmn", "第一次世界大战", "第二次世界大战", 0),
        ("cmn", "七月 20, 1969", "1969年7月20日", 100),
        ("cmn", "七月 20, 1969", "1969年7月21日", 0),
        ("eng", "1954-09-14", "Sept. 14, 1954", 100),
        ("fra", "1954-09-14", "14 sept. 1954", 100),
        ("fra", "7", "sept", 100),
        ("eng", "1954-06-14", "14-Jun-1954", 100),
        ("eng", "0.5", ".5", 100),
        ("eng", "1/2", "2/1", 0),
        ("jpn", "3分の2", "2/3", 100),
        ("eng", "The Beatles", "beatles!", 100),
        ("eng", "the Nile", "the Amazon", 0),
        ("eng", "George Washington", "Washington", 66.7),
        ("eng", "Vitamin A", "vitamin C", 50),
        ("eng", "Mercury (planet)", "Mercury", 100),
        ("eng", "C++", "C", 0),
        ("eng", "Theresa May", "Theresa May", 100),
        ("fra", "Éléphant", "l'elephant", 100),
        ("rus", "Пётр", "петр", 100),
        ("cmn", "北京", "北京市", 80),
        ("cmn", "美国", "法国", 0),
        ("yue", "華盛頓", "华盛顿", 100),
        ("jpn", "ニール・アームストロング", "ニールアームストロングです。", 100),
        ("jpn", "バス", "パス", 0),
        ("eng", "Paris", "", 0),
    ],
)
def test_strict_f1(lang, reference, said, expected):
    assert round(strict_f1([reference], said, LANGUAGES[lang]), 1) == expected


@given(st.text(), st.text("0123456789 .,-/年月日十万abc"), st.sampled_from(list(LANGUAGES.values())))
def test_strict_f1_is_a_percentage_and_the_reference_itself_is_right(one, other, language):
    assert 0 <= strict_f1([one], other, language) <= 100 == strict_f1([other], other, language)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_no_constant_reply_scores_3_on_the_published_test_split(lang):
    answers = [str(json.loads(line)[lang]["answer"]) for line in shared("ccfqa/test.jsonl").open()]
    assert 0 < best_constant(answers, LANGUAGES[lang], search=False)[0] < 3


@pytest.mark.parametrize(
    ("table_4", "table_5"),
    [
        ((64.4, 62.2, 40.4, 38.6), (96.6, 95.5, 62.7, 62.1)),
        ((13.8, 15.2, 22.0, 5.7), (90.8, 25.9, 62.7, 37.5)),
        ((30.6, 19.1, 17.0, 10.7), (62.4, 62.9, 55.6, 56.0)),
        ((11.8, 8.9, 20.9, 17.1), (75.4, 81.8, 56.5, 52.0)),
        # The paper prints 87.2 and 90.3 for the middle two, which do not follow from its Table 4.
        ((38.2, 34.5, 33.2, 29.5), (90.3, 88.9, 86.9, 85.5)),
    ],
)
def test_table_5_follows_from_table_4(scored, table_4, table_5):
    rows = []
    for spoken, (same, whole) in enumerate([table_4[:2], table_4[2:]]):
        # Five pairs, the first on the diagonal, that add up to Table 4's averages.
        others = round(50 * whole - 10 * same)
        rights = [round(10 * same), *((others + at) // 4 for at in range(4))]
        for tgt, right in zip(["eng", "fra", "spa", "rus", "kor"], rights, strict=True):
            rows += [response(n, tgt=tgt, spoken=spoken, acc=n < right) for n in range(1000)]
    found = scored(rows)
    assert tuple(line["accuracy"] for line in found.tasks) == table_4
    assert tuple(found.consistency.values()) == table_5


def test_failures_and_unreadable_verdicts_are_neither_right_nor_wrong(scored):
    verdicts = ["Yes.", "no", "yes and no", "eyes", None]
    found = scored([response(n, acc=acc) for n, acc in enumerate(verdicts)] + [response(9, said=None)])
    (pair,) = found.pairs
    assert (pair["n"], pair["f1"], pair["accuracy"], pair["unscored"]) == (6, 100, 50, 4)
    assert "1 failed requests" in tables.note(found) and "3 with no readable verdict" in tables.note(found)
    assert [verdict(each) for each in (True, 0, 1.0, " **NO**\n", 0.5, "")] == [
        True,
        False,
        True,
        False,
        None,
        None,
    ]


def test_equal_accuracies_can_hide_that_no_item_is_right_both_ways(scored):
    rows = [
        response(n, lang, lang, spoken=spoken, acc=(n + spoken + (lang == "fra")) % 2 == 0)
        for n in range(10)
        for lang in ("eng", "fra")
        for spoken in (False, True)
    ]
    found = scored(rows)
    assert [line["task"] for line in found.tasks] == ["qa", "sqa"]
    assert (
        found.consistency["cross_modal_same_language"]
        == 100
        == found.disagreement["text_by_question_language"]
    )
    assert found.disagreement["right_as_text_only"] == 50 == found.disagreement["right_as_speech_only"]


def test_asking_an_item_in_more_languages_does_not_narrow_the_interval(scored):
    right = [n % 4 == 0 for n in range(100)]
    half = 1.9842 * statistics.stdev(100 * each for each in right) / 10
    found = scored(
        [response(n, src, tgt, acc=right[n]) for n in range(100) for src in LANGUAGES for tgt in LANGUAGES]
    )
    for line in (*found.tasks, found.pairs[0]):
        assert line["intervals"]["accuracy"] == pytest.approx([25 - half, 25 + half], abs=0.051)


def test_a_paired_comparison_sees_a_small_gain_and_skips_changed_items(scored):
    theirs = [response(n, acc=n < 100) for n in range(201)]
    ours = [response(n, acc=n < 110) for n in range(200)] + [response(200, reference="Lyon", acc=True)]
    found = scored(ours, theirs)
    (line,), (low, high) = found.comparison, found.tasks[0]["intervals"]["accuracy"]
    assert (
        (line["n"], line["accuracy"]) == (200, 5) and line["intervals"]["accuracy"][0] > 0 and low < 50 < high
    )


@pytest.mark.parametrize(
    ("lang", "said", "reference", "fits"),
    [
        ("rus", "Париж", "Лондон", True),
        ("rus", "Paris", "Лондон", False),
        ("rus", "RNA", "DNA", True),
        ("cmn", "華盛頓", "伦敦", False),
        ("yue", "华盛顿", "倫敦", False),
        ("kor", "東京タワー", "런던", False),
        ("fra", "London", "Londres", False),
        ("fra", "It is the capital of Spain", "Londres", False),
        ("fra", "la capitale de l'Espagne", "Londres", True),
        ("eng", "Leonardo da Vinci", "Raphael", True),
        ("eng", "Los Angeles", "Paris", True),
        ("eng", "Rio de Janeiro", "Madrid", True),
        ("kor", "5 km", "5", None),
        ("jpn", "1954", "1954", None),
    ],
)
def test_the_language_of_a_response(lang, said, reference, fits):
    assert Tongues(LANGUAGES).fits(said, reference, lang, {"london", "londres"}) is fits


def test_the_authors_files_get_their_tasks_categories_and_aliases(tmp_path):
    item = row(7, label="Art", question="Q7", answer="Paris")
    item["eng"]["aliases"] = ["City of Light"]
    benchmark = write_lines(tmp_path / "test.jsonl", [item])
    text = write_lines(tmp_path / "qa.jsonl", [response(7, said="city of light", spoken=True) | {"id": 1}])
    speech = write_lines(tmp_path / "sqa.jsonl", [response(7, said="Rome", spoken=True) | {"id": 1}])
    assert "give it with --text" in cli("score", speech, text).stderr
    found = json.loads(cli("score", speech, "--text", text, "--benchmark", benchmark, "--json").stdout)
    assert [(line["task"], line["label"], line["strict_f1"]) for line in found["categories"]] == [
        ("qa", "Art", 100), ("sqa", "Art", 0),
    ]  # fmt: skip


def test_ids_that_only_number_the_lines_do_not_pair_the_wrong_items(tmp_path):
    files = [
        write_lines(
            tmp_path / f"{spoken}.jsonl",
            [response(9 - n, spoken=spoken, acc=n < 5) | {"id": n} for n in range(10)],
        )
        for spoken in (False, True)
    ]
    found = scores.score(marks.mark(marks.gather(files, [], LANGUAGES), LANGUAGES)).disagreement
    assert found["right_as_text_only"] == 0 == found["right_as_speech_only"]


def test_a_file_as_people_save_it_scores_as_a_clean_one_and_a_bad_line_is_named(tmp_path, scored):
    clean = [response(1, reference=202, said="202"), response(2, "fra", said="Lyon")]
    path = tmp_path / "saved.jsonl"
    lines = [{key.upper(): value for key, value in each.items()} | {"TGT_LANG": "EN"} for each in clean]
    path.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)))
    assert scores.score(marks.mark(marks.gather([path], [], LANGUAGES), LANGUAGES)) == scored(clean)
    with pytest.raises(Wanting, match=r"line 2: .*lang_a"):
        scored([clean[0], {"src_lang": "eng", "tgt_lang": "eng", "tgt_a": "x"}])


@pytest.mark.browser
def test_every_table_is_in_markdown_and_on_the_page_and_a_label_stays_text(scored, tmp_path):
    rng, label = random.Random(0), "<b>A|B</b>"
    rows = [
        response(
            n,
            src,
            tgt,
            spoken=spoken,
            acc=rng.random() < 0.6,
            label=[label, "Art", "Law"][n % 3],
            seconds=n + 1,
        )
        for n in range(12)
        for src in LANGUAGES
        for tgt in LANGUAGES
        for spoken in (False, True)
    ]
    found = scored(rows)
    assert [line["n"] for line in found.durations if line["task"] == "sqa"] == [32, 24, 40]
    assert r"| \<b\>A\|B\</b\> |" in tables.markdown(found)
    with chromium(tmp_path) as browser:
        shown = browser.read(page.write(tmp_path / "scores.html", found, "a model"))
        assert shown.locator(".heatmaplayer .hm").count() == 6 and shown.locator("table").count() == 12
        assert label in shown.locator("#chart-radar .angularaxistick").all_text_contents()
