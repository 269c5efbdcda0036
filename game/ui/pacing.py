"""Frame rate limiting by deadline. Integer-millisecond delays would give 62.5 frames/s."""

import time
from collections.abc import Callable


class Pacer:
    def __init__(
        self,
        frames_per_second: float,
        clock: Callable[[], float] = time.perf_counter,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._period, self._clock, self._sleep = 1 / frames_per_second, clock, sleep
        self._deadline = clock()

    def wait(self) -> bool:
        """Sleep until the next frame's deadline. Return True if it had already passed."""
        self._deadline += self._period
        remaining_seconds = self._deadline - self._clock()
        if remaining_seconds > 0:
            self._sleep(remaining_seconds)
        elif remaining_seconds < -self._period:
            self._deadline -= (
                remaining_seconds  # After a stall, reset the deadline to avoid a burst of frames.
            )
        return remaining_seconds < 0
