"""The Mask A3C network: a trunk, a ConvLSTM, and masked policy and value branches."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from maskpong.agent.model.architecture import GRID, Architecture
from maskpong.agent.model.checkpoint import Checkpoint, Weights
from maskpong.game.errors import UserError

type Convolution = Callable[[Tensor], Tensor]


class LstmState(NamedTuple):
    """The ConvLSTM's state, each part [games, channels, GRID, GRID]."""

    hidden: Tensor
    cell: Tensor


class PaperTrunk(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 32, 5, padding=2)
        self.conv2 = nn.Conv2d(32, 32, 3, padding=1)
        self.conv3 = nn.Conv2d(32, width, 3, padding=1)

    def forward(self, observations: Tensor) -> Tensor:
        x = observations.unsqueeze(-1).permute(0, 3, 1, 2)  # Channels last.
        for conv in (self.conv1, self.conv2, self.conv3):
            x = _apply_max_pool(conv(x)).relu_()
        return x


def _apply_max_pool(x: Tensor) -> Tensor:
    if x.requires_grad:
        return functional.max_pool2d(x, 2)
    # The same result three times faster, because it doesn't record the argmax indices.
    rows = torch.maximum(x[:, :, ::2], x[:, :, 1::2])
    return torch.maximum(rows[..., ::2], rows[..., 1::2])


class SmallTrunk(nn.Module):
    """Space-to-depth on 4x4 blocks, at a twentieth of the cost of the paper's trunk."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(16, 16, 3, padding=1)
        self.conv2 = nn.Conv2d(16, width, 4, stride=2, padding=1)

    def forward(self, observations: Tensor) -> Tensor:
        # Copying each block's row of 4 pixels as one element is 8 times as fast.
        row_dtype = torch.complex128 if observations.itemsize == 4 else torch.int64
        rows = observations.contiguous().view(row_dtype).view(-1, 2 * GRID, 4, 2 * GRID)
        blocks = rows.transpose(2, 3).contiguous().view(observations.dtype)
        x = blocks.permute(0, 3, 1, 2)  # Channels last.
        features: Tensor = self.conv2(self.conv1(x).relu_()).relu_()
        return features


class Branch(nn.Module):
    """output(features * mask), where the mask is one sigmoid a grid cell."""

    def __init__(self, architecture: Architecture, outputs: int, *, masked: bool) -> None:
        super().__init__()
        # A linear layer on each cell is the paper's 1x1 convolution.
        self.features = nn.Linear(architecture.width, architecture.branch_width)
        self.attention = nn.Linear(architecture.width, 1) if masked else None
        self.output = nn.Linear(architecture.branch_width * GRID * GRID, outputs)

    def compute_mask_logits(self, cells: Tensor) -> Tensor:
        """[games, GRID, GRID, channels] -> [games, GRID, GRID]"""
        assert self.attention is not None
        logits: Tensor = self.attention(cells)
        return logits.squeeze(-1)

    def compute_mask(self, cells: Tensor) -> Tensor | None:
        return None if self.attention is None else self.compute_mask_logits(cells).sigmoid()

    def _compute_features(self, cells: Tensor) -> Tensor:
        # On 2 dimensions, as the backward pass of an in-place ReLU on a view makes copies.
        features: Tensor = self.features(cells.flatten(0, -2)).relu_()
        return features.view(*cells.shape[:-1], -1)

    def forward(self, cells: Tensor, mask: Tensor | None) -> Tensor:
        features = self._compute_features(cells)
        if mask is not None:
            features = features * mask.unsqueeze(-1)
        outputs: Tensor = self.output(features.flatten(1))
        return outputs

    @torch.no_grad()
    def compute_contributions(self, cells: Tensor) -> Tensor:
        """What each cell would add to the output with no mask: [games, GRID, GRID, outputs]."""
        weight = self.output.weight.view(self.output.out_features, GRID, GRID, -1)
        return torch.einsum("grcf,orcf->grco", self._compute_features(cells), weight)


class SteeringBranch(Branch):
    """A policy branch whose output layer gives a displacement and a tolerance, in px.

    A fixed linear map turns the two into logits, so it is a `Branch` whose output has rank 2.
    Regression on them needs far fewer steps than cross-entropy on the logits.
    """

    decoder_weight: Tensor
    decoder_bias: Tensor
    _PX_PER_UNIT = 8.0

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture, 2, masked=architecture.masks_policy)
        self.register_buffer("decoder_weight", torch.zeros(architecture.actions, 2))
        self.register_buffer("decoder_bias", torch.zeros(architecture.actions))

    def initialise_decoder(self, displacements_px: list[float], temperature_px: float) -> None:
        """Give the largest logit to the move nearest to the displacement less the tolerance."""
        sizes = sorted({abs(displacement) for displacement in displacements_px})
        boundaries = [(smaller + larger) / 2 for smaller, larger in pairwise(sizes)]
        for action, displacement in enumerate(displacements_px):
            rank = sizes.index(abs(displacement))
            weights = [math.copysign(rank, displacement), -rank]
            self.decoder_weight[action] = torch.tensor(weights) / temperature_px
            self.decoder_bias[action] = -sum(boundaries[:rank]) / temperature_px

    def compute_steering(self, cells: Tensor, masks: Tensor) -> Tensor:
        """masks: [mask_count, games, GRID, GRID]. Returns [mask_count, games, 2]."""
        weight = self.output.weight.view(2, GRID * GRID, -1).permute(1, 2, 0)
        by_cell = self._compute_features(cells).flatten(1, 2).transpose(0, 1) @ weight
        outputs = torch.einsum("mgc,cgo->mgo", masks.flatten(2), by_cell) + self.output.bias
        return self._PX_PER_UNIT * outputs

    def decode_logits(self, steering: Tensor) -> Tensor:
        return functional.linear(steering, self.decoder_weight, self.decoder_bias)

    def forward(self, cells: Tensor, mask: Tensor | None) -> Tensor:
        return self.decode_logits(self._PX_PER_UNIT * super().forward(cells, mask))


class MaskNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = shape = architecture
        self.trunk = {"paper": PaperTrunk, "small": SmallTrunk}[shape.trunk](shape.width)
        self.gates = nn.Conv2d(2 * shape.width, 4 * shape.width, 3, padding=1)
        # A convolution is translation-equivariant, but a ball's arrival time depends on position.
        self.cell_bias = (
            nn.Parameter(torch.zeros(GRID * GRID, 4 * shape.width)) if shape.steering else None
        )
        self.policies = nn.ModuleDict(
            {
                name: SteeringBranch(shape)
                if shape.steering
                else Branch(shape, shape.actions, masked=shape.masks_policy)
                for name in shape.branches
            }
        )
        self.values = nn.ModuleDict(
            {n: Branch(shape, 1, masked=shape.masks_value) for n in shape.branches}
        )
        self.to(memory_format=torch.channels_last)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> MaskNetwork:
        network = cls(checkpoint.architecture)
        try:
            network.load_state_dict({k: torch.tensor(v) for k, v in checkpoint.weights.items()})
        except RuntimeError as error:
            cause = str(error).splitlines()[1].strip()
            raise UserError(f"{checkpoint.name} holds another network's weights: {cause}") from None
        return network

    def export_weights(self) -> Weights:
        state = self.state_dict()
        return {name: state[name].float().cpu().contiguous().numpy().copy() for name in state}

    def get_policy_branch(self, branches: str) -> Branch:
        branch = self.policies[branches]
        assert isinstance(branch, Branch)
        return branch

    def get_value_branch(self, branches: str) -> Branch:
        branch = self.values[branches]
        assert isinstance(branch, Branch)
        return branch

    def create_initial_state(self, batch_size: int, reference: Tensor) -> LstmState:
        zeros = reference.new_zeros(batch_size, GRID, GRID, self.architecture.width).permute(
            0, 3, 1, 2
        )
        return LstmState(zeros, zeros.clone())

    def step_lstm(
        self, features: Tensor, state: LstmState, convolve: Convolution | None = None
    ) -> LstmState:
        """One step of the ConvLSTM, on the trunk's output. `convolve` must equal `self.gates`."""
        gates = (convolve or self.gates)(torch.cat([features, state.hidden], dim=1))
        if self.cell_bias is not None:
            gates += self.cell_bias.view(GRID, GRID, -1).permute(2, 0, 1)
        width = self.architecture.width
        sigmoid_gates, candidate = gates.split([3 * width, width], dim=1)
        input_gate, forget_gate, output_gate = sigmoid_gates.sigmoid().chunk(3, dim=1)
        cell = torch.addcmul(forget_gate * state.cell, input_gate, candidate.tanh())
        return LstmState(output_gate * cell.tanh(), cell)


def permute_to_cells(hidden: Tensor) -> Tensor:
    """Permute the ConvLSTM's output to the branches' layout: [games, GRID, GRID, channels]."""
    return hidden.permute(0, 2, 3, 1)
