"""The paper's value rule: V, the agent's estimate of its chances, sets the threshold."""

from maskpong.adjusters import paper
from maskpong.adjusters.dial import Dial
from maskpong.adjusters.matcher import RatingMatcher
from maskpong.adjusters.protocol import Adjustment, Situation
from maskpong.adjusters.rating import STRANGER

_CUT_POINTS = (-0.6, 0.6)
_PEAK_STEP_COUNT = 8  # V must stay beyond a cut point for this long; a brief peak is a false alarm.
# The ball crosses the court in this many steps, and speeds up at every fourth hit.
_STEPS_PER_HIT = (30.0, 15.0, 10.0, 7.5)


class PaperValue:
    """The published constants, which suit a model whose returns don't end with the point."""

    def adjust(self, situation: Situation) -> Adjustment:
        low, high = cuts = paper.CUT_POINTS
        if situation.value >= high:
            return Adjustment(paper.HIGH_THRESHOLD, reason="V is high: weakest", cut_points=cuts)
        if situation.value <= low:
            return Adjustment(reason="V is low: full strength", cut_points=cuts)
        return Adjustment(paper.LOW_THRESHOLD, reason="V is middling: dimmed", cut_points=cuts)


class Value:
    """Reads only V. A peak above the upper cut point weakens the agent; a dip strengthens it.

    Each counts as a point won or lost, in the rating that `balanced` also uses. The time since
    the last one stands in for the rally's length.
    """

    def __init__(self, dial: Dial, difficulty_offset: float = 0.0) -> None:
        self._dial, self._matcher = dial, RatingMatcher(dial, STRANGER, difficulty_offset)
        self._side = self._steps_on_side = self._rally_step_count = 0
        self._high_count = self._low_count = 0

    def adjust(self, situation: Situation) -> Adjustment:
        self._detect_peak(situation.value)
        step_count = self._rally_step_count
        elo = self._matcher.update_agent_elo(_estimate_hits(step_count), step_count)
        reason = f"Peaks of V: {self._high_count}, dips: {self._low_count}"
        return self._dial.create_adjustment(elo, reason, _CUT_POINTS)

    def _detect_peak(self, value: float) -> None:
        side = (value >= _CUT_POINTS[1]) - (value <= _CUT_POINTS[0])
        self._steps_on_side = self._steps_on_side + 1 if side == self._side else 1
        self._side = side
        self._rally_step_count += 1
        if side and self._steps_on_side >= _PEAK_STEP_COUNT:
            self._rally_step_count = 0
            if self._steps_on_side == _PEAK_STEP_COUNT:
                self._high_count += side > 0
                self._low_count += side < 0
                self._matcher.add_point(player_won=side < 0)


def _estimate_hits(step_count: int) -> int:
    hits, remaining = 0, step_count + _STEPS_PER_HIT[0] / 2
    for steps_per_hit in _STEPS_PER_HIT[:-1]:
        if remaining < 4 * steps_per_hit:
            return hits + int(remaining / steps_per_hit)
        hits, remaining = hits + 4, remaining - 4 * steps_per_hit
    return hits + int(remaining / _STEPS_PER_HIT[-1])
