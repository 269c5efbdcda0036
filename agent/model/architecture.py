"""A network's architecture, as stored in a checkpoint. This module doesn't import torch."""

from dataclasses import dataclass
from typing import Literal

from maskpong.adjusters.protocol import WIN

Masks = Literal["none", "policy", "value", "both"]
Trunk = Literal["paper", "small"]
GRID = 10  # Masks and the ConvLSTM are GRID x GRID.


@dataclass(frozen=True)
class Architecture:
    actions: int
    trunk: Trunk = "paper"
    masks: Masks = "both"
    branches: tuple[str, ...] = (WIN,)
    """Each name has a policy and a value branch of its own, on the shared trunk."""
    width: int = 64
    """Channels of the ConvLSTM."""
    branch_width: int = 32
    steering: bool = False
    """Whether the policy outputs a paddle displacement and a tolerance, which a fixed linear map
    turns into logits, and the ConvLSTM's gates have a bias for each cell."""

    @property
    def masks_policy(self) -> bool:
        return self.masks in ("policy", "both")

    @property
    def masks_value(self) -> bool:
        return self.masks in ("value", "both")
