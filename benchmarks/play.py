"""The windows under Xvfb, at 1920x1080.

python -m benchmarks.play [ADJUSTER]     a whole match, measured from outside through the X server
python -m benchmarks.play screens        late frames on every screen, also while a GIF is saved
python -m benchmarks.play first_picture  the time to the first picture of each window command

Under `taskset -c 0`, the game shares one core with the X server.
"""

import os
import random
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import psutil
import pygame
import torch
from Xlib import X
from Xlib.display import Display
from Xlib.ext import xtest

from maskpong.game.players.registry import make_opponent
from maskpong.game.rendering import palette
from maskpong.game.ui.pacing import Pacer
from maskpong.game.ui.views.court_view import PICTURE, SIZE
from maskpong.game.ui.views.lecture_view import SLIDER
from tests.desktop import GAME, start_desktop
from tests.game.ui.driver import run_script
from tests.helpers import MAIN, open_process, read_csv_rows, run_process, wait_until


def measure_match(desktop, log_directory: Path, adjuster: str) -> None:
    server = Display(desktop.display)
    root = server.screen().root

    def read_pixel(x: float, y: float) -> tuple[int, ...]:
        return tuple(root.get_image(round(x), round(y), 1, 1, X.ZPixmap, 0xFFFFFF).data[2::-1])

    env = desktop.env | {"SDL_AUDIODRIVER": "dummy"}
    options = ["--adjust", adjuster, "--player", "benchmark", "--log-dir", log_directory]
    with open_process([*MAIN, *options], env=env) as game:
        process = psutil.Process(game.pid)
        desktop.start_match()
        desktop.pause()
        process.cpu_percent()
        time.sleep(3)
        print(f"paused: {process.cpu_percent():.1f}% of a core")
        desktop.run_xdotool("key", "space")
        desktop.wait_for_play()

        left, top, right, _ = desktop.get_bounds(GAME)
        scale = (right - left) / SIZE[0]
        delays, peak_bytes, row = [], 0, 60
        point_times: dict[int, float] = {}
        process.cpu_percent()
        while not read_csv_rows(log_directory / "matches.csv"):
            # Move the mouse at a random time, and poll the pixel where the paddle must appear.
            time.sleep(random.uniform(0.15, 0.3))
            row = random.uniform(125, 185) if row < 114 else random.uniform(45, 100)
            x, y = left + 18 * 5 * scale, top + (PICTURE.top + 3 * row) * scale
            xtest.fake_input(server, X.MotionNotify, x=left + 300, y=round(y))
            move_time = time.perf_counter()
            while read_pixel(x, y) != palette.PLAYER and time.perf_counter() - move_time < 0.5:
                time.sleep(0.001)
            delays.append(time.perf_counter() - move_time)
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            point_times[len(read_csv_rows(log_directory / "points.csv"))] = (
                (log_directory / "points.csv").stat().st_mtime
            )
        cpu_percent = process.cpu_percent()

    (match,), points = (
        read_csv_rows(log_directory / "matches.csv"),
        read_csv_rows(log_directory / "points.csv"),
    )
    first, last = sorted(point_times)[1], max(point_times)
    frames = 4 * sum(int(point["steps"]) for point in points[first:last])
    late_count, frame_count = int(match["late_frames"]), int(match["frames"])
    median_ms, p99 = np.percentile(delays[:-1], [50, 99]) * 1e3  # The last is on the end screen.
    print(f"{frames / (point_times[last] - point_times[first]):.2f} frames a second")
    print(f"{late_count} of {frame_count} frames late ({late_count / frame_count:.2%})")
    print(
        f"mouse to screen: median {median_ms:.1f} ms, 99th percentile {p99:.1f} ms, "
        f"of {len(delays)}"
    )
    print(f"{peak_bytes / 2**20:.0f} MB, {cpu_percent:.0f}% of a core")


def measure_first_pictures(desktop, log_directory: Path, repeat_count: int = 5) -> None:
    root = Display(desktop.display).screen().root
    env = desktop.env | {"SDL_AUDIODRIVER": "dummy"}

    def is_picture_visible() -> bool:
        column = root.get_image(700, 0, 1, 1080, X.ZPixmap, 0xFFFFFF).data
        return bytes(palette.BACKGROUND[::-1]) in column

    options = ["--opponent", "casual", "--matches", 1, "--keep-replays", "--log-dir", log_directory]
    run_process("evaluate", *options)
    for command, *arguments in (["play"], ["replay"], ["lecture"], ["study", "--participant", 1]):
        directory, durations = log_directory / ("study" if command == "study" else ""), []
        for _ in range(repeat_count):
            start_time = time.perf_counter()
            with open_process([*MAIN, command, *arguments, "--log-dir", directory], env=env):
                wait_until(is_picture_visible)
                durations.append(time.perf_counter() - start_time)
            wait_until(lambda: not is_picture_visible())
        print(f"{command}: median {median(durations):.2f} s, longest {max(durations):.2f} s")


class ScreenBenchmark:
    """Frames are paced only while a screen is measured, so the matches between run quickly."""

    def __init__(self) -> None:
        self._late_flags: list[bool] | None = None

    def run(self, desktop, log_directory: Path) -> None:
        os.environ |= desktop.env | {"SDL_AUDIODRIVER": "dummy"}
        torch.set_num_threads(1)
        wait = Pacer.wait

        def wait_if_measuring(pacer: Pacer) -> bool:
            if self._late_flags is None:
                pacer._deadline = time.perf_counter()
                return False
            self._late_flags.append(wait(pacer))
            return self._late_flags[-1]

        options = ["--log-dir", log_directory, "--seed", 1]
        with patch.object(Pacer, "wait", wait_if_measuring):
            run_script(self._drive_play, *options, is_paced=True)
            run_script(self._drive_lecture, "lecture", *options, is_paced=True)

    def _measure(self, name: str, frames):
        """`frames` yields once a frame."""
        yield
        self._late_flags, times, start_cpu = [], [time.perf_counter()], time.thread_time()
        for _ in frames:
            yield
            times.append(time.perf_counter())
        late_count, self._late_flags, count = sum(self._late_flags), None, len(times) - 1
        print(
            f"{name:<22} {count / (times[-1] - times[0]):5.1f} frames/s, {late_count} of {count} "
            f"late, longest {np.diff(times).max() * 1e3:.0f} ms, "
            f"{(time.thread_time() - start_cpu) / count * 1e3:.1f} ms of CPU a frame"
        )

    def _measure_menu(self, name: str, ui):
        """A key press on every frame makes the screen redraw on every frame."""
        yield from self._measure(name, ui.press_keys(*["LShift"] * 180))

    def _drive_play(self, ui):
        while "maskpong.agent.inference.agent" not in sys.modules:
            time.sleep(0.1)
            yield
        yield from self._measure_menu("start", ui)
        yield from ui.press_keys("Space")
        yield from ui.type_text("benchmark")
        yield from self._measure_menu("name", ui)
        yield from ui.press_keys("Return")
        yield from self._measure_menu("warm-up lesson", ui)
        ui.player = make_opponent("casual", 1)
        yield from ui.press_keys("Space")
        yield from ui.wait_for_text("pause", max_poll_count=10**7)
        yield from self._wait_for_play(ui)
        yield from self._measure("warm-up match", ui.wait_frames(300))
        yield from ui.wait_for_text("Save GIF")
        yield from ui.press_keys("Space")
        yield from self._wait_for_play(ui)
        yield from self._measure("match", ui.wait_frames(1200))
        yield from ui.press_keys("C")
        yield from self._measure("see what it sees", ui.wait_frames(1200))
        yield from ui.press_keys("C")
        yield from ui.wait_for_text("Save GIF")
        yield from self._measure_menu("end", ui)
        yield from self._measure("end, saving a GIF", self._save_gif(ui))
        yield from ui.press_keys("R")
        yield from self._measure("rally replay", ui.wait_frames(200))
        yield from ui.press_keys("Escape", "G", "Space")
        yield from self._measure("match, saving a GIF", ui.wait_frames(420))
        yield from ui.press_keys("Escape")
        yield from ui.wait_for_text("Paused")
        yield from self._measure_menu("pause", ui)
        yield from ui.press_keys("Escape")
        for label in ("Ladder", "Progress", "Manage"):
            yield from ui.click_text(label)
            yield from self._measure_menu(label.lower(), ui)
            yield from ui.press_keys("Escape")

    def _wait_for_play(self, ui):
        for _ in range(20):  # The countdown.
            time.sleep(0.1)
            yield

    def _save_gif(self, ui):
        yield from ui.press_keys("G")
        while ui.find_text("Saving"):
            yield from ui.press_keys("LShift")

    def _drive_lecture(self, ui):
        def drag_slider():
            yield from ui.post_mouse_event(pygame.MOUSEBUTTONDOWN, positions[0])
            for _, position in zip(range(600), cycle(positions), strict=False):
                yield from ui.post_mouse_event(pygame.MOUSEMOTION, position)

        yield from ui.wait_for_text("Policy mask", max_poll_count=10**7)
        yield from ui.press_keys("Space")
        yield from self._measure("lecture", ui.wait_frames(1200))
        columns = np.linspace(SLIDER.centerx, SLIDER.right, 120)
        positions = [ui.convert_to_pixels((x, SLIDER.centery)) for x in columns]
        yield from self._measure("lecture, dragging", drag_slider())


if __name__ == "__main__":
    mode = sys.argv[1] if len(sys.argv) > 1 else "value"
    with start_desktop("1920x1080") as screen, tempfile.TemporaryDirectory() as directory:
        if mode == "screens":
            ScreenBenchmark().run(screen, Path(directory))
        elif mode == "first_picture":
            measure_first_pictures(screen, Path(directory))
        else:
            measure_match(screen, Path(directory), mode)
