"""Fits a strength curve and a dial of Elo ratings to trials."""

from itertools import dropwhile, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

from maskpong.adjusters.dial import ELO_PER_LOGIT, Dial
from maskpong.agent.evaluation.sweep import Counts, Trial
from maskpong.agent.model.strength import Curve

# These anchor the scale, so that ratings from different calibrations are roughly comparable.
_NOMINAL_ELO = {"novice": 800.0, "casual": 1000.0, "skilled": 1250.0, "expert": 1600.0}
_DEFAULT_NOMINAL_ELO = 1000.0
_PRIOR_DEVIATION = 4.0  # In logits. It keeps a rating finite where one side won every point.
_SIGNIFICANCE, _MIN_RETURN_RATE_DROP = 0.001, 0.1
_MIN_RELATIVE_RETURN_RATE = 0.95
_MIN_SERVE_RETURN_RATE, _MAX_RALLY_LENGTH_FRACTION = 0.65, 0.96


def has_threshold_effect(trials: list[Trial]) -> bool:
    """Whether the lowest thresholds return significantly more balls than the highest ones."""
    low, high = (sum((t.total for t in group), Counts()) for group in (trials[:3], trials[-3:]))
    table = [[c.balls_returned, c.balls - c.balls_returned] for c in (low, high)]
    p_value = stats.fisher_exact(table, alternative="greater").pvalue
    drop = low.return_rate - high.return_rate
    return bool(p_value < _SIGNIFICANCE) and drop >= _MIN_RETURN_RATE_DROP


def create_curve(trials: list[Trial]) -> Curve:
    """Leave out low thresholds that light the background, and so weaken the agent."""
    untouched, (_, *trials) = trials[0].total, trials
    usable_rate = _MIN_RELATIVE_RETURN_RATE * max(trial.total.return_rate for trial in trials)
    trials = list(dropwhile(lambda trial: trial.total.return_rate < usable_rate, trials))
    totals = [trial.total for trial in trials]
    return Curve(
        [trial.threshold for trial in trials if trial.threshold is not None],
        [round(total.return_rate, 4) for total in totals],
        [round(total.win_rate, 4) for total in totals],
        round(untouched.return_rate, 4),
        round(untouched.win_rate, 4),
    )


def fit_ratings(trials: list[Trial]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each trial's Elo rating and its standard error, by a Bradley-Terry fit to points.

    The opponents' ratings are fitted too, with their mean held at their nominal mean.
    """
    counts = [list(trial.by_opponent.values()) for trial in trials]
    wins = np.array([[c.points_won for c in row] for row in counts], float)
    points = np.array([[c.points for c in row] for row in counts], float)

    def compute_loss(logits: NDArray[np.float64]) -> float:
        log_odds = logits[: len(trials), None] - logits[len(trials) :]
        log_likelihood = wins * special.log_expit(log_odds) + (points - wins) * special.log_expit(
            -log_odds
        )
        return float((logits**2).sum() / (2 * _PRIOR_DEVIATION**2) - log_likelihood.sum())

    fitted = optimize.minimize(compute_loss, np.zeros(sum(wins.shape))).x
    agent, opponents = fitted[: len(trials)], fitted[len(trials) :]
    expected = special.expit(agent[:, None] - opponents)
    information = (points * expected * (1 - expected)).sum(axis=1) + _PRIOR_DEVIATION**-2
    anchor = np.mean([_NOMINAL_ELO.get(o, _DEFAULT_NOMINAL_ELO) for o in trials[0].by_opponent])
    return anchor + ELO_PER_LOGIT * (agent - opponents.mean()), ELO_PER_LOGIT / information**0.5


def fit_dial(trials: list[Trial]) -> Dial | None:
    """Fit ratings that decrease with the threshold. Return None if they don't decrease.

    The dial spans from the highest threshold with a near-maximal rally length to the highest one
    at which the agent still returns most serves.
    """
    ratings, errors = (values[1:-1] for values in fit_ratings(trials))
    totals = [trial.total for trial in trials[1:-1]]
    logits = special.logit([trial.threshold or 0 for trial in trials[1:-1]])
    hits = np.array([total.hits_per_point for total in totals])
    strongest_index = np.flatnonzero(hits >= _MAX_RALLY_LENGTH_FRACTION * hits.max())[-1]
    serve_rates = np.array([t.serves_returned / max(t.serves, 1) for t in totals])
    weakest_index = max(np.flatnonzero(serve_rates >= _MIN_SERVE_RETURN_RATE), default=0)
    if weakest_index <= strongest_index:
        return None
    span = slice(strongest_index, weakest_index + 1)
    weights = errors[span] ** -2
    # The odds on a point follow the odds of returning a ball, which rest on several times the
    # data. So balls give the dial its shape, and points its level.
    returned = np.array([t.balls_returned for t in totals[span]])
    missed = np.array([t.balls for t in totals[span]]) - returned
    shape = ELO_PER_LOGIT * np.log((returned + 0.5) / (missed + 0.5))
    level = np.average(ratings[span] - shape, weights=weights)
    fit = optimize.isotonic_regression(level + shape, weights=weights, increasing=False)
    # Thresholds that share a fitted rating become one point, at their weighted mean.
    points = [
        (
            round(float(fit.x[start]), 1),
            round(
                float(special.expit(np.average(logits[span][start:end], 0, weights[start:end]))), 6
            ),
        )
        for start, end in pairwise(fit.blocks)
    ]
    if weakest_index + 1 < len(totals):  # Serves fail abruptly, between two measured thresholds.
        last = slice(weakest_index, weakest_index + 2)
        fraction = (_MIN_SERVE_RETURN_RATE - serve_rates[weakest_index]) / np.diff(
            serve_rates[last]
        )[0]
        rating = points[-1][0] + fraction * np.diff(ratings[last])[0]
        threshold = special.expit(np.interp(fraction, [0, 1], logits[last]))
        if rating < points[-1][0] - 1:
            points.append((round(float(rating), 1), round(float(threshold), 6)))
    thresholds = dict(reversed(points))
    return Dial(tuple(thresholds), tuple(thresholds.values())) if len(thresholds) > 1 else None
