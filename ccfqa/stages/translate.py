"""Fills an item's other languages once its English is approved: from its source, or else from the LLM."""

from itertools import groupby, islice

from msgspec.structs import replace
from pydantic import BaseModel

from ccfqa.errors import CcfqaError
from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Drop, Screening, Text
from ccfqa.llm.request import Failure, Request
from ccfqa.records import Candidate, Reason, Wording
from ccfqa.stages.build import Build
from ccfqa.stages.texts import add_text
from ccfqa.standing.history import same_question
from ccfqa.standing.item import Cell, Standing
from ccfqa.text import translation

BATCH_FOR_LLM = 50
BATCH = 1000


def is_due(build: Build) -> bool:
    return any(build.board().at("translate"))


def translate(build: Build) -> None:
    due = (id_ for id_, _ in groupby(item.id for item, _ in build.board().at("translate")))
    ids = list(islice(due, BATCH_FOR_LLM if build.llm else BATCH))
    sources = _bring_from_sources(build, ids)
    items = [item for id_, item in build.board().items.items() if id_ in sources and _due(item)]
    if not build.llm:
        for item in items:
            _record(build, item, None, "")
        return
    requests = [_request(build, item, sources[item.id]) for item in items]
    for item, request, reply in zip(items, requests, build.llm.ask(requests), strict=True):
        _record(build, item, reply, request.prompt)


def _due(item: Standing) -> list[Cell]:
    return [cell for cell in item.cells.values() if cell.step == "translate"]


def _bring_from_sources(build: Build, ids: list[int]) -> dict[int, Candidate]:
    with build.changing() as board:
        screenings = build.ledger.read_among(Screening, "id", [board.items[id_].screening for id_ in ids])
        candidates = {screening.id: screening.candidate for screening in screenings}
        sources = {id_: candidates[board.items[id_].screening] for id_ in ids}
        # A source's translations belong to the English as it first came, whatever it has become since.
        first = {text.item: text.id for text in reversed(build.ledger.read_among(Text, "item", ids))}
        for id_, candidate in sources.items():
            for cell in _due(board.items[id_]):
                if not cell.text and (wording := candidate.cells.get(cell.lang)):
                    add_text(build, id_, cell.lang, wording, "source", basis=first[id_])
    return sources


def _sent_back(cell: Cell) -> bool:
    return cell.ruling is not None and cell.ruling.choice == "retranslate"


def _request(build: Build, item: Standing, source: Candidate) -> Request[BaseModel]:
    due = _due(item)
    return translation.translate(
        item.english.wording,
        {cell.lang: build.settings.languages[cell.lang] for cell in due},
        original=source if source.language != PIVOT else None,
        sent_back={
            c.lang: (c.text.wording, c.ruling.note) for c in due if c.text and c.ruling and _sent_back(c)
        },
    )


def _record(build: Build, asked: Standing, reply: BaseModel | Failure | None, prompt: str) -> None:
    with build.changing() as board:
        item, english = board.items[asked.id], asked.english
        for cell in _due(asked):
            now = item.cells[cell.lang]
            if now.step != "translate" or now.text != cell.text:
                continue  # Somebody changed their mind while the LLM worked.
            if build.llm and isinstance(reply, BaseModel):
                wording = _spare_the_take(cell, english, getattr(reply, cell.lang).wording())
                add_text(build, item.id, cell.lang, wording, "llm", build.llm.model.name, prompt, english.id)
            elif cell.text:
                # With no new translation to be had, a person rechecks the old one against the new English.
                add_text(build, item.id, cell.lang, cell.text.wording, "kept", basis=english.id)
            elif isinstance(reply, Failure):
                build.ledger.add(Drop(item=item.id, reason=Reason.LLM_FAILED, detail=reply.why))
            else:
                raise CcfqaError(
                    f"Item {item.id} has no {cell.lang} text, and there is no LLM to write it. "
                    f"Set OPENAI_API_KEY, or take {cell.lang} out of benchmark.languages."
                )


def _spare_the_take(cell: Cell, english: Text, new: Wording) -> Wording:
    """When only the English answer changed, the question keeps the words that may have been recorded."""
    if cell.text and cell.basis and same_question(cell.basis, english) and not _sent_back(cell):
        return replace(new, question=cell.text.wording.question)
    return new
