"""Who runs where, and who waits for how long. It has no clock and does no I/O."""

import heapq
from dataclasses import dataclass

from ringside.slots import Slot

# A run past its estimate still holds its slot, so the wait behind it is never shown as zero.
OVERDUE_S = 1.0


@dataclass(frozen=True)
class Place:
    position: int
    estimate_s: float


class RunQueue:
    """First come, first served."""

    def __init__(self, slots: list[Slot]) -> None:
        self._free = list(slots)
        self._waiting: dict[str, float] = {}
        self._running: dict[str, tuple[Slot, float]] = {}

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def add(self, run_id: str, estimate_s: float) -> None:
        self._waiting[run_id] = estimate_s

    def remove(self, run_id: str) -> None:
        """Takes a run out of the line, or frees its slot."""
        if run_id in self._waiting:
            del self._waiting[run_id]
        else:
            self._free.append(self._running.pop(run_id)[0])

    def start_next(self, now_s: float) -> tuple[str, Slot] | None:
        if not self._waiting or not self._free:
            return None
        run_id = next(iter(self._waiting))
        slot = self._free.pop(0)
        self._running[run_id] = (slot, now_s + self._waiting.pop(run_id))
        return run_id, slot

    def places(self, now_s: float) -> dict[str, Place]:
        """Plays the line forward: each run takes the slot that frees first."""
        free_in_s = [0.0] * len(self._free)
        free_in_s += [max(due_s - now_s, OVERDUE_S) for _, due_s in self._running.values()]
        heapq.heapify(free_in_s)
        places = {}
        for position, (run_id, estimate_s) in enumerate(self._waiting.items(), start=1):
            wait_s = heapq.heapreplace(free_in_s, free_in_s[0] + estimate_s)
            places[run_id] = Place(position, round(wait_s, 1))
        return places
