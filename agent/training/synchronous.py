"""Synchronous updates on one or more ranks: recurrent PPO, and A2C."""

from collections.abc import Iterator
from contextlib import closing

import torch

from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.agent.training.collector import Collector, EnvFactory
from maskpong.agent.training.confirmation import Confirmation
from maskpong.agent.training.distributed import ProcessGroup
from maskpong.agent.training.hardware import configure_process, translate_memory_error
from maskpong.agent.training.learner import Learner, Report
from maskpong.agent.training.progress import Progress
from maskpong.agent.training.rollout import Rollout
from maskpong.agent.training.settings import Settings
from maskpong.agent.training.update import run_updates


@translate_memory_error()
def train_synchronously(
    start: Checkpoint,
    settings: Settings,
    progress: Progress,
    create_env: EnvFactory,
    report: Report | None,
    group: ProcessGroup,
) -> Learner:
    """Every rank runs this. They average their gradients, so their weights stay equal."""
    configure_process()
    learner = Learner(start, settings)
    losses = torch.zeros(2)

    def generate_updates(rollout: Rollout) -> Iterator[None]:
        nonlocal losses
        for losses in run_updates(learner, rollout, progress.steps, group.average):  # noqa: B007
            yield

    seed = (settings.seed, group.rank, progress.steps)
    with (
        closing(Collector(learner, create_env, seed)) as collector,
        closing(Confirmation(start, settings, create_env, group)) as confirmation,
    ):
        pending_updates: Iterator[None] = iter(())
        while not progress.is_done(settings):
            # With emulator processes, PPO trains on a rollout while they generate the next.
            rollout, scores = collector.collect(pending_updates=pending_updates)
            list(pending_updates)
            pending_updates = generate_updates(rollout)
            if not (settings.algorithm == "ppo" and settings.emulators):
                list(pending_updates)
            for rank_scores in group.gather(scores):
                progress.add(settings.games * settings.rollout, rank_scores)
            confirmation.run_if_due(learner, progress)
            if report:
                report(learner, losses.tolist())
        if not progress.confirmation:  # Otherwise they would change the weights that were tested.
            list(pending_updates)
    return learner
