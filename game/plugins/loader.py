"""Importing a plug-in file so that it resolves its sibling modules, and no other plug-in's.

Each directory becomes a private package. Its modules get an `__import__` that resolves the names
of their siblings inside that package, so two plug-ins can each have a `knobs.py`.
"""

import ast
import builtins
import hashlib
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from maskpong import adjusters
from maskpong.adjusters import protocol

_RESERVED_NAMES = sys.stdlib_module_names | {"maskpong", "adjusters"}


def _find_sibling(directory: Path, module_name: str) -> Path | None:
    """Return the module file or package directory that `module_name` names in `directory`."""
    name = module_name.partition(".")[0]
    if name in _RESERVED_NAMES:
        return None
    if (directory / name / "__init__.py").is_file():
        return directory / name
    return path if (path := directory / f"{name}.py").is_file() else None


@cache
def _create_package(directory: Path) -> tuple[str, type[SourceFileLoader]]:
    """Return the name of the directory's private package, and the loader of its modules."""
    package_name = f"_plugin_{hashlib.sha256(bytes(directory)).hexdigest()[:12]}"
    is_sibling = cache(lambda name: _find_sibling(directory, name) is not None)

    def import_sibling_first(
        name: str, scope: Any = None, _: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        if level or not is_sibling(name):
            return builtins.__import__(name, scope, None, fromlist, level)
        module = builtins.__import__(f"{package_name}.{name}", scope, None, fromlist)
        return module if fromlist else sys.modules[f"{package_name}.{name.partition('.')[0]}"]

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_sibling_first}
            super().exec_module(module)

    # The trailing "." gives the package a finder of its own, apart from `sys.path`'s.
    search_path = f"{directory}/."
    sys.path_importer_cache[search_path] = FileFinder(search_path, (Loader, [".py"]))
    package = sys.modules[package_name] = ModuleType(package_name)
    package.__path__ = [search_path]
    sys.path.append(str(directory))  # For directories with no __init__.py, and for pickles.
    return package_name, Loader


@cache
def load_module(path: Path) -> ModuleType:
    # Plug-ins may write `from adjusters import Adjustment`.
    sys.modules.setdefault("adjusters", adjusters)
    sys.modules.setdefault("adjusters.protocol", protocol)
    read_source(path)  # Cache the source before it can be edited.
    package_name, loader_class = _create_package(path.parent)
    name = f"{package_name}.{path.stem.replace('.', '_')}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(
            name, path, loader=loader_class(name, str(path))
        )
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@cache
def read_source(path: Path) -> bytes:
    """Return the bytes of `path` and of the sibling modules that it imports, as first read."""
    paths, source = [path], b""
    for module_path in paths:  # The list grows as imports are found.
        source += (module_source := module_path.read_bytes())
        for name in _find_imported_names(module_source):
            if sibling := _find_sibling(path.parent, name):
                files = sorted(sibling.rglob("*.py")) if sibling.is_dir() else [sibling]
                paths += [file for file in files if file not in paths]
    return source


def _find_imported_names(source: bytes) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
