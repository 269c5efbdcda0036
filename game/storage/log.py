"""A log directory's writer. Rows go to the record first, and then to the CSV files."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from maskpong.game.errors import UserError
from maskpong.game.match.loop import Point
from maskpong.game.storage import schema
from maskpong.game.storage.cells import escape_cell
from maskpong.game.storage.record import Record
from maskpong.game.storage.schema import MATCHES, POINTS, Row, Table
from maskpong.game.storage.view import View, write_csv
from maskpong.game.storage.writers import WriterLease

_WRITE_ERRORS = (OSError, sqlite3.Error, UserError)


class Flushable(Protocol):
    def flush(self) -> None:
        """Write the pending data, or raise OSError and retain it."""


class _Change(NamedTuple):
    apply: Callable[[], object]
    describe: Callable[[], str] | None
    """Returns the text to print if the change can never be written."""


class LogDirectory:
    """A context manager. A failed write sets `error_message`, and `save` retries it."""

    def __init__(self, path: Path) -> None:
        """Raise UserError, before any match starts, if the directory can't be written."""
        self.path, self.error_message = path, ""
        self._changes: list[_Change] = []
        self._files: dict[Flushable, None] = {}
        self._stale_views: dict[Table | str, None] = {}
        """Tables, and the ids of matches whose steps file is not yet written."""
        try:
            path.mkdir(parents=True, exist_ok=True)
            self.record = Record(path)
            with self.record.begin_transaction():  # So that no writer sees a half-made lease.
                self.lease = WriterLease(path)
                self._close_killed_matches()
        except (OSError, sqlite3.Error) as error:
            raise UserError(f"{self._describe_error(error)} Pick another --log-dir.") from error
        self._update_all_views()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        """Rows that still can't be written become notes on the exception."""
        self._update_all_views()
        self.record.close()
        self.lease.release()
        if self._changes or self._files:
            failure = error or UserError(self.error_message)
            for change in self._changes:
                if change.describe:
                    failure.add_note(change.describe())
            if error is None:
                raise failure

    def _close_killed_matches(self) -> None:
        live_writers = self.lease.find_live_writers()
        for writer, row in self.record.select_open_matches():
            if writer not in live_writers:
                self.record.insert_rows(MATCHES, [MATCHES.create_values(row)])
                self.record.delete_open_match(row)
                self._stale_views[str(row["match_id"])] = None

    def _update_all_views(self) -> None:
        for table in schema.TABLES:
            if (self.path / table.file_name).exists() or self.record.get_last_row_id(table):
                self._stale_views[table] = None
        self.save()

    @property
    def is_saved(self) -> bool:
        """Whether the record has every row. A CSV file may still be behind it."""
        return not self._changes

    def raise_on_error(self) -> None:
        if self._changes or self._files:
            raise UserError(self.error_message)

    def read_rows(self, table: Table, player: str | None = None, **values: object) -> list[Row]:
        """Return the rows with these column values, oldest first. `player` is indexed."""
        if player is not None:
            values["person"] = schema.normalise_player(player)
        rows = self.record.select_rows(table, list(table.columns), 0, **values)
        return [table.create_row(row) for row in rows]

    def read_documents(self, kind: str, player: str | None = None) -> list[Any]:
        """Return the oldest first."""
        return self.record.select_documents(kind, player)

    def append_document(self, kind: str, data: object, player: str = "") -> None:
        """Store JSON data. It is erased with `player`."""
        insert = partial(self.record.insert_document, kind, data, player)
        self.queue_change(insert, lambda: f"Missing from {self.path}: {kind} {json.dumps(data)}")
        self.save()

    def append_rows(self, table: Table, rows: Iterable[Mapping[str, object]]) -> None:
        self.queue_rows(table, rows)
        self.save()

    def queue_rows(self, table: Table, rows: Iterable[Mapping[str, object]]) -> None:
        def describe_rows() -> str:
            lines = [",".join(table.stored_columns), *(json.dumps(row)[1:-1] for row in values)]
            return "\n".join([f"Missing from {self.path / table.file_name}:", *lines])

        if values := list(map(table.create_values, rows)):
            self.queue_change(partial(self.record.insert_rows, table, values), describe_rows)
        self.queue_view(table)

    def queue_change(
        self, apply: Callable[[], object], describe: Callable[[], str] | None = None
    ) -> None:
        """All queued changes are applied in one transaction, by the next `save`."""
        self._changes.append(_Change(apply, describe))

    def queue_view(self, table_or_match_id: Table | str) -> None:
        self._stale_views[table_or_match_id] = None

    def save(self, *files: Flushable) -> None:
        """Write the queued changes, then `files` and the views. Retry all that failed before."""
        self.error_message = f"The disk of {self.path} is full." if self.lease.is_disk_full else ""
        self._files |= dict.fromkeys(files)
        if self._changes and not self._try_write(self._commit_changes):
            self.lease.release_reserve()
            if not self._try_write(self._commit_changes):
                return
        self._files = {file: None for file in self._files if not self._try_write(file.flush)}
        self._stale_views = {
            view: None
            for view in self._stale_views
            if not self._try_write(partial(self._update_view, view))
        }

    def _commit_changes(self) -> None:
        with self.record.begin_transaction():
            for change in self._changes:
                change.apply()
            # Before the commit, so that an interrupt just after it cannot repeat the changes.
            changes, self._changes = self._changes, []
            try:
                self.record.execute("COMMIT")
            except sqlite3.Error:
                self._changes = changes
                raise

    def _update_view(self, view: Table | str) -> None:
        if isinstance(view, Table):
            with self.record.begin_transaction():
                View(self.record, view).update()
        elif steps := self.record.select_steps(view):
            names = list(schema.STEP_COLUMNS | {name: None for row in steps for name in row})
            rows = ([*(escape_cell(row.get(n)) for n in names), schema.FORMAT] for row in steps)
            path = schema.get_steps_path(self.path, view)
            write_csv(path, [[*names, schema.FORMAT_COLUMN], *rows], ",", "utf_8")

    def _try_write(self, write: Callable[[], None]) -> bool:
        try:
            write()
        except _WRITE_ERRORS as error:
            self.error_message = self._describe_error(error)
            return False
        return True

    def _describe_error(self, error: Exception) -> str:
        if isinstance(error, UserError):
            return str(error)
        path, cause = getattr(error, "filename", None), getattr(error, "strerror", None)
        return f"Cannot write to {path or self.path}: {cause or error}."


class MatchLog:
    """Each method takes the match's row so far, and its points and steps since the last call."""

    def __init__(self, directory: LogDirectory) -> None:
        self.directory = directory
        for table in (MATCHES, POINTS):
            if not (directory.path / table.file_name).exists():
                directory.append_rows(table, [])

    def write_progress(self, row: Row, points: Iterable[Point], steps: Sequence[Row]) -> None:
        """If this process is killed, `row` becomes the match's row."""
        directory = self.directory
        self._queue_play(row, points, steps)
        directory.queue_change(partial(directory.record.upsert_open_match, directory.lease.id, row))
        directory.save()

    def write_match(
        self, row: Row, points: Iterable[Point] = (), steps: Sequence[Row] = ()
    ) -> None:
        directory = self.directory
        self._queue_play(row, points, steps)
        directory.queue_rows(MATCHES, [row])
        directory.queue_change(partial(directory.record.delete_open_match, row))
        directory.queue_view(str(row["match_id"]))
        directory.save()
        with suppress(sqlite3.Error):  # On a full disk, the commits stay in the write-ahead log.
            directory.record.sync_to_disk()

    def _queue_play(self, row: Row, points: Iterable[Point], steps: Sequence[Row]) -> None:
        directory, match_id = self.directory, str(row["match_id"])
        directory.queue_rows(POINTS, (schema.create_point_row(match_id, p) for p in points))
        if steps:
            directory.queue_change(partial(directory.record.insert_steps, match_id, steps))
