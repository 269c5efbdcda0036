"""Converts a step's last two screens to the network's 80x80 input."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from maskpong.game.emulator.cartridge import Pixels, load_cartridge

SIDE = 80
type Observation = NDArray[np.float32]

_LUMINANCE_WEIGHTS = np.array([0.2989, 0.587, 0.114], np.float32)  # As in ale-py's grey screens.

# The Mask A3C authors' crops: top row, exclusive bottom row, and intermediate resize height.
_COURT_CROP = (34, 194, 80)
_CROPS = {
    "MsPacman": (2, 170, 84),
    "SpaceInvaders": (8, 196, 94),
    "BeamRider": (20, 180, 80),
    "Seaquest": (30, 190, 80),
    "Boxing": (30, 190, 80),
    "Asteroids": (16, 194, 94),
    "Centipede": (36, 216, 90),
    "VideoPinball": (42, 220, 89),
    "Qbert": (12, 200, 94),
}
_GAMES_INSIDE_COURT_CROP = ("Pong", "Breakout")  # Only the score and the walls are outside it.


@dataclass(frozen=True)
class Preprocessing:
    """Stored in every checkpoint, so that inference uses the same preprocessing as training.

    `blocks`: grey screens, the mean of each 2x2 block rounded down, then (x - centre) / scale.
    `areas`: the same for a screen of any height, with blocks of 2 to 4 rows.
    `authors`: colour screens, resized bilinearly and normalised by running averages.

    `motion` times the previous step's result is then subtracted, so one input shows velocity.
    """

    kind: Literal["blocks", "areas", "authors"]
    top: int
    bottom: int
    middle_height: int = SIDE
    centre: float = 0.0
    scale: float = 1.0
    motion: float = 0.0

    @classmethod
    def create_blocks(cls, game: str, motion: float = 0.0) -> Preprocessing:
        centre, scale = (87.0, 16.0) if game == "Pong" else (0.0, 64.0)  # 87: background grey.
        if game in _GAMES_INSIDE_COURT_CROP:
            return cls("blocks", *_COURT_CROP, centre, scale, motion)
        return cls("areas", 0, _get_screen_height(game), SIDE, centre, scale, motion)

    @classmethod
    def create_authors(cls, game: str) -> Preprocessing:
        top, bottom, middle_height = _CROPS.get(game, _COURT_CROP)
        return cls("authors", top, min(bottom, _get_screen_height(game)), middle_height)

    @property
    def needs_colour(self) -> bool:
        return self.kind == "authors"


def _get_screen_height(game: str) -> int:
    return int(load_cartridge(game).getScreenDims()[0])


class Preprocessor:
    """Preprocesses one game's screens, in order."""

    _DECAY = 0.9999

    def __init__(self, preprocessing: Preprocessing) -> None:
        self._preprocessing = preprocessing
        height = preprocessing.bottom - preprocessing.top
        self._rows: slice | NDArray[np.intp] = slice(preprocessing.top, preprocessing.bottom)
        if preprocessing.kind == "authors":
            self._row_resize_matrix = _create_resize_matrix(
                preprocessing.middle_height, SIDE
            ) @ _create_resize_matrix(height, preprocessing.middle_height)
            self._column_resize_matrix = np.repeat(
                _create_resize_matrix(2 * SIDE, SIDE).T, 3, axis=0
            ) / (3 * 255)
        elif preprocessing.kind == "areas":
            is_in_block = np.arange(SIDE)[:, None] == np.arange(height) * SIDE // height
            weights = is_in_block / is_in_block.sum(axis=1, keepdims=True)
            self._row_resize_matrix = weights.astype(np.float32)
        elif height != 2 * SIDE:
            self._rows = preprocessing.top + np.arange(2 * SIDE) * height // (2 * SIDE)
        self._mean = self._deviation = 0.0
        self._frame_count = 0
        self._previous: Observation | None = None

    def observe(self, screens: Pixels) -> Observation:
        """`screens` are a step's last two, or one that already combines them; grey or RGB."""
        screens = screens[:, self._rows]
        if self._preprocessing.kind == "authors":
            return self._preprocess_authors(np.maximum(screens[0], screens[-1]))
        if screens.ndim == 4:
            screens = (screens @ _LUMINANCE_WEIGHTS + 0.5).astype(np.uint8)
        blocks = self._preprocess_blocks(np.maximum(screens[0], screens[-1]))
        if not self._preprocessing.motion:
            return blocks
        previous, self._previous = blocks if self._previous is None else self._previous, blocks
        return blocks - np.float32(self._preprocessing.motion) * previous

    def _preprocess_blocks(self, screen: Pixels) -> Observation:
        blocks: Observation
        if self._preprocessing.kind == "areas":
            rows = self._row_resize_matrix @ screen.astype(np.float32)
            blocks = (rows[:, ::2] + rows[:, 1::2]) / 2
        else:
            sums = np.add(screen[::2], screen[1::2], dtype=np.uint16)
            blocks = ((sums[:, ::2] + sums[:, 1::2]) >> 2).astype(np.float32)
        blocks -= self._preprocessing.centre
        blocks /= self._preprocessing.scale
        return blocks

    def _preprocess_authors(self, screen: Pixels) -> Observation:
        pixels = screen.reshape(len(screen), -1).astype(np.float32)
        frame = self._row_resize_matrix @ pixels @ self._column_resize_matrix
        self._frame_count += 1
        self._mean += (1 - self._DECAY) * (float(frame.mean()) - self._mean)
        self._deviation += (1 - self._DECAY) * (float(frame.std()) - self._deviation)
        bias_correction = 1 - self._DECAY**self._frame_count
        normalised = (frame - self._mean / bias_correction) / (
            self._deviation / bias_correction + 1e-8
        )
        return np.asarray(normalised, np.float32)


def _create_resize_matrix(length: int, new_length: int) -> NDArray[np.float32]:
    """Return the matrix that resizes one axis bilinearly, with no antialiasing."""
    centres = np.clip((np.arange(new_length) + 0.5) * length / new_length - 0.5, 0, length - 1)
    return np.asarray(np.maximum(1 - np.abs(centres[:, None] - np.arange(length)), 0), np.float32)
