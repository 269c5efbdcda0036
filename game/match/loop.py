"""The one match loop, shared by play, evaluation, replays and training."""

import random
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from maskpong.adjusters.protocol import Shot
from maskpong.game.emulator import court
from maskpong.game.emulator.cartridge import FRAMES_PER_STEP, NOOP, LastTwoScreens, Move
from maskpong.game.emulator.console import Console, Event
from maskpong.game.emulator.trajectory import Trajectory
from maskpong.game.match.shots import ShotTracker
from maskpong.game.players.protocol import Player, View

MAX_POINTS = 21  # The cartridge stops there.
STEP_LIMIT = 40_000  # For matches with no window: a greedy agent can rally for ever.


@dataclass(frozen=True)
class Point:
    number: int
    winner: Literal["agent", "opponent"]
    hits: int
    steps: int
    agent_score: int
    opponent_score: int
    miss_px: int

    @property
    def score_gap(self) -> int:
        return self.agent_score - self.opponent_score


@dataclass(frozen=True)
class Outcome:
    """A match's metrics, whether or not it was finished."""

    points: tuple[Point, ...]
    finished: bool
    steps: int
    agent_shots: tuple[Shot, ...] = ()
    """The shots that the agent received."""
    reversal_count: int = 0

    @property
    def agent_score(self) -> int:
        return self.points[-1].agent_score if self.points else 0

    @property
    def opponent_score(self) -> int:
        return len(self.points) - self.agent_score

    @property
    def score_gap(self) -> int:
        return self.agent_score - self.opponent_score

    @property
    def longest_rally(self) -> int:
        return max((point.hits for point in self.points), default=0)

    # Both are means over finished points, so a truncated rally does not bias them.
    @property
    def steps_per_point(self) -> float | None:
        return fmean(point.steps for point in self.points) if self.points else None

    @property
    def hits_per_point(self) -> float | None:
        return fmean(point.hits for point in self.points) if self.points else None


class Match:
    """A match between the agent, on the right, and `player`. No player means the robot."""

    def __init__(
        self,
        console: Console,
        player: Player | None,
        seed: int,
        points_to_win: int = MAX_POINTS,
        *,
        colour: bool = False,
    ) -> None:
        self.console = console
        self.points_to_win = points_to_win
        self.screens = LastTwoScreens(console.ale, colour=colour)
        self.trajectory = Trajectory()
        self.shots = ShotTracker()
        self.points: list[Point] = []
        self.agent_score = self.opponent_score = 0
        self.frames = 0
        self.hits = 0  # Both players', in the point being played.
        self.left_row = round(court.MIDDLE)
        self._player = player
        self._point_start_step = 0
        self._rng = random.Random(seed)
        self._run_startup_frames()

    def _run_startup_frames(self) -> None:
        """Skip the power-on frames, all before the first serve.

        The robot has no randomness, so against it the seed sets the initial state: the serve
        delay and the position of the agent's paddle.
        """
        robot, rng = self._player is None, self._rng
        self.console.reset(robot=robot)
        if robot:
            frames = 2 * FRAMES_PER_STEP + int(rng.random() * 44)
            initial_move = Move(
                "LEFT" if rng.random() < 0.5 else "RIGHT", rng.random() * 12 / frames
            )
        else:
            frames, initial_move = 2 * FRAMES_PER_STEP, NOOP
        for frame in range(-frames, 0):
            self.console.run_frame(initial_move, self.left_row)
            self.screens.capture(frame % FRAMES_PER_STEP)

    @property
    def steps(self) -> int:
        """Decisions that the agent has acted on. The last may have lasted under 4 frames."""
        return -(-self.frames // FRAMES_PER_STEP)

    @property
    def point_step_count(self) -> int:
        return self.steps - self._point_start_step

    @property
    def between_steps(self) -> bool:
        return self.frames % FRAMES_PER_STEP == 0

    @property
    def score_gap(self) -> int:
        return self.agent_score - self.opponent_score

    @property
    def finished(self) -> bool:
        return self.points_to_win in (self.agent_score, self.opponent_score)

    def get_outcome(self) -> Outcome:
        return Outcome(
            tuple(self.points),
            self.finished,
            self.steps,
            tuple(self.shots.agent_shots),
            self.shots.count_reversals(),
        )

    def step(self, move: Move) -> None:
        for _ in range(FRAMES_PER_STEP):
            if self.play_frame(move) == "point" and self.finished:
                return

    def play_frame(self, move: Move) -> Event | None:
        console, last_row = self.console, self.left_row
        if self._player is not None:
            view = View(
                console.ball,
                self.left_row,
                console.right_row,
                self.opponent_score,
                self.agent_score,
            )
            self.left_row = round(court.clamp_paddle(self._player.move(view)))
        event = console.run_frame(move, self.left_row)
        self.screens.capture(self.frames % FRAMES_PER_STEP)
        self.frames += 1
        if self.between_steps and self.left_row != last_row:
            # The cartridge itself would not move the left paddle between a step's last two
            # screens. Console does, and an agent that observes both positions misses more balls.
            earlier, latest = self.screens.pixels[:, :, court.LEFT_PADDLE_COLUMNS]
            earlier[:] = latest
        self.trajectory.update(console, event)
        self.shots.update(console, event)

        if event == "hit":
            self.hits += 1
        elif event == "point":
            self._record_point()
        return event

    def _record_point(self) -> None:
        assert self.shots.miss_px is not None, "the ball passes a paddle before it scores"
        agent_won = self.console.right_score > self.agent_score
        self.agent_score, self.opponent_score = self.console.right_score, self.console.left_score
        self.points.append(
            Point(
                number=len(self.points) + 1,
                winner="agent" if agent_won else "opponent",
                hits=self.hits,
                steps=self.point_step_count,
                agent_score=self.agent_score,
                opponent_score=self.opponent_score,
                miss_px=self.shots.miss_px,
            )
        )
        self.hits, self._point_start_step = 0, self.steps
        if self._player is None and not self.finished:
            # Otherwise every match converges to one of a few cycles, from any initial state.
            for _ in range(int(self._rng.random() * FRAMES_PER_STEP)):
                self.console.run_frame(NOOP, self.left_row)
