"""The paddle's predicted distance from the ball after each move. Only `train` uses this.

A point's reward is delayed by dozens of steps from the moves that caused it. The coach scores every
move immediately from the ball's trajectory, so a model learns to return the ball in minutes.
"""

from collections.abc import Sequence

from maskpong.game.emulator import court
from maskpong.game.emulator.cartridge import FRAMES_PER_STEP, Move
from maskpong.game.emulator.console import compute_dial_position
from maskpong.game.match.loop import Match

# Measured on the cartridge: the fraction of a move applied to the paddle, by elapsed frames.
_MOVE_STEP_RESPONSE = (0.0, 0.0, 0.06, 0.2, 0.36, 0.56, 0.7, 0.8, 0.86, 0.9, 0.94, 1.0)
_IDLE_TOLERANCE_PX = 30
_TOLERANCE_PX_PER_FRAME = 0.5  # While the ball is distant, later moves can correct an error.
_MIN_CORRECTION_FRAMES = 2 * FRAMES_PER_STEP
# The paddle's centre, below the ball's. Always one side: a bimodal target is much harder to learn.
_TARGET_OFFSET_PX, _TARGET_TOLERANCE_PX = 3.5, 2.0


def compute_errors_px(match: Match, moves: Sequence[Move]) -> list[float]:
    """Return each move's distance from paddle centre to target, in excess of the tolerance."""
    dial, landing = match.console.right_dial, match.trajectory.predict_landing()
    dial_positions = [compute_dial_position(dial, move, FRAMES_PER_STEP) for move in moves]
    if landing is None:
        return [max(abs(row - court.MIDDLE) - _IDLE_TOLERANCE_PX, 0) for row in dial_positions]
    frames, ball_row = landing
    response = _MOVE_STEP_RESPONSE[min(round(frames), len(_MOVE_STEP_RESPONSE) - 1)]
    lag = (match.console.right_row - court.clamp_paddle(dial)) * 0.5 ** (frames / 2)
    tolerance_px = _TARGET_TOLERANCE_PX + _TOLERANCE_PX_PER_FRAME * max(
        frames - _MIN_CORRECTION_FRAMES, 0
    )
    target = ball_row + _TARGET_OFFSET_PX
    return [
        max(abs(dial + lag + response * (row - dial) - target) - tolerance_px, 0)
        for row in dial_positions
    ]
