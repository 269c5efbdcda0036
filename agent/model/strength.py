"""Converts an adjuster's strength to a model-specific threshold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from maskpong.game.match.decision import Mask


@dataclass(frozen=True)
class Curve:
    """One policy branch's results at ascending thresholds. At the last, 1.0, all cells are dark."""

    thresholds: list[float]
    return_rates: list[float]
    """The fraction of incoming balls that it returned."""
    points_won: list[float]
    untouched_return_rate: float
    untouched_points_won: float

    @cached_property
    def strengths(self) -> NDArray[np.float64]:
        """Return rates rescaled from all dark (0) to untouched (1), and made non-increasing."""
        rates = np.array(self.return_rates)
        span = max(self.untouched_return_rate - rates[-1], 1e-6)
        scaled = np.clip((rates - rates[-1]) / span, 0, 1)
        # The mean of the noisy curve's lower and upper monotone envelopes.
        lower, upper = np.minimum.accumulate(scaled), np.maximum.accumulate(scaled[::-1])[::-1]
        return np.asarray((lower + upper) / 2, np.float64)

    def compute_threshold(self, strength: float) -> float:
        return float(np.interp(-strength, -self.strengths, self.thresholds))

    def find_range(self) -> tuple[float, float] | None:
        """Return the thresholds at strengths 0.95 and 0.05, capped at `thresholds[-2]`."""
        low, high = (
            min(self.compute_threshold(strength), self.thresholds[-2]) for strength in (0.95, 0.05)
        )
        return (low, high) if 0 < low < high < 1 else None


def compute_threshold(strength: float, curve: Curve | None, mask: Mask) -> float | None:
    if strength >= 1:
        return None
    if strength <= 0:
        return 1.0
    if curve is not None:
        return curve.compute_threshold(strength)
    # Uncalibrated: keep a fraction of the highest cells. It is small, as few cells suffice.
    return float(np.quantile(mask, 1 - 0.3 * strength**2))
