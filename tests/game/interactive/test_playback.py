import gzip
import json
import random
import tempfile
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.game.emulator.console import Console
from maskpong.game.errors import UserError
from maskpong.game.interactive.controller import MatchConfig
from maskpong.game.interactive.live import LiveMatch
from maskpong.game.interactive.playback import Playback
from maskpong.game.paths import SHIPPED_MODELS
from maskpong.game.storage.log import LogDirectory, MatchLog
from maskpong.game.storage.replay import find_replay, load_replay
from tests.helpers import DATA, create_random_model, load_controller, run_command

FORMAT_1_DATA = DATA / "format-1"


class RandomPlayer:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def move(self, view):
        tracks_ball = view.ball and self.rng.random() < 0.8
        return view.ball[1] + self.rng.uniform(-9, 9) if tracks_ball else self.rng.uniform(-50, 300)


def record_match(log_directory, controller, console, config, frames=10**9):
    """Play with random input and random changes to the threshold; keep each step's decision."""
    decisions, rng = [], random.Random(config.seed)
    with LogDirectory(Path(log_directory)) as logs:
        live = LiveMatch(config, controller, console, RandomPlayer(config.seed), MatchLog(logs))
        with live:
            while not live.is_finished and live.match.frames < frames:
                if rng.random() < 0.01:
                    live.step_threshold(rng.choice([-1, 0, 0, 1]))
                if live.match.between_steps:
                    decisions.append(live.decision)
                live.play_frame()
                live.update_decision()
    return live, decisions, load_replay(find_replay(live.info.match_id, Path(log_directory)))


@pytest.fixture(scope="module")
def controllers():
    return [load_controller(create_random_model(seed=seed)) for seed in (1, 2)]


@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**31),
    opponent=st.sampled_from(["human", "human", "robot", "casual"]),
    points=st.integers(1, 4),
    frames=st.integers(1, 2000),
)
def test_a_replay_gives_the_same_ram_and_points_even_with_another_model(
    controllers, console, seed, opponent, points, frames
):
    config = MatchConfig("value", seed, opponent=opponent, points_to_win=points)
    with tempfile.TemporaryDirectory() as log_directory:
        live, _, replay = record_match(log_directory, controllers[0], console, config, frames)
    playback = Playback(replay, controllers[1], Console())
    while not playback.is_finished:
        playback.play_step()
    assert playback.match.console.ram == console.ram
    assert playback.match.points == live.match.points
    assert "different model" in playback.warning


def test_a_replay_shows_the_masks_of_its_match_also_after_a_seek(default_model, console):
    controller = load_controller(default_model)
    live, decisions, replay = record_match(
        "logs", controller, console, MatchConfig("value", 3, points_to_win=4)
    )
    playback = Playback(replay, controller, console)
    assert not playback.warning
    for point in (len(live.match.points), 2, 1, 4, 4):
        playback.seek(point)
        assert playback.match.points == live.match.points[: point - 1]
        for _ in range(20):
            playback.play_step()
            original = decisions[playback.match.steps]
            assert playback.decision.action == original.action
            assert playback.decision.threshold == original.threshold
            assert np.abs(playback.decision.policy_mask - original.policy_mask).max() == 0


def test_a_whole_match_of_random_input_takes_under_100_kb(controllers, console):
    live, _, _ = record_match("logs", controllers[0], console, MatchConfig("value", 5))
    assert live.is_finished
    assert find_replay(None, Path("logs")).stat().st_size < 100_000


def test_a_truncated_replay_keeps_its_earlier_points_and_a_modified_one_is_detected(
    controllers, console
):
    live, _, _ = record_match(
        "logs", controllers[0], console, MatchConfig("none", 1, points_to_win=3)
    )
    path = find_replay(None, Path("logs"))
    original_bytes = path.read_bytes()
    path.write_bytes(original_bytes[:-40])
    playback = Playback(load_replay(path), controllers[0], console)
    assert playback.point_count == len(live.match.points) - 1
    assert "cut short" in playback.warning

    lines = [json.loads(line) for line in gzip.decompress(original_bytes).splitlines()]
    lines[1]["row_changes"][-1] -= 9
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    with pytest.raises(UserError, match="disagrees"):
        Playback(load_replay(path), controllers[0], console).seek(2)


def test_seeking_to_the_current_point_changes_nothing(controllers, console):
    _, _, replay = record_match(
        "logs", controllers[0], console, MatchConfig("none", 1, points_to_win=4)
    )
    playback = Playback(replay, controllers[0], console)
    for point in range(1, playback.point_count + 1):
        playback.seek(point)
        value = playback.decision.value
        playback.seek(point)
        assert playback.recent[-1].value == value


def test_a_replay_that_cannot_be_saved_is_reported(controllers, console):
    Path("logs").mkdir()
    Path("logs/replays").touch()
    with pytest.raises(UserError, match="Cannot write to logs"):
        record_match("logs", controllers[0], console, MatchConfig("none", 1, points_to_win=1))


def test_one_rally_as_a_video(controllers, console):
    _, _, replay = record_match(
        "logs", controllers[0], console, MatchConfig("none", 1, points_to_win=2)
    )
    frames = replay.point_ends[1] - -(-replay.point_ends[0] // 4) * 4  # From its first decision.
    with pytest.raises(UserError, match="not a shipped one"):
        run_command("replay", "--log-dir", "logs", "--out", "no.gif")
    create_random_model(seed=1).save(Path("m.safetensors"))
    options = ["--log-dir", "logs", "--model", "m.safetensors"]
    for out in ("rally.mp4", "rally.gif"):
        run_command("replay", *options, "--point", 2, "--out", out)
    with av.open("rally.mp4") as video, Image.open("rally.gif") as gif:
        assert sum(1 for _ in video.decode(video=0)) == frames
        assert gif.n_frames == -(-frames // 3)
    with pytest.raises(UserError, match="has points 1 to"):
        run_command("replay", *options, "--point", 9, "--out", "no.gif")


def test_a_replay_finds_the_shipped_model_that_played_it(console, capsys):
    controller = load_controller(load_checkpoint(SHIPPED_MODELS["pong-a3c"]))
    record_match("logs", controller, console, MatchConfig("none", 1), frames=20)
    run_command("replay", "--log-dir", "logs", "--out", "own.gif")
    assert "different model" not in capsys.readouterr().err
    run_command("replay", "--log-dir", "logs", "--out", "other.gif", "--model", "pong")
    assert "different model" in capsys.readouterr().err


def test_logs_replays_and_checkpoints_of_format_1_still_open(capsys, console):
    controller = load_controller(load_checkpoint(FORMAT_1_DATA / "run" / "model.safetensors"))
    playback = Playback(load_replay(find_replay(None, FORMAT_1_DATA / "logs")), controller, console)
    while not playback.is_finished:
        playback.play_step()
    assert playback.match.finished
    assert not playback.warning
    run_command("report", FORMAT_1_DATA / "logs")
    assert "1 match(es)" in capsys.readouterr().out
