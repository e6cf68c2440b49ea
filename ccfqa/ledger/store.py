"""Opening the ledger, and moving facts in and out of it."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ccfqa.errors import CcfqaError
from ccfqa.ledger.facts import KINDS, Fact

F = TypeVar("F", bound=Fact)

MIGRATIONS = sorted(resources.files("ccfqa.ledger").joinpath("migrations").iterdir(), key=lambda f: f.name)
FORMAT = len(MIGRATIONS)


class Ledger:
    """One connection, which threads take turns at. Other processes may have their own."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.turn = threading.RLock()
        self._db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        try:
            self._open()
        except sqlite3.DatabaseError as error:
            raise CcfqaError(
                f"Cannot open the ledger {path}: {error}. Recent copies are in {path.parent / 'backups'}."
            ) from error

    def _open(self) -> None:
        found = self._format()
        if found > FORMAT:
            raise CcfqaError(f"{self.path} has format {found}, and this ccfqa knows {FORMAT}. Upgrade ccfqa.")
        self._db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;")
        if found < FORMAT:
            with self.transaction():
                # Asked again: another process may have migrated while this one waited.
                for migration in MIGRATIONS[self._format() :]:
                    for statement in migration.read_text("utf-8").split(";\n"):
                        self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version={FORMAT}")

    def _format(self) -> int:
        return int(self.sql("PRAGMA user_version")[0][0])

    def sql(self, statement: str, *values: object) -> list[Any]:
        with self.turn:
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing, on one view of the ledger. A nested one joins the outer."""
        with self.turn:
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db:
                yield

    def add(self, fact: F) -> F:
        """Returns the fact with its id, which is 0 if the ledger already had it."""
        row = msgspec.to_builtins(fact)
        del row["id"]
        values = [_json(v) if isinstance(v, dict | list | tuple) else v for v in row.values()]
        added = self.sql(
            f"INSERT INTO {fact.table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) "
            "ON CONFLICT DO NOTHING RETURNING id",
            *values,
        )
        return msgspec.structs.replace(fact, id=added[0][0] if added else 0)

    def read(self, kind: type[F], where: str = "1", *values: object) -> list[F]:
        with self.turn:
            query = f"SELECT {_as_json(self._db, kind)} FROM {kind.table} WHERE {where} ORDER BY id"
            decode = _decoder(kind).decode
            return [decode(row) for (row,) in self._db.execute(query, values)]

    def read_among(self, kind: type[F], column: str, values: Sequence[object]) -> list[F]:
        return self.read(kind, f"{column} IN (SELECT value FROM json_each(?))", _json(values))

    def known(self, kind: type[Fact], column: str, values: Sequence[str]) -> set[str]:
        query = f"SELECT {column} FROM {kind.table} WHERE {column} IN (SELECT value FROM json_each(?))"
        return {value for (value,) in self.sql(query, _json(values))}

    def ends(self) -> dict[str, int]:
        """The id of each table's last fact."""
        return {
            each.table: self.sql(f"SELECT coalesce(max(id), 0) FROM {each.table}")[0][0] for each in KINDS
        }

    def note(self, name: str, default: Any = None) -> Any:
        rows = self.sql("SELECT value FROM notes WHERE name = ?", name)
        return msgspec.json.decode(rows[0][0]) if rows else default

    def set_note(self, name: str, value: object) -> None:
        if value is None:
            self.sql("DELETE FROM notes WHERE name = ?", name)
        else:
            self.sql("REPLACE INTO notes VALUES (?, ?)", name, _json(value))

    def notes(self, prefix: str) -> dict[str, Any]:
        rows = self.sql("SELECT name, value FROM notes WHERE name GLOB ?", f"{prefix}*")
        return {name.removeprefix(prefix): msgspec.json.decode(value) for name, value in rows}

    def close(self) -> None:
        self._db.close()

    def copy_to(self, path: Path) -> None:
        """A consistent copy, made while others write."""
        with closing(sqlite3.connect(self.path, timeout=60)) as reader:
            reader.execute("VACUUM INTO ?", [str(path)])


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


@cache
def _decoder(kind: type[Fact]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, strict=False)


@cache
def _as_json(db: sqlite3.Connection, kind: type[Fact]) -> str:
    """SQLite renders a row as JSON and msgspec parses it, which is far quicker than Python in between."""
    columns = db.execute("SELECT name, type FROM pragma_table_info(?)", [kind.table])
    pairs = (f"'{name}', " + (f"json({name})" if type_ == "JSON" else name) for name, type_ in columns)
    return f"json_object({', '.join(pairs)})"
