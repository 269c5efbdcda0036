"""The record: a log directory's SQLite file, of which the CSV files are views."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from maskpong.game.errors import UserError
from maskpong.game.storage.reader import Values
from maskpong.game.storage.schema import TABLES, Row, Table, normalise_player

FORMAT = 1
FILE_NAME = "record.sqlite3"
_BUSY_TIMEOUT_SECONDS = 30
_SQL_TYPES = {"text": "TEXT", "integer": "INTEGER", "boolean": "INTEGER"}
# `open_matches` and `views` are bookkeeping. Every other table is append-only.
_FIXED_TABLES = (
    "CREATE TABLE IF NOT EXISTS documents (kind TEXT, person TEXT, data TEXT)",
    "CREATE INDEX IF NOT EXISTS documents_index ON documents (kind, person)",
    "CREATE TABLE IF NOT EXISTS steps (match_id TEXT, compressed_rows BLOB)",
    "CREATE INDEX IF NOT EXISTS steps_index ON steps (match_id)",
    "CREATE TABLE IF NOT EXISTS open_matches (match_id TEXT PRIMARY KEY, writer TEXT, row TEXT)",
    "CREATE TABLE IF NOT EXISTS views (name TEXT PRIMARY KEY, state TEXT)",
)


def _quote_names(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


class Record:
    def __init__(self, directory: Path, *, read_only: bool = False) -> None:
        self.path = directory / FILE_NAME
        options = "?mode=rw" if read_only else ""
        if read_only and not os.access(directory, os.W_OK):
            # SQLite cannot create its shared-memory file here, so it needs one of these.
            options = "?mode=ro" if Path(f"{self.path}-wal").exists() else "?immutable=1"
        # An empty authority also suits a Windows network path.
        uri = "file://" + self.path.resolve().as_uri().removeprefix("file:").removeprefix("//")
        self._connection = sqlite3.connect(
            uri + options if options else self.path,
            timeout=_BUSY_TIMEOUT_SECONDS,
            autocommit=True,
            uri=bool(options),
        )
        self.execute = self._connection.execute
        try:
            if (version := self.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise UserError(f"{self.path} has format {version}; this maskpong reads {FORMAT}.")
            if read_only:
                self.execute("BEGIN")  # One snapshot, even while a game is writing.
            else:
                self._create_tables()
        except BaseException as error:
            self.close()
            if type(error) is sqlite3.DatabaseError:  # Its subclasses are not about corruption.
                raise UserError(
                    f"{self.path} is damaged ({error}). Move it out of its directory, and a new "
                    "record is made from the CSV files."
                ) from error
            raise

    def close(self) -> None:
        self._connection.close()

    def _create_tables(self) -> None:
        # A commit then survives a kill without waiting for the disk, which would delay a frame.
        # SQLite fails at once if another game is setting this too, so a lock takes turns.
        with FileLock(self.path.with_name(".lock"), timeout=_BUSY_TIMEOUT_SECONDS):
            self.execute("PRAGMA journal_mode = WAL")
        self.execute("PRAGMA synchronous = NORMAL")
        with self.begin_transaction():
            for statement in _FIXED_TABLES:
                self.execute(statement)
            for table in TABLES:
                self.execute(f"CREATE TABLE IF NOT EXISTS {table.name} (person TEXT)")
                existing = self._list_columns(table)
                for name, column_type in table.stored_columns.items():
                    if name not in existing:
                        sql_type = _SQL_TYPES.get(column_type, "REAL")
                        self.execute(f'ALTER TABLE {table.name} ADD COLUMN "{name}" {sql_type}')
                if "player" in table.columns:
                    index = f"{table.name}_index ON {table.name} (person)"
                    self.execute(f"CREATE INDEX IF NOT EXISTS {index}")
            self.execute(f"PRAGMA user_version = {FORMAT}")

    def _list_columns(self, table: Table) -> list[str]:
        return [row[1] for row in self.execute(f"PRAGMA table_info({table.name})")]

    @property
    def is_initialised(self) -> bool:
        return bool(self.execute("PRAGMA user_version").fetchone()[0])

    @contextmanager
    def begin_transaction(self) -> Iterator[None]:
        """Also exclude every other writer of this directory."""
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            if self._connection.in_transaction:  # The caller may have committed.
                self.execute("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.execute("ROLLBACK")

    def sync_to_disk(self) -> None:
        """Make every commit so far survive a power cut too."""
        self.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def insert_rows(self, table: Table, rows: Iterable[Values]) -> None:
        """Each row has the values of `table.stored_columns`."""
        columns = list(table.stored_columns)
        if "player" in columns:
            index = columns.index("player")
            rows = ((*row, normalise_player(row[index])) for row in rows)
            columns.append("person")
        placeholders = ", ".join("?" * len(columns))
        statement = f"INSERT INTO {table.name} ({_quote_names(columns)}) VALUES ({placeholders})"
        self._connection.executemany(statement, rows)

    def select_rows(
        self, table: Table, columns: Sequence[str], after_row_id: int = 0, **column_values: object
    ) -> Iterator[Values]:
        """Yield the oldest first. A boolean comes back as 0 or 1."""
        if not (existing := self._list_columns(table)):  # A later release added the table.
            return iter(())
        selection = ", ".join(f'"{name}"' if name in existing else "NULL" for name in columns)
        conditions = "".join(f' AND "{name}" IS ?' for name in column_values)
        return self.execute(
            f"SELECT {selection} FROM {table.name} WHERE rowid > ?{conditions} ORDER BY rowid",
            (after_row_id, *column_values.values()),
        )

    def get_last_row_id(self, table: Table) -> int:
        return int(self.execute(f"SELECT max(rowid) FROM {table.name}").fetchone()[0] or 0)

    def insert_document(self, kind: str, data: object, player: str) -> None:
        values = (kind, normalise_player(player), json.dumps(data))
        self.execute("INSERT INTO documents VALUES (?, ?, ?)", values)

    def select_documents(self, kind: str, player: str | None = None) -> list[Any]:
        person = () if player is None else (normalise_player(player),)
        condition = "kind = ?" + " AND person = ?" * len(person)
        query = f"SELECT data FROM documents WHERE {condition} ORDER BY rowid"
        return [json.loads(data) for (data,) in self.execute(query, (kind, *person))]

    def insert_steps(self, match_id: str, steps: Sequence[Row]) -> None:
        compressed_rows = zlib.compress(json.dumps(steps, default=str).encode(), 1)
        self.execute("INSERT INTO steps VALUES (?, ?)", (match_id, compressed_rows))

    def select_steps(self, match_id: str) -> list[Row]:
        query = "SELECT compressed_rows FROM steps WHERE match_id = ? ORDER BY rowid"
        chunks = (chunk for (chunk,) in self.execute(query, (match_id,)))
        return [row for chunk in chunks for row in json.loads(zlib.decompress(chunk))]

    def upsert_open_match(self, writer: str, row: Row) -> None:
        values = (row["match_id"], writer, json.dumps(row))
        self.execute("INSERT OR REPLACE INTO open_matches VALUES (?, ?, ?)", values)

    def delete_open_match(self, row: Row) -> None:
        self.execute("DELETE FROM open_matches WHERE match_id = ?", (row["match_id"],))

    def select_open_matches(self) -> list[tuple[str, Row]]:
        """Return the writer and the latest row of each match that is in play or was killed."""
        rows = self.execute("SELECT writer, row FROM open_matches ORDER BY rowid")
        return [(writer, json.loads(row)) for writer, row in rows]
