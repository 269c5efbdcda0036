"""Setting the agent's rating beside the player's, which `balanced` and `value` share."""

import math

from maskpong.adjusters.dial import Dial
from maskpong.adjusters.rating import PlayerRating, RatingFilter

_ELO_AT_HARDEST = 70.0
# The pull is gentle in a close match, so that playing better wins it. A wide gap suggests that the
# player's level has changed faster than the rating can follow, so the pull then steepens.
_PULL_ELO_PER_POINT, _CLOSE_GAP, _EXTRA_PULL_ELO_PER_POINT, _LARGEST_PULL_ELO = 20.0, 2, 35.0, 400.0

# The ramp starts a rally above the point's rating and ends it below. Accurate early returns are
# flat, and those are what let a player build a rally. The pivot is the hit at which it is zero.
_RAMP_START_ELO, _RAMP_END_ELO = 460.0, -110.0
_PIVOT_HITS, _PIVOT_ELO, _PIVOT_DOUBLING_ELO = 8.6, 1000.0, 400.0
_PIVOT_RANGE = (6.5, 24.0)
# Flat returns never beat a very steady opponent. So past this many steps (30 s) the rating keeps
# falling, unless the agent trails by `_CLOSE_GAP`: it then attacks, with an untouched mask.
_LONG_RALLY_STEPS, _LONG_RALLY_ELO_PER_STEP = 450, 0.8
_ALTERNATION_STEPS = 900  # Either can enter a cycle with the robot, so the two then alternate.


class RatingMatcher:
    def __init__(self, dial: Dial, prior: PlayerRating, difficulty_offset: float) -> None:
        self.player = RatingFilter(prior)
        self._dial, self._offset = dial, difficulty_offset * _ELO_AT_HARDEST
        self._score_gap = 0
        self._plan_point()

    def add_point(self, *, player_won: bool) -> None:
        # After an attack, the player's rating must not fall as if an equal had won the point.
        elo = self._ceiling_elo if self._has_attacked else self._point_elo
        self.player.add_point(elo, player_won=player_won)
        self._score_gap += -1 if player_won else 1
        self._plan_point()

    def _plan_point(self) -> None:
        """Fix the agent's rating for a whole point, so that a good shot is never answered."""
        excess_gap = self._score_gap - _clamp(self._score_gap, -_CLOSE_GAP, _CLOSE_GAP)
        pull = _PULL_ELO_PER_POINT * self._score_gap + _EXTRA_PULL_ELO_PER_POINT * excess_gap
        pull = _clamp(pull, -_LARGEST_PULL_ELO, _LARGEST_PULL_ELO)
        weakest, strongest = self._dial.ratings[0], self._dial.ratings[-1]
        self._point_elo = _clamp(
            self.player.elo + self._offset - pull,
            weakest - _RAMP_START_ELO,
            strongest - _RAMP_END_ELO,
        )
        # An untouched mask attacks, so the ramp alone never reaches it.
        self._ceiling_elo, self._has_attacked = max(strongest, self._point_elo), False
        doublings = (self._point_elo - _PIVOT_ELO) / _PIVOT_DOUBLING_ELO
        self._pivot = _clamp(_PIVOT_HITS * math.exp2(doublings), *_PIVOT_RANGE)

    def update_agent_elo(self, hits: int, step_count: int) -> float:
        """Advance to this many hits and steps of the current point. Return the agent's rating."""
        excess_steps = max(step_count - _LONG_RALLY_STEPS, 0)
        if self._should_attack(excess_steps):
            self._has_attacked = True
            return math.inf
        ramp = max(_RAMP_START_ELO * (1 - hits / self._pivot), _RAMP_END_ELO)
        ramp -= _LONG_RALLY_ELO_PER_STEP * excess_steps
        return min(self._point_elo + ramp, self._ceiling_elo)

    def _should_attack(self, excess_steps: int) -> bool:
        is_alternate = excess_steps // _ALTERNATION_STEPS % 2 == 1
        return excess_steps > 0 and (self._score_gap <= -_CLOSE_GAP) != is_alternate


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
