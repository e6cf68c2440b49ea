"""When a build should finish, if people go on as they have lately."""

from collections import Counter
from statistics import mean

from ccfqa.stages.build import Build
from ccfqa.standing.board import Board

WINDOW_SECONDS = 7 * 86400
# The first two answers of a morning say nothing about the weeks to come.
LEAST_CELLS = 3

APPROVALS = "SELECT lang, item, at FROM decisions WHERE choice IN ('accept', 'edit') AND take IS NULL"
TAKES = "SELECT lang, item, at FROM takes"


def estimated_finish(build: Build, board: Board, now: float) -> float | None:
    """Languages are rechecked and recorded side by side, so the slowest sets the date."""
    cells = [cell for item in board.live for cell in item.cells.values()]
    approved = Counter(cell.lang for cell in cells if cell.approved)
    recorded = Counter(cell.lang for cell in cells if cell.approved and cell.step != "record")
    seconds = [0.0]
    for query, done, languages in [
        (APPROVALS, approved, build.settings.languages),
        (TAKES, recorded, build.settings.spoken),
    ]:
        if left := {lang: board.target - done[lang] for lang in languages if done[lang] < board.target}:
            if not (paces := _paces(build, query, now)):
                return None
            # A language that nobody works on just now is taken to go as the others do.
            seconds += [count / paces.get(lang, mean(paces.values())) for lang, count in left.items()]
    return now + max(seconds)


def _paces(build: Build, query: str, now: float) -> dict[str, float]:
    """Cells a second, by language. A cell that is done again counts once."""
    start = now - WINDOW_SECONDS
    firsts = f"SELECT lang, min(at) AS at FROM ({query}) GROUP BY lang, item"
    rows = build.ledger.sql(f"SELECT lang, sum(at > ?), min(at) FROM ({firsts}) GROUP BY lang", start)
    return {
        lang: count / max(1, now - max(start, first)) for lang, count, first in rows if count >= LEAST_CELLS
    }
