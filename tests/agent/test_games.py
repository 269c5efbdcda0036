"""ALE games other than Pong."""

import numpy as np
import pytest

from maskpong.agent.envs.training import ArcadeEnv
from maskpong.agent.model.preprocessing import Preprocessing, Preprocessor
from maskpong.game.emulator.arcade import get_minimal_moves
from tests.helpers import create_random_model, read_csv_rows, run_command


@pytest.mark.parametrize(("game", "height"), [("KingKong", 250), ("Freeway", 210)])
def test_every_row_of_the_screen_reaches_the_network(game, height):
    preprocessing = Preprocessing.create_blocks(game)
    assert (preprocessing.top, preprocessing.bottom) == (0, height)
    for row in range(height):
        screen = np.zeros((1, height, 160), np.uint8)
        screen[0, row, 7] = 200
        assert Preprocessor(preprocessing).observe(screen).any()


def test_an_episode_does_not_depend_on_the_one_before_it():
    env = ArcadeEnv("Assault", Preprocessing.create_blocks("Assault"), get_minimal_moves("Assault"))

    def play_episode():
        env.reset(seed=3)
        return np.array([env.step(step // 9 % 7)[0] for step in range(250)])

    assert np.array_equal(play_episode(), play_episode())


def test_ablate_counts_a_repeated_episode_once(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("maskpong.agent.envs.training.EPISODE_STEPS", 20)
    create_random_model(game="Breakout", width=4).save(tmp_path / "model.safetensors")
    options = ["--model", "model.safetensors", "--mask", "normal", "--log-dir", "logs"]
    run_command("ablate", *options, "--episodes", 31, "--workers", 1)
    assert "repeated another one exactly, and were counted once" in capsys.readouterr().out
    assert len(read_csv_rows("logs/episodes.csv")) == 31


def test_motion_subtracts_a_share_of_the_previous_screen_only():
    preprocessor = Preprocessor(Preprocessing.create_blocks("Breakout", motion=0.5))
    screens = [np.full((2, 210, 160), level, np.uint8) for level in (64, 192, 0)]
    assert [preprocessor.observe(screen)[0, 0] for screen in screens] == [0.5, 2.5, -1.5]
