"""Exponential backoff for failed sign-in attempts."""

import time
from collections.abc import Callable

MAX_DELAY_SECONDS = 5 * 60
FAILURE_EXPIRY_SECONDS = 60 * 60


class LoginThrottle:
    """Delays 5 seconds after `allowed_failures` failures, and doubles with each further one."""

    def __init__(self, allowed_failures: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._allowed_failures = allowed_failures
        self._clock = clock
        self._failures: dict[str, tuple[int, float]] = {}  # (count, time of the last)

    def get_delay(self, key: str) -> float:
        failure_count, last_time = self._failures.get(key, (0, 0.0))
        if failure_count < self._allowed_failures:
            return 0
        delay = min(5 << (failure_count - self._allowed_failures), MAX_DELAY_SECONDS)
        return max(0, last_time + delay - self._clock())

    def record_failure(self, key: str) -> None:
        now = self._clock()
        self._failures = {
            other_key: entry
            for other_key, entry in self._failures.items()
            if now - entry[1] < FAILURE_EXPIRY_SECONDS
        }
        self._failures[key] = (self._failures.get(key, (0, now))[0] + 1, now)

    def reset_failures(self, key: str) -> None:
        self._failures.pop(key, None)
