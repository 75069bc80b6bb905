"""A class against the real queue on a simulated clock, with run times that were measured."""

from __future__ import annotations

import heapq
import random
from collections.abc import Sequence

from ringside.runner.slots import Slot
from ringside.scheduling.run_queue import Rank, RunQueue

CLICKS_WITHIN_S = 60


def waits_s(students: int, slots: int, run_times_s: Sequence[float], *, share: bool) -> list[float]:
    """Each student asks once, for one of the runs. Returns the times from click to result."""
    chance, queue = random.Random(0), RunQueue([Slot(index, ()) for index in range(slots)])
    # The time, then the run that ends, or else "" and the student who clicks.
    events = sorted((chance.uniform(0, CLICKS_WITHIN_S), "", who) for who in range(students))
    clicks_s: dict[str, list[float]] = {}
    takes_s: dict[str, float] = {}
    waits: list[float] = []
    while events:
        now_s, ended, who = heapq.heappop(events)
        if ended:
            queue.remove(ended)
            waits += [now_s - click_s for click_s in clicks_s.pop(ended)]
        else:
            choice = chance.randrange(len(run_times_s))
            run = f"preset {choice}" if share else f"student {who}"
            if run not in clicks_s:
                takes_s[run] = run_times_s[choice]
                queue.add(run, takes_s[run], str(who))
            clicks_s.setdefault(run, []).append(now_s)
            queue.rank(run, Rank(shared=len(clicks_s[run]) > 1))
        while started := queue.start_next(now_s):
            heapq.heappush(events, (now_s + takes_s[started[0]], started[0], 0))
    return sorted(waits)
