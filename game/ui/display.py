"""Initialising pygame, which requires pygame-ce and a visible display."""

import os
import sys

import pygame

from maskpong.game.errors import UserError


def start_pygame() -> None:
    if not getattr(pygame, "IS_CE", False):
        raise UserError(
            "Found pygame, but maskpong needs pygame-ce, and the two clash. "
            "Run: pip uninstall -y pygame pygame-ce && pip install pygame-ce"
        )
    os.environ.setdefault("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    if not _open_display():
        raise UserError(
            "There is no display to open a window on. These run without one: evaluate, calibrate, "
            "train, import, ablate, explain, report and replay --out."
        )
    if pygame.display.get_driver() == "x11":
        # Use X11's framebuffer directly: OpenGL is far slower without a GPU.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    pygame.font.init()
    pygame.joystick.init()


def _open_display() -> bool:
    variable_names = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    if sys.platform == "linux" and not any(map(os.environ.get, variable_names)):
        return False
    try:
        pygame.display.init()
    except pygame.error:
        return False
    # Without a display, SDL silently falls back to a headless driver.
    driver = pygame.display.get_driver()
    return driver not in ("offscreen", "dummy", "evdev") or driver == os.getenv("SDL_VIDEODRIVER")
