"""Predicting the ball's trajectory from on-screen positions only."""

from collections import deque

from maskpong.game.emulator import court
from maskpong.game.emulator.console import Console, Event


class Trajectory:
    def __init__(self) -> None:
        self._ball: court.Position | None = None
        self._event_position: court.Position = (0.0, 0.0)
        self._frames_since_event = 0
        self._initial_velocity: court.Position = (0.0, 0.0)
        self._paddle_rows: deque[int] = deque(maxlen=3)

    def update(self, console: Console, event: Event | None) -> None:
        """Call after every frame."""
        self._paddle_rows.append(console.right_row)
        self._ball = console.ball
        self._frames_since_event += 1
        if event is not None and console.ball is not None:
            velocity_x, velocity_y = self._estimate_velocity() if event == "wall" else (0.0, 0.0)
            self._initial_velocity = (velocity_x, -velocity_y)
            self._event_position, self._frames_since_event = console.ball, 0

    def _estimate_velocity(self) -> court.Position:
        # Averaged since the last event, because positions are quantised to pixels.
        frames = self._frames_since_event
        if self._ball is None or frames < 4:
            return self._initial_velocity
        return (
            (self._ball[0] - self._event_position[0]) / frames,
            (self._ball[1] - self._event_position[1]) / frames,
        )

    def predict_landing(self) -> tuple[float, float] | None:
        """Return (frames left, row) for the ball's arrival at the agent; None unless incoming."""
        if self._ball is None:
            return None
        (column, row), (velocity_x, velocity_y) = self._ball, self._estimate_velocity()
        if velocity_x <= 0 or column > court.RIGHT_COLUMN:
            return None
        frames = max(court.RIGHT_FACE - column, 0) / velocity_x
        return frames, court.reflect_off_walls(row + velocity_y * frames)

    def predict_approach(self) -> tuple[float, float] | None:
        """Like `predict_landing`, but with the row's distance in px from the paddle at rest."""
        if (arrival := self.predict_landing()) is None:
            return None
        frames, row = arrival
        # The cartridge halves a paddle's remaining travel every two frames.
        resting_row = 2 * self._paddle_rows[-1] - self._paddle_rows[0]
        return frames, abs(row - resting_row)
