"""Reads what a person put into a task's form."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ccfqa.ledger.facts import Choice, Text
from ccfqa.records import Wording
from ccfqa.studio.client import Annotation
from ccfqa.text.mend import mend

ALIAS_SEPARATOR = " | "
MAX_CHARACTERS = 2000
OFFERED: Mapping[str, tuple[Choice, ...]] = {
    "english": ("accept", "reject", "duplicate"),
    "recheck": ("accept", "retranslate", "reject"),
    "listen": ("accept", "rerecord", "reject"),
}


class Answer(NamedTuple):
    choice: Choice
    note: str = ""
    hint: str = ""
    category: str | None = None
    wording: Wording | None = None


def read(queue: str, annotation: Annotation, text: Text) -> Answer:
    """An answer that decides nothing, such as one with the question deleted, counts as a skip."""
    kind, form = queue.partition(":")[0], _form(annotation.result)

    def typed(name: str) -> str:
        return " ".join(form.get(name, []))[:MAX_CHARACTERS].strip()

    note = typed("note")
    if annotation.skipped:
        return Answer("skip")
    if kind == "record":
        return Answer("submit")
    if kind == "back":
        if typed("choice") == "reject":
            return Answer("reject", note)
        if text.lang in form.get("retranslate", []):
            return Answer("retranslate", note)
        if text.lang in form.get("native", []):
            return Answer("native", note)
        return Answer("accept" if typed("choice") == "accept" else "skip")
    choice: Choice = next((each for each in OFFERED[kind] if each == typed("choice")), "skip")
    if kind == "listen" or choice != "accept":
        return Answer(choice, note)
    shown = text.wording
    untouched = typed("aliases") == ALIAS_SEPARATOR.join(shown.aliases)[:MAX_CHARACTERS].strip()
    aliases = shown.aliases if untouched else tuple(typed("aliases").split("|"))
    wording = mend(Wording(typed("question"), typed("answer"), aliases))
    if not wording.question or not wording.answer:
        return Answer("skip", "The last answer to this task left the question or the answer empty.")
    edited = wording != shown
    return Answer(
        "edit" if edited else "accept",
        note,
        typed("hint"),
        typed("category") or None,
        wording if edited else None,
    )


def _form(result: list[dict[str, Any]]) -> dict[str, list[str]]:
    form: dict[str, list[str]] = {}
    for region in result:
        if isinstance(region, dict) and isinstance(value := region.get("value"), dict):
            entries = value.get("text") or value.get("choices") or []
            form[str(region.get("from_name"))] = list(
                map(str, entries if isinstance(entries, list) else [entries])
            )
    return form
