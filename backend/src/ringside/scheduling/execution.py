"""One run, from its slot to its outcome."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ringside import checkout
from ringside.catalogue.manifest import Container, Manifest
from ringside.output.reader import OutputLimit
from ringside.runner.base import (
    SCRATCH,
    Exit,
    Job,
    Runner,
    RunnerFault,
    StartListener,
    SysctlMissing,
)
from ringside.runner.slots import Slot
from ringside.runs import Fact, Outcome, Run, failure
from ringside.scheduling.clock import now_s
from ringside.scheduling.container_step import container_fact
from ringside.scheduling.deadline import Deadline
from ringside.scheduling.readiness import Readiness
from ringside.scheduling.recorder import Recorder
from ringside.storage.faults import StoreError
from ringside.storage.writer import RunWriter
from ringside.telemetry.forwarder import Forwarder

log = logging.getLogger(__name__)

# A run may take this many times its estimate, plus the grace in the settings.
DEADLINE_FACTOR = 2
MAX_RETRIES = 3

BUG = failure("internal", "bug", "Ringside failed on this run. Its log has the details.")
ENGINE_HANGS = failure("internal", "engine", "The engine keeps hanging. Run `ringside doctor`.")


def deadline_for(estimate_s: float, grace_s: float) -> float:
    return DEADLINE_FACTOR * estimate_s + grace_s


class Execution(StartListener):
    """Runs a lab's containers in turn, within the deadline and through the engine's outages."""

    _deadline: Deadline
    _allowed_s: float
    _readiness: Readiness
    _runner: Runner
    # The reader's code, in a run of an exercise.
    source: str | None = None

    def __init__(self, writer: RunWriter, lab: Manifest) -> None:
        self.writer = writer
        self.lab = lab
        self._recorder = Recorder(writer, lab)
        self.estimate_s = sum(lab.seconds(each.params) for each in self._recorder.measurements)
        # The time that its containers have had, if any has had some.
        self.used_s: float | None = None
        self._retries = self._serial = 0
        self._stopped = asyncio.Event()
        # Ends the present container, which may then be tried again.
        self._interrupt = asyncio.Event()
        self._stopped_as: Outcome | None = None

    @property
    def run(self) -> Run:
        return self.writer.run

    @property
    def stopping(self) -> bool:
        return self._stopped_as is not None

    @property
    def is_measuring(self) -> bool:
        return self._recorder.step.has_output

    def stop(self, outcome: Outcome) -> None:
        """Ends the run early. The first reason given is the one that the reader sees."""
        self._stopped_as = self._stopped_as or outcome
        self._stopped.set()
        self._interrupt.set()

    async def perform(
        self,
        readiness: Readiness,
        slot: Slot,
        grace_s: float,
        forwarder: Callable[[], Forwarder | None],
    ) -> Outcome:
        """Runs the lab, and returns once every container is gone."""
        self._readiness = readiness
        if not await self._wait_for_runner():
            assert self._stopped_as
            return self._stopped_as
        self._recorder.telemetry.forwarder = forwarder()
        self._allowed_s = deadline_for(self.estimate_s, grace_s)
        self._deadline = Deadline(self._allowed_s, self._expire)
        self._begin(self._job(None, slot))
        self._deadline.resume()
        try:
            cut_short = await self._measure_each(slot)
        finally:
            self._deadline.pause()
            await self._recorder.telemetry.close()
        return self._recorder.conclude(cut_short)

    def stdout(self, chunk: bytes) -> None:
        self._recorder.step.has_output = True
        self._guarded(lambda: self._recorder.output.stdout(chunk))

    def stderr(self, chunk: bytes) -> None:
        self._guarded(lambda: self._recorder.output.stderr(chunk))

    def starting(self) -> None:
        self._deadline.pause()

    def waiting(self, message: str) -> None:
        self._guarded(lambda: self.writer.waiting(message))

    def started(self, facts: dict[str, Fact]) -> None:
        self._deadline.resume()
        self._guarded(lambda: self._recorder.describe_container(facts))

    async def _wait_for_runner(self) -> bool:
        """Waits out an outage. False if the run is stopped first."""
        finding = asyncio.create_task(self._readiness.runner_for(self.lab, self.run.params))
        if runner := await self._unless_stopped(finding):
            self._runner = runner
        return runner is not None

    async def _unless_stopped[T](self, work: asyncio.Future[T]) -> T | None:
        stopped = asyncio.ensure_future(self._stopped.wait())
        either: list[asyncio.Future[Any]] = [work, stopped]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            work.cancel()
            stopped.cancel()
        if self.stopping:
            await asyncio.gather(work, return_exceptions=True)
            return None
        return work.result()

    def _expire(self) -> None:
        """Silence may be the engine's, which is then examined while the container is removed."""
        if self.is_measuring:
            self.stop(self._timed_out())
        else:
            self._interrupt.set()
            self._readiness.recheck()

    def _timed_out(self) -> Outcome:
        fix = "Try smaller values, or run" if self.lab.params else "Run"
        message = (
            f"The lab was stopped at its deadline of {self._allowed_s:.0f} s. "
            f"{fix} it again when the host is less busy."
        )
        return failure("timeout", "deadline", message)

    async def _measure_each(self, slot: Slot) -> Outcome | None:
        """Returns what ended the run early. A lab that fails at one value goes on to the next."""
        done, measurements = 0.0, self._recorder.measurements
        for measurement in measurements:
            self._recorder.begin_measurement(measurement)
            seconds = self.lab.seconds(measurement.params)
            share = seconds / self.estimate_s if self.estimate_s else 1 / len(measurements)
            outcome = self._recorder.with_diagnostics(await self._run_containers(slot, done, share))
            error = outcome.error if outcome else None
            if outcome and (self.stopping or not error or error.kind in ("internal", "timeout")):
                return outcome
            self._recorder.end_measurement(error)
            done, self._serial = done + share, self._serial + 1
        errors = [each.error for each in measurements]
        return Outcome("failed", error=errors[0]) if all(errors) else None

    async def _run_containers(self, slot: Slot, done: float, share: float) -> Outcome | None:
        """Runs them in turn. Returns None if all succeed, or else what ended them."""
        containers: list[Container | None] = [*self._recorder.present.containers] or [None]
        share /= len(containers)
        for index, container in enumerate(containers):
            self._recorder.begin_container(container, done + index * share, share, self.used_s or 0)
            if outcome := await self._run_through_outages(slot):
                return outcome
        return None

    async def _run_through_outages(self, slot: Slot) -> Outcome | None:
        """Tries again if the engine fails before the lab has written a line, as nothing is lost."""
        while True:
            began_s, left_s, outages = now_s(), self._deadline.left_s, self._readiness.outages
            outcome = await self._run_container(self._job(self._recorder.step.container, slot))
            spent_s = now_s() - began_s
            hung = self._interrupt.is_set() and not self.stopping
            failed = outcome is not None and outcome.error and outcome.error.code == "engine"
            if self.stopping or self.is_measuring or not (hung or failed):
                self.used_s = (self.used_s or 0) + spent_s
                return self._timed_out() if hung else outcome
            self._deadline.pause()
            if failed:
                self._readiness.recheck()
            if not await self._wait_for_runner():
                return self._stopped_as
            was_away = self._readiness.outages > outages
            if hung and not was_away:
                self.used_s = (self.used_s or 0) + spent_s
                return self._timed_out()
            # An outage may have been over before it could be seen, so one retry needs none.
            if self._retries >= (MAX_RETRIES if was_away else 1):
                return ENGINE_HANGS if hung else outcome
            self._retries, self._serial = self._retries + 1, self._serial + 1
            self._interrupt = asyncio.Event()
            self._deadline = Deadline(left_s, self._expire)
            self._deadline.resume()
            self._recorder.describe(self._runner.conditions(self._job(None, slot)).facts)

    async def _run_container(self, job: Job) -> Outcome | None:
        try:
            ending = await self._runner.run(job, self, self._interrupt)
        except SysctlMissing as missing:
            self._guarded(self._recorder.output.finish)
            return self._stopped_as or await self._run_without(missing, job)
        except RunnerFault as fault:
            self._guarded(self._recorder.output.finish)
            return self._stopped_as or failure("internal", fault.code, str(fault))
        self._guarded(self._recorder.output.finish)
        return self._stopped_as or self._judge(ending, job)

    def _judge(self, ending: Exit, job: Job) -> Outcome | None:
        """None if the container did its part."""
        last_fault = self._recorder.output.last_fault
        return self._recorder.step.failure(ending, job.limits.memory_mib, last_fault)

    async def _run_without(self, missing: SysctlMissing, job: Job) -> Outcome | None:
        container = self._recorder.step.container
        if container is None or missing.name not in container.optional_sysctls:
            return failure("unsupported_host", missing.code, str(missing))
        sysctls = {name: value for name, value in job.sysctls.items() if name != missing.name}
        self._recorder.describe(container_fact(container, sysctls))
        arguments = [*job.arguments, "--absent", missing.name, str(missing)]
        return await self._run_container(replace(job, arguments=arguments, sysctls=sysctls))

    def _job(self, container: Container | None, slot: Slot) -> Job:
        arguments = ["run", self.lab.id]
        for name, value in self._recorder.present.params.items():
            arguments += ["--set", f"{name}={value}"]
        arguments += ["--run-id", self.run.id]
        if slot.cpus:  # Otherwise it runs on another machine, with no pipe to this process.
            arguments += ["--cpus", slot.cpu_list, "--lifeline"]
        if self.lab.limits.scratch_mib:
            arguments += ["--scratch", SCRATCH]
        job = Job(
            self.run.id,
            arguments,
            self.lab.limits,
            slot,
            self._deadline.left_s,
            companions=self.lab.companions,
            params=self._recorder.present.params,
            allows=self.lab.allows,
            start_listener=self,
            serial=self._serial,
        )
        if container is None:
            return job
        return replace(
            job,
            arguments=[*arguments, "--container", container.name],
            container=container.name,
            seccomp=container.seccomp,
            sysctls=container.sysctls_at(self._recorder.present.params),
        )

    def _begin(self, job: Job) -> None:
        conditions = self._runner.conditions(job)
        facts: dict[str, Fact] = {"version": checkout.version(), **conditions.facts}
        if granted := [*job.allows.capabilities, *job.allows.syscalls]:
            facts["also_allowed"] = ", ".join(granted)
        self._recorder.begin_run(self.estimate_s, facts)
        for warning in conditions.warnings:
            self.writer.warned(warning)

    def _guarded(self, read: Callable[[], None]) -> None:
        """Output that cannot be taken stops the run. Output after a stop is dropped."""
        if self.stopping:
            return
        try:
            read()
        except OutputLimit as limit:
            self.stop(
                failure("lab_failed", "output_limit", f"The lab wrote {limit}, and was stopped.")
            )
        except StoreError as error:
            self.stop(failure("internal", "storage", str(error)))
        except Exception:
            log.exception("Could not take the output of a run of %s", self.lab.id)
            self.stop(BUG)
