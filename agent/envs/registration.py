"""Lazy Gymnasium registration, so that commands avoid the cost of importing it."""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType


def register_environments() -> None:
    """Register now if Gymnasium is imported, and otherwise as soon as it is."""
    if (gymnasium := sys.modules.get("gymnasium")) is None:
        sys.meta_path.insert(0, _GymnasiumFinder())
        return
    for name, class_name in (("Pong-v0", "AgentPaddleEnv"), ("Versus-v0", "VersusEnv")):
        gymnasium.register(f"maskpong/{name}", f"maskpong.agent.envs.public:{class_name}")


class _RegisteringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        register_environments()


class _GymnasiumFinder:
    _is_searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "gymnasium" or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if spec is not None and spec.origin is not None:
            spec.loader = _RegisteringLoader(name, spec.origin)
        return spec
