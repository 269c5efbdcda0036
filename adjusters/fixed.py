"""One threshold for the whole match."""

from maskpong.adjusters.protocol import WIN, Adjustment, Situation


class Fixed:
    def __init__(self, threshold: float | None, branches: str = WIN) -> None:
        self._adjustment = Adjustment(threshold, branches=branches, reason="A fixed threshold")

    def adjust(self, situation: Situation) -> Adjustment:
        return self._adjustment
