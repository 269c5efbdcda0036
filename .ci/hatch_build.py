"""Ships `maskpong.py` as the wheel's `maskpong/__init__.py`."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackageRootHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"]["maskpong.py"] = "__init__.py"
