"""The matches that confirm --stop-score."""

import pytest

from maskpong.agent.evaluation.comparison import Comparison
from maskpong.agent.training import confirmation
from maskpong.agent.training.distributed import ProcessGroup
from maskpong.agent.training.learner import Learner
from maskpong.agent.training.progress import Progress
from maskpong.agent.training.run import create_untrained_model
from maskpong.agent.training.settings import Settings
from tests.helpers import create_default_env


@pytest.mark.parametrize(
    ("won", "lost", "stop_score", "expected"),
    [
        (0, 1, 18, False),
        (0, 2, 18, True),
        (20, 2.9, 18, False),
        (20, 3.1, 18, True),
        (0, 11, -15, True),
        (6, 20, -15, False),
        (0, 21, -30, False),
    ],
)
def test_matches_are_aborted_when_behind_the_required_rate(won, lost, stop_score, expected):
    assert confirmation.should_abort(won, lost, stop_score) == expected


def test_the_confirmed_gap_equals_that_of_evaluate_whatever_the_training_rewards(monkeypatch):
    monkeypatch.setattr(confirmation, "MATCH_COUNT", 2)
    monkeypatch.setattr(confirmation, "STEP_LIMIT", 200)
    settings = Settings(width=4, branch_width=4, horizon="serve", move_cost=1, stop_score=-21)
    model = create_untrained_model(settings)
    model.weights["policies.win.output.bias"][1] = 9  # It stays at the top, and misses every ball.
    progress = Progress(recent_scores=[0] * 20)
    confirmation.Confirmation(model, settings, create_default_env, ProcessGroup()).run_if_due(
        Learner(model, settings), progress
    )
    (record,) = Comparison.create(model, ["none"], ["robot"], match_count=1, step_limit=200).run(
        None, 1
    )
    assert progress.confirmation == (record.result.outcome.score_gap, 0)
    assert progress.confirmation[0] < -3
