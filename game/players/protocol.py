"""The left player's observation and interface."""

from typing import NamedTuple, Protocol

from maskpong.game.emulator.court import Position


class View(NamedTuple):
    """Only what is on the screen. Positions are centres, in pixels."""

    ball: Position | None
    paddle: int
    agent_paddle: int
    score: int
    agent_score: int


class Player(Protocol):
    def move(self, view: View) -> float:
        """Return the row for the left paddle's centre. Called once per frame."""
