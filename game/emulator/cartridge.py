"""What every Atari game needs from ale-py: a loaded cartridge, moves and screens."""

import os
import re
from typing import NamedTuple

import numpy as np
from ale_py import Action, ALEInterface, LoggerMode, roms
from numpy.typing import NDArray

from maskpong.game.errors import UserError

FRAMES_PER_STEP = 4
FRAMES_PER_SECOND = 60

type Pixels = NDArray[np.uint8]


class Move(NamedTuple):
    """An `ale_py.Action` by name, and how far it turns a paddle."""

    action: str
    strength: float = 1.0

    def add_fire(self) -> Move:
        return Move(f"{self.action.removeprefix('NOOP')}FIRE", self.strength)


NOOP = Move("NOOP")
ACTIONS: dict[str, Action] = dict(Action.__members__)


def normalise_game_name(name: str) -> str:
    """Convert `mspacman` or `ms_pacman` to the canonical spelling, `MsPacman`."""
    return _find_rom_id(name).title().replace("_", "")


def _find_rom_id(game: str) -> str:
    # Gymnasium's ids are also accepted: ALE/Breakout-v5, BreakoutNoFrameskip-v4.
    name = re.sub(r"^ale/|(noframeskip|deterministic)?-v\d$|[\W_]", "", game.strip().lower())
    for rom in roms.get_all_rom_ids():
        if rom.replace("_", "") == name:
            return rom
    raise UserError(f"There is no ALE game called {game!r}. Names look like Pong or MsPacman.")


def load_cartridge(game: str, *, sound: bool = False) -> ALEInterface:
    ALEInterface.setLoggerMode(LoggerMode.Error)
    try:
        # Keep it a Path: on Windows, ale-py decodes a str with the ANSI code page.
        path = roms.get_rom_path(_find_rom_id(game))
    except OSError as error:
        hint = " Check or unset ALE_ROMS_DIR." if os.environ.get("ALE_ROMS_DIR") else ""
        cause = " ".join(str(error).split()).rstrip(".")
        raise UserError(f"Cannot load the ROM of {game}: {cause}.{hint}") from error
    # ale-py exits the process when it loads an unsupported ROM.
    if path is None or ALEInterface.isSupportedROM(path) is None:
        raise UserError(f"ale-py cannot run {game} as a one-player game.")
    ale = ALEInterface()
    ale.setFloat("repeat_action_probability", 0.0)  # The default drops a quarter of all inputs.
    ale.setBool("sound_obs", sound)
    ale.loadROM(path)
    return ale


class LastTwoScreens:
    """The screens after a step's third and fourth frames. Sprites can flicker between the two."""

    def __init__(self, ale: ALEInterface, *, colour: bool) -> None:
        shape = tuple(ale.getScreenDims()) + ((3,) if colour else ())
        self.pixels: Pixels = np.zeros((2, *shape), np.uint8)
        self._read_screen = ale.getScreenRGB if colour else ale.getScreenGrayscale
        self._buffers = list(self.pixels)

    def capture(self, frame_of_step: int) -> None:
        """Call after every frame, counting from 0 in each step."""
        if frame_of_step >= FRAMES_PER_STEP - 2:
            self._read_screen(self._buffers[frame_of_step % 2])
