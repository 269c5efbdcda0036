"""The one exception that reaches users as a message instead of a traceback."""

from numbers import Integral


class UserError(Exception):
    """An error that the user can fix. The message names the cause."""


def require_integer(name: str, value: int, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= value <= high:
        raise UserError(f"{name} must be an integer from {low:,} to {high:,}; got {value!r}.")
    return value
