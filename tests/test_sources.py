"""Reading each kind of source."""

import datetime
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import xlsxwriter

from ccfqa.demo.voice import SAMPLE
from ccfqa.errors import CcfqaError, Wanting
from ccfqa.languages import LANGUAGES
from ccfqa.records import Dropped, Wording
from ccfqa.sources import formats
from ccfqa.sources.download import download
from tests.builders import cli, row, shared, write_lines


def read(path):
    return list(formats.screen(path, LANGUAGES))


def test_mkqa_keeps_its_ids_exact_and_every_accepted_answer(tmp_path):
    answers = [{"type": "entity", "text": "Ada", "aliases": ["A. L."]}, {"text": None}, {"text": "Lovelace"}]
    line = {
        "example_id": -7449157003522518871,
        "queries": {"en": "who wrote the first program", "zh_hk": "邊個寫第一個程式", "fr": "qui"},
        "answers": {"en": answers, "zh_hk": [{"text": "艾達"}], "fr": [{"text": None}]},
    }
    (tmp_path / "m.jsonl.gz").write_bytes(gzip.compress(json.dumps(line).encode()))
    (candidate,) = read(tmp_path / "m.jsonl.gz")
    assert candidate.id == "-7449157003522518871" and candidate.cells.keys() == {"eng", "yue"}
    assert candidate.cells["eng"] == Wording("who wrote the first program", "Ada", ("A. L.", "Lovelace"))


def test_the_official_mkqa_sample_is_read():
    rows = read(shared("mkqa/official_sample.jsonl.gz"))
    assert [each.reason for each in rows if isinstance(each, Dropped)] == ["no-short-answer"] * 3
    assert [len(each.cells) for each in rows if not isinstance(each, Dropped)] == [8] * 3


OPTIONS = {"A": "、氧气", "B": "氮气", "C": "以上都是"}


@pytest.mark.parametrize(
    ("content", "answer", "option", "expected"),
    [
        ("12、空气中含量最多的气体是（  ）", '["B"]', OPTIONS, ("空气中含量最多的气体是____", "氮气", ())),
        ("(3)、支持燃烧的气体是什么？", '["A"]', OPTIONS, ("支持燃烧的气体是什么？", "氧气", ())),
        (
            "1.5伏的干电池的负极材料是[填空1]",
            '{"1":["  锌", "Zn"]}',
            None,
            ("1.5伏的干电池的负极材料是____", "锌", ("Zn",)),
        ),
        ("Who founded AT&amp;T?", '["A"]', {"A": "Bell"}, ("Who founded AT&T?", "Bell", ())),
        ("水由[填空1]和[填空2]组成", '{"1":["氢"],"2":["氧"]}', None, "no-short-answer"),
        ("空气的成分有", '["A","B"]', OPTIONS, "no-short-answer"),
        ("试述光合作用的过程。", "{}", None, "no-short-answer"),
        ("空气中含量最多的气体是", '["D"]', OPTIONS, "no-short-answer"),
        ("空气中含量最多的气体是", '["A"]', None, "no-short-answer"),
        ("氮气支持燃烧。", '["false"]', {"true": "", "false": ""}, "yes-or-no"),
        ("氮气支持燃烧吗", '["B"]', {"A": "对", "B": "错"}, "yes-or-no"),
        ("如图，容器里的气体是", '["B"]', OPTIONS, "needs-context"),
        ("（接上题）剩下的气体是", '["B"]', OPTIONS, "needs-context"),
        ("下列气体中最轻的是", '["B"]', OPTIONS, "needs-options"),
        ("空气里含有的气体是", '["C"]', OPTIONS, "needs-options"),
        ("气体的$frac{p}{V}$叫做什么", '["B"]', OPTIONS, "not-speakable"),
        ("我国产量第一的工业气体是", '["B"]', OPTIONS, "culture-dependent"),
        ("[填空1]", '{"1":["氮气"]}', None, "ambiguous"),
        ("空气中含量最多的气体是", "[B", OPTIONS, "malformed"),
    ],
)
def test_a_mooccubex_problem_gets_one_short_answer_or_a_reason(tmp_path, content, answer, option, expected):
    problem = {"problem_id": 7, "content": content, "option": option, "answer": answer, "typetext": "单选题"}
    (found,) = read(write_lines(tmp_path / "problem.json", [problem]))
    assert (
        found.reason if isinstance(found, Dropped) else (found.question, found.answer, found.aliases)
    ) == expected


def test_a_malformed_row_is_reported_by_line_and_the_rest_are_read(tmp_path):
    good = json.dumps(row(1)).encode()
    lines = [
        b"\xef\xbb\xbf" + good,
        b"",
        b'{"eng": ',
        b"\xff\xfe",
        b"[" * 100_000,
        b'{"eng": {"question": 1}}',
        good,
    ]
    (tmp_path / "rows.jsonl").write_bytes(b"\r\n".join(lines))
    run = cli("screen", tmp_path / "rows.jsonl", "--json")
    assert [json.loads(line)["verdict"] for line in run.stdout.splitlines()] == [
        "keep",
        *["malformed"] * 4,
        "keep",
    ]
    assert run.returncode == 0 and all(f"rows.jsonl, line {number}:" in run.stderr for number in (3, 4, 5, 6))


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.jsonl", b'{"title": 1}', "found the keys title"),
        ("a.jsonl", b"", "found no JSON object"),
        ("a.json", b"[" + b"1," * 600_000, "is over 1 MB"),
        ("a.jsonl.gz", gzip.compress((SAMPLE / "mkqa.jsonl").read_bytes())[:-200], "not a whole gzip file"),
        ("a.csv", b"id,question,reponse\n1,a,b", r'no "answer" column \(found: id, question, reponse\)'),
        ("a.csv", b"question,answer,Answer\n", 'two "answer" columns'),
        ("a.csv", "question,answer\nOù?,Là".encode("cp1252"), "not UTF-8"),
        ("a.csv", b'question,answer\n"Who is it,Ann\nWhat is it,Tea\n', "line 2"),
        ("a.xlsx", b"question,answer", "not an Excel workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, content, said):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Wanting, match=said):
        read(tmp_path / name)


TABLE = [
    ("1", "eng", "Who wrote Emma, the novel?", "Jane Austen", ("Austen",), "Literature"),
    ("2", "fra", "Quand la Bastille est-elle tombée ?", "1789-07-14", (), None),
]


def table(path):
    return [(c.id, c.language, c.question, c.answer, c.aliases, c.category) for c in read(path)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", 'id,question,answers,language,category\n1,"{0}",Jane Austen|Austen,en,Literature\n2,{1},1789-07-14,fra,'),
        ("t.CSV", "\ufeffOur quiz;;\r\n\r\n ID ;Question;ANSWERS;Lang;Category\r\n1;{0}; Jane Austen | Austen;;Literature"
                  "\r\n;;;;\r\n2;{1};1789-07-14;French\r\n"),
        ("t.tsv", 'id\tquestion\tanswers\tlanguage\tcategory\n1\t{0}\t["Jane Austen", "Austen"]\ten-GB\tLiterature\n'
                  "2\t{1}\t1789-07-14\tFR\t"),
        ("t.jsonl", '{{"id": 1, "Question": "{0}", "answers": ["Jane Austen", "Austen"], "category": "Literature"}}\n\n'
                    '{{"id": "2", "question": "{1}", "answer": "1789-07-14", "lang": "fr"}}'),
    ],
    ids=lambda value: value[:7],
)  # fmt: skip
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.format(TABLE[0][2], TABLE[1][2]).encode())
    assert table(tmp_path / name) == TABLE


def test_a_workbook_reads_the_same_with_its_own_numbers_and_dates(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("Read me").write(0, 0, "Notes")
        sheet = book.add_worksheet()
        sheet.write(1, 1, "Our quiz")
        sheet.write_row(3, 1, ["ID", "Question", "Answer", "Aliases", "Language", "Category"])
        sheet.write_row(4, 1, [1, TABLE[0][2], "Jane Austen", "Austen", None, "Literature"])
        sheet.write_row(6, 1, [2, TABLE[1][2], datetime.date(1989, 7, 14), None, "fra"])
        sheet.write_row(7, 1, [3, "Wer schrieb den Faust?", "Goethe", None, "Klingon"])
    first, second, third = read(tmp_path / "t.xlsx")
    assert (first.id, first.aliases, second.answer) == ("1", ("Austen",), "1989-07-14")
    assert third.detail.startswith('t.xlsx, line 8: "Klingon" is not a known language')


def test_an_unquoted_separator_is_reported_instead_of_shifting_the_columns(tmp_path):
    (tmp_path / "t.csv").write_text("question,answer\nWho wrote Emma, the novel?,Jane Austen\n")
    assert "line 2: it has more values than the header" in read(tmp_path / "t.csv")[0].detail


def test_a_download_goes_on_from_where_it_broke(tmp_path):
    content, starts = bytes(range(256)) * 100, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers["range"].removeprefix("bytes=").rstrip("-"))
            starts.append(start)
            self.send_response(206)
            self.send_header("content-length", len(content) - start)
            self.end_headers()
            self.wfile.write(content[start:] if start else content[:1000])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url, path, progress = f"http://127.0.0.1:{server.server_port}/", tmp_path / "problem.json", {}
        with pytest.raises(CcfqaError, match="Run again"):
            download(url, path, progress.update)
        assert not path.exists()
        download(url, path, progress.update)
        server.shutdown()
    assert (
        path.read_bytes() == content
        and starts == [0, 1000]
        and progress == {"completed": 25600, "total": 25600}
    )
