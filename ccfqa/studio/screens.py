"""What people see in Label Studio: each queue's form, and each task's page and prefilled answers.

Item text reaches a page only through the templates here, which escape it, or as a form's value.
"""

import difflib
from collections.abc import Iterable
from typing import Any

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined

from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Task
from ccfqa.phrases import phrases
from ccfqa.settings import Settings
from ccfqa.standing.item import Cell, Standing
from ccfqa.studio.answers import ALIAS_SEPARATOR
from ccfqa.studio.client import PREFILL
from ccfqa.text.marks import Marked, mark_words
from ccfqa.text.words import fold

_templates = Environment(
    loader=PackageLoader("ccfqa.studio"), autoescape=True, undefined=StrictUndefined, auto_reload=False,
    trim_blocks=True, lstrip_blocks=True,
)  # fmt: skip


def title(queue: str, settings: Settings) -> str:
    kind, _, whose = queue.partition(":")
    name = settings.languages[whose].name if whose in settings.languages else whose
    titles = {"english": "Recheck: English", "back": "Recheck: back-translations"}
    return titles.get(kind, f"{kind.capitalize()}: {name}")


def config(queue: str) -> str:
    return _templates.get_template(f"{queue.partition(':')[0]}.xml").render()


def render(task: Task, item: Standing, cells: list[Cell], settings: Settings, link: str) -> dict[str, Any]:
    kind, cell = task.queue.partition(":")[0], cells[0]
    assert cell.text
    wording = cell.text.wording
    data: dict[str, Any] = {"item": item.id, "english": item.english.wording.question, "key": task.key}
    texts: dict[str, str] = {}
    choices: dict[str, str | None] = {"choice": "accept"}
    if kind in ("english", "recheck"):
        aliases = ALIAS_SEPARATOR.join(wording.aliases)
        texts = {
            "question": wording.question,
            "answer": wording.answer,
            "aliases": aliases,
            "hint": cell.hint,
        }
    if kind == "english":
        data["categories"] = [{"value": name} for name in sorted(settings.weights)]
        # A suspected duplicate is settled by a choice, not by habit.
        suspect = cell.check and any(finding.kind == "duplicate" for finding in cell.check.findings)
        category = item.category if item.category in settings.weights else None
        choices = {"choice": None if suspect else "accept", "category": category}
    elif kind == "back":
        data["languages"] = [{"value": settings.languages[c.lang].name, "alias": c.lang} for c in cells]
    elif kind == "record":
        # Label Studio writes this one into the page unescaped, so it is given the link and nothing else.
        data["recorder"] = _templates.get_template("frame.html").render(link=link)
        choices = {}
    data["page"] = _templates.get_template(f"{kind}.html").render(
        english=item.english.wording,
        cell=cell,
        cells=cells,
        languages=settings.languages,
        link=link,
        phrases=phrases,
        notes=_notes,
        changed=_changed,
        mark_words=mark_words,
    )
    result = [*_regions("textarea", "text", texts.items()), *_regions("choices", "choices", choices.items())]
    return {"data": data, "predictions": [{"model_version": PREFILL, "result": result}] if result else []}


def _regions(type_: str, field: str, values: Iterable[tuple[str, str | None]]) -> list[dict[str, Any]]:
    return [
        {"from_name": name, "to_name": "page", "type": type_, "value": {field: [value]}}
        for name, value in values
        if value
    ]


def _notes(cell: Cell) -> list[str]:
    """Findings, and why the cell has come back."""
    notes = [finding.message for finding in cell.check.findings] if cell.check else []
    if cell.text and cell.text.origin == "kept" and cell.lang != PIVOT:
        notes.append(
            "The English changed, or this was sent back, and no LLM translated it again. Mend it here."
        )
    if cell.text and cell.text.origin == "edit" and not cell.ruling:
        notes.append("This is a reviewer's edit, and checking it found something new.")
    if cell.text and cell.text.origin == "correction":
        notes.append("A maintainer corrected this.")
    said = [d.note for d in cell.decisions if d.note and d.choice not in ("accept", "edit", "rerecord")]
    return notes + [f"Note: {note}" for note in said[-2:]]


def _changed(back: str, english: str) -> list[Marked]:
    """A back-translation, with the words that the English does not have marked."""
    ours, theirs = (regex.findall(r"\w+|\W+", text) for text in (back, english))
    matcher = difflib.SequenceMatcher(None, list(map(fold, ours)), list(map(fold, theirs)), autojunk=False)
    parts = [("".join(ours[start:end]), tag) for tag, start, end, _, _ in matcher.get_opcodes()]
    return [Marked(text, tag != "equal" and any(map(str.isalnum, text))) for text, tag in parts]
