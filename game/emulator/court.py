"""The court's geometry, in pixels of the 160x210 screen."""

from typing import Any

type Position = tuple[float, float]  # (column, row)

WIDTH, HEIGHT = 160, 210
TOP, BOTTOM = 34, 194  # The court is rows TOP to BOTTOM - 1.
MIDDLE = (TOP + BOTTOM) / 2
LEFT_COLUMN, RIGHT_COLUMN = 18, 142  # The paddles' centres.
LEFT_PADDLE_COLUMNS = slice(16, 20)
LEFT_FACE, RIGHT_FACE = 21, 139  # The ball's centre as it meets a paddle.
HIGHEST_PADDLE, LOWEST_PADDLE = 32, 197  # A paddle can reach a little into the walls.
PADDLE_SIZE, BALL_SIZE = (4, 16), (2, 4)
HIGHEST_BALL, LOWEST_BALL = 35.0, 192.0
NEAR_MISS_PX = 20


def clamp_paddle(row: float) -> float:
    return min(max(row, HIGHEST_PADDLE), LOWEST_PADDLE)


def reflect_off_walls[Row: (float, Any)](row: Row) -> Row:
    """Reflect `row`, extrapolated without walls, into the court."""
    span = LOWEST_BALL - HIGHEST_BALL
    return LOWEST_BALL - abs((row - HIGHEST_BALL) % (2 * span) - span)
