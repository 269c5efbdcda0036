"""What a collector records, and the batch that an update learns from. Tensors are [T, B, ...]."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from maskpong.agent.model.network import LstmState, permute_to_cells


@dataclass(frozen=True)
class Trajectory:
    """The network's inputs and actions."""

    state: LstmState
    """Before the first step of each segment of time: [segment_count * B, ...]."""
    observations: Tensor
    episode_start: Tensor
    """On the CPU: whether the LSTM state is reset before this observation."""
    actions: Tensor
    log_probabilities: Tensor
    labels: Tensor
    """The coach's or the teacher's input, [T, B, label_count]. The last axis may be empty."""
    thresholds: Tensor
    """[B]: in logits, at which each game's policy mask was binarized; -inf for untouched."""
    cells: Tensor | None = None
    """The ConvLSTM's outputs, if acting kept their graph: [T, B, GRID, GRID, channels]."""


@dataclass(frozen=True)
class Rollout:
    trajectory: Trajectory
    values: Tensor
    """[T + 1, B]"""
    rewards: Tensor
    done: Tensor
    truncated: Tensor
    point_over: Tensor


@dataclass(frozen=True)
class Batch:
    trajectory: Trajectory
    advantages: Tensor
    returns: Tensor

    def split_minibatches(self, count: int) -> Iterator[Batch]:
        """Yield `count` minibatches, by a random partition of the games' segments."""
        steps = self.trajectory
        step_count, game_count = steps.actions.shape
        sequence_count = len(steps.state.hidden)
        # Column i has the indices of sequence i's steps, in a tensor flattened from [T, B].
        step_indices = torch.arange(step_count * game_count).view(
            sequence_count // game_count, -1, game_count
        )
        step_indices = step_indices.transpose(0, 1).flatten(1)
        for cpu_indices in torch.randperm(sequence_count).tensor_split(count):
            indices = cpu_indices.to(steps.actions.device)
            select = partial(_select_steps, step_indices[:, cpu_indices])
            trajectory = Trajectory(
                LstmState(*(permute_to_cells(p)[indices].permute(0, 3, 1, 2) for p in steps.state)),
                select(steps.observations),
                select(steps.episode_start),
                select(steps.actions),
                select(steps.log_probabilities),
                select(steps.labels),
                steps.thresholds[indices % game_count],
            )
            yield Batch(trajectory, select(self.advantages), select(self.returns))


def _select_steps(indices: Tensor, tensor: Tensor) -> Tensor:
    """Index the flattened [T, B] axes of `tensor`, which become the axes of `indices`."""
    selected = tensor.flatten(0, 1).index_select(0, indices.flatten().to(tensor.device))
    return selected.view(indices.shape + tensor.shape[2:])
