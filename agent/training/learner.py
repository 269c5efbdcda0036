"""The network in training, and its optimizer."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from maskpong.adjusters.protocol import RALLY, WIN
from maskpong.agent.model.checkpoint import Checkpoint, Weights
from maskpong.agent.model.network import Convolution, LstmState, MaskNetwork, permute_to_cells
from maskpong.agent.training import winograd
from maskpong.agent.training.optimizers import Adam, Optimizer, Soap
from maskpong.agent.training.settings import Settings
from maskpong.game.match.decision import DARK_LEVEL, LIT_LEVEL

type Report = Callable[[Learner, list[float]], None]
"""Called after each update, with its value loss and entropy."""


def initialise_weights(network: MaskNetwork) -> None:
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            gain = 2**0.5 if name.startswith("trunk") or name.endswith("features") else 1.0
            if name == "trunk.conv1" and network.architecture.trunk == "small":
                gain = 0.4  # Sprite inputs are large, and small initial weights train faster.
            if name.endswith("output"):  # Start with outputs near zero.
                gain = 0.01 if name.startswith("policies") else 0.1
            with torch.no_grad():
                layer.weight.copy_(nn.init.orthogonal_(torch.empty(layer.weight.shape), gain))
            assert layer.bias is not None
            nn.init.zeros_(layer.bias)


class Learner:
    """All parameters are views of one flat tensor, to be clipped, shared and averaged at once."""

    def __init__(self, checkpoint: Checkpoint, settings: Settings) -> None:
        self.settings, self.device = settings, torch.device(settings.device)
        self.dtype = torch.bfloat16 if settings.precision == "bf16" else torch.float32
        self.network = MaskNetwork.from_checkpoint(checkpoint).to(self.device)
        size = sum(parameter.numel() for parameter in self.network.parameters())
        self.parameters = torch.zeros(size, device=self.device)
        self.gradient = torch.zeros_like(self.parameters)
        offset = 0
        for parameter in self.network.parameters():
            layout = (parameter.shape, parameter.stride(), offset)
            parameter.data = self.parameters.as_strided(*layout).copy_(parameter.data)
            parameter.grad = self.gradient.as_strided(*layout)
            offset += parameter.numel()

        # A run of format 1 may have `rally` branches, which are no longer trained.
        self._frozen = [
            (parameter, parameter.data.clone())
            for name, parameter in self.network.named_parameters()
            if f".{RALLY}." in name
        ]
        self.optimizer: Optimizer
        if settings.optimizer == "soap":
            self.optimizer = Soap(self.network, settings.smoothing)
        else:
            amsgrad = settings.recipe == "paper"
            self.optimizer = Adam(
                self.parameters, self.gradient, settings.adam_epsilon, amsgrad=amsgrad
            )
        for name, stored in checkpoint.trainer_state.items():
            tensor = self.optimizer.state[name]
            tensor.copy_(torch.tensor(stored).reshape(tensor.shape))

    def export_optimizer_state(self) -> Weights:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.optimizer.state.items()}

    def create_gate_convolution(self, batch_size: int) -> Convolution:
        """Return the fastest form of `network.gates`. It is valid until the weights change."""
        is_cpu_fp32 = (self.device.type, self.dtype) == ("cpu", torch.float32)
        if is_cpu_fp32 and batch_size >= winograd.MIN_BATCH_SIZE:
            return winograd.create_convolution(self.network.gates)
        return self.network.gates

    def unroll(
        self,
        observations: Tensor,
        state: LstmState,
        convolve: Convolution,
        episode_start: Tensor | None = None,
    ) -> tuple[Tensor, LstmState]:
        """Run [T, B] observations through the trunk and the ConvLSTM, to [T, B] cells in fp32.

        `episode_start`, on the CPU, marks the observations before which `state` is zeroed.
        """
        network, hidden = self.network, []
        with torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16):
            features = network.trunk(observations.flatten(0, 1)).split(observations.shape[1])
            for t, step_features in enumerate(features):
                if episode_start is not None and episode_start[t].any():
                    state = reset_finished_states(state, episode_start[t])
                state = network.step_lstm(step_features, state, convolve)
                hidden.append(permute_to_cells(state.hidden))
        return torch.stack(hidden).float(), state

    def compute_outputs(self, cells: Tensor, thresholds: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log policy and V for [B] cells, with each mask binarized at its threshold."""
        policy, value = self.network.get_policy_branch(WIN), self.network.get_value_branch(WIN)
        if self.settings.teaching:
            mask: Tensor | None = binarize_logits(policy.compute_mask_logits(cells), thresholds)
        else:
            mask = policy.compute_mask(cells)
        return policy(cells, mask).log_softmax(-1), value(cells, value.compute_mask(cells))[:, 0]

    def apply_gradient(self, learning_rate: float) -> None:
        self.gradient *= (self.settings.gradient_clip / (self.gradient.norm() + 1e-9)).clamp(max=1)
        self.optimizer.step(learning_rate)
        for parameter, stored in self._frozen:  # The optimizer's stored momentum would move them.
            parameter.data.copy_(stored)


def binarize_logits(logits: Tensor, thresholds: Tensor) -> Tensor:
    """logits: [B, GRID, GRID]. thresholds: [..., B], where -inf leaves the mask untouched."""
    thresholds = thresholds[..., None, None]
    binarized = torch.where(logits >= thresholds, LIT_LEVEL, DARK_LEVEL)
    return torch.where(thresholds.isinf(), logits.sigmoid(), binarized)


def reset_finished_states(state: LstmState, done: Tensor) -> LstmState:
    state_mask = (~done).to(state.hidden.device, state.hidden.dtype).view(-1, 1, 1, 1)
    return LstmState(state.hidden * state_mask, state.cell * state_mask)
