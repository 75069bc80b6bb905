"""How much of the slots' time a student, a visitor and all visitors may use in an hour.

A live run counts at its estimate, and an ended one at the time that it held a slot, from its end.
"""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from ringside.config.course import Allowance, Quotas
from ringside.errors import Refusal
from ringside.storage.callers import Caller

HOUR_S = 3600
# Requests for one run. A student may have a few tabs, and a visitor's address may be a whole class.
MAX_REQUESTS = {"student": 20, "visitor": 1000}
# A run that never had a slot is free but for its room in the database, so those have a bound too.
UNUSED_RUNS_PER_RUN = 10


def about(seconds: float) -> str:
    whole_s = max(1, math.ceil(seconds))
    return f"{whole_s} s" if whole_s < 120 else f"{math.ceil(whole_s / 60)} minutes"


def not_now(code: str, reason: str, wait_s: float, run_id: str | None = None) -> Refusal:
    message = f"{reason} Try again in about {about(wait_s)}."
    return Refusal(429, code, message, retry_after_s=max(1, math.ceil(wait_s)), run_id=run_id)


@dataclass(frozen=True)
class Use:
    """A run, and who caused it. `seconds` is None if it never had a slot."""

    cause: Caller
    seconds: float | None
    ended_at_s: float


class QuotaTracker:
    """Counts the last hour's runs against the course's quotas."""

    def __init__(self, quotas: Quotas) -> None:
        self.limits = quotas
        self._ended: deque[Use] = deque()

    def spend(self, use: Use) -> None:
        if use.cause.role in ("student", "visitor"):
            self._ended.append(use)

    def require(self, caller: Caller, seconds: float, live: Iterable[Use], now_s: float) -> None:
        """Refuses unless this student or visitor may add a run this long to the `live` ones."""
        while self._ended and self._ended[0].ended_at_s <= now_s - HOUR_S:
            self._ended.popleft()
        uses = [*self._ended, *live]
        is_student = caller.role == "student"
        who = "You have" if is_student else "Your address has"
        allowance = self.limits.student if is_student else self.limits.visitor
        own = [use for use in uses if use.cause.account == caller.account]
        _require_room("quota", who, allowance, own, seconds, now_s)
        unused = [use for use in own if use.seconds is None]
        if len(unused) >= UNUSED_RUNS_PER_RUN * allowance.runs:
            reason = f"{who} cancelled {len(unused)} waiting runs in an hour."
            raise not_now("quota", reason, unused[0].ended_at_s + HOUR_S - now_s)
        if not is_student:
            public = [use for use in uses if use.cause.role == "visitor"]
            who = "This host's visitors have"
            _require_room("host_busy", who, self.limits.public, public, seconds, now_s)


def _require_room(
    code: str, who: str, allowance: Allowance, uses: list[Use], seconds: float, now_s: float
) -> None:
    if seconds > allowance.seconds:
        message = (
            f"This run would take about {about(seconds)}, and the quota for a whole hour is "
            f"{allowance.seconds} s. Ask for a shorter one."
        )
        raise Refusal(422, "over_time_limit", message)
    counted = [(use.ended_at_s, use.seconds) for use in uses if use.seconds is not None]
    runs_over = len(counted) + 1 - allowance.runs
    seconds_over = sum(used_s for _, used_s in counted) + seconds - allowance.seconds
    if runs_over > 0:
        reason = f"{who} reached the limit of {allowance.runs} runs an hour."
    elif seconds_over > 0:
        reason = f"{who} too little left of the limit of {allowance.seconds} s of runs an hour."
    else:
        return
    free_at_s = now_s
    for ended_at_s, used_s in counted:
        if runs_over > 0 or seconds_over > 0:
            free_at_s = ended_at_s + HOUR_S
        runs_over, seconds_over = runs_over - 1, seconds_over - used_s
    raise not_now(code, reason, free_at_s - now_s)
