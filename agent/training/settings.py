"""Every training setting. Each is a flag of `train`."""

from dataclasses import dataclass, field
from typing import Any, Literal

from maskpong.agent.model.architecture import Masks, Trunk

Recipe = Literal["play", "quick", "paper"]
Algorithm = Literal["a3c", "a2c", "ppo"]


def _define_setting(
    default: Any, help_text: str, low: float | None = None, high: float = 1e12
) -> Any:
    return field(default=default, metadata={"help": help_text, "range": (low, high)})


@dataclass(frozen=True)
class Settings:
    """Each recipe changes some of these defaults, and a stored run gets them for newer settings."""

    recipe: Recipe = _define_setting("quick", "play (the default), quick or paper.")
    algorithm: Algorithm = _define_setting(
        "ppo", "a2c is a3c's loss in synchronous batched updates."
    )
    game: str = _define_setting("Pong", "An ALE game, such as Pong or MsPacman.")
    opponents: tuple[str, ...] = _define_setting(
        ("robot",), "For Pong, drawn evenly: any of evaluate's, or `varied` for a random skill."
    )
    steps: int = _define_setting(4_000_000, "Stop after this many steps of 4 frames.", 1)
    stop_score: float = _define_setting(
        float("inf"),
        "Stop at this mean score: in fresh matches against the robot, or else of 20 episodes.",
    )
    seed: int = _define_setting(0, "PPO or A2C on a CPU repeats exactly from a seed.", 0, 2**31)

    network: Trunk = _define_setting("small", "The paper's trunk, or one a twentieth of its cost.")
    width: int = _define_setting(16, "Channels of the ConvLSTM.", 1, 256)
    branch_width: int = _define_setting(32, "Channels of each branch.", 1, 256)
    mask: Masks = _define_setting("both", "The branches that get a mask.")
    motion: float = _define_setting(
        0.0, "The share of the previous screen that is subtracted from the input.", 0, 1
    )
    moves: Literal[3, 5, 7] = _define_setting(
        3, "Pong: still, up and down; 5 and 7 add gentle ones."
    )
    fire: bool = _define_setting(
        False, "Pong: hold FIRE, so that each return speeds the ball up against the robot."
    )

    device: Literal["cpu", "cuda"] = _define_setting("cpu", "A GPU is used if there is one.")
    precision: Literal["fp32", "bf16"] = _define_setting("fp32", "bf16 where the hardware has it.")
    workers: int = _define_setting(1, "Learning processes on this machine.", 1, 256)
    emulators: int = _define_setting(
        0, "Processes that run each learner's games while it learns.", 0, 256
    )
    games: int = _define_setting(16, "Games that each learning process plays at once.", 1, 4096)

    rollout: int = _define_setting(64, "Steps that each game plays between updates.", 1, 1024)
    segments: int = _define_setting(
        1, "PPO: sequences that each game's rollout is cut into; gradients stop at a cut.", 1, 1024
    )
    minibatches: int = _define_setting(4, "PPO: parts that the sequences are split into.", 1, 4096)
    epochs: int = _define_setting(1, "PPO: passes over each rollout.", 1, 100)
    clip: float = _define_setting(0.2, "PPO: the limit on the change in a probability.", 1e-3, 1)
    advantages: Literal["centred", "normalised"] = _define_setting(
        "centred", "PPO: in each minibatch."
    )
    optimizer: Literal["adam", "soap"] = _define_setting("soap", "soap needs fewer steps.")
    smoothing: float = _define_setting(
        0.0, "soap: how much neighbouring cells share the output layers' updates.", 0, 1
    )
    adam_epsilon: float = _define_setting(1e-5, "Adam's, for a loss that is a mean over steps.", 0)
    schedule_steps: int = _define_setting(
        1_000_000, "When the schedules reach their final values.", 1
    )
    learning_rate: float = _define_setting(5e-3, "At the start.", 0)
    final_learning_rate: float = _define_setting(1e-3, "From --schedule-steps on.", 0)
    entropy: float = _define_setting(0.0075, "The entropy bonus's weight, at the start.", 0)
    final_entropy: float = _define_setting(0.001, "That weight, from --schedule-steps on.", 0)
    discount: float = _define_setting(0.99, "Gamma.", 0, 1)
    horizon: Literal["point", "serve", "episode"] = _define_setting(
        "point", "Pong: where a return ends."
    )
    gae_lambda: float = _define_setting(0.97, "1 gives plain n-step returns.", 0, 1)
    policy_gradient: float = _define_setting(
        1.0, "The policy gradient's weight; 0 turns it off.", 0
    )
    value_weight: float = _define_setting(0.25, "The weight of (R - V) squared.", 0)
    gradient_clip: float = _define_setting(0.125, "The largest norm of a gradient.", 1e-6)
    sparsity: float = _define_setting(
        0.0, "The weight of a loss that dims the masks' idle cells.", 0
    )
    move_cost: float = _define_setting(
        0.0, "Pong: the price of a full move, for a calm paddle.", 0, 1
    )
    step_cost: float = _define_setting(0.003, "Pong: the price of time, against stalling.", 0, 1)
    step_cost_ramp: int = _define_setting(0, "Pong: the steps over which it rises from 0.", 0)
    restart_probability: float = _define_setting(
        0.0, "Pong: of a return to the opening serve after a point won.", 0, 1
    )
    loss_restart_probability: float = _define_setting(
        0.0, "Pong: of a return to the opening serve after a point lost.", 0, 1
    )
    coaching: float = _define_setting(0.0, "Pong: the weight of imitating a coach's moves.", 0)
    final_coaching: float = _define_setting(0.0, "That weight, from --schedule-steps on.", 0)
    teaching: float = _define_setting(0.0, "Pong: the weight of the losses that make the dial.", 0)

    @property
    def confirms_stop_score(self) -> bool:
        return (self.game, self.opponents) == ("Pong", ("robot",))

    def compute_step_cost(self, step_count: int) -> float:
        if self.game != "Pong":
            return 0.0
        return self.step_cost * min((step_count + 1) / max(self.step_cost_ramp, 1), 1)

    def compute_schedule(
        self, name: Literal["learning_rate", "entropy", "coaching"], step_count: int
    ) -> float:
        """Interpolate linearly from the setting `name` to its final value."""
        initial: float = getattr(self, name)
        final: float = getattr(self, f"final_{name}")
        return initial + (final - initial) * min(step_count / self.schedule_steps, 1)
