"""A run's time limit, whose clock stops while a cluster finds the run a node."""

import asyncio
from collections.abc import Callable


class Deadline:
    """A timer that can be paused."""

    def __init__(self, allowed_s: float, expire: Callable[[], None]) -> None:
        self._left_s = allowed_s
        self._expire = expire
        self._timer: asyncio.TimerHandle | None = None

    @property
    def left_s(self) -> float:
        if self._timer is None:
            return self._left_s
        return max(self._timer.when() - asyncio.get_running_loop().time(), 0)

    def resume(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(
            self._left_s, self._expire
        )

    def pause(self) -> None:
        self._left_s = self.left_s
        if self._timer:
            self._timer.cancel()
        self._timer = None
