"""Finds the cores and the GPU that a run can use, and explains a GPU's failures."""

import ctypes
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from maskpong.agent.cpu_quota import count_usable_cores
from maskpong.agent.training.distributed import count_local_ranks, count_torchrun_ranks
from maskpong.agent.training.recipes import Hardware
from maskpong.game.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def configure_process() -> None:
    """Set this process's threads, convolution backends and allocator for training."""
    torch.set_num_threads(1)
    torch.backends.cudnn.benchmark = True
    # On Apple silicon, batches of 16 or more would go to NNPACK, which is slower.
    torch.backends.nnpack.set_flags(False)  # type: ignore[no-untyped-call]
    if platform.libc_ver()[0] == "glibc":
        # By default it returns each update's tensors to the kernel. The page faults of the next
        # update then take a tenth of the time.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)


def detect_hardware(*, allow_gpu: bool) -> Hardware:
    cores = max(count_usable_cores() // count_local_ranks(), 1)
    # Use bf16 only with native hardware support: emulated bf16 is slower than fp32.
    if not (allow_gpu and torch.cuda.is_available()):
        bf16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        return Hardware(cores, False, bf16, count_torchrun_ranks())
    gpu = torch.cuda.get_device_properties(int(os.environ.get("LOCAL_RANK", "0")))
    # Names look like sm_75, sm_90a or compute_120.
    oldest = min(int(name.split("_")[1].rstrip("af")) for name in torch.cuda.get_arch_list())
    if 10 * gpu.major + gpu.minor < oldest:
        raise UserError(
            f"{gpu.name} has compute capability {gpu.major}.{gpu.minor}, and this build of torch "
            f"needs {oldest / 10}. Add --device cpu, or install a build for an older CUDA."
        )
    return Hardware(cores, True, gpu.major >= 8, count_torchrun_ranks(), gpu.total_memory / 2**30)


def describe_unused_gpu() -> str:
    """Return advice if an NVIDIA driver is installed but torch was built without CUDA."""
    if torch.version.cuda is None and shutil.which("nvidia-smi"):
        return (
            "This machine has an NVIDIA GPU, but torch is a CPU-only build. To train on the GPU, "
            "install a CUDA build: https://pytorch.org/get-started/locally/"
        )
    return ""


@contextmanager
def translate_memory_error() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise UserError(
            "The GPU ran out of memory. Add --resume with a lower --games or --workers, "
            "or with --device cpu."
        ) from error
