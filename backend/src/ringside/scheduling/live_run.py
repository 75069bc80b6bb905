"""A run that is waiting or under way, and those who are waiting for it."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field

from ringside.runs import Run
from ringside.scheduling.execution import Execution
from ringside.scheduling.run_queue import Rank
from ringside.storage.callers import Caller


@dataclass
class LiveRun:
    """What the scheduler keeps in memory about a run until it ends."""

    execution: Execution
    request: str
    # Who asked first. Quotas and turns count the run against them, whoever joins or leaves.
    cause: Caller
    shareable: bool
    priority: bool
    moved: int = 0
    # By the hash of each one's token. Those who withdraw leave this, but stay in `requests`.
    callers: dict[str, Caller] = field(default_factory=dict)
    requests: Counter[str | None] = field(default_factory=Counter)
    announced: tuple[int, bool] | None = None
    knows_of_outage: bool = False
    task: asyncio.Task[None] | None = None
    done: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def run(self) -> Run:
        return self.execution.run

    @property
    def people(self) -> int:
        """A person's tabs count once."""
        return len({caller.person or token_hash for token_hash, caller in self.callers.items()})

    @property
    def rank(self) -> Rank:
        """To go ahead as shared takes two accounts, since one visitor can pose as two people."""
        accounts = {caller.account or token_hash for token_hash, caller in self.callers.items()}
        return Rank(self.priority, self.moved, shared=len(accounts) > 1)

    def admit(self, token_hash: str, caller: Caller) -> None:
        self.callers[token_hash] = caller
        self.requests[caller.account] += 1

    def is_only_for(self, caller: Caller) -> bool:
        people = {each.person for each in self.callers.values()}
        return caller.person is not None and people == {caller.person}

    def can_be_joined_by(self, request: str) -> bool:
        return self.shareable and not self.execution.stopping and self.request == request
