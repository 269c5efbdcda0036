"""Fixed levels from the dial's weak end to full attention. It never adapts to the player."""

from maskpong.adjusters.dial import Dial
from maskpong.adjusters.matcher import RatingMatcher
from maskpong.adjusters.protocol import Adjustment, Situation
from maskpong.adjusters.rating import PlayerRating

LEVEL_SPACING_ELO = 40.0  # A player rated at one level wins about one match in four at the next.


def compute_level_ratings(dial: Dial) -> tuple[float, ...]:
    """Return each level's Elo rating. Only the last exceeds the dial, so its mask is untouched."""
    weakest, strongest = dial.ratings[0], dial.ratings[-1]
    level_count = int((strongest - weakest) // LEVEL_SPACING_ELO) + 2
    return tuple(weakest + LEVEL_SPACING_ELO * index for index in range(level_count))


class Ladder:
    """Plays every point at the rating of `level`, with `balanced`'s ramp within the rally."""

    def __init__(self, dial: Dial, level: object = 1) -> None:
        ratings = compute_level_ratings(dial)
        if type(level) is not int or not 1 <= level <= len(ratings):
            raise ValueError(
                f"level must be an integer from 1 to {len(ratings)} for this model; got {level!r}"
            )
        elo = ratings[level - 1]
        # The matcher is given no points or shots, so its rating stays at `elo`.
        self._dial, self._matcher = (
            dial,
            RatingMatcher(dial, PlayerRating(elo, 0), difficulty_offset=0.0),
        )
        self._reason = f"Ladder level {level}, rated {elo:.0f}"

    def adjust(self, situation: Situation) -> Adjustment:
        elo = self._matcher.update_agent_elo(situation.hits, situation.point_step_count)
        return self._dial.create_adjustment(elo, self._reason)
