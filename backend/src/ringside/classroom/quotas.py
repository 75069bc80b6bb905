"""How many runs a student or a visitor may start. The counts are in memory, and hold no names."""

import math
from collections import deque
from collections.abc import Sequence

from ringside.classroom.callers import Caller
from ringside.config.course import Quotas
from ringside.errors import Refusal

HOUR_S = 3600
# Requests for one run. A student may have a few tabs, and a visitor's address may be a whole class.
MAX_REQUESTS = {"student": 20, "visitor": 1000}


def not_now(code: str, reason: str, wait_s: float) -> Refusal:
    wait_s = max(1, math.ceil(wait_s))
    wait = f"{wait_s} s" if wait_s < 120 else f"{math.ceil(wait_s / 60)} minutes"
    return Refusal(429, code, f"{reason} Try again in about {wait}.", retry_after_s=wait_s)


class QuotaTracker:
    """Counts each caller's recent runs against the course's quotas."""

    def __init__(self, quotas: Quotas) -> None:
        self._quotas = quotas
        self._starts: deque[tuple[float, Caller]] = deque()

    def require(self, caller: Caller, own_runs_end_in_s: Sequence[float], now_s: float) -> None:
        """Refuses unless this caller may start a run, beside the live ones that are only theirs."""
        while self._starts and self._starts[0][0] <= now_s - HOUR_S:
            self._starts.popleft()
        if caller.role == "student":
            live, hourly = 1, self._quotas.student_runs_per_hour
            who = "You have"
        elif caller.role == "visitor":
            live, hourly = self._quotas.visitor_live_runs, self._quotas.visitor_runs_per_hour
            who = "Your address has"
        else:
            return
        if len(own_runs_end_in_s) >= live:
            runs = "a run" if live == 1 else f"{live} runs"
            reason = f"{who} {runs} waiting or under way already."
            raise not_now("one_at_a_time", reason, min(own_runs_end_in_s))
        theirs = [at_s for at_s, other in self._starts if other == caller]
        if len(theirs) >= hourly:
            reason = f"{who} reached the limit of {hourly} an hour on starting runs."
            raise not_now("quota", reason, theirs[0] + HOUR_S - now_s)
        public = [at_s for at_s, other in self._starts if other.role == "visitor"]
        if caller.role == "visitor" and len(public) >= self._quotas.public_runs_per_hour:
            reason = "This host has started as many runs as it allows in an hour."
            raise not_now("host_busy", reason, public[0] + HOUR_S - now_s)

    def spend(self, caller: Caller, now_s: float) -> None:
        if caller.key:
            self._starts.append((now_s, caller))
