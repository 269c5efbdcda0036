"""A learner's batch of games, stepped in this process or in emulator processes."""

import ctypes
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from maskpong.agent.model.preprocessing import SIDE, Observation
from maskpong.agent.workers import SPAWN, Worker

type EnvConstructor = Callable[[], gymnasium.Env[Observation, Any]]


class StepResult(NamedTuple):
    reward: float
    done: bool
    """The next observation begins a new episode or life."""
    truncated: bool
    """The episode reached the step limit without terminating."""
    point_over: bool
    score: float | None
    """The episode's final score, or None before it ends."""
    labels: Sequence[float]


def _view_as_observations(shared_buffer: Any) -> Observation:
    return np.frombuffer(shared_buffer, np.float32).reshape(-1, SIDE, SIDE)


class _EnvGroup:
    def __init__(self, constructors: Sequence[EnvConstructor], observations: Observation) -> None:
        self._envs = [constructor() for constructor in constructors]
        self._observations = observations

    def reset(self, seeds: list[int]) -> None:
        for index, env in enumerate(self._envs):
            self._observations[index] = env.reset(seed=seeds[index])[0]

    def step(self, actions: list[int]) -> list[StepResult]:
        results = []
        for index, env in enumerate(self._envs):
            observation, reward, terminated, truncated, info = env.step(actions[index])
            self._observations[index] = env.reset()[0] if terminated or truncated else observation
            score = info["score"] if terminated or truncated else None
            done, point_over = terminated or truncated or info["new_life"], info["point_over"]
            results.append(
                StepResult(float(reward), done, truncated, point_over, score, info["labels"])
            )
        return results


def _serve_requests(
    connection: Connection,
    constructors: Sequence[EnvConstructor],
    shared_buffer: Any,
    env_slice: slice,
) -> None:
    env_group = _EnvGroup(constructors, _view_as_observations(shared_buffer)[env_slice])
    while True:
        match connection.recv():
            case {"seeds": seeds}:
                env_group.reset(seeds)
                connection.send(None)
            case {"actions": actions}:
                connection.send(env_group.step(actions))


class VectorEnv:
    """Between `begin_step` and `end_step`, emulator processes run concurrently with the caller."""

    def __init__(self, constructors: Sequence[EnvConstructor], processes: int) -> None:
        count, processes = len(constructors), min(processes, len(constructors))
        shared_buffer = SPAWN.RawArray(ctypes.c_float, count * SIDE * SIDE)
        self.observations = _view_as_observations(shared_buffer)
        self._env_slices = [
            slice(i * count // processes, (i + 1) * count // processes) for i in range(processes)
        ]
        self._workers = [
            Worker(_serve_requests, constructors[p], shared_buffer, p) for p in self._env_slices
        ]
        self._local_group = None if processes else _EnvGroup(constructors, self.observations)

    def reset(self, seed: Sequence[int]) -> None:
        seeds = np.random.SeedSequence(seed).generate_state(len(self.observations)).tolist()
        if self._local_group:
            self._local_group.reset(seeds)
        self._send_slices("seeds", seeds)
        for worker in self._workers:
            worker.receive()

    def begin_step(self, actions: list[int]) -> None:
        self._actions = actions
        self._send_slices("actions", actions)

    def _send_slices(self, key: str, values: list[int]) -> None:
        for worker, env_slice in zip(self._workers, self._env_slices, strict=True):
            worker.send({key: values[env_slice]})

    def end_step(self) -> list[StepResult]:
        if self._local_group:
            return self._local_group.step(self._actions)
        return [result for worker in self._workers for result in worker.receive()]

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
