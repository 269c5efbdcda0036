import math
from dataclasses import replace

import pytest
import torch

from maskpong.agent.training import teacher
from maskpong.agent.training.collector import Collector
from maskpong.agent.training.learner import Learner
from maskpong.agent.training.plan import create_settings
from maskpong.agent.training.recipes import Hardware
from maskpong.agent.training.run import create_untrained_model
from maskpong.agent.training.update import compute_gradient, create_batch
from maskpong.game.emulator import court
from tests.helpers import create_default_env

SETTINGS = create_settings({"width": 4, "branch_width": 4, "games": 4}, Hardware(1, False, False))


def create_state(ball_column, ball_row=70, vertical_speed=1, is_serve=False, speed=2):
    fields = (ball_column, ball_row, speed, vertical_speed, is_serve, 150, 150)
    return teacher.CourtState(*torch.tensor([fields], dtype=torch.float32).unbind(-1))


def compute_lit_mask(state, threshold):
    return (teacher.compute_ranking(state, teacher.compute_regions(state)) >= threshold).float()


def compute_target_row(state, threshold):
    masks = compute_lit_mask(state, threshold)[None]
    displacement, _ = teacher.compute_steering(state, teacher.compute_regions(state), masks)[0, 0]
    return float(state.resting_row + displacement)


def test_the_lit_region_shrinks_with_the_threshold_and_grows_as_the_ball_approaches():
    counts = [int(compute_lit_mask(create_state(75, speed=1), t).sum()) for t in (1, 2.5, 5, 8)]
    assert counts == sorted(set(counts), reverse=True)
    assert counts[0] < 35
    assert (
        compute_lit_mask(create_state(115), 4.5).sum()
        > compute_lit_mask(create_state(45), 4.5).sum()
    )
    assert compute_lit_mask(create_state(85, is_serve=True), 6).sum() > 8


def test_the_teacher_uses_only_what_is_lit():
    state, landing_row = create_state(75, speed=1), 70 + (court.RIGHT_FACE - 75) + 0.8
    attack, flat, tracking, unlit = (compute_target_row(state, t) for t in (1, 2.5, 6, 9))
    assert flat == pytest.approx(landing_row - 0.6, abs=0.01)
    assert attack - flat == pytest.approx(9.5, abs=0.1)
    assert tracking == pytest.approx(court.MIDDLE + 0.8 * (70 - court.MIDDLE))
    assert tracking == compute_target_row(create_state(75, vertical_speed=-2), 6)
    assert unlit == court.MIDDLE


def test_at_full_attention_the_target_is_the_landing_row_everywhere_on_the_court():
    columns, rows = torch.meshgrid(torch.arange(22.0, 139), torch.arange(32.0, 196), indexing="ij")
    ones = torch.ones_like(rows)
    state = teacher.CourtState(columns, rows, 2 * ones, 0 * ones, 0 * ones, rows, rows)
    displacement = teacher.compute_steering(
        state, teacher.compute_regions(state), compute_lit_mask(state, 1)[None]
    )[0, ..., 0]
    assert (rows + displacement - court.reflect_off_walls(rows)).abs().max() < 1


def test_the_decoder_picks_the_move_nearest_to_the_displacement_less_the_tolerance():
    model = create_untrained_model(SETTINGS)
    policy = Learner(model, SETTINGS).network.get_policy_branch("win")
    steering = torch.tensor([[0.5, 0], [2, 0], [-7, 0], [60, 0], [12, 10], [-9, 10]])
    moves = [model.moves[action] for action in policy.decode_logits(steering).argmax(-1)]
    assert [move.action for move in moves] == ["NOOP", "LEFT", "RIGHT", "LEFT", "LEFT", "NOOP"]
    assert [move.strength for move in moves[1:5]] == [0.1, 0.28, 0.7, 0.1]


@pytest.mark.parametrize(("threshold", "has_effect"), [(-math.inf, True), (3.0, False)])
def test_the_policy_gradient_applies_only_where_the_mask_is_untouched(threshold, has_effect):
    learner = Learner(create_untrained_model(SETTINGS), SETTINGS)
    rollout, _ = Collector(learner, create_default_env, [0]).collect()
    gradients = []
    for advantage in (0.0, 5.0):
        torch.manual_seed(0)
        thresholds = torch.full_like(rollout.trajectory.thresholds, threshold)
        batch = replace(
            create_batch(rollout, SETTINGS),
            trajectory=replace(rollout.trajectory, cells=None, thresholds=thresholds),
            advantages=torch.full_like(rollout.rewards, advantage),
        )
        compute_gradient(learner, batch, 0)
        gradients.append(learner.gradient.clone())
    assert torch.equal(*gradients) != has_effect


def test_a_points_outcome_is_the_return_until_the_next_serve():
    env = create_default_env(replace(SETTINGS, opponents=("expert",)))
    env.reset(seed=0)
    rewards = "".join("-.+"[int(env.step(1)[1]) + 1] for _ in range(200))
    assert rewards.startswith("." * 20)
    assert 15 <= len(rewards.strip(".").split(".")[0]) <= 18
