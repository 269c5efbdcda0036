"""Collects the logs under a directory into DataFrames, with each match counted once."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

import pandas as pd

from maskpong.game.errors import UserError
from maskpong.game.reporting import labels
from maskpong.game.storage import profiles, schema
from maskpong.game.storage.orphans import create_orphan_row
from maskpong.game.storage.reader import Values
from maskpong.game.storage.record import FILE_NAME
from maskpong.game.storage.schema import HUMAN, MATCHES, POINTS, Table, normalise_player
from maskpong.game.storage.snapshot import LogSnapshot

# The columns that a report neither requires nor reads.
_UNUSED_COLUMNS = {
    "matches": ("longest_rally",),
    "points": ("winner", "agent_score", "opponent_score", "miss_px"),
}
_STEP_COLUMNS = ("step", "value", "threshold")
_METADATA_COLUMNS = ("match_id", "started", "source", "frames", "late_frames", "longest_rally")
_DTYPES = {"text": "str", "integer": "int64", "boolean": "bool"}
_ROWS_PER_CHUNK = 50_000


@dataclass(frozen=True)
class Logs:
    tables: dict[str, pd.DataFrame]
    """By the name of each table of the schema. Each also has the column `directory`."""
    notes: list[str]

    @property
    def matches(self) -> pd.DataFrame:
        """Oldest first, also with `player_label`, `condition` and `exclusion_reason`."""
        return self.tables["matches"]

    @property
    def points(self) -> pd.DataFrame:
        return self.tables["points"]

    @property
    def ratings(self) -> pd.DataFrame:
        return self.tables["ratings"]

    def read_documents(self, directory: str, kind: str) -> list[Any]:
        with LogSnapshot(Path(directory)) as snapshot:
            return snapshot.read_documents(kind)

    def read_steps(self, directory: str, match_id: str) -> pd.DataFrame | None:
        try:
            with LogSnapshot(Path(directory), self.notes) as snapshot:
                rows = snapshot.read_steps(match_id, _STEP_COLUMNS)
        except UserError as error:  # Only one match's chart depends on it.
            self.notes.append(f"Left out a match's steps. {error}")
            return None
        return _create_frame(rows, schema.STEPS, _STEP_COLUMNS) if rows else None


def collect_logs(root: Path, *, all_columns: bool = False) -> Logs:
    if not root.is_dir():
        raise UserError(f"There is no directory {root}.")
    notes = list[str]()
    tables = _read_tables(_find_log_directories(root, notes), all_columns, notes)
    matches, points = _add_orphan_matches(tables["matches"], tables["points"]), tables["points"]
    if matches.empty:
        raise UserError(" ".join([f"There are no matches under {root}.", *notes]))
    for column in ("adjuster", "opponent"):  # 0.3.0 logged a plug-in's path as it was typed.
        matches[column] = matches[column].str.removeprefix("./")
    # Directories that share a match are copies of one log, at different times.
    origins = matches.groupby("match_id").directory.transform("last")
    matches["origin_directory"] = origins.groupby(matches.directory).transform("max")
    tables["matches"] = matches
    for table in schema.TABLES:
        tables[table.name] = _drop_duplicate_rows(tables[table.name], table, notes)
    matches, points = tables["matches"], tables["points"]

    point_counts = matches.match_id.map(points.match_id.value_counts()).fillna(0)
    if incomplete_count := (point_counts < matches.agent_score + matches.opponent_score).sum():
        notes.append(
            f"points.csv lacks some points of {incomplete_count} match(es); their charts are short."
        )
    # A simulated match repeated with the same seed is not an independent sample.
    identity_columns = [name for name in MATCHES.columns if name not in _METADATA_COLUMNS]
    is_duplicate = matches.duplicated(identity_columns) & ~matches.opponent.isin([HUMAN, ""])
    if is_duplicate.any():
        notes.append(f"Counted once: {is_duplicate.sum()} exact repeat(s) of simulated matches.")
    matches = matches[~is_duplicate].sort_values(
        "match_id", kind="stable", key=lambda ids: ids.str[:16]
    )
    tables["matches"] = matches.assign(
        player_label=labels.label_players(matches.assign(player=_resolve_renames(matches)), root),
        condition=labels.label_conditions(matches),
        exclusion_reason=labels.find_exclusion_reasons(matches),
    )
    return Logs(tables, notes)


def _resolve_renames(matches: pd.DataFrame) -> pd.Series[str]:
    """Return each match's player under the current name of their profile."""
    names = matches.player.copy()
    for directory, players in matches.player.groupby(matches.directory):
        with LogSnapshot(Path(str(directory))) as snapshot:
            by_name = profiles.index_profiles(snapshot.read_documents(profiles.DOCUMENT_KIND))
        renames = {
            name: profile.name
            for name in (players.unique() if by_name else ())
            if (profile := by_name.get(normalise_player(name))) and profile.name != name
        }
        names.update(players.map(renames))
    return names


def _find_log_directories(root: Path, notes: list[str]) -> list[Path]:
    def note_error(error: OSError) -> None:
        notes.append(f"Left out {error.filename}, which cannot be read: {error.strerror}.")

    log_names, directories = {FILE_NAME, *(table.file_name for table in schema.TABLES)}, []
    for directory, subdirectories, names in os.walk(root, onerror=note_error):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        if not log_names.isdisjoint(map(str.lower, names)):
            directories.append(Path(directory))
    return directories


def _read_tables(
    directories: list[Path], all_columns: bool, notes: list[str]
) -> dict[str, pd.DataFrame]:
    columns_by_table = {
        table: [
            name
            for name in table.columns
            if all_columns or name not in _UNUSED_COLUMNS.get(table.name, ())
        ]
        for table in schema.TABLES
    }
    frames = {
        table: [_create_frame([], table, columns).assign(directory="")]
        for table, columns in columns_by_table.items()
    }
    for directory in directories:
        with LogSnapshot(directory, notes) as snapshot:
            for table, columns in columns_by_table.items():
                # In chunks, as tuples take several times the memory of a DataFrame.
                rows = snapshot.read_values(table, columns)
                frames[table] += (
                    _create_frame(chunk, table, columns).assign(directory=str(directory))
                    for chunk in batched(rows, _ROWS_PER_CHUNK, strict=False)
                )
    return {t.name: pd.concat(frames.pop(t), ignore_index=True) for t in schema.TABLES}


def _create_frame(rows: Iterable[Values], table: Table, columns: Sequence[str]) -> pd.DataFrame:
    series = {}
    for name, values in zip(
        columns, [*zip(*rows, strict=True)] or [()] * len(columns), strict=False
    ):
        column_type = table.columns[name]
        if column_type == "text":  # Equal strings then share one object.
            distinct: dict[str, str] = {}
            values = tuple(map(distinct.setdefault, values, values, strict=True))
        series[name] = pd.Series(values, dtype=_DTYPES.get(column_type, "float64"))
    return pd.DataFrame(series)


def _add_orphan_matches(matches: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    """Add an unfinished match for points with no row in matches.csv, as 0.3.0 left when killed."""
    orphans = points[~points.match_id.isin(matches.match_id)].drop_duplicates(list(POINTS.key))
    columns, frames = [name for name in MATCHES.columns if name in matches], [matches]
    for directory, directory_points in orphans.groupby("directory"):
        rows = [
            create_orphan_row(Path(str(directory)), str(match_id), group.to_dict("list"))
            for match_id, group in directory_points.sort_values("point").groupby("match_id")
        ]
        values = [tuple(row[name] for name in columns) for row in rows]
        frames.append(_create_frame(values, MATCHES, columns).assign(directory=directory))
    return pd.concat(frames, ignore_index=True)


def _drop_duplicate_rows(frame: pd.DataFrame, table: Table, notes: list[str]) -> pd.DataFrame:
    key = list(table.key)
    if not table.has_unique_keys or not frame.duplicated(key).any():
        return frame
    frame = frame.drop_duplicates([name for name in table.columns if name in frame])
    if table is MATCHES:  # A copy made during a match has an earlier, unfinished row of it.
        is_latest = frame.steps == frame.groupby("match_id").steps.transform("max")
        frame = frame[is_latest | frame.finished]
    if (conflicts := frame[frame.duplicated(key)]).size:
        raise UserError(
            f"Two rows with {key[0]} {conflicts[key[0]].iloc[0]!r} disagree in {table.file_name}. "
            "Remove one."
        )
    notes.append(f"Counted once: rows of {table.file_name} that occur more than once.")
    return frame
