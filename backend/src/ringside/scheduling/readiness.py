"""Whether this host can run each lab, and on what."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import Manifest, Params
from ringside.classroom.quotas import about
from ringside.errors import HostProblem, Refusal
from ringside.logs import background
from ringside.runner.base import Host, Runner, RunnerFault
from ringside.runner.engine.facts import is_older
from ringside.scheduling.clock import now_s
from ringside.scheduling.lab_build import LabBuild, Progress

log = logging.getLogger(__name__)

RECHECK_AFTER_S = 10
OUTAGE_RETRY_S = 2
PING_AFTER_S, PING_WAIT_S = 2, 3
STARTING = "Ringside is still starting, which takes a few minutes the first time: try again soon."
STARTING_RETRY_AFTER_S = 2
EXAMINING = Progress(message="Trying a container", fraction=None)
# The probe tries each thing that io_uring labs use of this release, whatever `uname` says.
PROBED_KERNEL = "6.0"


class Examine(Protocol):
    """Finds a runner that works on this host."""

    async def __call__(self, *, sweep: bool) -> Host: ...


def obstacle(host: Host, lab: Manifest, params: Params | None = None) -> str | None:
    """One sentence on why a working engine still cannot run this lab, with the fix.

    Without `params`, it speaks of the lab's defaults.
    """
    if reason := host.rules_out(lab, params or lab.with_defaults({})):
        return reason
    if "CAP_BPF" in lab.allows.capabilities and host.bpf_problem:
        return host.bpf_problem
    needs = lab.requires
    if needs.io_uring and host.io_uring_problem:
        return host.io_uring_problem
    if lab.id in host.lab_probes:
        return host.lab_probes[lab.id]
    is_proven = needs.io_uring and not is_older(PROBED_KERNEL, needs.kernel)
    if not is_proven and is_older(host.kernel, needs.kernel):
        return (
            f"This lab needs Linux {needs.kernel} or later and the host runs {host.kernel}: "
            "upgrade the kernel, or run Ringside in a newer virtual machine."
        )
    return None


class Readiness:
    """Examines the host at start, and again when there is cause, so a fix needs no restart.

    When a host that has worked fails, that is an `outage`. For up to `wait_s`, runs are accepted
    and wait while it is examined again and again. After that they fail, and new ones are refused.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        examine: Examine,
        build: LabBuild | None = None,
        wait_s: float = 0,
    ) -> None:
        self._catalogue = catalogue
        self._build = build
        self._examine = examine
        self._found: Host | str = STARTING
        self._has_worked = False
        self._checked_at_s = 0.0
        self._wait_s = wait_s
        self._give_up_at_s = 0.0
        # Why runs must wait, for their readers.
        self.outage: str | None = None
        self.outages = 0
        self.on_outage: Callable[[], None] = lambda: None
        self._ping: asyncio.Task[None] | None = None
        self._check = background(self._keep_checking(), "examining the host")

    @property
    def host(self) -> Host | None:
        return self._found if isinstance(self._found, Host) else None

    @property
    def startup(self) -> Progress | None:
        """None once the host has been examined, with whatever result."""
        if self._found is not STARTING:
            return None
        return (self._build and self._build.progress) or EXAMINING

    async def settled(self) -> None:
        await asyncio.shield(self._check)

    def recheck(self) -> None:
        """Examines the host again. Runs that reach a slot meanwhile wait for the result."""
        if self._check.done():
            self._check = background(self._keep_checking(), "examining the host")

    def reason(self, lab: Manifest, params: Params | None = None) -> str | None:
        """None if the lab is available."""
        return self._found if isinstance(self._found, str) else obstacle(self._found, lab, params)

    def reasons(self) -> list[str]:
        """Each distinct reason once."""
        return list(dict.fromkeys(filter(None, map(self.reason, self._catalogue))))

    def require(self, *labs: Manifest, params: Params | None = None) -> None:
        """Refuses unless one of these labs is available."""
        reasons = [reason for lab in labs if (reason := self.reason(lab, params))]
        if len(reasons) < len(labs):
            return
        if self._found is STARTING:
            raise Refusal(503, "starting", STARTING, retry_after_s=STARTING_RETRY_AFTER_S)
        self.refresh()
        raise Refusal(503, "unsupported_host", reasons[0], retry_after_s=RECHECK_AFTER_S)

    async def require_answer(self, *, ask: bool) -> None:
        """Refuses in an outage. With `ask`, it finds one that no run has come upon yet."""
        is_due = ask and self._check.done() and now_s() - self._checked_at_s > PING_AFTER_S
        if is_due and self.host and (self._ping is None or self._ping.done()):
            self._ping = background(self._ask(self.host), "asking the engine")
        if self._ping:
            await asyncio.wait([self._ping], timeout=PING_WAIT_S)
        if self.outage:
            raise Refusal(503, "unsupported_host", self.outage, retry_after_s=OUTAGE_RETRY_S)

    def refresh(self) -> None:
        """Looks again at a host that runs nothing or blocks io_uring, unless it just looked."""
        stale = now_s() - self._checked_at_s > RECHECK_AFTER_S
        blocks_io_uring = self.host and self.host.io_uring_problem
        if stale and (blocks_io_uring or all(map(self.reason, self._catalogue))):
            self.recheck()

    async def runner_for(self, lab: Manifest, params: Params) -> Runner:
        await self.settled()
        if reason := self.reason(lab, params):
            raise HostProblem(reason)
        assert self.host
        return self.host.runner

    async def close(self) -> None:
        for task in filter(None, (self._ping, self._check)):
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def _ask(self, host: Host) -> None:
        try:
            await host.ping()
        except RunnerFault as fault:
            self._failed(str(fault))
            self.recheck()
        self._checked_at_s = now_s()

    async def _keep_checking(self) -> None:
        await self._check_once()
        while self.outage:
            await asyncio.sleep(OUTAGE_RETRY_S)
            await self._check_once()

    async def _check_once(self) -> None:
        try:
            if self._build:
                await self._build.require_success()
            # Once an engine has worked, the installation's containers may be live runs.
            host = await self._examine(sweep=not self._has_worked)
        except HostProblem as problem:
            self._failed(str(problem))
        except Exception:
            log.exception("Could not examine the host")
            self._failed("Ringside failed while it examined this host: its log has the details.")
        else:
            self._found, self._has_worked = host, True
            for failure in host.passed_over:
                log.info("Passed over %s: `ringside doctor` says why.", failure.title)
            log.info("Labs run on %s.", host.description)
            self._set_outage(None)
        self._checked_at_s = now_s()

    def _failed(self, reason: str) -> None:
        if self.host and not self.outage:
            self._give_up_at_s = now_s() + self._wait_s
            self.outages += 1
            log.warning("Labs cannot start. %s", reason)
        if self.host and now_s() < self._give_up_at_s:
            self._set_outage(
                f"Labs cannot start just now. Runs keep their places for up to "
                f"{about(self._wait_s)}, and go on by themselves. {reason}"
            )
        else:
            self._found = reason
            self._set_outage(None)

    def _set_outage(self, outage: str | None) -> None:
        if outage != self.outage:
            self.outage = outage
            self.on_outage()
