"""One step of the agent, as the windows, the logs and the API see it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maskpong.adjusters.protocol import Adjustment
from maskpong.game.emulator.cartridge import Move

type Mask = NDArray[np.float32]  # 10x10, from 0 to 1
LIT_LEVEL, DARK_LEVEL = 1.0, 0.001  # A binarized mask's cells.


@dataclass(slots=True)
class Decision:
    action: int  # An index into the model's moves.
    move: Move
    value: float  # Always the `win` branch's V.
    adjustment: Adjustment  # As it was requested.
    threshold: float | None  # As it was applied, so also for a requested strength.
    branches: str  # As they were applied: `win`, if the model lacks the requested ones.
    policy_mask: Mask | None  # None for a network without that mask.
    adjusted_mask: Mask | None
    value_mask: Mask | None

    @property
    def lit_cell_count(self) -> int | None:
        mask = self.adjusted_mask
        return None if mask is None else int(np.count_nonzero(mask >= 0.5))

    @property
    def is_untouched(self) -> bool:
        adjustment = self.adjustment
        return self.threshold is None and not adjustment.invert and adjustment.mask is None
