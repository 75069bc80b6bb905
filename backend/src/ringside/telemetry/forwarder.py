"""Sends batches to the collector in the background, so that no run depends on it."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from ringside.logs import background
from ringside.output.lines import SIGNALS, Signal
from ringside.runs import RunWarning
from ringside.telemetry.batches import Batch
from ringside.telemetry.collector import Collector, ExportFailed

log = logging.getLogger(__name__)

WARNING_CODE = "telemetry_undelivered"
MAX_QUEUED_BYTES = 16 * 1024 * 1024
MAX_QUEUED_BATCHES = 10_000
MAX_REQUEST_BYTES = 1024 * 1024
GIVE_UP_AFTER_S = 60
# How old the oldest waiting batch may be before a run's end stops waiting for its own.
GRACE_S = 1

BEHIND = "the collector is too far behind"


class Delivery:
    """One run's batches. The run hears of the first failure, and of nothing once it has ended."""

    def __init__(self, warn: Callable[[RunWarning], None]) -> None:
        self._warn: Callable[[RunWarning], None] | None = warn
        self._waiting = 0
        # Set while there is nothing that the run might still have to be told.
        self.settled = asyncio.Event()
        self.settled.set()

    def added(self) -> None:
        self._waiting += 1
        if self._warn:
            self.settled.clear()

    def removed(self) -> None:
        self._waiting -= 1
        if not self._waiting:
            self.settled.set()

    def failed(self, reason: str) -> None:
        self._tell(
            f"Some of this run's telemetry may be missing: {reason}. The results are not "
            "affected. Check the collector at RINGSIDE_OTLP_ENDPOINT."
        )

    def close(self) -> None:
        if self._waiting:
            self._tell(
                "The collector had not yet taken all of this run's telemetry when the run ended, "
                "so some may come late or be missing. The results are not affected."
            )
        self._warn = None

    def _tell(self, message: str) -> None:
        warn, self._warn = self._warn, None
        self.settled.set()
        if warn:
            warn(RunWarning(code=WARNING_CODE, message=message))


@dataclass(frozen=True)
class Waiting:
    delivery: Delivery
    body: bytes
    since_s: float


class Forwarder:
    """One queue per signal, each sent in order, one request at a time."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._queues: dict[Signal, deque[Waiting]] = {signal: deque() for signal in SIGNALS}
        self._senders: dict[Signal, asyncio.Task[None]] = {}
        self._bytes = 0
        self._closing = asyncio.Event()
        # Why each signal's latest export failed, if it did.
        self._failing: dict[Signal, str] = {}

    def add(self, delivery: Delivery, batch: Batch) -> None:
        if self._bytes + len(batch.body) > MAX_QUEUED_BYTES or self._count() >= MAX_QUEUED_BATCHES:
            self._report(batch.signal, [delivery], BEHIND)
            return
        self._queues[batch.signal].append(Waiting(delivery, batch.body, time.monotonic()))
        self._bytes += len(batch.body)
        delivery.added()
        if batch.signal not in self._senders:
            self._senders[batch.signal] = background(self._drain(batch.signal), "sending telemetry")

    async def settle(self, delivery: Delivery) -> None:
        """Gives a run's last batches a moment, unless the collector is already known to lag."""
        now_s = time.monotonic()
        oldest_s = min((q[0].since_s for q in self._queues.values() if q), default=now_s)
        with suppress(TimeoutError):
            await asyncio.wait_for(delivery.settled.wait(), oldest_s + GRACE_S - now_s)
        # A short run can end between two retries, with no export of its own tried yet.
        for signal, reason in self._failing.items():
            if any(waiting.delivery is delivery for waiting in self._queues[signal]):
                delivery.failed(reason)

    async def close(self, timeout_s: float) -> None:
        """Gives what is waiting one more try. A second call does nothing."""
        if self._closing.is_set():
            return
        self._closing.set()
        senders = list(self._senders.values())
        try:
            if senders:
                await asyncio.wait(senders, timeout=timeout_s)
        finally:
            for sender in senders:
                sender.cancel()
            await asyncio.gather(*senders, return_exceptions=True)
            await self._collector.close()
            if count := self._count():
                log.warning("Gave up on %d batch(es) of telemetry.", count)

    def _count(self) -> int:
        return sum(map(len, self._queues.values()))

    async def _drain(self, signal: Signal) -> None:
        queue = self._queues[signal]
        while queue:
            if time.monotonic() - queue[0].since_s > GIVE_UP_AFTER_S:
                self._report(signal, [queue[0].delivery], BEHIND)
                self._remove(queue, 1)
                continue
            last_try = self._closing.is_set()
            bodies = _next_request(queue)
            failure = await self._export(signal, bodies)
            if failure is None:
                self._note_success(signal)
                self._remove(queue, len(bodies))
            elif failure.retry_after_s is None:
                self._report(signal, [queue[0].delivery], str(failure))
                self._remove(queue, len(bodies))
            else:
                # Every run in the queue is held up by this.
                self._report(signal, {waiting.delivery for waiting in queue}, str(failure))
                if last_try:
                    break
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), failure.retry_after_s)
        del self._senders[signal]

    async def _export(self, signal: Signal, bodies: list[bytes]) -> ExportFailed | None:
        try:
            # Protobuf messages laid end to end are one message, with their lists joined in order.
            await self._collector.export(signal, b"".join(bodies))
        except ExportFailed as failure:
            return failure
        except Exception:
            log.exception("Could not export %s", signal)
            return ExportFailed("Ringside failed to send it, and its log has the details")
        return None

    def _remove(self, queue: deque[Waiting], count: int) -> None:
        for _ in range(count):
            waiting = queue.popleft()
            self._bytes -= len(waiting.body)
            waiting.delivery.removed()

    def _report(self, signal: Signal, deliveries: Iterable[Delivery], reason: str) -> None:
        if not self._failing:
            log.warning("Cannot export telemetry to %s: %s.", self._collector.address, reason)
        self._failing[signal] = reason
        for delivery in deliveries:
            delivery.failed(reason)

    def _note_success(self, signal: Signal) -> None:
        if self._failing.keys() == {signal}:
            log.info("Telemetry reaches %s again.", self._collector.address)
        self._failing.pop(signal, None)


def _next_request(queue: deque[Waiting]) -> list[bytes]:
    """As many of one run's batches as fit, so that a slow collector can catch up."""
    bodies: list[bytes] = []
    size = 0
    for waiting in queue:
        size += len(waiting.body)
        if bodies and (waiting.delivery is not queue[0].delivery or size > MAX_REQUEST_BYTES):
            break
        bodies.append(waiting.body)
    return bodies
