"""Evaluates a model at fixed thresholds, sampled most densely where its strength changes."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial
from itertools import islice, pairwise, product
from typing import Self

import numpy as np

from maskpong.adjusters.dial import compute_logit, compute_sigmoid
from maskpong.adjusters.fixed import Fixed
from maskpong.adjusters.rating import PlayerRating
from maskpong.agent.evaluation.matches import MatchSpec, play_matches
from maskpong.agent.evaluation.snapshots import generate_pong_snapshots
from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.game.match.loop import Outcome
from maskpong.game.players.registry import make_opponent
from maskpong.game.progress import ProgressTracker

ALL_DARK_THRESHOLD = 1.0
_COARSE_COUNT = 7
_REFINEMENT_ROUNDS, _THRESHOLDS_PER_ROUND = 4, 3
_STEPS_PER_MATCH = 2_000
_MIN_PARALLEL_STEPS = 6_000  # Fewer take less time than a worker needs to import torch.


@dataclass(frozen=True)
class Counts:
    """The agent's event counts. `balls` includes serves."""

    balls: int = 0
    balls_returned: int = 0
    serves: int = 0
    serves_returned: int = 0
    points: int = 0
    points_won: int = 0
    hits: int = 0

    @classmethod
    def count_outcome(cls, outcome: Outcome) -> Self:
        returned = [not shot.missed for shot in outcome.agent_shots]
        serves = [not shot.missed for shot in outcome.agent_shots if shot.is_serve]
        return cls(
            *(len(returned), sum(returned), len(serves), sum(serves)),
            *(len(outcome.points), outcome.agent_score, sum(p.hits for p in outcome.points)),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def return_rate(self) -> float:
        return self.balls_returned / max(self.balls, 1)

    @property
    def win_rate(self) -> float:
        return self.points_won / max(self.points, 1)

    @property
    def hits_per_point(self) -> float:
        return self.hits / max(self.points, 1)


@dataclass(frozen=True)
class Trial:
    threshold: float | None
    by_opponent: dict[str, Counts]

    @property
    def total(self) -> Counts:
        return sum(self.by_opponent.values(), Counts())


@dataclass(frozen=True)
class Sweep:
    checkpoint: Checkpoint
    opponents: Sequence[str]
    steps: int
    """Steps at each threshold, divided among the opponents."""
    seed: int
    workers: int | None = None

    def run_trials(self, branches: str, track_progress: ProgressTracker) -> list[Trial]:
        """Return the untouched mask's trial, then those of ascending thresholds, ending at 1.0."""
        untouched, all_dark, *trials = self._play_thresholds(
            branches,
            [None, ALL_DARK_THRESHOLD, *self._choose_coarse_thresholds(branches)],
            track_progress,
        )
        for _ in range(_REFINEMENT_ROUNDS):
            trials += self._play_thresholds(
                branches, _bisect_steepest_intervals(trials), track_progress
            )
            trials.sort(key=lambda trial: trial.threshold or 0)
        return [untouched, *trials, all_dark]

    def _choose_coarse_thresholds(self, branches: str) -> list[float]:
        """Return thresholds evenly spaced in logits, across the range of this branch's mask."""
        adjuster = Fixed(None, branches)
        snapshots = islice(
            generate_pong_snapshots(self.checkpoint, adjuster, self.opponents[0], self.seed), 500
        )
        masks = np.array([snapshot.decision.policy_mask for snapshot, _ in snapshots], np.float64)
        levels = np.quantile(masks, 0.5), np.quantile(masks.max(axis=(1, 2)), 0.9)
        low, high = (compute_logit(level) for level in np.clip(levels, 1e-5, 1 - 1e-5))
        return sorted({_round_threshold(x) for x in np.linspace(low, high, _COARSE_COUNT)})

    def _play_thresholds(
        self, branches: str, thresholds: Sequence[float | None], track_progress: ProgressTracker
    ) -> list[Trial]:
        steps = -(-self.steps // len(self.opponents))
        match_count = -(-steps // _STEPS_PER_MATCH)
        combinations = list(
            product(thresholds, self.opponents, range(self.seed, self.seed + match_count))
        )
        specs = [
            MatchSpec(
                partial(_create_fixed_adjuster, threshold, branches),
                partial(make_opponent, opponent, seed),
                seed,
                step_limit=steps // match_count,
            )
            for threshold, opponent, seed in combinations
        ]
        counts = {threshold: dict.fromkeys(self.opponents, Counts()) for threshold in thresholds}
        if specs:
            is_short = self.steps * len(thresholds) < _MIN_PARALLEL_STEPS
            results = play_matches(
                self.checkpoint, specs, self.workers or (1 if is_short else None)
            )
            tracked_results = track_progress(results, len(specs), "Calibrating")
            for (threshold, opponent, _), result in zip(combinations, tracked_results, strict=True):
                counts[threshold][opponent] += Counts.count_outcome(result.outcome)
        return [Trial(*item) for item in counts.items()]


def _create_fixed_adjuster(threshold: float | None, branches: str, _: PlayerRating) -> Fixed:
    return Fixed(threshold, branches)


def _round_threshold(logit: float) -> float:
    return round(compute_sigmoid(logit), 6)


def _bisect_steepest_intervals(trials: list[Trial]) -> list[float]:
    changes = {}
    for lower, upper in pairwise(trials):
        assert lower.threshold is not None and upper.threshold is not None
        low, high = compute_logit(lower.threshold), compute_logit(upper.threshold)
        if lower.threshold < (midpoint := _round_threshold((low + high) / 2)) < upper.threshold:
            a, b = lower.total, upper.total
            # Signed, as the dial leaves out low thresholds, where strength rises with them.
            drop = a.return_rate - b.return_rate + a.win_rate - b.win_rate
            changes[midpoint] = drop * (high - low) ** 0.5  # A narrow interval is resolved already.
    return sorted(changes, key=changes.__getitem__)[-_THRESHOLDS_PER_ROUND:]
