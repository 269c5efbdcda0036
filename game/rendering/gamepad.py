"""A gamepad image that shows an action."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from maskpong.game.emulator.cartridge import Move, Pixels
from maskpong.game.rendering import palette

_DIRECTIONS = {"UP": (0, -1), "DOWN": (0, 1), "LEFT": (-1, 0), "RIGHT": (1, 0)}
_OVERSAMPLING = 4
ASPECT = 1.6


def _get_screen_action(move: Move, game: str) -> str:
    """Return the action by its on-screen direction: in Pong, RIGHT moves the paddle up."""
    if game == "Pong":
        return move.action.replace("RIGHT", "UP").replace("LEFT", "DOWN")
    return move.action


def describe_move(move: Move, game: str) -> str:
    action = _get_screen_action(move, game)
    words = " + ".join(name.lower() for name in (*_DIRECTIONS, "FIRE") if name in action)
    return (words or "still") + (", gently" if move.strength < 1 else "")


@cache
def render_gamepad(move: Move, game: str, height: int, background: palette.Colour) -> Pixels:
    action, unit = _get_screen_action(move, game), height * _OVERSAMPLING / 100
    image = Image.new("RGB", (round(100 * ASPECT * unit), round(100 * unit)), background)
    draw = ImageDraw.Draw(image)

    def compute_square(x: float, y: float, radius: float) -> list[float]:
        return [(x - radius) * unit, (y - radius) * unit, (x + radius) * unit, (y + radius) * unit]

    draw.rounded_rectangle((0, 0, image.width - 1, image.height - 1), 26 * unit, palette.LINE)
    draw.rectangle(compute_square(54, 50, 16), palette.BACKGROUND)
    for name, (unit_x, unit_y) in _DIRECTIONS.items():
        x, y, pressed = 54 + 27 * unit_x, 50 + 27 * unit_y, name in action
        draw.rounded_rectangle(compute_square(x, y, 15), 5 * unit, palette.BACKGROUND)
        if pressed and move.strength >= 1:
            draw.rounded_rectangle(compute_square(x, y, 14), 5 * unit, palette.ACCENT)
        arrow_colour = palette.ACCENT if pressed and move.strength < 1 else palette.LINE
        corners = [(8 * unit_x, 8 * unit_y), (-6 * unit_x - 9 * unit_y, -6 * unit_y - 9 * unit_x)]
        corners.append((-6 * unit_x + 9 * unit_y, -6 * unit_y + 9 * unit_x))
        draw.polygon([((x + dx) * unit, (y + dy) * unit) for dx, dy in corners], arrow_colour)
    draw.ellipse(
        compute_square(126, 50, 17), palette.ACCENT if "FIRE" in action else palette.BACKGROUND
    )
    return np.asarray(image.reduce(_OVERSAMPLING))
