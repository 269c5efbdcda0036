"""A Pong model's mask weight on the ball and paddles, relative to chance."""

from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from maskpong.adjusters.none import Unadjusted
from maskpong.agent.evaluation.snapshots import generate_pong_snapshots
from maskpong.agent.model.architecture import GRID
from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.game.emulator import court
from maskpong.game.emulator.console import Console
from maskpong.game.reporting.statistics import Mean

_CELL_PX = court.WIDTH // GRID
_TOP_CELLS = 5


@dataclass
class Focus:
    """Ratios to chance: 1 means that the mask ignores the sprite. Each match is one sample."""

    weight: Mean = field(default_factory=Mean)
    """The mask's mean on the sprite's cells, divided by its overall mean."""
    top_cells: Mean = field(default_factory=Mean)
    """The same for a mask that keeps only its five highest cells."""


def _find_overlapping_cells(centre: court.Position, size: tuple[int, int]) -> NDArray[np.bool_]:
    """Return the grid cells that a sprite overlaps."""
    starts = np.arange(GRID) * _CELL_PX

    def compute_overlap(midpoint: float, length: int) -> NDArray[np.bool_]:
        return (starts < midpoint + length / 2) & (midpoint - length / 2 < starts + _CELL_PX)

    return np.outer(
        compute_overlap(centre[1] - court.TOP, size[1]), compute_overlap(centre[0], size[0])
    )


def _find_sprite_cells(console: Console, ball: court.Position) -> dict[str, NDArray[np.bool_]]:
    sprite_cells = {
        "ball": _find_overlapping_cells(ball, court.BALL_SIZE),
        "own paddle": _find_overlapping_cells(
            (court.RIGHT_COLUMN, console.right_row), court.PADDLE_SIZE
        ),
        "other paddle": _find_overlapping_cells(
            (court.LEFT_COLUMN, console.left_row), court.PADDLE_SIZE
        ),
    }
    return sprite_cells | {"all three": np.any(list(sprite_cells.values()), axis=0)}


def measure_focus(
    checkpoint: Checkpoint, opponent: str, matches: int, steps: int
) -> dict[tuple[str, str], Focus]:
    """Return the focus for each (mask, sprite), over the steps that have a ball in play."""
    focus_by_key: dict[tuple[str, str], Focus] = {}
    for seed in range(matches):
        sums: dict[tuple[str, str], NDArray[np.float64]] = {}
        for snapshot, match in islice(
            generate_pong_snapshots(checkpoint, Unadjusted(), opponent, seed), steps
        ):
            masks = {"policy": snapshot.decision.policy_mask, "value": snapshot.decision.value_mask}
            sprite_cells = (
                _find_sprite_cells(match.console, match.console.ball) if match.console.ball else {}
            )
            for name, mask in masks.items():
                if mask is None:
                    continue
                top = mask >= np.sort(mask, axis=None)[-_TOP_CELLS]
                for sprite, cells in sprite_cells.items():
                    fractions = [mask[cells].sum() / mask.sum(), top[cells].sum() / top.sum()]
                    sums[name, sprite] = sums.get((name, sprite), 0) + np.array(
                        [*fractions, cells.mean()]
                    )
        for key, (weight, top_cells, chance) in sums.items():
            focus = focus_by_key.setdefault(key, Focus())
            focus.weight.add(weight, chance)
            focus.top_cells.add(top_cells, chance)
    return focus_by_key
