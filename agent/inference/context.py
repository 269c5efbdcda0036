"""The agent's inputs in one match: its observations, and its adjuster's `Situation`."""

from maskpong.adjusters.balanced import Balanced
from maskpong.adjusters.protocol import Adjuster, Adjustment, Situation, convert_to_adjustment
from maskpong.adjusters.rating import PlayerRating
from maskpong.agent.model.preprocessing import Observation, Preprocessing, Preprocessor
from maskpong.game.match.decision import Mask
from maskpong.game.match.loop import Match


class MatchContext:
    def __init__(self, match: Match, adjuster: Adjuster, preprocessing: Preprocessing) -> None:
        self.match, self._adjuster = match, adjuster
        self.preprocessor = Preprocessor(preprocessing)

    def observe(self) -> Observation:
        return self.preprocessor.observe(self.match.screens.pixels)

    def adjust(self, value: float, policy_mask: Mask | None) -> Adjustment:
        situation = self._create_situation(value, policy_mask)
        return convert_to_adjustment(self._adjuster.adjust(situation))

    def compute_rating(self) -> PlayerRating | None:
        """Return the player's rating after the last frame played, if the adjuster keeps one."""
        if not isinstance(self._adjuster, Balanced):
            return None
        return self._adjuster.update_rating(self._create_situation(0.0, None))

    def _create_situation(self, value: float, policy_mask: Mask | None) -> Situation:
        match = self.match
        frames_away, off_by_px = match.trajectory.predict_approach() or (None, None)
        return Situation(
            value,
            match.hits,
            match.agent_score,
            match.opponent_score,
            match.points_to_win,
            frames_away,
            off_by_px,
            match.shots.opponent_shots,
            policy_mask,
            match.point_step_count,
        )
