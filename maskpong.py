"""Atari Pong against a Mask A3C agent that narrows its attention. docs/library.md has the API.

This file is the package: in a wheel it is `maskpong/__init__.py`, and in a checkout it makes the
directories beside it its subpackages. Importing it loads no third-party library.
"""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

__path__ = [str(Path(__file__).resolve().parent)]

from maskpong.adjusters.protocol import Adjustment, Situation
from maskpong.agent.envs.registration import register_environments
from maskpong.game.errors import UserError

if TYPE_CHECKING:
    from maskpong.agent.api import evaluate_adjusters, load_agent, read_logs

__all__ = ["Adjustment", "Situation", "UserError", "evaluate_adjusters", "load_agent", "read_logs"]

register_environments()


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(importlib.import_module("maskpong.agent.api"), name)
    raise AttributeError(f"module 'maskpong' has no attribute {name!r}")
