"""How held keys move a paddle, for both the human and the simulated keyboard player."""

_INITIAL_SPEED, _MAX_SPEED, _ACCELERATION = 0.8, 5.0, 0.35  # px/frame


class KeyAcceleration:
    """A tap moves the paddle a pixel or two, to aim; a held key crosses the court in 0.6 s."""

    def __init__(self) -> None:
        self._direction = 0
        self._frames_held = 0

    def compute_travel(self, direction: int) -> float:
        """Return this frame's travel. `direction` is -1 for up, 1 for down and 0 for neither."""
        self._frames_held = self._frames_held + 1 if direction == self._direction else 0
        self._direction = direction
        return direction * min(_INITIAL_SPEED + _ACCELERATION * self._frames_held, _MAX_SPEED)
