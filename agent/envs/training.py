"""Pong and the other ALE games as Gymnasium environments, for training and ablation."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from maskpong.agent.model.preprocessing import SIDE, Observation, Preprocessing, Preprocessor
from maskpong.game.emulator.arcade import Arcade
from maskpong.game.emulator.cartridge import NOOP, Move, Pixels
from maskpong.game.emulator.console import Console, compute_travel_px
from maskpong.game.match.loop import MAX_POINTS, Match
from maskpong.game.players.registry import make_opponent
from maskpong.game.players.simulated import SimulatedPlayer

EPISODE_STEPS = 10_000  # The paper's limit.
PONG_MOVES = (Move("NOOP"), Move("RIGHT"), Move("LEFT"), Move("RIGHT", 0.25), Move("LEFT", 0.25))
# A flat return needs the paddle within 2 px of the ball: these move it 2.3, 6.4 and 16 px a step.
STEERING_MOVES = (
    NOOP,
    *(Move(action, strength) for strength in (0.7, 0.28, 0.1) for action in ("RIGHT", "LEFT")),
)
VARIED = "varied"  # A simulated player whose skill is resampled for each match.


class GameEnv(gymnasium.Env[Observation, Any]):
    """A step's `info` has the unclipped `score`; `new_life`, which requires an LSTM state reset;
    `point_over`; and `labels`, which describe the state that the action was chosen in: the
    coach's error for each move, the teacher's `CourtState`, or nothing.
    """

    def __init__(self, preprocessing: Preprocessing, moves: Sequence[Move]) -> None:
        self.observation_space = gymnasium.spaces.Box(-1000, 1000, (SIDE, SIDE), np.float32)
        self.action_space = gymnasium.spaces.Discrete(len(moves))
        self._preprocessing, self._moves = preprocessing, moves
        self._step_count = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._step_count, self._preprocessor = 0, Preprocessor(self._preprocessing)
        seed = int(self.np_random.integers(2**31)) if seed is None else seed
        return self._preprocessor.observe(self._start_episode(seed)), {}

    def _create_step_result(
        self, screens: Pixels, reward: float, terminated: bool, score: int, **extra_info: object
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self._step_count += 1
        truncated = not terminated and self._step_count >= EPISODE_STEPS
        info = {"score": score, "new_life": False, "point_over": False, "labels": ()} | extra_info
        return self._preprocessor.observe(screens), reward, terminated, truncated, info

    def _start_episode(self, seed: int) -> Pixels:
        raise NotImplementedError

    def get_screen(self) -> Pixels:
        raise NotImplementedError


class PongEnv(GameEnv):
    """An episode is a match to 21, through the same match loop as play."""

    def __init__(
        self,
        preprocessing: Preprocessing,
        moves: Sequence[Move],
        opponents: Sequence[str] = ("robot",),
        *,
        move_cost: float = 0.0,
        restart_probability: float = 0.0,
        loss_restart_probability: float = 0.0,
        hold_outcome: bool = False,
        compute_labels: Callable[[Match], Sequence[float]] | None = None,
    ) -> None:
        """With `hold_outcome`, each step until the next serve repeats a point's reward and ends
        the return. V then stays at the outcome for that second, where an adjuster can read it.

        With `restart_probability`, a point won may restart the cartridge, while the episode keeps
        its score. The opening serve is unlike the others, and otherwise too rare to be learnt.
        `loss_restart_probability` applies after a point lost, whose next serve is the easiest.
        """
        super().__init__(preprocessing, moves)
        self._console = Console()
        self._opponents, self._compute_labels = opponents, compute_labels
        self._hold_outcome = hold_outcome
        self._restart_probabilities = {1: restart_probability, -1: loss_restart_probability}
        self._costs = [
            bool(compute_travel_px(move, 1)) * move_cost * move.strength**0.66 for move in moves
        ]

    def _start_episode(self, seed: int) -> Pixels:
        self._won_count = self._lost_count = 0
        return self._start_match(seed)

    def _start_match(self, seed: int) -> Pixels:
        name = self._opponents[int(self.np_random.integers(len(self._opponents)))]
        skill = self.np_random.uniform(0, 1.2)
        player = SimulatedPlayer(seed, skill) if name == VARIED else make_opponent(name, seed)
        self.match = Match(self._console, player, seed, colour=self._preprocessing.needs_colour)
        return self.match.screens.pixels

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        match, previous_gap = self.match, self.match.score_gap
        labels = self._compute_labels(match) if self._compute_labels else ()
        match.step(self._moves[action])
        outcome = match.score_gap - previous_gap
        self._won_count += outcome > 0
        self._lost_count += outcome < 0
        terminated = MAX_POINTS in (self._won_count, self._lost_count)
        probability = 0 if terminated else self._restart_probabilities.get(outcome, 0)
        if restarted := probability > 0 and self.np_random.random() < probability:
            self._preprocessor = Preprocessor(self._preprocessing)
            self._start_match(int(self.np_random.integers(2**31)))
        elif self._hold_outcome and self._console.ball is None and match.points:
            outcome = 1 if match.points[-1].winner == "agent" else -1
        reward = outcome - self._costs[action]
        info = {"point_over": outcome != 0, "labels": labels, "new_life": restarted}
        score = self._won_count - self._lost_count
        return self._create_step_result(
            self.match.screens.pixels, reward, terminated, score, **info
        )

    def get_screen(self) -> Pixels:
        return self._console.get_screen()


class ArcadeEnv(GameEnv):
    """An episode is a whole game, with all its lives. Rewards are clipped to ±1."""

    def __init__(self, game: str, preprocessing: Preprocessing, moves: Sequence[Move]) -> None:
        super().__init__(preprocessing, moves)
        self._arcade = Arcade(game, colour=preprocessing.needs_colour)

    def _start_episode(self, seed: int) -> Pixels:
        self._arcade.reset(seed)
        return self._arcade.screens.pixels

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        arcade = self._arcade
        score, lives = arcade.score, arcade.lives
        arcade.step(self._moves[action])
        new_life = 0 < arcade.lives < lives
        if new_life:
            arcade.start_life()
        reward = float(min(max(arcade.score - score, -1), 1))
        screens = arcade.screens.pixels
        return self._create_step_result(
            screens, reward, arcade.is_finished, arcade.score, new_life=new_life
        )

    def get_screen(self) -> Pixels:
        return self._arcade.get_screen()


def make_env(game: str, preprocessing: Preprocessing, moves: Sequence[Move]) -> GameEnv:
    """Create the game's default environment; Pong's opponent is the robot."""
    return (
        PongEnv(preprocessing, moves) if game == "Pong" else ArcadeEnv(game, preprocessing, moves)
    )
