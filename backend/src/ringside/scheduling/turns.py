"""Whose turn it is, by the slot's seconds that each owner has had: start-time fair queueing.

Each owner has a place on a common clock, and each of their runs moves it on by that run's length.
The run with the earliest place goes next. A newcomer's place is the clock's present, which is
kept short of the end of every waiting run. So nobody gets two runs in before a newcomer's first.

See Goyal, Vin and Cheng, "Start-time Fair Queueing", SIGCOMM 1996.
"""

from collections.abc import Iterable
from typing import Protocol


class Claimant(Protocol):
    """A run, as far as turns go."""

    owner: str
    length_ms: int


class Turns:
    """The clock, and each owner's place on it, in whole milliseconds so that ties are exact."""

    def __init__(self) -> None:
        self._present_ms = 0
        self._places_ms: dict[str, int] = {}

    def catch_up(self, owner: str) -> None:
        """Time in which an owner asked for nothing earns them nothing."""
        self._places_ms[owner] = max(self._places_ms.get(owner, 0), self._present_ms)

    def order[T: Claimant](self, ahead: Iterable[Claimant], line: Iterable[T]) -> list[T]:
        """Sorts `line`, which is in order of arrival. Runs that go `ahead` use up turns too."""
        places_ms = dict(self._places_ms)

        def take(run: Claimant) -> int:
            places_ms[run.owner] += run.length_ms
            return places_ms[run.owner] - run.length_ms

        for run in ahead:
            take(run)
        return sorted(line, key=take)

    def charge(self, started: Claimant, waiting: Iterable[Claimant]) -> None:
        places_ms = self._places_ms
        places_ms[started.owner] += started.length_ms
        ends_ms = [places_ms[started.owner]]
        begins_ms = [ends_ms[0] - started.length_ms]
        for run in waiting:
            begins_ms.append(places_ms[run.owner])
            ends_ms.append(places_ms[run.owner] + run.length_ms)
        # It also moves by a share of the run, or a stream of newcomers would starve the rest.
        share_ms = started.length_ms // (len(ends_ms) + 1)
        moved_ms = max(self._present_ms, min(begins_ms)) + share_ms
        self._present_ms = max(self._present_ms, min(moved_ms, min(ends_ms) - 1))

    def settle(self, ended: Claimant, used_ms: int) -> None:
        """Replaces the estimate with the time that was used. It has still been their turn."""
        place_ms = self._places_ms[ended.owner] + used_ms - ended.length_ms
        self._places_ms[ended.owner] = max(place_ms, self._present_ms + 1)

    def forget_all_but(self, owners: set[str]) -> None:
        """An owner who is ahead of the clock is remembered, until nobody at all is waiting."""
        self._places_ms = {
            owner: place_ms
            for owner, place_ms in self._places_ms.items()
            if owner in owners or (owners and place_ms > self._present_ms)
        }
