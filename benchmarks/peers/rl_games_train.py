"""Train rl_games on Pong or Breakout: `rl_games_train.py GAME SEED`. It writes to ./runs.

Pong stops at a 20-episode mean of 18. Breakout uses the configuration that rl_games ships, and
runs until it is interrupted. Run this with a Python that has `rl-games==1.6.5` and `envpool`.
"""

import os
import sys
from importlib.resources import files

import torch
import yaml

if not hasattr(torch.jit, "script"):  # rl_games calls it, and the latest torch has removed it.
    torch.jit.script = lambda module: module

from rl_games.common.algo_observer import DefaultAlgoObserver
from rl_games.torch_runner import Runner

NATURE_CNN = [
    {"filters": filters, "kernel_size": size, "strides": stride, "padding": 0}
    for filters, size, stride in [(32, 8, 4), (64, 4, 2), (64, 3, 1)]
]
LAYERS = {"activation": "elu", "initializer": {"name": "default"}}
PONG_PARAMS = {
    "algo": {"name": "a2c_discrete"},
    "model": {"name": "discrete_a2c"},
    "network": {
        "name": "actor_critic",
        "separate": False,
        "space": {"discrete": {}},
        "cnn": {"permute_input": False, "type": "conv2d", "convs": NATURE_CNN, **LAYERS},
        "mlp": {"units": [512], **LAYERS},
    },
    "config": {
        "name": "pong",
        "env_name": "envpool",
        "env_config": {"env_name": "Pong-v5", "has_lives": False},
        "score_to_win": 18,
        "save_best_after": 1,
        "num_actors": 48,
        "horizon_length": 128,
        "minibatch_size": 768,
        "mini_epochs": 3,
        "gamma": 0.999,
        "tau": 0.95,
        "e_clip": 0.2,
        "clip_value": True,
        "entropy_coef": 0.01,
        "critic_coef": 1,
        "grad_norm": 10,
        "truncate_grads": True,
        "learning_rate": 3e-4,
        "lr_schedule": "adaptive",
        "kl_threshold": 0.01,
        "normalize_input": True,
        "normalize_value": True,
        "normalize_advantage": True,
        "reward_shaper": {"min_val": -1, "max_val": 1},
        "max_epochs": 500,
    },
}


class ScorePrinter(DefaultAlgoObserver):
    """Prints the unclipped score of whole games; rl_games' own `rewards` are for one life."""

    def after_print_stats(self, frame: int, epoch_num: int, total_time: float) -> None:
        print(f"steps={frame} seconds={total_time:.0f} score={self.game_scores.get_mean()}")


if __name__ == "__main__":
    game, seed = sys.argv[1:]
    breakout_config = files("rl_games") / "configs/atari/ppo_breakout_envpool.yaml"
    params = {
        "Pong": PONG_PARAMS,
        "Breakout": yaml.safe_load(breakout_config.read_text())["params"],
    }[game]
    params["seed"] = int(seed)
    params["config"] |= {
        "device": "cuda:0" if torch.cuda.is_available() else "cpu",
        "games_to_track": 20,
    }
    # Both libraries count the machine's cores by default, which oversubscribes under taskset.
    core_count = len(os.sched_getaffinity(0))
    params["torch_threads"] = min(core_count, 4)
    params["config"]["env_config"]["num_threads"] = core_count
    runner = Runner(ScorePrinter())
    runner.load({"params": params})
    runner.run({"train": True})
