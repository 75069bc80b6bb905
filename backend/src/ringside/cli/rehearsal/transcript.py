"""What one reader got of a run's stream: which events, and when the ones that matter came."""

import time

from ringside.cli.rehearsal.connection import TransportError


class Transcript:
    """Counts one stream's events, with those that were lost or repeated."""

    def __init__(self) -> None:
        self.last_id = 0
        self.repeated = 0
        self.first_sample_at_s: float | None = None
        self.ended = False
        self._received = 0
        self._unfinished = b""

    @property
    def events(self) -> int:
        return self._received + self.repeated

    @property
    def lost(self) -> int:
        """A run's events are numbered from 1 without a gap."""
        return self.last_id - self._received

    def resume(self) -> dict[str, str]:
        """The headers that open the stream, or take it up again after a cut."""
        self._unfinished = b""
        return {"Last-Event-ID": str(self.last_id)} if self.last_id else {}

    def take(self, chunk: bytes) -> None:
        *blocks, self._unfinished = (self._unfinished + chunk).split(b"\n\n")
        for block in blocks:
            fields = dict(line.partition(b": ")[::2] for line in block.split(b"\n"))
            # Anything else is a comment, which keeps the connection alive.
            if b"data" in fields:
                self._count(fields.get(b"id", b""), fields.get(b"event", b""))

    def _count(self, event_id: bytes, name: bytes) -> None:
        if not event_id.isdigit():
            raise TransportError("an event had no number")
        if int(event_id) <= self.last_id:
            self.repeated += 1
            return
        self.last_id = int(event_id)
        self._received += 1
        if name == b"sample" and self.first_sample_at_s is None:
            self.first_sample_at_s = time.monotonic()
        self.ended |= name == b"end"
