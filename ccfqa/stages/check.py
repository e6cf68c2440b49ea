"""Checks each new text before a person sees it: rules, duplicates, back-translation and meaning."""

from collections import defaultdict
from itertools import islice

from msgspec.structs import replace
from pydantic import BaseModel

from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Check, Drop, Screening, Text
from ccfqa.llm.client import Llm
from ccfqa.records import Finding, Reason, Wording
from ccfqa.stages.build import Build
from ccfqa.standing.board import Board
from ccfqa.text import checks, duplicates, translation
from ccfqa.text.words import words

BATCH_FOR_LLM = 200
BATCH = 4000
SUSPECTS_SHOWN = 3


def is_due(build: Build) -> bool:
    return any(build.board().at("check"))


def check(build: Build) -> None:
    board = build.board()
    due = [cell.text for _, cell in board.at("check") if cell.text]
    english = [text for text in due if text.lang == PIVOT]
    others = list(islice((text for text in due if text.lang != PIVOT), BATCH_FOR_LLM if build.llm else BATCH))
    suspects, repeats = _duplicates(build, board, english)
    results = {
        text.id: Check(
            item=text.item, text=text.id, findings=(*suspects[text.id], *_rules(build, board, text))
        )
        for text in english + others
    }
    if build.llm:
        _add_meaning(build, build.llm, board, others, results)
    with build.ledger.transaction():
        for fact in [*results.values(), *repeats]:
            build.ledger.add(fact)


def _rules(build: Build, board: Board, text: Text) -> list[Finding]:
    english = text.wording if text.lang == PIVOT else board.items[text.item].english.wording
    return checks.findings(checks.Cell(text.lang, build.settings.languages[text.lang], text.wording, english))


def _duplicates(
    build: Build, board: Board, english: list[Text]
) -> tuple[dict[int, list[Finding]], list[Drop]]:
    """Suspects for a reviewer, by text; and drops for the questions that repeat another word for word."""
    suspects: dict[int, list[Finding]] = defaultdict(list)
    if not english:
        return suspects, []
    # Rejected items count too, since a reviewer may take the rejection back.
    items = {id_: item for id_, item in board.items.items() if item.dropped != Reason.DUPLICATE}
    screenings = build.ledger.read_among(Screening, "id", [item.screening for item in items.values()])
    brought = {screening.id: screening.candidate.cells for screening in screenings}
    cells = {
        id_: {
            lang: each for lang, each in brought[item.screening].items() if lang in build.settings.languages
        }
        | {lang: cell.text.wording for lang, cell in item.cells.items() if cell.text}
        for id_, item in items.items()
    }
    texts = {text.item: text for text in english}
    repeats = []
    for pair in sorted(duplicates.find(cells, texts, duplicates.POSSIBLE), key=lambda pair: -pair.score):
        text, other = texts[pair.item], items[pair.other]
        if words(text.wording.question) == words(other.english.wording.question) and not other.dropped:
            repeats.append(Drop(item=pair.item, reason=Reason.DUPLICATE, detail=f"repeats item {other.id}"))
        elif len(suspects[text.id]) < SUSPECTS_SHOWN:
            suspects[text.id].append(pair.finding(other.english.wording))
    return suspects, repeats


def _add_meaning(build: Build, llm: Llm, board: Board, texts: list[Text], results: dict[int, Check]) -> None:
    by_item: dict[int, list[Text]] = defaultdict(list)
    for text in texts:
        by_item[text.item].append(text)
    english = {id_: board.items[id_].english.wording for id_ in by_item}
    backs = [translation.back_translate(text.wording, build.settings.languages[text.lang]) for text in texts]
    compares = [
        translation.compare(english[id_], {t.lang: t.wording for t in ts}) for id_, ts in by_item.items()
    ]
    replies = llm.ask([*backs, *compares])
    compared = dict(zip(by_item, replies[len(backs) :], strict=True))
    for text, request, reply in zip(texts, backs, replies, strict=False):
        result = replace(
            results[text.id], model=llm.model.name, prompt=f"{request.prompt} {compares[0].prompt}"
        )
        if isinstance(comparison := compared[text.item], BaseModel):
            result = replace(result, findings=(*getattr(comparison, text.lang).findings(), *result.findings))
        # A cell with no back-translation goes to a native reviewer.
        if isinstance(reply, translation.BackTranslation):
            back = Wording(reply.question, reply.answer)
            result = replace(result, back=back, chrf=translation.chrf(back, english[text.item]))
        results[text.id] = result
