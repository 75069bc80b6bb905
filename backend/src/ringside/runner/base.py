"""What the rest of the backend knows about running a container."""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol

from ringside.allowances import BPF_SWITCHED_OFF
from ringside.manifest import Allowances, Companion, Limits, Network, Seccomp
from ringside.runs import Fact, RunWarning
from ringside.slots import Slot


class RunnerFault(Exception):
    """The engine failed, not the lab."""


@dataclass(frozen=True)
class Job:
    """One container. `container` tells it from the others of a run that has several."""

    run_id: str
    arguments: list[str]
    limits: Limits
    slot: Slot
    deadline_s: float
    container: str | None = None
    seccomp: Seccomp = "ringside"
    sysctls: dict[str, str] = field(default_factory=dict)
    companions: list[Companion] = field(default_factory=list)
    allows: Allowances = field(default_factory=Allowances)
    # A runner sets these two as it starts companions. Only a companion has a network.
    network: Network | None = None
    shares_pids_with: str | None = None


@dataclass(frozen=True)
class Exit:
    code: int
    out_of_memory: bool = False


@dataclass(frozen=True)
class Conditions:
    """What a job will run under, and each limit that will not be in force."""

    facts: dict[str, Fact]
    warnings: list[RunWarning]


class Output(Protocol):
    def stdout(self, chunk: bytes) -> None: ...

    def stderr(self, chunk: bytes) -> None: ...


class Runner(Protocol):
    def conditions(self, job: Job) -> Conditions: ...

    async def run(self, job: Job, output: Output, stop: asyncio.Event) -> Exit:
        """Runs the job until it ends or `stop` is set. Its containers are gone on return."""
        ...


@dataclass(frozen=True)
class Host:
    """A runner that has started a container, and what that showed.

    `passed_over` holds each engine that was tried first, and why it did not work.
    """

    runner: Runner
    description: str
    kernel: str
    io_uring_problem: str | None
    warnings: list[RunWarning]
    passed_over: dict[str, str]
    bpf_problem: str | None = BPF_SWITCHED_OFF
