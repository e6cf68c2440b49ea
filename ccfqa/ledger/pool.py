"""Named queries on candidates: the pool, and what has been drawn from it."""

from collections.abc import Sequence

import msgspec

from ccfqa.files import digest
from ccfqa.ledger.facts import Screening
from ccfqa.ledger.store import Ledger
from ccfqa.records import Candidate, Reason


def fill(ledger: Ledger, source: str, candidates: Sequence[Candidate]) -> None:
    """Replaces a source's candidates. One that was drawn before is not offered again."""
    ledger.sql("DELETE FROM pool WHERE source = ?", source)
    for position, candidate in enumerate(candidates):
        key = digest(candidate.id, candidate.question, candidate.answer)
        row = (key, source, position, msgspec.json.encode(candidate).decode())
        ledger.sql("INSERT OR IGNORE INTO pool VALUES (?, ?, ?, ?)", *row)
    ledger.sql("DELETE FROM pool WHERE key IN (SELECT key FROM screenings)")


def keep_only(ledger: Ledger, sources: Sequence[str]) -> None:
    ledger.sql(f"DELETE FROM pool WHERE source NOT IN ({', '.join('?' * len(sources))})", *sources)


def upcoming(ledger: Ledger, count: int) -> list[tuple[str, str, Candidate]]:
    """Key, source and candidate. The sources take turns, so a large one does not drown a small one."""
    rows = ledger.sql(
        "SELECT key, source, candidate FROM pool ORDER BY position, source, rowid LIMIT ?", count
    )
    return [(key, source, msgspec.json.decode(row, type=Candidate)) for key, source, row in rows]


def draw(ledger: Ledger, screening: Screening) -> None:
    ledger.add(screening)
    ledger.sql("DELETE FROM pool WHERE key = ?", screening.key)


def put_back(ledger: Ledger, reason: Reason) -> None:
    with ledger.transaction():
        ledger.sql(
            "INSERT OR IGNORE INTO pool SELECT key, source, 0, candidate FROM screenings WHERE reason = ?",
            reason,
        )
        ledger.sql("DELETE FROM screenings WHERE reason = ?", reason)


def sizes(ledger: Ledger) -> dict[str, int]:
    return dict(ledger.sql("SELECT source, count(*) FROM pool GROUP BY source"))


def spares(ledger: Ledger) -> list[tuple[int, str | None]]:
    """Id and category of the candidates that passed selection and are not items yet."""
    return ledger.sql(
        "SELECT id, category FROM screenings "
        "WHERE reason IS NULL AND id NOT IN (SELECT screening FROM items) ORDER BY id"
    )


def verdicts(ledger: Ledger) -> dict[str | None, int]:
    return dict(ledger.sql("SELECT reason, count(*) FROM screenings GROUP BY reason"))
