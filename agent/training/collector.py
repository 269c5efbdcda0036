"""Collects rollouts from a learner's environments."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor

from maskpong.agent.envs.vector import VectorEnv
from maskpong.agent.model.network import LstmState
from maskpong.agent.model.preprocessing import Observation
from maskpong.agent.training.learner import Learner, reset_finished_states
from maskpong.agent.training.rollout import Rollout, Trajectory
from maskpong.agent.training.settings import Settings
from maskpong.agent.training.teacher import THRESHOLD_LOGIT_RANGE

type EnvFactory = Callable[[Settings], gymnasium.Env[Observation, Any]]

_UNTOUCHED_PROBABILITY = 0.3
_MEAN_STEPS_PER_THRESHOLD = 240
_RANDOM_ACTION_PROBABILITY = 0.02


class Collector:
    def __init__(
        self, learner: Learner, create_env: EnvFactory, seed: Sequence[int], *, greedy: bool = False
    ) -> None:
        """`seed` seeds the environments and this process's torch generator."""
        settings = learner.settings
        torch.manual_seed(int(np.random.default_rng(seed).integers(2**62)))
        self.learner, self._greedy = learner, greedy
        self._envs = VectorEnv([partial(create_env, settings)] * settings.games, settings.emulators)
        self._observations = torch.from_numpy(self._envs.observations)
        self._reference_tensor = torch.empty(0, dtype=learner.dtype, device=learner.device)
        self._thresholds = torch.full((settings.games,), -math.inf, device=learner.device)
        self.reset(seed)

    def reset(self, seed: Sequence[int]) -> None:
        self._envs.reset(seed)
        network, game_count = self.learner.network, self.learner.settings.games
        self._state = network.create_initial_state(game_count, self._reference_tensor)

    def close(self) -> None:
        self._envs.close()

    def collect(
        self, pending_updates: Iterator[object] | None = None
    ) -> tuple[Rollout, list[float]]:
        """Collect a rollout, advancing `pending_updates` once during each emulator step.

        Also returns the scores of the episodes that ended.
        """
        learner, settings = self.learner, self.learner.settings
        self._state = LstmState(*(part.detach() for part in self._state))
        # A3C and A2C update once, on-policy, so keeping the graph saves a forward pass.
        keep_graph = settings.algorithm != "ppo" and not self._greedy
        if settings.teaching:
            self._resample_thresholds()
        observations, all_cells, actions, log_probabilities, values = [], [], [], [], []
        results, segment_states = [], []
        convolve = learner.create_gate_convolution(settings.games)
        for step_index in range(settings.rollout):
            if step_index % (settings.rollout // settings.segments) == 0:
                segment_states.append(self._state)
            observations.append(self._observations.to(self._reference_tensor, copy=True))
            with torch.set_grad_enabled(keep_graph):
                cells, self._state = learner.unroll(observations[-1][None], self._state, convolve)
            with torch.no_grad():
                log_policy, value = learner.compute_outputs(cells[0], self._thresholds)
            action = self._select_actions(log_policy)
            self._envs.begin_step(action.tolist())
            all_cells.append(cells)
            actions.append(action)
            log_probabilities.append(log_policy.gather(-1, action[:, None])[:, 0])
            values.append(value)
            for _ in islice(pending_updates or (), 1):
                convolve = learner.create_gate_convolution(settings.games)
            results.append(self._envs.end_step())
            if any(result.done for result in results[-1]):
                self._state = reset_finished_states(
                    self._state, torch.tensor([r.done for r in results[-1]])
                )
        with torch.no_grad():
            cells, _ = learner.unroll(
                self._observations.to(self._reference_tensor)[None], self._state, convolve
            )
            values.append(learner.compute_outputs(cells[0], self._thresholds)[1])

        step_fields = torch.tensor([[result[:4] for result in step] for step in results])
        rewards, flags = step_fields[..., 0], step_fields[..., 1:].bool()
        episode_start = flags[..., 0].roll(1, 0)
        episode_start[0] = False  # The first state is already reset where an episode ended.
        labels = np.array([[result.labels for result in step] for step in results], np.float32)
        trajectory = Trajectory(
            LstmState(*map(torch.cat, zip(*segment_states, strict=True))),
            torch.stack(observations),
            episode_start,
            torch.stack(actions),
            torch.stack(log_probabilities),
            torch.from_numpy(labels).to(learner.device),
            self._thresholds,
            torch.cat(all_cells) if keep_graph else None,
        )
        rollout = Rollout(
            trajectory,
            torch.stack(values),
            rewards.to(learner.device),
            *flags.to(learner.device).unbind(-1),
        )
        return rollout, [r.score for step in results for r in step if r.score is not None]

    def _resample_thresholds(self) -> None:
        previous = self._thresholds
        sampled = torch.empty_like(previous).uniform_(*THRESHOLD_LOGIT_RANGE)
        sampled.masked_fill_(torch.rand_like(previous) < _UNTOUCHED_PROBABILITY, -math.inf)
        probability = self.learner.settings.rollout / _MEAN_STEPS_PER_THRESHOLD
        self._thresholds = torch.where(torch.rand_like(previous) < probability, sampled, previous)

    def _select_actions(self, log_policy: Tensor) -> Tensor:
        if self._greedy:
            return log_policy.argmax(-1)
        # Gumbel-max sampling, which needs no validation that would synchronize with the GPU.
        noise = torch.empty_like(log_policy).exponential_().log()
        sampled = (log_policy - noise).argmax(-1)
        if not self.learner.settings.teaching:
            return sampled
        # A binarized game gets no policy gradient, so it plays greedily, as it will in a match.
        is_random = torch.rand_like(self._thresholds) < _RANDOM_ACTION_PROBABILITY
        greedy = torch.where(is_random, noise.argmax(-1), log_policy.argmax(-1))
        return torch.where(self._thresholds.isinf(), sampled, greedy)
