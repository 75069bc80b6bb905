"""A run that is waiting or under way, and those who are waiting for it."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field

from ringside.classroom.callers import Caller
from ringside.runs import Run
from ringside.scheduling.execution import Execution


@dataclass
class LiveRun:
    """What the scheduler keeps in memory about a run until it ends."""

    execution: Execution
    request: str
    shareable: bool
    priority: bool
    # By the hash of each one's token. Those who withdraw leave this, but stay in `requests`.
    callers: dict[str, Caller] = field(default_factory=dict)
    requests: Counter[Caller] = field(default_factory=Counter)
    announced: tuple[int, bool] | None = None
    task: asyncio.Task[None] | None = None
    done: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def run(self) -> Run:
        return self.execution.run

    @property
    def people(self) -> int:
        """A student's tabs count once, and so does a visitor's address."""
        return len({caller.key or token_hash for token_hash, caller in self.callers.items()})

    def admit(self, token_hash: str, caller: Caller) -> None:
        self.callers[token_hash] = caller
        self.requests[caller] += 1

    def belongs_to(self, caller: Caller) -> bool:
        return set(self.callers.values()) == {caller} and not self.execution.stopping

    def can_be_joined_by(self, request: str) -> bool:
        return self.shareable and not self.execution.stopping and self.request == request
