"""Opponents by name."""

import math
from functools import partial
from numbers import Real
from typing import Protocol

from maskpong.game.errors import UserError
from maskpong.game.players.fitted import FittedPlayer
from maskpong.game.players.kinds import ChangingPlayer, KeyboardPlayer, QuittingPlayer
from maskpong.game.players.protocol import Player, View
from maskpong.game.players.simulated import SimulatedPlayer
from maskpong.game.plugins.plugin import Plugin, is_plugin, split_plugin_spec

LEVELS = {"novice": 0.0, "casual": 0.3, "skilled": 0.6, "expert": 0.9}


class _PlayerFactory(Protocol):
    def __call__(self, seed: int, *, trait_seed: int | None = None) -> Player | None: ...


OPPONENTS: dict[str, _PlayerFactory] = {
    "robot": lambda seed, trait_seed=None: None,  # The cartridge plays.
    **{name: partial(SimulatedPlayer, skill=skill) for name, skill in LEVELS.items()},
    "keyboard": KeyboardPlayer,
    "improving": partial(ChangingPlayer, first_skill=0.1, last_skill=0.7),
    "tiring": partial(ChangingPlayer, first_skill=0.7, last_skill=0.1),
    "quitting": QuittingPlayer,
    "fitted": FittedPlayer,
}


def make_opponent(name: str, seed: int, trait_seed: int | None = None) -> Player | None:
    """Create a player for one match, or None for the robot.

    `seed` sets the per-shot randomness. `trait_seed`, which defaults to `seed`, sets the traits.
    A plug-in player receives only `seed`.
    """
    if is_plugin(name):
        return _PluginPlayer(Plugin(name, "move"), seed)
    if name not in OPPONENTS:
        valid_names = ", ".join(OPPONENTS)
        raise UserError(
            f"There is no opponent called {name!r}. Pick {valid_names} or FILE.py:Class."
        )
    return OPPONENTS[name](seed, trait_seed=trait_seed)


def normalise_opponent(text: str) -> str:
    """Return the opponent's name as it is logged. Raise UserError if it is invalid."""
    name = text.strip().lower()
    if is_plugin(text):
        name, settings = split_plugin_spec(text)
        if settings:
            raise UserError(f"An opponent takes no settings; got {text!r}.")
    make_opponent(name, seed=0)
    return name


class _PluginPlayer:
    def __init__(self, plugin: Plugin, seed: int) -> None:
        self._plugin, self._player = plugin, plugin.create(seed)

    def move(self, view: View) -> float:
        with self._plugin.guard_call():
            row = self._player.move(view)
            if isinstance(row, bool) or not isinstance(row, Real) or math.isnan(row):
                raise ValueError(f"move() must return a screen row, not {row!r}")
            return float(row)
