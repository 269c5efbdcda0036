"""CSV files that users open, sort, annotate and save."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskpong.game.errors import UserError
from maskpong.game.reporting.logs import collect_logs
from maskpong.game.storage.cells import escape_cell, parse_cell
from maskpong.game.storage.log import LogDirectory
from maskpong.game.storage.schema import EPISODES, RATINGS
from tests.game.storage.logs import (
    add_note,
    log_match,
    read_cells,
    rewrite_logs,
    use_decimal_commas,
)
from tests.helpers import read_csv_rows

LOGS, MATCHES_PATH = Path("logs"), Path("logs/matches.csv")
SPREADSHEET_OPTIONS = [
    {"separator": ";", "convert_cell": use_decimal_commas, "encoding": "utf-8-sig"},
    {"separator": ";", "encoding": "cp1252", "add_blank_rows": True},
    {"separator": "\t", "lineterminator": "\r", "encoding": "utf-16"},
    {"convert_cell": use_decimal_commas, "quoting": 1},
    {"convert_cell": lambda text: text.upper() if text in ("true", "false", "match_id") else text},
    {"preamble_rows": [["My study, week 2"], []]},
]


@pytest.fixture(autouse=True)
def _log_matches():
    log_match("logs", "aaa", player="Zoë, P1")
    log_match("logs", "oaaoa", adjuster="fixed", threshold=0.995, opponent="casual")
    log_match("logs", "aooo", player="=1+1", speed=0.75)


def remove_record():
    Path("logs/record.sqlite3").unlink()


def replace_text(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


@pytest.mark.parametrize("csv_options", SPREADSHEET_OPTIONS)
def test_files_saved_by_a_spreadsheet_are_read_the_same_and_take_new_rows(csv_options):
    expected = collect_logs(LOGS, all_columns=True)
    first_match_id = expected.matches.match_id.iloc[0]
    expected_steps = expected.read_steps("logs", first_match_id)
    rewrite_logs(**csv_options)
    assert collect_logs(LOGS).notes == []
    shutil.move("logs/record.sqlite3", "record")
    logs = collect_logs(LOGS, all_columns=True)
    for name, table in logs.tables.items():
        pd.testing.assert_frame_equal(table, expected.tables[name])
    pd.testing.assert_frame_equal(logs.read_steps("logs", first_match_id), expected_steps)
    shutil.move("record", "logs/record.sqlite3")
    for _ in range(2):  # The first rewrites each file, and the second appends to it.
        log_match("logs", "ooo", player="花子")
    remove_record()
    logs = collect_logs(LOGS)
    assert sorted(logs.matches.player) == ["", "=1+1", "Zoë, P1", "花子", "花子"]
    assert (len(logs.points), logs.notes) == (18, [])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Roë Bäté-Boçvüsü", "utf-8"), ("Müller", "cp1252"), ("やまだ はなこ", "cp932")],
)
def test_a_name_is_decoded_as_it_was_saved(name, encoding):
    remove_record()
    text = MATCHES_PATH.read_text("utf-8").replace("Zoë, P1", name).replace("play,", "Play,")
    MATCHES_PATH.write_text(text, encoding)
    matches = collect_logs(LOGS).matches
    assert (matches.player.iloc[0], set(matches.source)) == (name, {"play"})


def test_notes_stay_and_deleted_rows_and_columns_return():
    add_note(MATCHES_PATH, "tired,\nand late")
    table = pd.read_csv(MATCHES_PATH, dtype=str).drop(columns=["seed", "format"], index=1)
    table.to_csv(MATCHES_PATH, index=False)
    assert "lacks 1 row(s)" in collect_logs(LOGS).notes[0]
    log_match("logs", "ooo")
    rows = read_csv_rows(MATCHES_PATH)
    assert [list(row.values())[-1] for row in rows] == ["tired,\nand late", "", "", ""]
    assert [(row["seed"], row["format"]) for row in rows] == [("1", "2")] * 4


@pytest.mark.parametrize("new_cells", [",-1,", ",many,"])
def test_the_record_overrules_an_edited_cell_and_the_report_says_so(new_cells):
    replace_text(MATCHES_PATH, ",-2,", new_cells)
    log_match("logs", "ooo")
    logs = collect_logs(LOGS)
    assert sorted(logs.matches.score_gap) == [-3, -2, 1, 3]
    assert "disagree with the record, which was used instead (line 4)" in logs.notes[0]
    assert new_cells in MATCHES_PATH.read_text("utf-8")


@pytest.mark.parametrize("content", [b"PK\x03\x04\x00\x00\xff\x81" * 9, b"my,own\nnotes,here\n"])
def test_a_file_that_is_no_longer_a_log_is_kept_under_another_name(content):
    MATCHES_PATH.write_bytes(content)
    assert "Used the record instead of matches.csv" in collect_logs(LOGS).notes[0]
    log_match("logs", "ooo")
    assert len(read_csv_rows(MATCHES_PATH)) == 4
    assert next(LOGS.glob("matches.unreadable-*.csv")).read_bytes() == content


def test_a_file_that_cannot_be_written_does_not_stop_play_and_catches_up():
    MATCHES_PATH.unlink()
    MATCHES_PATH.mkdir()
    log_match("logs", "ooo")
    assert len(collect_logs(LOGS).matches) == 4
    MATCHES_PATH.rmdir()
    with LogDirectory(LOGS):
        assert len(read_csv_rows(MATCHES_PATH)) == 4


def test_rewriting_a_file_that_a_spreadsheet_holds_does_not_wait(monkeypatch):
    def deny_replace(source, target):
        raise PermissionError(13, "Access is denied")

    pd.read_csv(MATCHES_PATH, dtype=str).drop(columns="seed").to_csv(MATCHES_PATH, index=False)
    monkeypatch.setattr(Path, "replace", deny_replace)
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("the log writer slept"))
    log_match("logs", "ooo")
    assert len(read_csv_rows(MATCHES_PATH)) == 3
    assert len(collect_logs(LOGS).matches) == 4


def test_an_unchanged_file_is_not_read_when_a_match_is_logged(monkeypatch):
    monkeypatch.setattr("maskpong.game.storage.view.CsvFile", None)
    log_match("logs", "ooo")
    assert len(read_csv_rows(MATCHES_PATH)) == 4


def test_repeated_episodes_are_each_kept():
    row = dict.fromkeys(EPISODES.columns, 1)
    for _ in range(2):
        with LogDirectory(LOGS) as directory:
            directory.append_rows(EPISODES, [row, row])
        rewrite_logs(";", pattern="episodes.csv", select_rows=lambda rows: rows[1:])
    with LogDirectory(LOGS):
        assert len(read_cells("logs/episodes.csv")) == 1 + 4


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",134,", ",1.234,", "line 2: steps .* thousands"),
        ("true", "WAHR", "line 2: finished is 'WAHR', not true or false"),
        (",adjuster,", ",x,", "no column called adjuster"),
        (",2\n", ",2\nTotal" + ",14" * 29 + "\n", "line 3: .* a row of totals"),
        (",2\n", ",3\n", "line 2: format is 3, and this maskpong reads 1 to 2"),
        (',"Zoë, P1"', ',"Zoë, P1', "a quote above this line is not closed"),
    ],
)
def test_with_no_record_an_ambiguous_file_gets_a_message_with_the_cause(old, new, cause):
    remove_record()
    replace_text(MATCHES_PATH, old, new)
    with pytest.raises(UserError, match=cause):
        collect_logs(LOGS)


def test_a_rating_outside_its_scale_is_never_averaged():
    with LogDirectory(LOGS) as directory:
        directory.append_rows(
            RATINGS, [dict.fromkeys(RATINGS.columns, 6) | {"scale": 7, "player": "P001"}]
        )
    replace_text(LOGS / "ratings.csv", ",6,7,", ",66,7,")
    logs, cause = collect_logs(LOGS), "line 2: rating is 66, outside its scale of 1 to 7"
    assert list(logs.ratings.rating) == [6]
    assert cause in logs.notes[0]
    remove_record()
    with pytest.raises(UserError, match=cause):
        collect_logs(LOGS)


def test_a_row_truncated_at_any_offset_is_the_only_row_skipped():
    log_match("logs", "ooo", player="Zoë, P1")
    original = MATCHES_PATH.read_bytes()
    last_row_offset = original.rindex(b"\nm") + 1
    shutil.move("logs/record.sqlite3", "record")
    for end in range(last_row_offset + 1, len(original) - 1, 13):
        MATCHES_PATH.write_bytes(original[:end])
        logs = collect_logs(LOGS)
        assert sorted(logs.matches.score_gap[logs.matches.finished]) == [-2, 1, 3]
        assert "cut short" in logs.notes[0]
    shutil.move("record", "logs/record.sqlite3")
    log_match("logs", "aaoa")
    remove_record()
    assert sorted(collect_logs(LOGS).matches.score_gap) == [-3, -2, 1, 2, 3]


def test_an_unreadable_subdirectory_is_named(monkeypatch):
    log_match("logs/private", "aaa")
    scan_directory = os.scandir

    def deny_access(path):
        if Path(path).name == "private":
            raise PermissionError(13, "Permission denied", path)
        return scan_directory(path)

    monkeypatch.setattr(os, "scandir", deny_access)
    assert "private, which cannot be read" in collect_logs(LOGS).notes[0]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("1 234", 1234), ("1,234,567", 1234567), ("1.234,00", 1234), ("\N{MINUS SIGN}3", -3)],
)
def test_an_unambiguous_number_is_read_in_any_notation(cell, expected):
    assert parse_cell("integer", ";", cell) == expected


@given(st.text("=+-@'a1 ").map(str.strip))
def test_text_is_never_a_formula_and_is_read_back_unchanged(text):
    assert not escape_cell(text).startswith(tuple("=+-@"))
    assert parse_cell("text", ",", escape_cell(text)) == text
