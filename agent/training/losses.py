"""Advantages and losses, as pure functions. T is time and B is games."""

import torch
from torch import Tensor
from torch.nn import functional


def compute_advantages(
    rewards: Tensor, values: Tensor, done: Tensor, discount: float, gae_lambda: float
) -> Tensor:
    """Generalised advantage estimates; adding V_t gives the return to fit V to.

    A_t = d_t + discount * lambda * A_{t+1}, where d_t = r_t + discount * V_{t+1} - V_t.
    The recursion stops at a step that ended an episode. Lambda 1 gives n-step returns.

    rewards, done: [T, B]. values: [T + 1, B]. Returns [T, B].
    """
    discounts = discount * ~done
    estimates = rewards + discounts * values[1:] - values[:-1]
    for t in reversed(range(len(rewards) - 1)):
        estimates[t] += gae_lambda * discounts[t] * estimates[t + 1]
    return estimates


def compute_policy_gradient_loss(log_probabilities: Tensor, advantages: Tensor) -> Tensor:
    """A3C's: -mean(log p(a) * A)."""
    return -(log_probabilities * advantages).mean()


def compute_clipped_policy_loss(
    log_probabilities: Tensor, old_log_probabilities: Tensor, advantages: Tensor, clip: float
) -> Tensor:
    """PPO's: -mean(min(q * A, clip(q, 1 - clip, 1 + clip) * A)), where q = p(a) / old p(a)."""
    ratio = (log_probabilities - old_log_probabilities).exp()
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages).mean()


def compute_value_loss(values: Tensor, returns: Tensor) -> Tensor:
    """mean((R - V)^2)."""
    return (returns - values).square().mean()


def compute_coaching_loss(log_policy: Tensor, errors_px: Tensor) -> Tensor:
    """-log(sum over moves of p * exp(-e / 2 px)), where e is a move's error beyond the best one's.

    It is 0 for any distribution of the probability mass over the best moves, so the rewards
    still select among those. [..., moves] -> [...]
    """
    excess = errors_px - errors_px.amin(-1, keepdim=True)
    return -(log_policy - excess / 2).logsumexp(-1)


def compute_ranking_loss(logits: Tensor, ranking: Tensor) -> Tensor:
    """Smooth L1 on a mask's logits. The few cells that can be lit have weight 7."""
    errors = functional.smooth_l1_loss(logits, ranking, reduction="none", beta=0.5)
    return (errors * (1 + 6 * (ranking > -1))).mean()


def compute_steering_loss(steering: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Smooth L1 in px. The tolerance has a lower weight, as it matters less than displacement.

    A squared term is added, because one large error, as when the ball is half hidden by a wall,
    loses a point where many small ones don't.

    steering, targets: [..., 2], as (displacement, tolerance). weights: broadcasts to [...].
    """
    errors = functional.smooth_l1_loss(steering, targets, reduction="none", beta=2.0)
    squared = (steering - targets)[..., 0].square()
    return (weights * (errors[..., 0] + 0.3 * errors[..., 1]) + 0.005 * weights**2 * squared).mean()


def compute_sparsity_loss(mask: Tensor, contributions: Tensor) -> Tensor:
    """mean(m + (1 - m)^2 * s), where s is a cell's influence on the output; its mean is 1.

    The first term reduces every cell. Alone, it would only scale down the mask while the weights
    grew to compensate. The second keeps a cell near 1 while the output depends on it.

    mask: [steps, rows, columns]. contributions: [steps, rows, columns, outputs].
    """
    influence = (contributions - contributions.mean(0)).square().sum(-1)
    influence = influence / (influence.mean((1, 2), keepdim=True) + 1e-12)
    return (mask + (1 - mask).square() * influence).mean()


def compute_entropy(log_policy: Tensor) -> Tensor:
    """-mean(sum over actions of p * log p). log_policy: [..., actions]."""
    return -(log_policy.exp() * log_policy).sum(-1).mean()
