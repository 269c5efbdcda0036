"""Synchronous learners: one alone, several on this machine, or those that torchrun started."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, distributed

from maskpong.agent.workers import Worker
from maskpong.game.errors import UserError


def count_torchrun_ranks() -> int:
    """Return 0 if torchrun didn't start this process."""
    return int(os.environ.get("WORLD_SIZE", "0")) if "RANK" in os.environ else 0


def count_local_ranks() -> int:
    """Return the number of ranks that share this machine's cores."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", "1"))


class ProcessGroup:
    def __init__(self) -> None:
        is_initialised = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if is_initialised else 0
        self.size = distributed.get_world_size() if is_initialised else 1

    def average(self, tensor: Tensor) -> None:
        if self.size > 1:
            with _translate_errors():
                distributed.all_reduce(tensor)
            tensor /= self.size

    def gather(self, value: object) -> list[Any]:
        """Return every rank's `value`, in rank order."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            with _translate_errors():
                distributed.all_gather_object(values, value)
        return values


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise UserError("A worker process died or stopped responding.") from error


@contextmanager
def join_torchrun_group(*, gpu: bool) -> Iterator[ProcessGroup]:
    for name in ("MASTER_ADDR", "MASTER_PORT"):
        if name not in os.environ:
            raise UserError(
                f"RANK and WORLD_SIZE are set, but {name} is not. Set it, or start with torchrun."
            )
    if gpu:
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")))
    distributed.init_process_group("cpu:gloo,cuda:nccl" if gpu else "gloo")
    try:
        yield ProcessGroup()
    finally:
        distributed.destroy_process_group()


@contextmanager
def start_local_group(size: int, job: Callable[[ProcessGroup], object]) -> Iterator[ProcessGroup]:
    """Make this process rank 0, and run `job` in each of the others."""
    if size == 1:
        yield ProcessGroup()
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        store_path = str(Path(temporary_directory) / "store")
        workers = [Worker(_join_group, job, store_path, rank, size) for rank in range(1, size)]
        try:
            for worker in workers:
                worker.receive()
            _init_local_group(store_path, 0, size)
            yield ProcessGroup()
        except UserError:
            for worker in workers:
                if worker.connection.poll(0.5):
                    worker.receive()  # Raises the error that the worker reported.
            raise
        finally:
            for worker in workers:
                worker.stop()
            if distributed.is_initialized():
                distributed.destroy_process_group()


def _init_local_group(store_path: str, rank: int, size: int) -> None:
    # torch doesn't decode a file:// address, so a space in TMPDIR would make it hang.
    store = distributed.FileStore(store_path, size)  # type: ignore[attr-defined]
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=size)


def _join_group(
    connection: Connection,
    job: Callable[[ProcessGroup], object],
    store_path: str,
    rank: int,
    size: int,
) -> None:
    connection.send("started")
    _init_local_group(store_path, rank, size)
    job(ProcessGroup())
    connection.recv()  # Block until stopped, so that rank 0 doesn't report an exit as a crash.
