"""How a long job reports its progress, without printing."""

from collections.abc import Iterable, Iterator
from typing import Protocol


class ProgressTracker(Protocol):
    def __call__[Item](self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        """Yield `items` unchanged, and show how many of `total` have been yielded."""
