"""Rules that pick the agent's threshold and branches. No torch, pygame or emulator here."""

from maskpong.adjusters.protocol import Adjuster, Adjustment, Situation

__all__ = ["Adjuster", "Adjustment", "Situation"]
