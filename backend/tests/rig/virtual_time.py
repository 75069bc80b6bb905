"""An event loop whose clock jumps to the next timer, so that an hour passes at once."""

import asyncio
import selectors


class VirtualTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._now_s = 0.0
        loop = self

        class Jumping(selectors.SelectSelector):
            def select(self, timeout=None):
                assert timeout is not None, "every task is waiting, and no timer will wake one"
                loop._now_s += timeout
                return []

        super().__init__(Jumping())

    def time(self) -> float:
        return self._now_s
