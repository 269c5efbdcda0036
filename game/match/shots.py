"""Measuring each ball that reaches a paddle, and the motion of the agent's paddle."""

from maskpong.adjusters.protocol import Shot
from maskpong.game.emulator import court
from maskpong.game.emulator.console import Console, Event

_DODGE_DISTANCE_PX, _DODGE_FRAME_COUNT = 7, 6
_DODGE_WINDOW = slice(-25, -3)  # From 24 to 3 frames before arrival.
_REVERSAL_PX = 3


class ShotTracker:
    def __init__(self) -> None:
        self.agent_shots: list[Shot] = []
        """The shots that the agent received."""
        self.opponent_shots: tuple[Shot, ...] = ()  # Immutable, as adjusters receive it.
        self.miss_px: int | None = None
        """The ball's distance from the paddle that it has just passed."""
        self._agent_rows: list[int] = []
        self._receiver_rows: list[int] = []  # Since the last hit or serve.
        self._is_serve = True
        self._velocity = (0, 0)
        self._ball_row = 0.0

    def update(self, console: Console, event: Event | None) -> None:
        """Call after every frame."""
        self._agent_rows.append(console.right_row)
        if console.ball is None:
            return
        if event == "point":
            self._add_shot(missed=True)
        elif event == "hit":  # Also after `miss_px` is set: a paddle's edge can catch a ball.
            self._add_shot(missed=False)
        if event in ("serve", "hit"):
            self._is_serve, self._receiver_rows, self.miss_px = event == "serve", [], None
        if self.miss_px is None:
            self._velocity, (column, self._ball_row) = console.ball_velocity, console.ball
            to_agent = self._velocity[0] > 0
            paddle_row = console.right_row if to_agent else console.left_row
            self._receiver_rows.append(paddle_row)
            if column >= court.RIGHT_COLUMN if to_agent else column <= court.LEFT_COLUMN:
                self.miss_px = round(abs(self._ball_row - paddle_row))

    def _add_shot(self, *, missed: bool) -> None:
        (horizontal_speed, vertical_speed), rows = self._velocity, self._receiver_rows
        covered = (abs(row - self._ball_row) <= _DODGE_DISTANCE_PX for row in rows[_DODGE_WINDOW])
        shot = Shot(
            is_serve=self._is_serve,
            horizontal_speed=abs(horizontal_speed),
            vertical_speed=abs(vertical_speed),
            travel_px=abs(self._ball_row - rows[0]),
            offset_px=abs(self._ball_row - rows[-1]),
            missed=missed,
            dodged=missed and sum(covered) >= _DODGE_FRAME_COUNT,
        )
        if horizontal_speed > 0:
            self.agent_shots.append(shot)
        else:
            self.opponent_shots += (shot,)

    def count_reversals(self) -> int:
        """Count the agent's paddle's changes of direction, ignoring those under 3 px."""
        directions: list[int] = []
        extreme_row = self._agent_rows[0] if self._agent_rows else 0
        for row in self._agent_rows:
            direction = 1 if row > extreme_row else -1
            if directions[-1:] == [direction]:
                extreme_row = row
            elif abs(row - extreme_row) >= _REVERSAL_PX:
                directions.append(direction)
                extreme_row = row
        return max(len(directions) - 1, 0)
