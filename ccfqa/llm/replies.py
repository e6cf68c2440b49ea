"""Every reply that was paid for, kept so that it is never asked for twice."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple


class Reply(NamedTuple):
    content: str
    failure: str
    model: str
    input_tokens: int
    output_tokens: int
    dollars: float


class Usage(NamedTuple):
    requests: int
    input_tokens: int
    output_tokens: int
    dollars: float


class Replies:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, content TEXT, failure TEXT, "
            "model TEXT, input_tokens INTEGER, output_tokens INTEGER, dollars REAL)"
        )

    def get(self, key: str) -> Reply | None:
        row = self._db.execute("SELECT * FROM replies WHERE key = ?", [key]).fetchone()
        return Reply(*row[1:]) if row else None

    def put(self, key: str, reply: Reply) -> None:
        self._db.execute("REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?)", [key, *reply])

    def copy_to(self, path: Path) -> None:
        self._db.execute("VACUUM INTO ?", [str(path)])

    def usage(self) -> Usage:
        query = "SELECT count(*), total(input_tokens), total(output_tokens), total(dollars) FROM replies"
        with closing(self._db.execute(query)) as cursor:
            requests, read, written, dollars = cursor.fetchone()
        return Usage(requests, int(read), int(written), dollars)
