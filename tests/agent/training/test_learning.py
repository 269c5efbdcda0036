"""Returns and losses against precomputed values, and learning on a toy task."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from maskpong.agent.envs.training import PONG_MOVES
from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.agent.training import coach, losses
from maskpong.agent.training.a3c import train_a3c
from maskpong.agent.training.collector import Collector
from maskpong.agent.training.distributed import ProcessGroup, start_local_group
from maskpong.agent.training.learner import Learner
from maskpong.agent.training.progress import Progress
from maskpong.agent.training.rollout import Batch
from maskpong.agent.training.run import create_untrained_model
from maskpong.agent.training.settings import Settings
from maskpong.agent.training.synchronous import train_synchronously
from maskpong.agent.training.update import compute_gradient, create_batch
from maskpong.game.emulator.console import Console
from maskpong.game.match.loop import Match
from maskpong.game.players.registry import make_opponent
from tests.helpers import create_default_env

# Against the robot, `stop_score` would be confirmed in matches of Pong.
TOY_SETTINGS = Settings(
    opponents=("casual",),
    steps=12_000,
    games=16,
    rollout=4,
    width=8,
    branch_width=8,
    stop_score=0.95,
)


class RecallEnv(gymnasium.Env):
    """Only the first observation shows which action is rewarded at the second step."""

    reward_scale = 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.target_action, self.steps = int(self.np_random.integers(2)), 0
        observation = np.zeros((80, 80), np.float32)
        observation[40 * self.target_action : 40 * self.target_action + 40] = 2
        return observation, {}

    def step(self, action):
        self.steps += 1
        terminated = self.steps == 2
        score = int(terminated and action == self.target_action)
        errors = [10.0 * (terminated and move != self.target_action) for move in range(3)]
        info = {"score": score, "new_life": False, "point_over": False, "labels": errors}
        return np.zeros((80, 80), np.float32), self.reward_scale * score, terminated, False, info


def create_toy_env(settings):
    return RecallEnv()


class ZeroRewardRecallEnv(RecallEnv):
    reward_scale = 0


def create_column(*values):
    return torch.tensor(values)[:, None]


def test_advantages():
    rewards, values = create_column(1.0, 0.0, 2.0), create_column(0.5, 1.0, 0.0, 4.0)
    no_done, done_at_1 = create_column(False, False, False), create_column(False, True, False)
    # The one-step errors are 1, -1 and 4.
    actual = losses.compute_advantages(rewards, values, no_done, 0.5, 0.5)
    assert actual.flatten().tolist() == [1 + 0.25 * 0, -1 + 0.25 * 4, 4]
    actual = losses.compute_advantages(rewards, values, done_at_1, 0.5, 0.5)
    assert actual.flatten().tolist() == [1 - 0.25, -1, 4]
    n_step_returns = losses.compute_advantages(rewards, values, no_done, 0.5, 1) + values[:-1]
    assert n_step_returns.flatten().tolist() == [2, 2, 4]


def test_losses():
    new, old = torch.tensor([0.6, 0.2, 0.6]).log(), torch.tensor([0.4, 0.4, 0.4]).log()
    advantages = torch.tensor([1.0, -2.0, -1.0])
    clipped = losses.compute_clipped_policy_loss(new, old, advantages, 0.2)
    assert clipped == pytest.approx(-(1.2 - 1.6 - 1.5) / 3)
    assert losses.compute_policy_gradient_loss(new, advantages) == pytest.approx(
        2 * math.log(0.2) / 3
    )
    assert losses.compute_value_loss(torch.tensor([1.0, 2.0]), torch.tensor([2.0, -1.0])) == 5
    policy, errors = torch.tensor([0.5, 0.25, 0.25]).log(), torch.tensor([3.0, 3.0, 5.0])
    assert losses.compute_coaching_loss(policy, errors) == pytest.approx(
        -math.log(0.75 + 0.25 / math.e)
    )
    assert losses.compute_entropy(torch.full((3, 4), 0.25).log()) == pytest.approx(math.log(4))


def test_the_sparsity_loss_lowers_only_cells_with_a_constant_contribution():
    # Over two steps, the left cell's contribution changes and the right one's stays.
    contributions = torch.tensor([[3.0, 9.0], [-1.0, 9.0]]).view(2, 1, 2, 1)
    mask = torch.full((2, 1, 2), 0.5, requires_grad=True)
    loss = losses.compute_sparsity_loss(mask, contributions)
    assert loss.item() == pytest.approx((0.5 + 0.25 * 2 + 0.5) / 2)
    loss.backward()
    assert mask.grad.sign().tolist() == [[[-1, 1]]] * 2


def test_a_branchs_contributions_add_up_to_its_output():
    branch = Learner(create_untrained_model(TOY_SETTINGS), TOY_SETTINGS).network.get_policy_branch(
        "win"
    )
    cells, mask = torch.randn(3, 10, 10, TOY_SETTINGS.width), torch.rand(3, 10, 10)
    total = (branch.compute_contributions(cells) * mask[..., None]).sum((1, 2)) + branch.output.bias
    assert torch.allclose(total, branch(cells, mask), atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [Settings(opponents=("varied", "robot", "casual")), Settings(game="Breakout")],
    ids=["Pong", "Breakout"],
)
def test_the_environments_pass_gymnasiums_env_checker(settings):
    check_env(create_default_env(settings), skip_render_check=True)


def test_unrolling_reproduces_the_rollouts_log_probabilities():
    settings = replace(TOY_SETTINGS, rollout=7)
    learner = Learner(create_untrained_model(settings), settings)
    learner.parameters.normal_(0, 0.2)
    collector = Collector(learner, create_toy_env, [0])
    collector.collect()
    for minibatch in create_batch(collector.collect()[0], settings).split_minibatches(2):
        batch = minibatch.trajectory
        cells, _ = learner.unroll(
            batch.observations, batch.state, learner.network.gates, batch.episode_start
        )
        log_policy, _ = learner.compute_outputs(cells.flatten(0, 1), batch.thresholds)
        chosen = log_policy.gather(-1, batch.actions.reshape(-1, 1))[:, 0]
        assert torch.allclose(chosen, batch.log_probabilities.flatten(), atol=1e-4)


def test_the_graph_kept_from_acting_gives_the_gradient_of_a_second_pass():
    settings = replace(TOY_SETTINGS, algorithm="a2c", rollout=7)
    learner = Learner(create_untrained_model(settings), settings)
    learner.parameters.normal_(0, 0.2)
    rollout, _ = Collector(learner, create_toy_env, [0]).collect()
    batch = create_batch(rollout, settings)
    compute_gradient(learner, batch, 0)
    reused_gradient = learner.gradient.clone()
    compute_gradient(learner, replace(batch, trajectory=replace(batch.trajectory, cells=None)), 0)
    assert reused_gradient.norm() > 0
    assert torch.allclose(
        reused_gradient, learner.gradient, atol=1e-4 * reused_gradient.abs().max()
    )


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"algorithm": "a2c", "emulators": 2, "steps": 30_000, "learning_rate": 1.5e-3},
        {"emulators": 2, "precision": "bf16", "sparsity": 0.04, "smoothing": 0.75},
        {"optimizer": "adam", "advantages": "normalised", "learning_rate": 1.5e-3, "epochs": 2},
    ],
)
def test_synchronous_updates_learn_a_task_that_needs_memory(changes):
    settings, progress = replace(TOY_SETTINGS, **changes), Progress()
    train_synchronously(
        create_untrained_model(settings), settings, progress, create_toy_env, None, ProcessGroup()
    )
    assert progress.score >= 0.95


def test_the_coaching_loss_learns_the_task_without_rewards():
    settings, progress = replace(TOY_SETTINGS, coaching=0.3), Progress()
    train_synchronously(
        create_untrained_model(settings),
        settings,
        progress,
        lambda *_: ZeroRewardRecallEnv(),
        None,
        ProcessGroup(),
    )
    assert progress.score >= 0.95


def test_the_coachs_best_moves_never_miss():
    match = Match(Console(), make_opponent("casual", 0), 0, points_to_win=7)
    while not match.finished:
        match.step(PONG_MOVES[np.argmin(coach.compute_errors_px(match, PONG_MOVES))])
    assert match.opponent_score == 0
    assert len(match.shots.agent_shots) > 10


@pytest.mark.parametrize(("horizon", "spans_points"), [("point", False), ("episode", True)])
def test_a_return_stops_at_its_horizon(horizon, spans_points):
    settings = Settings(games=2, rollout=200, horizon=horizon, discount=1, gae_lambda=1)
    collector = Collector(
        Learner(create_untrained_model(settings), settings), create_default_env, [0]
    )
    returns = create_batch(collector.collect()[0], settings).returns
    assert returns.min() < -0.9  # An untrained model loses several points in this time.
    assert (returns.min() < -1.5) == spans_points


@pytest.mark.parametrize(
    ("game", "step_count", "expected"),
    [("Pong", 0, 0), ("Pong", 500, -0.25), ("Pong", 9000, -0.5), ("Breakout", 9000, 0)],
)
def test_pongs_step_cost_rises_over_its_ramp(game, step_count, expected):
    settings = replace(TOY_SETTINGS, discount=0, step_cost=0.5, step_cost_ramp=1000)
    learner = Learner(create_untrained_model(settings), settings)
    rollout, _ = Collector(learner, lambda _: ZeroRewardRecallEnv(), [0]).collect()
    returns = create_batch(rollout, replace(settings, game=game), step_count).returns
    assert torch.allclose(returns, torch.tensor(float(expected)), atol=1e-3)


def test_an_episode_keeps_its_score_when_the_cartridge_restarts():
    env = create_default_env(Settings(opponents=("novice",), moves=5, restart_probability=1))
    env.reset(seed=0)
    rewards, terminated = [], False
    while not terminated:
        # It wins two points with the coach's moves, and then stays at the top.
        errors_px = coach.compute_errors_px(env.match, PONG_MOVES)
        action = np.argmin(errors_px) if rewards.count(1) < 2 else 1
        _, reward, terminated, _, info = env.step(action)
        rewards.append(reward)
        assert info["new_life"] == (reward == 1) == (reward != 0 and not env.match.points)
    assert rewards.count(-1) == 21
    assert info["score"] == sum(rewards) >= -19


@pytest.mark.parametrize(
    ("fire", "opponent", "expected_speeds"),
    [(False, "robot", {1}), (True, "robot", {1, 2}), (True, "expert", {1})],
)
def test_fire_speeds_up_a_return_only_against_the_robot(fire, opponent, expected_speeds):
    env = create_default_env(Settings(opponents=(opponent,), moves=5, fire=fire))
    env.reset(seed=0)
    speeds = set()
    while env.match.hits < 2:
        env.step(np.argmin(coach.compute_errors_px(env.match, PONG_MOVES)))
        if env.match.console.ball:
            speeds.add(abs(env.match.console.ball_velocity[0]))
        assert env.match.steps < 500
    assert speeds == expected_speeds


def test_a_lost_point_restarts_the_cartridge_only_with_its_own_probability():
    def count_restarts(**probabilities):
        env = create_default_env(Settings(**probabilities))
        env.reset(seed=0)
        steps = [env.step(1) for _ in range(200)]  # It stays at the top, and loses every point.
        assert steps[-1][4]["score"] == sum(step[1] for step in steps) <= -3
        return sum(step[4]["new_life"] for step in steps), -steps[-1][4]["score"]

    restart_count, lost_count = count_restarts(loss_restart_probability=1)
    assert restart_count == lost_count
    assert count_restarts(restart_probability=1)[0] == 0


@pytest.mark.parametrize("segments", [1, 3])
def test_minibatches_hold_each_step_once_with_the_memory_that_chose_its_action(segments):
    settings = replace(TOY_SETTINGS, rollout=9, segments=segments, games=4)
    learner = Learner(create_untrained_model(settings), settings)
    rollout, _ = Collector(learner, create_toy_env, (0,)).collect()
    batch = Batch(rollout.trajectory, torch.arange(36).view(9, 4), rollout.values[:-1])
    minibatches = list(batch.split_minibatches(2))
    assert sorted(int(a) for m in minibatches for a in m.advantages.flatten()) == list(range(36))
    for minibatch in minibatches:
        steps = minibatch.trajectory
        assert len(steps.actions) == 9 // segments
        cells, _ = learner.unroll(
            steps.observations, steps.state, learner.network.gates, steps.episode_start
        )
        _, values = learner.compute_outputs(cells.flatten(0, 1), steps.thresholds)
        assert torch.allclose(values, minibatch.returns.flatten(), atol=1e-6)


def test_smoothing_spreads_a_cells_update_to_its_neighbours_only_when_it_is_on():
    def compute_neighbour_ratio(smoothing):
        settings = replace(TOY_SETTINGS, smoothing=smoothing)
        learner = Learner(create_untrained_model(settings), settings)
        weight = learner.network.get_policy_branch("win").output.weight
        weight.data.zero_()
        weight.grad.view(3, 10, 10, -1)[0, 4, 4, 0] = -1
        learner.apply_gradient(1)
        update = weight.detach().view(3, 10, 10, -1)[0, :, :, 0]
        return update[5, 4] / update[4, 4]

    assert abs(compute_neighbour_ratio(0)) < 0.01
    assert compute_neighbour_ratio(0.75) > 0.2


@pytest.mark.parametrize("optimizer", ["soap", "adam"])
def test_an_optimizer_resumed_from_a_checkpoint_matches_an_uninterrupted_one(optimizer):
    def apply_updates(learner, seeds):
        for seed in seeds:
            learner.gradient.normal_(generator=torch.Generator().manual_seed(seed))
            learner.apply_gradient(settings.learning_rate)
        return learner

    settings = replace(TOY_SETTINGS, optimizer=optimizer)
    checkpoint = create_untrained_model(settings)
    learner = apply_updates(Learner(checkpoint, settings), range(15))
    state = learner.export_optimizer_state()
    replace(checkpoint, weights=learner.network.export_weights(), trainer_state=state).save(
        Path("m")
    )
    resumed = apply_updates(Learner(load_checkpoint(Path("m")), settings), range(15, 25))
    assert torch.equal(resumed.parameters, apply_updates(learner, range(15, 25)).parameters)


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_a3c_learns_a_task_that_needs_memory(optimizer):
    settings = replace(
        TOY_SETTINGS,
        recipe="paper",
        algorithm="a3c",
        workers=2,
        games=4,
        gae_lambda=1.0,
        steps=30_000,
    )
    settings = replace(settings, optimizer=optimizer, learning_rate=1.5e-3)
    progress = Progress()
    shared = train_a3c(
        create_untrained_model(settings), settings, progress, create_toy_env, lambda *_: None
    )
    assert progress.score >= 0.95
    assert shared.optimizer.state["step"] > 0  # The workers share this optimizer state.


def train_and_gather_parameters(checkpoint, group):
    progress = Progress()
    learner = train_synchronously(checkpoint, TOY_SETTINGS, progress, create_toy_env, None, group)
    return progress, group.gather(learner.parameters)


def test_two_gloo_processes_learn_with_equal_weights(tmp_path, monkeypatch):
    (tmp_path / "with space").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "with space"))
    job = partial(train_and_gather_parameters, create_untrained_model(TOY_SETTINGS))
    with start_local_group(2, job) as group:
        progress, (rank_0_parameters, rank_1_parameters) = job(group)
    assert progress.score >= 0.95
    assert torch.equal(rank_0_parameters, rank_1_parameters)
