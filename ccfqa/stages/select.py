"""Draws candidates, judges them, and admits items until the target and its reserve are met."""

from collections import Counter

from msgspec.structs import replace

from ccfqa.categories import apportion
from ccfqa.errors import Wanting
from ccfqa.languages import PIVOT
from ccfqa.ledger import pool
from ccfqa.ledger.facts import Item, Screening
from ccfqa.llm.request import Failure
from ccfqa.records import Reason, Wording
from ccfqa.stages import scan
from ccfqa.stages.build import Build
from ccfqa.stages.texts import add_text
from ccfqa.standing.board import Board
from ccfqa.text import selection

BATCH_FOR_LLM = 200
BATCH = 4000
# Past this many candidates an item, the search for scarce categories costs more than it is worth.
MOST_SCREENED_PER_ITEM = 10


def missing(build: Build, board: Board) -> int:
    return build.settings.target_with_reserve - len(board.live)


def is_due(build: Build) -> bool:
    return missing(build, build.board()) > 0 and bool(
        pool.upcoming(build.ledger, 1) or pool.spares(build.ledger)
    )


def select(build: Build) -> None:
    """One bounded step. A category over its quota gets more items only when nothing else is to be had."""
    _admit(build, within_quota=True)
    screened = sum(pool.verdicts(build.ledger).values())
    if screened >= MOST_SCREENED_PER_ITEM * build.settings.target_with_reserve or not pool.upcoming(
        build.ledger, 1
    ):
        _admit(build, within_quota=False)
    if (needed := missing(build, build.board())) > 0:
        # Spares show that most candidates are of no use, so asking one at a time would be slow.
        spares = min(
            len(pool.spares(build.ledger)), build.settings.llm.concurrency if build.llm else BATCH_FOR_LLM
        )
        _screen(build, min(max(needed, spares), BATCH_FOR_LLM if build.llm else BATCH))
        _admit(build, within_quota=True)
        scan.scan(build)
    _report_shortfall(build)


def shortfall(build: Build) -> str | None:
    have, target = len(build.board().live), build.settings.target
    # The board is asked again last: the text lane may have just admitted the last spare.
    if have >= target or is_due(build) or len(build.board().live) >= target:
        return None
    message = f"The sources give {have} usable items, and the target is {target}."
    if untranslated := pool.verdicts(build.ledger).get(Reason.UNTRANSLATED):
        message += f" {untranslated} more would need an LLM to translate them: set OPENAI_API_KEY."
    if not build.board().scans:
        message += " There is no source file yet: `ccfqa init . --download` fetches MKQA and MOOCCubeX."
    return f"{message} Add sources, or lower benchmark.test and benchmark.valid in ccfqa.toml."


def require_enough(build: Build) -> None:
    if message := shortfall(build):
        raise Wanting(message)


def watch_supply(build: Build) -> None:
    """When drops exhaust the sources, the work in hand is still finished before the run gives up."""
    if shortfall(build):
        scan.scan(build)  # Somebody may have added a source, as the warning asks.
    message = shortfall(build)
    build.warn("supply", message)
    if message and all(item.complete for item in build.board().live):
        raise Wanting(message)


def reconsider(build: Build) -> None:
    """Candidates that were only short of a translation get another chance once there is an LLM."""
    if build.llm:
        pool.put_back(build.ledger, Reason.UNTRANSLATED)


def _screen(build: Build, count: int) -> None:
    scans, categories = build.board().scans, list(build.settings.weights)
    drawn = [
        Screening(key=key, source=source, format=scans[source].format, candidate=candidate)
        for key, source, candidate in pool.upcoming(build.ledger, count)
    ]
    if build.llm:
        requests = [selection.request(each.candidate, categories) for each in drawn]
        judged = [
            replace(_by_llm(each, reply, categories), model=build.llm.model.name, prompt=request.prompt)
            for each, request, reply in zip(drawn, requests, build.llm.ask(requests), strict=True)
        ]
    else:
        judged = [_as_brought(each, categories) for each in drawn]
        languages = build.settings.languages.keys()
        judged = [
            each if languages <= each.candidate.cells.keys() else replace(each, reason=Reason.UNTRANSLATED)
            for each in judged
        ]
    with build.ledger.transaction():
        for screening in judged:
            pool.draw(build.ledger, screening)


def _as_brought(screening: Screening, categories: list[str]) -> Screening:
    candidate = screening.candidate
    category = next((name for name in categories if name.lower() == (candidate.category or "").lower()), None)
    return replace(screening, category=category, english=candidate.cells.get(PIVOT))


def _by_llm(screening: Screening, reply: selection.Selection | Failure, categories: list[str]) -> Screening:
    """A source's own English and category are kept: its translations were made from that wording."""
    if isinstance(reply, Failure):
        return replace(screening, reason=Reason.LLM_FAILED)
    if reply.verdict != "keep":
        return replace(screening, reason=Reason(reply.verdict))
    brought = _as_brought(screening, categories)
    english = brought.english or Wording(reply.question, reply.answer, tuple(reply.aliases))
    return replace(screening, category=brought.category or reply.category, english=english)


def _room(build: Build, board: Board) -> Counter[str | None]:
    room: Counter[str | None] = Counter()
    room.update(apportion(build.settings.target_with_reserve, build.settings.weights))
    room.subtract(item.category for item in board.live)
    return room


def _admit(build: Build, within_quota: bool) -> None:
    with build.changing() as board:
        needed, room = missing(build, board), _room(build, board)
        for id_, category in pool.spares(build.ledger):
            if needed <= 0:
                break
            # With no category yet, a reviewer will set it; their work is not then thrown away for a quota.
            if within_quota and category and room[category] <= 0:
                continue
            needed, room[category] = needed - 1, room[category] - 1
            (screening,) = build.ledger.read(Screening, "id = ?", id_)
            assert screening.english
            item = build.ledger.add(Item(screening=id_, category=category))
            if PIVOT in screening.candidate.cells:
                add_text(build, item.id, PIVOT, screening.english, "source")
            else:
                add_text(build, item.id, PIVOT, screening.english, "llm", screening.model, screening.prompt)


def _report_shortfall(build: Build) -> None:
    board = build.board()
    if missing(build, board) > 0 and is_due(build):
        return
    room = _room(build, board)
    short = [f"{name} by {count}" for name, count in room.most_common() if count > 0]
    known = short and not room[None]
    build.warn(
        "quotas",
        f"The sources fall short of these categories' quotas: {', '.join(short)}." if known else None,
    )
