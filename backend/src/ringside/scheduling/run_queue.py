"""Who runs where, and who waits for how long. It has no clock and does no I/O."""

import heapq
from collections import deque
from dataclasses import dataclass
from itertools import chain, zip_longest

from ringside.runner.slots import Slot

# A run past its estimate still holds its slot, so the wait behind it is never shown as zero.
OVERDUE_S = 1.0
# After this many shared runs have gone ahead of the others, one of the others goes.
SHARED_IN_A_ROW = 4


@dataclass(frozen=True)
class Place:
    position: int
    estimate_s: float
    paused: bool


@dataclass
class Entry:
    """What the queue knows about a waiting run."""

    estimate_s: float
    owner: str
    priority: bool
    shared: bool = False

    @property
    def takes_turns(self) -> bool:
        return not self.priority and not self.shared


class RunQueue:
    """Gives slots to runs: priority ones, then shared ones, then the rest by turns of owners."""

    def __init__(self, slots: list[Slot]) -> None:
        self.paused = False
        self._free = list(slots)
        self._waiting: dict[str, Entry] = {}
        self._running: dict[str, tuple[Slot, float]] = {}
        self._turns: dict[str, None] = {}
        self._shared_in_a_row = 0

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def running(self) -> int:
        return len(self._running)

    @property
    def slots(self) -> int:
        return len(self._free) + len(self._running)

    def add(
        self, run_id: str, estimate_s: float, owner: str | None = None, *, priority: bool = False
    ) -> None:
        """A run with no owner takes a turn of its own."""
        self._waiting[run_id] = entry = Entry(estimate_s, owner or run_id, priority)
        self._turns.setdefault(entry.owner)

    def rank(self, run_id: str, *, priority: bool, shared: bool) -> bool:
        """True if this may have changed the order."""
        entry = self._waiting.get(run_id)
        if entry is None or (entry.priority, entry.shared) == (priority, shared):
            return False
        entry.priority, entry.shared = priority, shared
        return True

    def remove(self, run_id: str) -> None:
        """Takes a run out of the line, or frees its slot."""
        if run_id in self._waiting:
            self._leave_line(run_id)
        else:
            self._free.append(self._running.pop(run_id)[0])

    def start_next(self, now_s: float) -> tuple[str, Slot] | None:
        if not self._waiting or not self._free:
            return None
        run_id = self._order()[0]
        if self.paused and not self._waiting[run_id].priority:
            return None
        entry = self._leave_line(run_id)
        if entry.takes_turns:
            self._shared_in_a_row = 0
            if entry.owner in self._turns:
                self._turns[entry.owner] = self._turns.pop(entry.owner)
        elif not entry.priority:
            overtook = any(other.takes_turns for other in self._waiting.values())
            self._shared_in_a_row = self._shared_in_a_row + 1 if overtook else 0
        slot = self._free.pop(0)
        self._running[run_id] = (slot, now_s + entry.estimate_s)
        return run_id, slot

    def places(self, now_s: float) -> dict[str, Place]:
        """Plays the line forward: each run takes the slot that frees first."""
        free_in_s = [0.0] * len(self._free)
        free_in_s += [max(due_s - now_s, OVERDUE_S) for _, due_s in self._running.values()]
        heapq.heapify(free_in_s)
        places = {}
        for position, run_id in enumerate(self._order(), start=1):
            entry = self._waiting[run_id]
            wait_s = heapq.heapreplace(free_in_s, free_in_s[0] + entry.estimate_s)
            places[run_id] = Place(position, round(wait_s, 1), self.paused and not entry.priority)
        return places

    def ends_in_s(self, run_id: str, now_s: float) -> float:
        if run_id in self._running:
            return max(self._running[run_id][1] - now_s, OVERDUE_S)
        return self.places(now_s)[run_id].estimate_s + self._waiting[run_id].estimate_s

    def _leave_line(self, run_id: str) -> Entry:
        entry = self._waiting.pop(run_id)
        if all(other.owner != entry.owner for other in self._waiting.values()):
            del self._turns[entry.owner]
        return entry

    def _order(self) -> list[str]:
        order: list[str] = []
        shared: deque[str] = deque()
        by_owner: dict[str, list[str]] = {owner: [] for owner in self._turns}
        for run_id, entry in self._waiting.items():
            line = order if entry.priority else shared if entry.shared else by_owner[entry.owner]
            line.append(run_id)
        in_a_row = self._shared_in_a_row
        for run_id in filter(None, chain.from_iterable(zip_longest(*by_owner.values()))):
            while shared and in_a_row < SHARED_IN_A_ROW:
                order.append(shared.popleft())
                in_a_row += 1
            order.append(run_id)
            in_a_row = 0
        return [*order, *shared]
