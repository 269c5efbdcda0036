"""A training update, top to bottom: advantages, minibatches, the loss, and the optimizer's step."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from maskpong.adjusters.protocol import WIN
from maskpong.agent.model.network import SteeringBranch
from maskpong.agent.training import losses, teacher
from maskpong.agent.training.learner import Learner, binarize_logits
from maskpong.agent.training.rollout import Batch, Rollout
from maskpong.agent.training.settings import Settings

_EXTRA_THRESHOLD_COUNT = 3
_STEERING_WEIGHT = 0.3  # Per px, relative to the ranking loss.


def run_updates(
    learner: Learner,
    rollout: Rollout,
    step_count: int,
    average_gradient: Callable[[Tensor], None] = lambda _: None,
) -> Iterator[Tensor]:
    """Yield the value loss and the entropy after each step of the optimizer.

    A3C and A2C take one step for a rollout. PPO takes one for each minibatch of each epoch.
    """
    settings = learner.settings
    batch = create_batch(rollout, settings, step_count)
    is_ppo = settings.algorithm == "ppo"
    for _ in range(settings.epochs if is_ppo else 1):
        for minibatch in batch.split_minibatches(settings.minibatches) if is_ppo else [batch]:
            metrics = compute_gradient(learner, minibatch, step_count)
            average_gradient(learner.gradient)
            learner.apply_gradient(settings.compute_schedule("learning_rate", step_count))
            yield metrics


def create_batch(rollout: Rollout, settings: Settings, step_count: int = 0) -> Batch:
    values = rollout.values[:-1]
    rewards = rollout.rewards - settings.compute_step_cost(step_count)
    # Truncation is not a terminal state, so bootstrap the remaining return from the last V.
    rewards += settings.discount * rollout.truncated * values
    return_boundary = rollout.done | (rollout.point_over & (settings.horizon != "episode"))
    advantages = losses.compute_advantages(
        rewards, rollout.values, return_boundary, settings.discount, settings.gae_lambda
    )
    return Batch(rollout.trajectory, advantages, advantages + values)


def compute_gradient(learner: Learner, batch: Batch, step_count: int) -> Tensor:
    """Fill `learner.gradient`. Return the value loss and the entropy."""
    settings, steps = learner.settings, batch.trajectory
    cells = steps.cells
    if cells is None:
        convolve = learner.create_gate_convolution(len(steps.thresholds))
        cells, _ = learner.unroll(steps.observations, steps.state, convolve, steps.episode_start)
    cells, labels = cells.flatten(0, 1), steps.labels.flatten(0, 1)
    policy, value = learner.network.get_policy_branch(WIN), learner.network.get_value_branch(WIN)
    masks = {value: value.compute_mask(cells)}
    if settings.teaching:
        assert isinstance(policy, SteeringBranch)
        loss, logits = _compute_teaching_loss(policy, cells, teacher.CourtState(*labels.unbind(-1)))
        loss = settings.teaching * loss
    else:
        masks[policy] = policy.compute_mask(cells)
        loss, logits = cells.new_zeros(()), policy(cells, masks[policy])
    log_policy = logits.log_softmax(-1)

    values = value(cells, masks[value]).view_as(batch.returns)
    value_loss = losses.compute_value_loss(values, batch.returns)
    entropy = losses.compute_entropy(log_policy)
    loss = (
        loss
        + settings.policy_gradient * _compute_policy_loss(log_policy, batch, settings)
        + settings.value_weight * value_loss
        - settings.compute_schedule("entropy", step_count) * entropy
    )
    sparsity_losses = [
        losses.compute_sparsity_loss(mask, branch.compute_contributions(cells))
        for branch, mask in masks.items()
        if mask is not None and settings.sparsity
    ]
    if sparsity_losses:
        loss = loss + settings.sparsity * torch.stack(sparsity_losses).mean()
    if settings.coaching:
        weight = settings.compute_schedule("coaching", step_count)
        loss = loss + weight * losses.compute_coaching_loss(log_policy, labels).mean()
    learner.gradient.zero_()
    loss.backward()  # type: ignore[no-untyped-call]
    return torch.stack([value_loss, entropy]).detach()


def _compute_policy_loss(log_policy: Tensor, batch: Batch, settings: Settings) -> Tensor:
    steps = batch.trajectory
    log_probabilities = log_policy.gather(-1, steps.actions.reshape(-1, 1)).view_as(steps.actions)
    advantages = batch.advantages
    if settings.algorithm == "ppo":
        advantages = advantages - advantages.mean()
        if settings.advantages == "normalised":
            advantages = advantages / (advantages.std(correction=0) + 1e-8)
    # Through a binarized mask, the policy gradient would teach the network to play well with few
    # cells lit, and so flatten the dial.
    advantages = advantages * steps.thresholds.isinf()
    if settings.algorithm != "ppo":
        return losses.compute_policy_gradient_loss(log_probabilities, advantages)
    return losses.compute_clipped_policy_loss(
        log_probabilities, steps.log_probabilities, advantages, settings.clip
    )


def _compute_teaching_loss(
    policy: SteeringBranch, cells: Tensor, state: teacher.CourtState
) -> tuple[Tensor, Tensor]:
    """Return the loss, and the policy's logits through the untouched mask."""
    regions, mask_logits = teacher.compute_regions(state), policy.compute_mask_logits(cells)
    # The output is a sum over cells, so each step trains several thresholds at little cost.
    thresholds = cells.new_empty(1 + _EXTRA_THRESHOLD_COUNT, len(cells))
    thresholds.uniform_(*teacher.THRESHOLD_LOGIT_RANGE)[0] = -math.inf
    masks = binarize_logits(mask_logits.detach(), thresholds)
    steering = policy.compute_steering(cells, masks)
    steering_loss = losses.compute_steering_loss(
        steering, teacher.compute_steering(state, regions, masks), teacher.compute_weights(state)
    )
    ranking_loss = losses.compute_ranking_loss(mask_logits, teacher.compute_ranking(state, regions))
    return ranking_loss + _STEERING_WEIGHT * steering_loss, policy.decode_logits(steering[0])
