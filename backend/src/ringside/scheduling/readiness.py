"""Whether this host can run each lab, and on what."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Protocol

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import Manifest, Params
from ringside.errors import HostProblem, Refusal
from ringside.runner.base import Host, Runner
from ringside.runner.engine.facts import is_older
from ringside.scheduling.lab_build import LabBuild, Progress

log = logging.getLogger(__name__)

RECHECK_AFTER_S = 10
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
    """Examines the host at start, and again when there is cause, so a fix needs no restart."""

    def __init__(
        self, catalogue: Catalogue, examine: Examine, build: LabBuild | None = None
    ) -> None:
        self._catalogue = catalogue
        self._build = build
        self._examine = examine
        self._found: Host | str = STARTING
        self._has_worked = False
        self._checked_at_s = 0.0
        self._check = asyncio.create_task(self._run_check())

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
            self._check = asyncio.create_task(self._run_check())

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

    def refresh(self) -> None:
        """Looks again at a host that runs nothing or blocks io_uring, unless it just looked."""
        stale = time.monotonic() - self._checked_at_s > RECHECK_AFTER_S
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
        self._check.cancel()
        with suppress(asyncio.CancelledError):
            await self._check

    async def _run_check(self) -> None:
        try:
            if self._build:
                await self._build.require_success()
            # Once an engine has worked, the installation's containers may be live runs.
            host = await self._examine(sweep=not self._has_worked)
            self._found, self._has_worked = host, True
            for failure in host.passed_over:
                log.info("Passed over %s: `ringside doctor` says why.", failure.title)
            log.info("Labs run on %s.", host.description)
        except HostProblem as problem:
            self._found = str(problem)
        except Exception:
            log.exception("Could not examine the host")
            self._found = "Ringside failed while it examined this host: its log has the details."
        self._checked_at_s = time.monotonic()
