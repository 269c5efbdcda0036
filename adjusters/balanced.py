"""Rates the player from every shot and point, and picks the threshold of equal rating."""

from maskpong.adjusters.dial import Dial
from maskpong.adjusters.matcher import RatingMatcher
from maskpong.adjusters.protocol import Adjustment, Situation
from maskpong.adjusters.rating import PlayerRating


class Balanced:
    def __init__(self, dial: Dial, prior: PlayerRating, difficulty_offset: float = 0.0) -> None:
        self._dial, self._matcher = dial, RatingMatcher(dial, prior, difficulty_offset)
        self._shot_count = self._agent_score = self._opponent_score = 0

    def adjust(self, situation: Situation) -> Adjustment:
        reason = f"Matching a player rated {self.update_rating(situation).elo:.0f}"
        elo = self._matcher.update_agent_elo(situation.hits, situation.point_step_count)
        return self._dial.create_adjustment(elo, reason)

    def update_rating(self, situation: Situation) -> PlayerRating:
        """Learn from the shots and points that are new in `situation`, and return the rating."""
        for shot in situation.opponent_shots[self._shot_count :]:
            self._matcher.player.add_shot(shot)
        for _ in range(self._agent_score, situation.agent_score):
            self._matcher.add_point(player_won=False)
        for _ in range(self._opponent_score, situation.opponent_score):
            self._matcher.add_point(player_won=True)
        self._shot_count = len(situation.opponent_shots)
        self._agent_score, self._opponent_score = situation.agent_score, situation.opponent_score
        return self._matcher.player.get_rating()
