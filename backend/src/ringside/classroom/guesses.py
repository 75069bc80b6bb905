"""Slows down guessing at the class code, from an address that a whole class may share.

Refusing an address would let one guesser lock the class out. Refusing only its wrong guesses would
stop nothing, since the right one would still stand out. So once an address has been wrong too
often, all its attempts take turns at a fixed pace, and the right code still works.
"""

import asyncio
import hmac
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from ringside.classroom.names import folded
from ringside.classroom.quotas import not_now
from ringside.errors import Refusal

# Enough for a class's typing mistakes. One more is forgiven each second.
FREE_MISTAKES = 50
TURN_S = 0.05
MAX_WAITING = 300
MAX_ADDRESSES = 10_000


@dataclass
class Attempts:
    forgiven_at_s: float = 0
    waiting: int = 0
    line: asyncio.Lock = field(default_factory=asyncio.Lock)


class CodeGate:
    """Checks class codes, and delays the answers to an address with many wrong ones."""

    def __init__(self, code: str) -> None:
        self._code = folded(code).encode()
        self._records: dict[str, Attempts] = {}

    async def require(self, guess: str, network: str, gone: Callable[[], Awaitable[bool]]) -> None:
        """Refuses unless the guess is the code. `gone` says whether the client has hung up."""
        record = self._records.get(network)
        paced = False
        if record and (record.waiting or record.forgiven_at_s - time.monotonic() > FREE_MISTAKES):
            paced = True
            await _take_turn(record, gone)
        if hmac.compare_digest(folded(guess).encode(), self._code):
            return
        self._count_mistake(network)
        if paced:
            reason = "That is not the class code, and many wrong ones have come from your network."
            raise not_now("too_many_guesses", reason, 1)
        message = "That is not the class code. Check it with your instructor."
        raise Refusal(403, "wrong_code", message, field="code")

    def _count_mistake(self, network: str) -> None:
        record, now_s = self._records.pop(network, None) or Attempts(), time.monotonic()
        # Capped, so that the pace lifts about a minute after the guessing stops.
        record.forgiven_at_s = min(max(record.forgiven_at_s, now_s) + 1, now_s + 2 * FREE_MISTAKES)
        self._records[network] = record
        if len(self._records) > MAX_ADDRESSES:
            del self._records[next(iter(self._records))]


async def _take_turn(record: Attempts, gone: Callable[[], Awaitable[bool]]) -> None:
    busy = not_now("too_many_guesses", "Many wrong codes are coming from your network.", 2)
    if record.waiting >= MAX_WAITING:
        raise busy
    record.waiting += 1
    try:
        async with record.line:
            if await gone():
                raise busy
            await asyncio.sleep(TURN_S)
    finally:
        record.waiting -= 1
