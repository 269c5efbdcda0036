"""The headless runner: jobs are partitioned among processes, and batched within each."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Protocol

from maskpong.adjusters.protocol import Adjustment
from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.agent.model.preprocessing import Observation
from maskpong.agent.workers import run_in_order
from maskpong.game.match.decision import Decision, Mask

_BATCH_SIZE = 8  # A larger batch doesn't increase throughput.


class Job[Result](Protocol):
    """An episode or a series of matches, on one emulator."""

    def observe(self) -> Observation: ...

    def adjust(self, value: float, policy_mask: Mask | None) -> Adjustment: ...

    def play_step(self, decision: Decision) -> bool:
        """Return whether the LSTM state must be reset, as for a new match or life."""

    def get_result(self) -> Result | None:
        """Return None until the job is complete."""


def run_jobs[Emulator, Result](
    checkpoint: Checkpoint,
    create_emulator: Callable[[], Emulator],
    start_job: Callable[[int, Emulator], Job[Result]],
    job_count: int,
    workers: int | None,
) -> Iterator[Result]:
    """Run `start_job(index, emulator)` for each index, and yield the results in that order."""
    run_batch = partial(_run_batch, checkpoint, create_emulator, start_job)
    return run_in_order(run_batch, job_count, workers)


def _run_batch[Emulator, Result](
    checkpoint: Checkpoint,
    create_emulator: Callable[[], Emulator],
    start_job: Callable[[int, Emulator], Job[Result]],
    job_indices: range,
) -> Iterator[tuple[int, Result]]:
    # Imported lazily, so that only processes that run jobs load torch.
    from maskpong.agent.inference.agent import Agent
    from maskpong.agent.inference.engine import use_one_thread

    pending = iter(job_indices)
    indices = list(islice(pending, _BATCH_SIZE))
    emulators = [create_emulator() for _ in indices]  # Slow to load, so each is reused.
    jobs = list(map(start_job, indices, emulators, strict=True))
    agent = Agent(checkpoint, len(jobs))
    with use_one_thread():
        while jobs:
            decisions = agent.decide(jobs)
            # In reverse, so that a removal shifts no unvisited index.
            for batch_index in reversed(range(len(jobs))):
                if not jobs[batch_index].play_step(decisions[batch_index]):
                    continue
                agent.engine.reset_state(batch_index)
                if (result := jobs[batch_index].get_result()) is None:
                    continue
                yield indices[batch_index], result
                if (index := next(pending, None)) is not None:
                    indices[batch_index], jobs[batch_index] = (
                        index,
                        start_job(index, emulators[batch_index]),
                    )
                else:
                    del indices[batch_index], jobs[batch_index], emulators[batch_index]
                    agent.engine.remove_state(batch_index)
