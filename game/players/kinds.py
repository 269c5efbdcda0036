"""Simulated players that differ qualitatively from the four levels, for testing adjusters."""

from maskpong.game.emulator import court
from maskpong.game.players.keys import KeyAcceleration
from maskpong.game.players.protocol import View
from maskpong.game.players.simulated import SimulatedPlayer


class KeyboardPlayer(SimulatedPlayer):
    """Holds or releases a key, and updates its direction only at 15 Hz."""

    def __init__(self, seed: int, trait_seed: int | None = None) -> None:
        super().__init__(seed, skill=0.45, trait_seed=trait_seed)
        self._key_acceleration = KeyAcceleration()
        self._direction = 0
        self._frame_count = 0

    def move(self, view: View) -> float:
        distance = court.clamp_paddle(self.compute_target_row(view)) - self._row
        if self._frame_count % 4 == 0:
            self._direction = 0 if abs(distance) < 4 else 1 if distance > 0 else -1
        self._frame_count += 1
        self._row = court.clamp_paddle(
            self._row + self._key_acceleration.compute_travel(self._direction)
        )
        return self._row


class ChangingPlayer(SimulatedPlayer):
    """Interpolates from `first_skill` to `last_skill` over the first 30 points."""

    def __init__(
        self, seed: int, first_skill: float, last_skill: float, trait_seed: int | None = None
    ) -> None:
        super().__init__(seed, first_skill, trait_seed)
        self._first_skill, self._skill_delta = first_skill, last_skill - first_skill

    def move(self, view: View) -> float:
        progress = min((view.score + view.agent_score) / 30, 1)
        self.skill = self._first_skill + self._skill_delta * progress
        return super().move(view)


class QuittingPlayer(SimulatedPlayer):
    """Stops moving the paddle after 10 points."""

    def __init__(self, seed: int, trait_seed: int | None = None) -> None:
        super().__init__(seed, skill=0.3, trait_seed=trait_seed)

    def move(self, view: View) -> float:
        return super().move(view) if view.score + view.agent_score < 10 else view.paddle
