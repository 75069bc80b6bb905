"""What the rest of the backend knows about running a container."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from ringside.catalogue.allowlists import BPF_SWITCHED_OFF
from ringside.catalogue.manifest import (
    Companion,
    ExtraPermissions,
    Limits,
    Manifest,
    Network,
    Params,
    Seccomp,
)
from ringside.runner.slots import Slot
from ringside.runs import Fact, RunWarning


class RunnerFault(Exception):
    """The engine failed, not the lab. `code` becomes that of the run's error."""

    def __init__(self, message: str, code: str = "engine") -> None:
        super().__init__(message)
        self.code = code


class SysctlMissing(RunnerFault):
    """The container did not start, as the kernel does not show it a sysctl that it was given."""

    def __init__(self, name: str, *, rootless: bool) -> None:
        whose = "a rootless container" if rootless else "a container"
        fix = "a newer kernel" + (", or an engine that runs as root" if rootless else "")
        super().__init__(f"This kernel does not let {whose} set {name}: use {fix}.", "sysctl")
        self.name = name


class StartListener:
    """Hears how a container comes to start, from a runner that may have to wait for a place."""

    def starting(self) -> None:
        """The time from here to `started` is not the lab's."""

    def waiting(self, message: str) -> None: ...

    def started(self, facts: dict[str, Fact]) -> None: ...


# Where a lab whose limits have `scratch_mib` finds its folder.
SCRATCH = "/scratch"


@dataclass(frozen=True)
class CpuQuota:
    quota_us: int
    period_us: int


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
    params: Params = field(default_factory=dict)
    allows: ExtraPermissions = field(default_factory=ExtraPermissions)
    start_listener: StartListener = field(default_factory=StartListener)
    # An earlier try or value may have left containers, which are being removed by their names.
    serial: int = 0
    # What it reads on standard input, which then stays open.
    input: bytes = field(default=b"", repr=False)
    # The id of the image to run in place of the lab's. It gets a small /tmp.
    compiler_image: str | None = None
    # A runner sets these as it starts companions. Only a companion has a network or a quota.
    network: Network | None = None
    quota: CpuQuota | None = None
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
    """Takes a container's stdout and stderr as they are written."""

    def stdout(self, chunk: bytes) -> None: ...

    def stderr(self, chunk: bytes) -> None: ...


class Runner(Protocol):
    """Runs containers. There is one for Podman and Docker, and one for Kubernetes."""

    def conditions(self, job: Job) -> Conditions: ...

    async def run(self, job: Job, output: Output, stop: asyncio.Event) -> Exit:
        """Runs the job until it ends or `stop` is set. Its containers are gone on return."""
        ...


async def run_shielded(work: Coroutine[None, None, Exit], stop: asyncio.Event) -> Exit:
    """Turns a cancellation into a stop, so that it cannot cut a runner's clean-up short."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        stop.set()
        await asyncio.gather(task, return_exceptions=True)
        raise


@dataclass(frozen=True)
class EngineFailure:
    """An engine that was tried, and did not work. `cause` and `fix` are clauses."""

    title: str
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.title} cannot run containers here ({self.cause}): {self.fix}."


async def _always_there() -> None:
    pass


NO_COMPILER = "Only Podman and Docker can run a reader's code, and this installation uses neither."


async def _no_compiler() -> str:
    raise RunnerFault(NO_COMPILER, "no_compiler")


@dataclass(frozen=True)
class Host:
    """A runner that has started a container, and what that showed.

    `passed_over` holds each engine that was tried first. `rules_out` gives the reason why this
    kind of runner can never run a lab at some values. `kernel_lacks` has a sentence for each thing
    that costs or changes a row. `lab_probes` has, by lab, the problem that its own probe found.
    `ping` is a cheap question, which raises RunnerFault if the engine has gone away.
    `compiler_image` gives that image's id, and builds it if need be.
    """

    runner: Runner
    description: str
    kernel: str
    io_uring_problem: str | None
    warnings: list[RunWarning]
    passed_over: list[EngineFailure]
    bpf_problem: str | None = BPF_SWITCHED_OFF
    rules_out: Callable[[Manifest, Params], str | None] = lambda _lab, _params: None
    kernel_lacks: list[str] = field(default_factory=list)
    lab_probes: dict[str, str | None] = field(default_factory=dict)
    absent_rows: Callable[[Manifest], dict[str, str]] = lambda _lab: {}
    ping: Callable[[], Awaitable[object]] = _always_there
    code_problem: str | None = NO_COMPILER
    compiler_image: Callable[[], Awaitable[str]] = _no_compiler

    async def prepare_compiler(self) -> None:
        with suppress(RunnerFault):  # The run that needs it tries again, and reports this.
            await self.compiler_image()
