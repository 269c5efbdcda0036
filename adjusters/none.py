"""The agent at full strength."""

from maskpong.adjusters.protocol import Adjustment, Situation


class Unadjusted:
    def adjust(self, situation: Situation) -> Adjustment:
        return Adjustment(reason="No adjuster: full strength")
