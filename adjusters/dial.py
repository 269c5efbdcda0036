"""A model's threshold as a function of its Elo rating."""

import math
from bisect import bisect
from dataclasses import dataclass

from maskpong.adjusters.protocol import Adjustment

ELO_PER_LOGIT = 400 / math.log(10)  # 400 Elo is odds of 10 to 1 on a point.
_HALF_STRENGTH_ELO = 700


def compute_sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def compute_logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


@dataclass(frozen=True)
class Dial:
    """The default is nominal, for a model with no measured ratings. It asks for strengths."""

    ratings: tuple[float, ...] = (300.0, 1500.0)
    """Rising, from the weak end to the strong end."""
    thresholds: tuple[float, ...] = ()
    """One for each rating, so falling."""

    def create_adjustment(
        self, elo: float, reason: str, cut_points: tuple[float, float] | None = None
    ) -> Adjustment:
        """Below the weak end it stays there; above the strong end the mask is untouched."""
        threshold = strength = None
        elo = max(elo, self.ratings[0])
        if elo <= self.ratings[-1] and self.thresholds:
            threshold = self._interpolate_threshold(elo)
        elif elo <= self.ratings[-1]:
            # Strength is close to the share of balls returned, whose odds set those of a point.
            strength = compute_sigmoid((elo - _HALF_STRENGTH_ELO) / ELO_PER_LOGIT)
        return Adjustment(threshold, strength, reason=reason, cut_points=cut_points)

    def _interpolate_threshold(self, elo: float) -> float:
        index = min(bisect(self.ratings, elo), len(self.ratings) - 1)
        low, high = self.ratings[index - 1 : index + 1]
        weak, strong = map(compute_logit, self.thresholds[index - 1 : index + 1])
        return round(compute_sigmoid(weak + (strong - weak) * (elo - low) / (high - low)), 6)
