"""The agent as a player: observation -> network -> adjuster -> action."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from maskpong.adjusters.protocol import WIN, Adjustment
from maskpong.agent.inference.engine import InferenceEngine
from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.agent.model.preprocessing import Observation
from maskpong.agent.model.strength import compute_threshold
from maskpong.game.match.decision import DARK_LEVEL, LIT_LEVEL, Decision, Mask

_LIT, _DARK = np.float32(LIT_LEVEL), np.float32(DARK_LEVEL)


def binarize(mask: Mask, threshold: float) -> Mask:
    return np.where(mask >= np.float32(threshold), _LIT, _DARK)


class Context(Protocol):
    """One game's source of observations and adjustments."""

    def observe(self) -> Observation: ...

    def adjust(self, value: float, policy_mask: Mask | None) -> Adjustment: ...


class Agent:
    """Selects greedy actions for a batch of games."""

    def __init__(self, checkpoint: Checkpoint, batch_size: int = 1) -> None:
        self.engine = InferenceEngine(checkpoint, batch_size)
        self._checkpoint = checkpoint

    def decide(self, contexts: Sequence[Context]) -> list[Decision]:
        self.observe([context.observe() for context in contexts])
        masks = self._policy_masks
        return self.act(
            [
                context.adjust(self._values[index], None if masks is None else masks[index].copy())
                for index, context in enumerate(contexts)
            ]
        )

    def observe(self, observations: Sequence[Observation]) -> None:
        """Advance the LSTM state by one step in every game."""
        self.engine.step(observations)
        values, self._value_masks = self.engine.compute_values()
        self._values: list[float] = values.tolist()
        self._policy_masks = self.engine.compute_policy_masks()

    def act(self, adjustments: Sequence[Adjustment]) -> list[Decision]:
        """Select actions for the step last observed. Calling it again doesn't advance the state."""
        by_branches: defaultdict[str, dict[int, Adjustment]] = defaultdict(dict)
        for index, adjustment in enumerate(adjustments):
            is_trained = adjustment.branches in self._checkpoint.architecture.branches
            by_branches[adjustment.branches if is_trained else WIN][index] = adjustment
        decisions: dict[int, Decision] = {}
        for branches, group in by_branches.items():
            decisions |= self._act_with_branches(branches, group)
        return [decisions[index] for index in range(len(adjustments))]

    def _act_with_branches(
        self, branches: str, adjustments: dict[int, Adjustment]
    ) -> dict[int, Decision]:
        masks = (
            self._policy_masks if branches == WIN else self.engine.compute_policy_masks(branches)
        )
        adjusted, thresholds = None, {}
        if masks is not None:
            adjusted, curve = masks.copy(), self._checkpoint.calibration.get(branches)
            for index, adjustment in adjustments.items():
                threshold = adjustment.threshold
                if adjustment.strength is not None:
                    threshold = compute_threshold(adjustment.strength, curve, masks[index])
                if threshold is not None:
                    thresholds[index] = float(threshold)
                    adjusted[index] = binarize(masks[index], threshold)
                elif adjustment.invert:
                    adjusted[index] = 1 - masks[index]
                elif adjustment.mask is not None:
                    adjusted[index] = adjustment.mask
        actions = self.engine.compute_logits(adjusted, branches).argmax(axis=1).tolist()
        return {
            index: Decision(
                action=actions[index],
                move=self._checkpoint.moves[actions[index]],
                value=self._values[index],
                adjustment=adjustment,
                threshold=thresholds.get(index),
                branches=branches,
                policy_mask=None if masks is None else masks[index],
                adjusted_mask=None if adjusted is None else adjusted[index],
                value_mask=None if self._value_masks is None else self._value_masks[index],
            )
            for index, adjustment in adjustments.items()
        }
