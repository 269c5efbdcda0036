"""Tests --stop-score against the robot in fresh matches, played greedily as the saved model plays.

Training scores cannot decide this. They come from sampled moves, which lose more points, and each
lags the weights by a whole match.
"""

from dataclasses import replace

import numpy as np
from torch import Tensor

from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.agent.training.collector import Collector, EnvFactory
from maskpong.agent.training.distributed import ProcessGroup
from maskpong.agent.training.learner import Learner
from maskpong.agent.training.progress import Progress
from maskpong.agent.training.settings import Settings
from maskpong.game.match.loop import MAX_POINTS
from maskpong.game.reporting.statistics import Mean

MATCH_COUNT, STEP_LIMIT = 16, 6_000
_INTERVAL_STEPS = 30_000
_SCORE_ALLOWANCE = 20  # How far the training score can be below that of greedy play.
_SYNC_INTERVAL_STEPS = 50


class Confirmation:
    """Every rank of `group` makes the same calls, and plays a share of the matches."""

    def __init__(
        self, start: Checkpoint, settings: Settings, create_env: EnvFactory, group: ProcessGroup
    ) -> None:
        self._settings = replace(
            settings,
            games=-(-MATCH_COUNT // group.size),
            rollout=_SYNC_INTERVAL_STEPS,
            segments=1,
            # With these, a match is an ordinary one, and a reward is exactly a point won or lost.
            horizon="point",
            move_cost=0.0,
            restart_probability=0.0,
            loss_restart_probability=0.0,
            teaching=0.0,
        )
        self._start, self._create_env, self._group = start, create_env, group
        self._collector: Collector | None = None  # Created on first use, as emulators load slowly.
        self._next_step = 0

    def close(self) -> None:
        if self._collector:
            self._collector.close()

    def run_if_due(self, learner: Learner, progress: Progress) -> Tensor | None:
        """If matches are due and confirm the stop score, set `progress.confirmation`.

        Then return the parameters that were tested, as A3C's workers keep changing `learner`'s.
        """
        settings, score = self._settings, progress.full_window_score
        if (
            not settings.confirms_stop_score
            or score is None
            or score < settings.stop_score - _SCORE_ALLOWANCE
            or progress.steps < self._next_step
        ):
            return None
        self._next_step = progress.steps + _INTERVAL_STEPS
        seed = (settings.seed, self._group.rank, progress.steps, MATCH_COUNT)
        if self._collector:
            self._collector.reset(seed)
        else:
            snapshot = Learner(self._start, settings)
            self._collector = Collector(snapshot, self._create_env, seed, greedy=True)
        parameters = self._collector.learner.parameters.copy_(learner.parameters)
        gap = Mean()
        for match_gap in self._play_matches(self._collector):
            gap.add(match_gap)
        if not gap.value - gap.margin >= settings.stop_score:  # Both are NaN after an abort.
            return None
        progress.confirmation = gap.value, gap.margin
        return parameters

    def _play_matches(self, collector: Collector) -> list[int]:
        """Return each match's score gap, or nothing if the matches were aborted."""
        points = np.zeros((self._settings.games, 2), int)  # Won, and lost.
        for _ in range(0, STEP_LIMIT, _SYNC_INTERVAL_STEPS):
            rewards = collector.collect()[0].rewards.cpu().numpy()
            for step_index, match_index in zip(*rewards.nonzero(), strict=True):
                if points[match_index].max() < MAX_POINTS:
                    points[match_index, int(rewards[step_index, match_index] < 0)] += 1
            won, lost = np.concatenate(self._group.gather(points)).T
            if should_abort(won.mean(), lost.mean(), self._settings.stop_score):
                return []
            if (np.maximum(won, lost) == MAX_POINTS).all():
                break
        return list(map(int, won - lost))


def should_abort(won: float, lost: float, stop_score: float) -> bool:
    """Whether a match with these mean points is behind the rate that `stop_score` needs.

    Half of the points that it may lose are allowed from the start, as the first is often lost.
    """
    final_won, final_lost = np.clip(
        [MAX_POINTS + stop_score, MAX_POINTS - stop_score], 0, MAX_POINTS
    )
    return bool(2 * lost * final_won > final_lost * (final_won + won))
