"""The record, in log directories that are full, damaged or shared."""

import multiprocessing
import random
import shutil
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.game.errors import UserError
from maskpong.game.interactive.controller import MatchConfig
from maskpong.game.interactive.live import LiveMatch
from maskpong.game.reporting.logs import collect_logs
from maskpong.game.storage.log import LogDirectory, MatchLog
from maskpong.game.storage.schema import RATINGS
from tests.game.storage.logs import add_note, log_match, rewrite_logs, use_decimal_commas
from tests.helpers import load_controller, read_csv_rows

RATING = dict.fromkeys(RATINGS.columns, 1) | {"match_id": "m1", "player": "P001", "question": "a"}


@contextmanager
def limit_file_size(size):
    resource = pytest.importorskip("resource", reason="A full disk is emulated with a POSIX limit.")
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_is_reported_immediately_and_loses_no_row():
    with LogDirectory(Path("logs")) as directory:
        with limit_file_size(4):
            directory.append_rows(RATINGS, [RATING])
        assert "Cannot write to logs" in directory.error_message
        assert not directory.is_saved
        assert not list(Path("logs").rglob("*.reserve"))
        directory.append_rows(RATINGS, [RATING | {"question": "b"}])
        assert directory.is_saved
        assert not directory.error_message
    assert [row["question"] for row in read_csv_rows("logs/ratings.csv")] == ["a", "b"]


def test_unwritten_rows_are_listed_in_the_error():
    directory = LogDirectory(Path("logs"))
    with pytest.raises(UserError, match="Cannot write") as raised, limit_file_size(5), directory:
        directory.append_rows(RATINGS, [RATING])
    assert '"m1", 1, "P001"' in raised.value.__notes__[0]


def test_an_unwritable_directory_is_rejected_before_play():
    with limit_file_size(0), pytest.raises(UserError, match="Pick another --log-dir"):
        LogDirectory(Path("logs"))


def test_a_damaged_record_is_named_and_then_rebuilt_from_the_csv_files():
    log_match("logs", "aaoa")
    Path("logs/record.sqlite3").write_bytes(b"not a database" * 100)
    for open_logs in (LogDirectory, collect_logs):
        with pytest.raises(UserError, match=r"record\.sqlite3 is damaged"):
            open_logs(Path("logs"))
    Path("logs/record.sqlite3").unlink()
    log_match("logs", "ooo")
    for name in ("matches.csv", "points.csv"):
        Path("logs", name).unlink()
    assert sorted(collect_logs(Path("logs")).matches.score_gap) == [-3, 2]


def test_two_games_can_create_one_record_at_the_same_time():
    barrier = threading.Barrier(2)

    def open_directory(path):
        barrier.wait(10)
        with LogDirectory(path) as directory:
            return directory.record.is_initialised

    with ThreadPoolExecutor(2) as executor:
        for index in range(20):
            assert all(executor.map(open_directory, [Path(f"logs{index}")] * 2))


def test_documents_are_found_by_any_spelling_of_their_player():
    with LogDirectory(Path("logs")) as directory:
        for number, player in enumerate(["Zoë", "other", "ZOE\u0308"]):
            directory.append_document("profile", {"number": number}, player)
        assert directory.read_documents("profile", "zoë") == [{"number": 0}, {"number": 2}]
        assert len(directory.read_documents("profile")) == 3


class StationaryPlayer:
    def move(self, view):
        return 40


def serve_game(connection, controller, console):
    """Play a point for each request, and reply with the point once it may be shown."""
    with LogDirectory(Path("logs")) as directory:
        log = MatchLog(directory)
        while True:
            config = MatchConfig("none", 0, points_to_win=3, player="Zoë; P1")
            with LiveMatch(config, controller, console, StationaryPlayer(), log) as live:
                while not live.match.finished:
                    size_limit = connection.recv()
                    with nullcontext() if size_limit is None else limit_file_size(size_limit):
                        while live.play_frame() != "point":
                            pass
                    while not directory.is_saved:
                        directory.save()
                    connection.send((live.info.match_id, len(live.match.points)))


@pytest.mark.skipif(sys.platform != "linux", reason="It forks after loading torch.")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("seed", range(4))
def test_every_shown_point_is_stored_exactly_once_whatever_happens(seed, small_model, console):
    rng, controller = random.Random(seed), load_controller(load_checkpoint(small_model))
    with LogDirectory(Path("warm")) as directory:  # Load torch before forking.
        LiveMatch(MatchConfig("none", 0), controller, console, None, MatchLog(directory))
    context, games, shown, notes = multiprocessing.get_context("fork"), {}, [], []

    def request_point(index, size_limit=None):
        if index not in games:
            connection, child_connection = context.Pipe()
            process = context.Process(
                target=serve_game, args=(child_connection, controller, console)
            )
            process.start()
            child_connection.close()
            games[index] = process, connection
        games[index][1].send(size_limit)

    def kill_game(index):
        process, _ = games.pop(index)
        process.kill()
        process.join()

    try:
        for event_index in range(40):
            event, index = (
                rng.choice(["play", "both", "both", "kill", "full", "save"]),
                rng.randrange(2),
            )
            if event == "save" and shown:
                for game_index in games:  # Let a match's last row be written first.
                    request_point(game_index)
                    shown.append(games[game_index][1].recv())
                with LogDirectory(Path("logs")) as directory, directory.record.begin_transaction():
                    notes.append(f'note {event_index}: "é", and\na second line')
                    add_note("logs/points.csv", notes[-1])
                    rewrite_logs(
                        rng.choice(",;\t"),
                        rng.choice([str, use_decimal_commas]),
                        encoding=rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
                        pattern="*.csv",
                        select_rows=lambda rows: rng.sample(rows, len(rows) - (len(rows) > 9)),
                    )
                continue
            indices = [0, 1] if event == "both" else [index]
            for game_index in indices:
                request_point(game_index, rng.randrange(200_000) if event == "full" else None)
            if event == "kill":
                time.sleep(rng.random() * 0.04)
                kill_game(index)
            else:
                shown += (games[game_index][1].recv() for game_index in indices)
    finally:
        for index in list(games):
            kill_game(index)

    def assert_complete(directory):
        logs = collect_logs(Path(directory))
        stored = Counter(zip(logs.points.match_id, logs.points.point, strict=True))
        assert set(stored.values()) == {1}
        assert set(shown) <= set(stored)
        totals = logs.matches.agent_score + logs.matches.opponent_score
        assert dict(zip(logs.matches.match_id, totals, strict=True)) == Counter(
            m for m, _ in stored
        )
        assert list(logs.matches.finished) == list(
            logs.matches.agent_score.combine(logs.matches.opponent_score, max) == 3
        )
        assert not any("more than once" in note for note in logs.notes)
        return stored

    recorded = assert_complete("logs")
    with LogDirectory(Path("logs")):
        pass
    shutil.copytree("logs", "views", ignore=shutil.ignore_patterns("record.*", "replays"))
    assert assert_complete("views") == recorded
    assert notes
    stored_notes = add_note("logs/points.csv", "")
    assert set(notes) <= stored_notes
