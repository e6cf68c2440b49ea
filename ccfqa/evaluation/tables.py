"""Scores as tables, for the terminal, Markdown and the page alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccfqa.evaluation.marks import MEASURES
from ccfqa.evaluation.questions import TASKS
from ccfqa.evaluation.scores import RATIOS, Line, Scores
from ccfqa.release.card import as_text
from ccfqa.release.summary import DURATIONS

NAMES = {"f1": "F1", "strict_f1": "strict F1", "accuracy": "accuracy", "in_language": "in the language"}
DISAGREEMENTS = {
    "text_by_question_language": "items right in one language and wrong in another (QA)",
    "speech_by_question_language": "items right in one language and wrong in another (SQA)",
    "text_by_answer_language": "questions right in one answer language and wrong in another (XQA)",
    "speech_by_answer_language": "questions right in one answer language and wrong in another (XSQA)",
    "right_as_text_only": "questions right as text and wrong as speech",
    "right_as_speech_only": "questions right as speech and wrong as text",
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def measures(scores: Scores) -> list[str]:
    """Those of the first three that any response has. The last is the one to lead with."""
    return [name for name in MEASURES[:3] if any(line[name] is not None for line in scores.tasks)] or [
        "strict_f1"
    ]


def note(scores: Scores) -> str:
    said = f"{scores.n:,} responses."
    if scores.failed:
        said += f" Unscored: {scores.failed:,} failed requests."
    if "accuracy" not in measures(scores):
        return f"{said} None has a verdict, so there is no accuracy: `ccfqa judge` adds them."
    return said + (
        f" Left out of accuracy: {scores.unjudged:,} with no readable verdict." if scores.unjudged else ""
    )


def tables(scores: Scores) -> Iterator[Table]:
    shown = measures(scores)
    cell = " / ".join(NAMES[name] for name in shown)
    yield _with_intervals("Tasks, with 95% intervals clustered by item", scores.tasks, "")
    if scores.comparison:
        yield _with_intervals("This model minus the other, on the same questions", scores.comparison, "+")
    yield _grid(f"By question language: {cell}", scores.languages, "src_lang", "task", shown)
    if any(value is not None for value in scores.consistency.values()):
        rows = [
            [" and ".join(map(str.upper, RATIOS[name])), _figure(value)]
            for name, value in scores.consistency.items()
        ]
        yield Table("Consistency: the lower accuracy over the higher", ["tasks", "%"], rows)
    if rows := [
        [said, _figure(scores.disagreement[name])]
        for name, said in DISAGREEMENTS.items()
        if scores.disagreement[name] is not None
    ]:
        right = "the judge says so" if scores.disagreement["by"] == "accuracy" else "strict F1 is 100"
        yield Table(f"Disagreement, where right means that {right}", ["of those asked both ways", "%"], rows)
    for task, (modality, cross) in TASKS.items():
        if cross and (total := [line for line in scores.tasks if line["task"] == task]):
            lines = [
                *(line for line in scores.pairs if line["modality"] == modality),
                *(line | {"tgt_lang": "all"} for line in scores.languages if line["task"] == task),
                *(line | {"src_lang": "all"} for line in scores.answer_languages if line["task"] == task),
                total[0] | {"src_lang": "all", "tgt_lang": "all"},
            ]
            for name in shown:
                title = f"{task.upper()} {NAMES[name]}: question language down, answer language across"
                yield _grid(title, lines, "src_lang", "tgt_lang", [name])
    if scores.categories:
        yield _grid(f"By category: {cell}", scores.categories, "label", "task", shown)
    if scores.durations:
        lines = sorted(scores.durations, key=lambda line: DURATIONS.index(line["duration"]))
        yield _grid(f"By the clip's length: {cell}", lines, "duration", "task", shown)


def _figure(value: float | None, sign: str = "") -> str:
    return "–" if value is None else format(value, f"{sign}.1f")


def _with_intervals(title: str, lines: Sequence[Line], sign: str) -> Table:
    def figure(line: Line, name: str) -> str:
        ends = [_figure(end, sign) for end in line["intervals"].get(name, [])]
        return _figure(line[name], sign) + (f" ({' to '.join(ends)})" if ends else "")

    rows = [
        [line["task"].upper(), f"{line['n']:,}", *(figure(line, name) for name in MEASURES)] for line in lines
    ]
    return Table(title, ["task", "n", *NAMES.values()], rows)


def _grid(title: str, lines: Sequence[Line], down: str, across: str, shown: Sequence[str]) -> Table:
    cells = {(line[down], line[across]): " / ".join(_figure(line[name]) for name in shown) for line in lines}
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    header = ["", *(name.upper() if across == "task" else name for name in columns)]
    return Table(
        title, header, [[row, *(cells.get((row, column), "–") for column in columns)] for row in rows]
    )


def markdown(scores: Scores) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(as_text, cells))} |\n"

    return f"{note(scores)}\n" + "".join(
        f"\n### {title}\n\n{line(header)}|---|{'--:|' * (len(header) - 1)}\n{''.join(map(line, rows))}"
        for title, header, rows in tables(scores)
    )
