"""Who runs where, and who waits for how long. It has no clock and does no I/O."""

import heapq
from collections import deque
from dataclasses import dataclass

from ringside.runner.slots import Slot
from ringside.scheduling.turns import Turns

# A run past its estimate still holds its slot, so the wait behind it is never shown as zero.
OVERDUE_S = 1.0
# After this many shared runs have gone ahead of the others, one of the others goes.
SHARED_IN_A_ROW = 4
# Even a run that ends at once has cost the start of a container.
SHORTEST_TURN_MS = 100


@dataclass(frozen=True)
class Place:
    position: int
    estimate_s: float
    paused: bool


@dataclass(frozen=True)
class Rank:
    """What lets a run go ahead of its turn. Of two that were `moved`, the higher goes first."""

    priority: bool = False
    moved: int = 0
    shared: bool = False

    @property
    def is_chosen(self) -> bool:
        return self.priority or self.moved > 0


IN_TURN = Rank()


@dataclass
class Entry:
    """What the queue knows about a run."""

    run_id: str
    estimate_s: float
    owner: str
    length_ms: int
    rank: Rank


@dataclass(frozen=True)
class Occupant:
    entry: Entry
    slot: Slot
    due_s: float


class RunQueue:
    """Gives slots to runs: priority ones, moved ones, shared ones, then the rest by turns."""

    def __init__(self, slots: list[Slot]) -> None:
        self.paused = False
        self._free = list(slots)
        self._waiting: dict[str, Entry] = {}
        self._running: dict[str, Occupant] = {}
        self._turns = Turns()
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
        self, run_id: str, estimate_s: float, owner: str | None = None, rank: Rank = IN_TURN
    ) -> None:
        """A run with no owner takes a turn of its own."""
        owner = owner or run_id
        if all(other.owner != owner for other in self._waiting.values()):
            self._turns.catch_up(owner)
        self._waiting[run_id] = Entry(run_id, estimate_s, owner, _turn_ms(estimate_s), rank)

    def rank(self, run_id: str, rank: Rank) -> bool:
        """True if this may have changed the order."""
        entry = self._waiting.get(run_id)
        if entry is None or entry.rank == rank:
            return False
        entry.rank = rank
        return True

    def remove(self, run_id: str, used_s: float | None = None) -> None:
        """Takes a run out of the line, or frees the slot that it held for `used_s`."""
        if entry := self._waiting.pop(run_id, None):
            self._turns.catch_up(entry.owner)
        else:
            occupant = self._running.pop(run_id)
            self._free.append(occupant.slot)
            if used_s is not None:
                self._turns.settle(occupant.entry, _turn_ms(used_s))
        live = [*self._waiting.values(), *(each.entry for each in self._running.values())]
        self._turns.forget_all_but({entry.owner for entry in live})

    def start_next(self, now_s: float) -> tuple[str, Slot] | None:
        if not self._waiting or not self._free:
            return None
        entry = self._order()[0]
        if self.paused and not entry.rank.priority:
            return None
        del self._waiting[entry.run_id]
        self._turns.charge(entry, self._waiting.values())
        if not entry.rank.is_chosen:
            waiting = (other.rank for other in self._waiting.values())
            overtook = entry.rank.shared and IN_TURN in waiting
            self._shared_in_a_row = self._shared_in_a_row + 1 if overtook else 0
        slot = self._free.pop(0)
        self._running[entry.run_id] = Occupant(entry, slot, now_s + entry.estimate_s)
        return entry.run_id, slot

    def places(self, now_s: float) -> dict[str, Place]:
        """Plays the line forward: each run takes the slot that frees first."""
        free_in_s = [0.0] * len(self._free)
        free_in_s += [max(each.due_s - now_s, OVERDUE_S) for each in self._running.values()]
        heapq.heapify(free_in_s)
        places = {}
        for position, entry in enumerate(self._order(), start=1):
            wait_s = heapq.heapreplace(free_in_s, free_in_s[0] + entry.estimate_s)
            paused = self.paused and not entry.rank.priority
            places[entry.run_id] = Place(position, round(wait_s, 1), paused)
        return places

    def ends_in_s(self, run_id: str, now_s: float) -> float:
        if run_id in self._running:
            return max(self._running[run_id].due_s - now_s, OVERDUE_S)
        return self.places(now_s)[run_id].estimate_s + self._waiting[run_id].estimate_s

    def _order(self) -> list[Entry]:
        order: list[Entry] = []
        shared: deque[Entry] = deque()
        in_turn: list[Entry] = []
        for entry in self._waiting.values():
            rank = entry.rank
            (order if rank.is_chosen else shared if rank.shared else in_turn).append(entry)
        order.sort(key=lambda each: (0, 0) if each.rank.priority else (1, -each.rank.moved))
        in_a_row = self._shared_in_a_row
        for entry in self._turns.order([*order, *shared], in_turn):
            while shared and in_a_row < SHARED_IN_A_ROW:
                order.append(shared.popleft())
                in_a_row += 1
            order.append(entry)
            in_a_row = 0
        return [*order, *shared]


def _turn_ms(seconds: float) -> int:
    return max(round(seconds * 1000), SHORTEST_TURN_MS)
