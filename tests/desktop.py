"""An Xvfb desktop that runs main.py and drives it with X mouse and keyboard events."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from PIL import ImageGrab
from Xlib.display import Display

from maskpong.game.rendering import palette
from tests.helpers import MAIN, open_process, wait_until

GAME, ATTENTION = "maskpong", "maskpong: attention"
_TOOLS = ("Xvfb", "openbox", "xdotool", "wmctrl", "setxkbmap")


class Desktop:
    def __init__(self, display):
        self.display = display

    @property
    def env(self):
        return os.environ | {"DISPLAY": self.display, "SDL_VIDEODRIVER": "x11"}

    def run(self, *arguments):
        arguments = list(map(str, arguments))
        return subprocess.run(arguments, env=self.env, capture_output=True, text=True).stdout

    def run_xdotool(self, *arguments):
        return self.run("xdotool", *arguments)

    def find_window(self, title):
        window_ids = self.run_xdotool("search", "--onlyvisible", "--name", f"^{title}$").split()
        return window_ids[0] if window_ids else None

    def focus(self, title):
        window = wait_until(lambda: self.find_window(title))
        wait_until(
            lambda: self.run_xdotool("windowactivate", window, "getwindowfocus").strip() == window
        )

    def close(self, title):
        self.run("wmctrl", "-i", "-c", self.find_window(title))

    def get_bounds(self, title):
        display = Display(self.display)
        window = display.create_resource_object(
            "window", int(wait_until(lambda: self.find_window(title)))
        )
        size, corner = window.get_geometry(), display.screen().root.translate_coords(window, 0, 0)
        display.close()
        return corner.x, corner.y, corner.x + size.width, corner.y + size.height

    def take_screenshot(self, title=GAME):
        return np.asarray(ImageGrab.grab(self.get_bounds(title), xdisplay=self.display))

    def match_colour(self, colour, title=GAME):
        return (self.take_screenshot(title) == colour).all(axis=2)

    def find_court(self):
        """Return the emulator screen's bounds in the game window: left, top, right, bottom."""
        walls = self.match_colour((236, 236, 236))
        wall_rows = np.flatnonzero(walls.mean(axis=1) > 0.4)
        if not wall_rows.size:
            return None
        columns, bottom = np.flatnonzero(walls[wall_rows[-1]]), wall_rows[-1] + 1
        top = bottom - (bottom - wall_rows[0]) * 210 / 186  # The upper wall starts on row 24.
        return columns[0], top, columns[-1] + 1, bottom

    def measure_paddle_row(self):
        """Return the left paddle's centre, in emulator screen rows."""
        left, top, right, bottom = wait_until(self.find_court)
        rows = np.flatnonzero(
            self.match_colour(palette.PLAYER)[:, round(left + (right - left) * 18 / 160)]
        )
        rows = (rows + 0.5 - top) * 210 / (bottom - top)
        return rows[rows > 34].mean() if (rows > 34).any() else -99

    def move_mouse_to_row(self, row):
        left, top, right, bottom = wait_until(self.find_court)
        x, y, _, _ = self.get_bounds(GAME)
        self.run_xdotool(
            "mousemove", x + (left + right) // 2, round(y + top + (bottom - top) * row / 210)
        )

    def is_button_visible(self):
        return self.match_colour(palette.ACCENT).mean() > 0.015

    def is_paused(self):
        """Return whether the pause indicator is visible between the scores."""
        accent = self.match_colour(palette.ACCENT)
        return accent[: len(accent) // 6].any()

    def start_match(self):
        self.focus(GAME)
        wait_until(self.is_button_visible)
        self.run_xdotool("key", "space")
        self.wait_for_play()

    def wait_for_play(self):
        wait_until(lambda: self.find_court() and not self.match_colour(palette.ACCENT).any())

    def resume(self):
        self.focus(GAME)
        self.run_xdotool("key", "space")
        self.wait_for_play()

    def pause(self):
        self.run_xdotool("key", "space")
        wait_until(self.is_paused)
        time.sleep(0.2)  # The attention window is drawn next.


@contextmanager
def start_desktop(size):
    arguments = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-noreset"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        screen = Desktop(f":{int(server.stdout.readline())}")
        with subprocess.Popen(["openbox"], env=screen.env, stderr=subprocess.DEVNULL) as manager:
            try:
                wait_until(lambda: "Openbox" in screen.run("wmctrl", "-m"))
                yield screen
            finally:
                manager.kill()
                server.terminate()


@pytest.fixture(scope="session")
def desktop():
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        is_required = os.environ.get("CI") and sys.platform == "linux"
        (pytest.fail if is_required else pytest.skip)(f"needs {', '.join(missing)}")
    with start_desktop("1440x900") as screen:
        yield screen


@pytest.fixture
def launch(desktop):
    """Yield a function that starts main.py, with no audio device unless `audio` names a driver."""

    def start_program(*arguments, audio="no-such-device", **env):
        desktop.run_xdotool("mousemove", 0, 0)
        env = desktop.env | {"SDL_AUDIODRIVER": audio} | env
        process = stack.enter_context(open_process([*MAIN, *arguments], env=env))
        wait_until(lambda: desktop.find_window(GAME) or process.poll() is not None)
        assert process.poll() is None
        return process

    with ExitStack() as stack:
        yield start_program
    wait_until(lambda: not desktop.find_window(GAME))
