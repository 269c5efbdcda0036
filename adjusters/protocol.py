"""What an adjuster is told, and what it may ask for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

WIN, RALLY = "win", "rally"


class Shot(NamedTuple):
    """A ball that reached a paddle's column."""

    is_serve: bool
    horizontal_speed: int
    vertical_speed: int
    """Both in px a frame, without sign."""
    travel_px: float
    """From the paddle's centre when the ball was hit, to the row where the ball arrived."""
    offset_px: float
    """From the paddle's centre to the ball's on arrival, without sign."""
    missed: bool
    dodged: bool
    """A miss where the paddle had the arrival row covered shortly before."""


@dataclass(slots=True)
class Situation:
    """The match as it stands when the agent is about to decide."""

    value: float = 0.0
    """V of the winning branches."""
    hits: int = 0
    """Both players' returns in this point. 0 while the serve is on its way."""
    agent_score: int = 0
    opponent_score: int = 0
    points_to_win: int = 21
    frames_away: float | None = None
    """Frames until the ball reaches the agent; None unless it is on its way there."""
    off_by_px: float | None = None
    """How far from that ball the paddle's centre would be, if the agent stopped now."""
    opponent_shots: tuple[Shot, ...] = ()
    """Every ball that has reached the opponent's paddle in this match."""
    policy_mask: NDArray[np.float32] | None = field(default=None, compare=False)
    """A 10x10 copy of the winning branches' policy mask."""
    point_step_count: int = 0
    """Steps since the last point ended, or since the match began."""

    @property
    def score_gap(self) -> int:
        return self.agent_score - self.opponent_score

    @property
    def points_played(self) -> int:
        return self.agent_score + self.opponent_score


@dataclass(frozen=True, slots=True)
class Adjustment:
    """Takes at most one of `threshold`, `strength`, `invert` and `mask`; none means untouched."""

    threshold: float | None = None
    """Policy-mask cells at or above it become 1.0, and the rest 0.001."""
    strength: float | None = None
    """From 0 (blind) to 1 (untouched). The model's calibration turns it into a threshold."""
    invert: bool = False
    """Use 1 - mask."""
    branches: str = WIN
    """A model without `rally` branches plays its winning ones instead."""
    reason: str = ""
    """A few words for the attention window."""
    cut_points: tuple[float, float] | None = None
    """Levels of V to draw in the attention window."""
    mask: NDArray[np.float32] | None = field(default=None, compare=False)
    """10x10, from 0 to 1. It replaces the policy mask."""
    log_values: Mapping[str, bool | float | str | None] | None = None
    """Extra columns for this step's row in the step log."""

    def __post_init__(self) -> None:
        for name, amount in (("threshold", self.threshold), ("strength", self.strength)):
            if amount is not None and not (_is_number(amount) and 0 <= amount <= 1):
                raise ValueError(f"a {name} must be a number from 0 to 1, not {amount!r}")
        given = [n for n in ("threshold", "strength", "mask") if getattr(self, n) is not None]
        if len(given := given + ["invert"] * bool(self.invert)) > 1:
            raise ValueError(
                "Adjustment accepts only one of threshold, strength, invert and mask; "
                f"got {' and '.join(given)}"
            )
        # Both are copied, as an adjuster may go on to change its own.
        if self.mask is not None:
            object.__setattr__(self, "mask", _copy_mask(self.mask))
        if self.log_values is not None:
            object.__setattr__(self, "log_values", _copy_log_values(self.log_values))
        if not isinstance(self.reason, str) or not isinstance(self.branches, str):
            raise ValueError("reason and branches must be text")
        cuts = self.cut_points
        if cuts is not None and not (len(cuts) == 2 and all(map(_is_number, cuts))):
            raise ValueError(f"cut_points must be two numbers, not {cuts!r}")


def _copy_mask(mask: object) -> NDArray[np.float32]:
    import numpy as np

    array = np.array(mask, np.float32)
    if array.shape != (10, 10):
        raise ValueError(f"mask must have shape (10, 10); got {array.shape}")
    if not 0 <= array.min() <= array.max() <= 1:
        raise ValueError(f"mask must lie from 0 to 1; got {array.min()} to {array.max()}")
    return array


def _copy_log_values(values: Mapping[str, object]) -> dict[str, object]:
    import numpy as np

    copied = {k: v.item() if isinstance(v, np.generic) else v for k, v in dict(values).items()}
    for name, value in copied.items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"a name in log_values must be an identifier; got {name!r}")
        if not isinstance(value, int | float | str | None):
            raise ValueError(f"log_values[{name!r}] must be a number or text; got {value!r}")
    return copied


def _is_number(value: object) -> bool:
    is_real = isinstance(value, float | Real) and not isinstance(value, bool)
    return is_real and abs(value) < float("inf")  # type: ignore[arg-type]


class Adjuster(Protocol):
    """Made once a match."""

    def adjust(self, situation: Situation) -> Adjustment | float | None:
        """Called once a step. A bare number is a threshold; None leaves the mask untouched."""


def convert_to_adjustment(answer: Adjustment | float | None) -> Adjustment:
    return answer if isinstance(answer, Adjustment) else Adjustment(threshold=answer)
