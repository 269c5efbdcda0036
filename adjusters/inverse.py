"""The Mask A3C paper's ablation: attend to everything that the agent would ignore."""

from maskpong.adjusters.protocol import Adjustment, Situation


class Inverse:
    def adjust(self, situation: Situation) -> Adjustment:
        return Adjustment(invert=True, reason="The mask is turned inside out")
