"""The three recipes, as changes to `Settings` for the hardware at hand."""

from dataclasses import dataclass
from typing import Any

from maskpong.agent.training.settings import Recipe


@dataclass(frozen=True)
class Hardware:
    cores: int
    gpu: bool
    bf16: bool
    rank_count: int = 0
    """The number of processes that torchrun started, or 0 without torchrun."""
    gpu_memory_gb: float = 8.0


# Upper bounds, for a full rollout of one game with its gradients, and for a CUDA context.
_GPU_GB_PER_GAME, _GPU_GB_PER_PROCESS = 0.02, 1.0


_PAPER = {
    "algorithm": "a3c",
    "network": "paper",
    "width": 64,
    "steps": 100_000_000,
    "rollout": 20,
    "optimizer": "adam",
    # The authors sum a rollout's 20 losses, with epsilon 1e-3. This gives the same Adam update.
    "adam_epsilon": 1e-3 / 20,
    "learning_rate": 1e-4,
    "final_learning_rate": 1e-4,
    "entropy": 0.01,
    "final_entropy": 0.01,
    "horizon": "episode",
    "gae_lambda": 1.0,
    "gradient_clip": 1e9,
    "step_cost": 0.0,
}

# Sized to end within an hour on two cores without bf16.
_PLAY = {
    "opponents": ("robot", "fitted", "expert", "varied", "varied"),
    "steps": 2_600_000,
    "schedule_steps": 2_600_000,
    "width": 24,
    "moves": 7,
    "rollout": 12,
    "learning_rate": 4e-3,
    "final_learning_rate": 2e-5,
    "entropy": 0.0,
    "final_entropy": 0.0,
    "discount": 0.98,
    "horizon": "serve",
    "gae_lambda": 0.9,
    "value_weight": 3.0,
    "gradient_clip": 5.0,
    "sparsity": 0.1,
    "step_cost": 0.0,
    "teaching": 1.0,
}

# docs/training.md gives the main reasons.
_QUICK_PONG = {
    "stop_score": 18.0,
    "fire": True,
    "motion": 0.6,
    "epochs": 2,
    "segments": 4,
    "schedule_steps": 400_000,
    "final_learning_rate": 2e-3,
    "final_entropy": 0.004,
    "discount": 0.985,
    "gae_lambda": 0.95,
    "step_cost": 0.005,
    "step_cost_ramp": 400_000,
    "restart_probability": 0.15,
    "loss_restart_probability": 0.6,
    "smoothing": 0.9,
}
_QUICK_BEYOND_PONG = {"motion": 0.6, "steps": 10_000_000, "schedule_steps": 10_000_000}


def get_learner_layout(hardware: Hardware) -> dict[str, Any]:
    """Return learners that each run their own games, which keeps every core busy."""
    workers = 1 if hardware.rank_count else min(hardware.cores, 4)
    # The schedules suit 32 games in all: a larger batch would mean fewer updates.
    games = max(32 // (hardware.rank_count or workers), 8)
    return {"emulators": 0, "workers": workers, "games": games}


def get_recipe_defaults(recipe: Recipe, game: str, hardware: Hardware) -> dict[str, Any]:
    """What a recipe changes from `Settings`, on this hardware."""
    changes: dict[str, Any] = {"recipe": recipe, "precision": "bf16" if hardware.bf16 else "fp32"}
    changes["device"] = "cuda" if hardware.gpu else "cpu"
    if recipe == "paper":
        # The paper ran 35 games, one a process. With few cores, each process batches some.
        workers = min(hardware.cores, 35)
        if hardware.gpu:
            workers = min(workers, max(int(hardware.gpu_memory_gb / _GPU_GB_PER_PROCESS) - 1, 1))
        return changes | _PAPER | {"workers": workers, "games": min(-(-35 // workers), 8)}

    if hardware.gpu:
        # A larger batch would mean fewer updates, so further cores and memory go unused.
        available_gb = hardware.gpu_memory_gb - _GPU_GB_PER_PROCESS
        games = min(60, max(int(available_gb / _GPU_GB_PER_GAME), 4))
        changes |= {"emulators": min(max(hardware.cores - 1, 1), games // 2), "games": games}
    else:
        changes |= get_learner_layout(hardware)
    if recipe == "quick":
        return changes | (_QUICK_PONG if game == "Pong" else _QUICK_BEYOND_PONG)
    # A3C's workers share weights in one machine's main memory.
    return changes | _PLAY | {"algorithm": "a2c" if hardware.gpu or hardware.rank_count else "a3c"}
