"""Asynchronous advantage actor-critic: workers update shared weights without waiting or locking."""

from multiprocessing.connection import Connection

import torch
import torch.multiprocessing  # Registers the pickling of shared tensors for spawned processes.
from torch import Tensor

from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.agent.training.collector import Collector, EnvFactory
from maskpong.agent.training.confirmation import Confirmation
from maskpong.agent.training.distributed import ProcessGroup
from maskpong.agent.training.hardware import configure_process, translate_memory_error
from maskpong.agent.training.learner import Learner, Report
from maskpong.agent.training.progress import Progress
from maskpong.agent.training.settings import Settings
from maskpong.agent.training.update import run_updates
from maskpong.agent.workers import Worker, receive_messages
from maskpong.game.errors import UserError


def train_a3c(
    start: Checkpoint,
    settings: Settings,
    progress: Progress,
    create_env: EnvFactory,
    report: Report,
) -> Learner:
    """Train in worker processes. This process only tracks progress and saves checkpoints."""
    torch.set_num_threads(1)
    shared_learner = Learner(start, settings)
    steps = torch.tensor(progress.steps)
    try:
        for tensor in (shared_learner.parameters, steps, *shared_learner.optimizer.state.values()):
            tensor.share_memory_()  # type: ignore[no-untyped-call]
    except RuntimeError as error:
        raise UserError(
            f"Cannot allocate shared memory: {error}. Free or enlarge /dev/shm; in Docker, pass "
            "--shm-size."
        ) from error
    worker_arguments = (
        start,
        settings,
        create_env,
        shared_learner.parameters,
        shared_learner.optimizer.state,
        steps,
    )
    workers = [Worker(_run_worker, rank, *worker_arguments) for rank in range(settings.workers)]
    confirmation = Confirmation(start, settings, create_env, ProcessGroup())
    confirmed_parameters = None
    try:
        while not progress.is_done(settings):
            for _, (scores, losses) in receive_messages(workers):
                progress.add(settings.games * settings.rollout, scores)
                steps.fill_(progress.steps)
                report(shared_learner, losses)
            confirmed_parameters = confirmation.run_if_due(shared_learner, progress)
    finally:
        for worker in workers:
            worker.stop()
    if confirmed_parameters is not None:
        shared_learner.parameters.copy_(confirmed_parameters)
    return shared_learner


@translate_memory_error()
def _run_worker(
    connection: Connection,
    rank: int,
    start: Checkpoint,
    settings: Settings,
    create_env: EnvFactory,
    shared_parameters: Tensor,
    shared_optimizer_state: dict[str, Tensor],
    steps: Tensor,
) -> None:
    configure_process()
    learner = Learner(start, settings)
    learner.optimizer.state.update(shared_optimizer_state)
    collector = Collector(learner, create_env, (settings.seed, rank, int(steps)))
    while True:
        previous_parameters = learner.parameters.copy_(shared_parameters).clone()
        rollout, scores = collector.collect()
        *_, losses = run_updates(learner, rollout, int(steps))
        shared_parameters.add_(learner.parameters - previous_parameters)
        connection.send((scores, losses.tolist()))
