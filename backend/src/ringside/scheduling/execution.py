"""One run, from its slot to its outcome."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ringside import checkout
from ringside.catalogue.manifest import Container, Manifest
from ringside.output.controls import check_controls
from ringside.output.headline import write_headline
from ringside.output.lines import (
    BadLine,
    Environment,
    LabError,
    LabLine,
    LabWarning,
    Otlp,
    Sample,
    Summary,
    check_summary,
)
from ringside.output.longer import longer_run
from ringside.output.merge import join_summaries, row_names
from ringside.output.reader import LabOutput, OutputLimit
from ringside.runner.base import Job, Runner, RunnerFault, StartListener, SysctlMissing
from ringside.runner.slots import Slot
from ringside.runs import Fact, Outcome, Run, RunSummary, RunWarning, Trace, failure
from ringside.scheduling.clock import now_s
from ringside.scheduling.container_step import ContainerStep, fact_name
from ringside.scheduling.deadline import Deadline
from ringside.scheduling.readiness import Readiness
from ringside.storage.faults import StoreError
from ringside.storage.writer import RunWriter
from ringside.telemetry.forwarder import Forwarder
from ringside.telemetry.intake import Intake

log = logging.getLogger(__name__)

# A run may take this many times its estimate, plus the grace in the settings.
DEADLINE_FACTOR = 2
MAX_WARNINGS = 50
MAX_FACTS = 100
MAX_RETRIES = 3

BUG = failure("internal", "bug", "Ringside failed on this run. Its log has the details.")
ENGINE_HANGS = failure("internal", "engine", "The engine keeps hanging. Run `ringside doctor`.")


def deadline_for(estimate_s: float, grace_s: float) -> float:
    return DEADLINE_FACTOR * estimate_s + grace_s


def _container_fact(container: Container, sysctls: dict[str, str]) -> dict[str, Fact]:
    chosen = {"seccomp": container.seccomp, **sysctls}
    text = ", ".join(f"{name}={value}" for name, value in chosen.items())
    return {fact_name("container", container): text}


class Execution(StartListener):
    """Runs a lab's containers in turn, and turns their output into events and an outcome."""

    _deadline: Deadline
    _allowed_s: float
    _readiness: Readiness
    _runner: Runner

    def __init__(self, writer: RunWriter, lab: Manifest) -> None:
        run = writer.run
        self.writer = writer
        self.lab = lab
        self.estimate_s = lab.seconds(run.params)
        self._columns = lab.columns_at(run.params)
        self._containers = lab.containers_at(run.params)
        self._output = LabOutput(self._take)
        self._telemetry = Intake(run.id, self._warn_of_telemetry)
        self._step = ContainerStep()
        self._summary: Summary | None = None
        self._latest_t_s = 0.0
        self._own_facts: frozenset[str] = frozenset()
        self._earlier_facts: dict[str, Fact] = {}
        # The time that its containers have had, if any has had some.
        self.used_s: float | None = None
        self._retries = 0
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
        return self._step.has_output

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
        self._telemetry.forwarder = forwarder()
        self._allowed_s = deadline_for(self.estimate_s, grace_s)
        self._deadline = Deadline(self._allowed_s, self._expire)
        self._begin(self._runner, self._job(None, slot))
        self._deadline.resume()
        try:
            cut_short = await self._run_containers(slot)
        finally:
            self._deadline.pause()
            await self._telemetry.close()
        rows = row_names(self._summary, self._columns) if self._summary else []
        traces, trace_id = self._telemetry.traces(rows)
        outcome = self._with_diagnostics(cut_short) if cut_short else self._success(traces)
        return replace(outcome, trace_id=trace_id)

    def stdout(self, chunk: bytes) -> None:
        self._step.has_output = True
        self._guarded(lambda: self._output.stdout(chunk))

    def stderr(self, chunk: bytes) -> None:
        self._guarded(lambda: self._output.stderr(chunk))

    def starting(self) -> None:
        self._deadline.pause()

    def waiting(self, message: str) -> None:
        self._guarded(lambda: self.writer.waiting(message))

    def started(self, facts: dict[str, Fact]) -> None:
        self._deadline.resume()
        named = self._step.name_facts(facts, self._earlier_facts)
        self._own_facts |= frozenset(named)
        self._guarded(lambda: self.writer.described(named))

    async def _wait_for_runner(self) -> bool:
        """Waits out an outage. False if the run is stopped first."""
        finding = asyncio.create_task(self._readiness.runner_for(self.lab, self.run.params))
        stopped = asyncio.create_task(self._stopped.wait())
        try:
            await asyncio.wait([finding, stopped], return_when=asyncio.FIRST_COMPLETED)
        finally:
            finding.cancel()
            stopped.cancel()
        if self.stopping:
            await asyncio.gather(finding, return_exceptions=True)
            return False
        self._runner = finding.result()
        return True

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

    async def _run_containers(self, slot: Slot) -> Outcome | None:
        """Runs them in turn. Returns None if all succeed, or else what ended the run."""
        containers: list[Container | None] = [*self._containers] or [None]
        for index, container in enumerate(containers):
            starts_at_s = max(self.used_s or 0, self._latest_t_s)
            self._step = ContainerStep(container, index, len(containers), starts_at_s)
            self._earlier_facts = dict(self.run.environment)
            if outcome := await self._run_through_outages(slot):
                return outcome
        return None

    async def _run_through_outages(self, slot: Slot) -> Outcome | None:
        """Tries again if the engine fails before the lab has written a line, as nothing is lost."""
        while True:
            began_s, left_s, outages = now_s(), self._deadline.left_s, self._readiness.outages
            outcome = await self._run_container(self._runner, self._job(self._step.container, slot))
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
            self._retries += 1
            self._interrupt = asyncio.Event()
            self._deadline = Deadline(left_s, self._expire)
            self._deadline.resume()
            self.writer.described(self._runner.conditions(self._job(None, slot)).facts)

    async def _run_container(self, runner: Runner, job: Job) -> Outcome | None:
        try:
            ending = await runner.run(job, self, self._interrupt)
        except SysctlMissing as missing:
            self._guarded(self._output.finish)
            return self._stopped_as or await self._run_without(missing, runner, job)
        except RunnerFault as fault:
            self._guarded(self._output.finish)
            return self._stopped_as or failure("internal", fault.code, str(fault))
        self._guarded(self._output.finish)
        last_fault = next(reversed(self._output.faults), None)
        return self._stopped_as or self._step.failure(ending, job.limits.memory_mib, last_fault)

    async def _run_without(
        self, missing: SysctlMissing, runner: Runner, job: Job
    ) -> Outcome | None:
        container = self._step.container
        if container is None or missing.name not in container.optional_sysctls:
            return failure("unsupported_host", missing.code, str(missing))
        sysctls = {name: value for name, value in job.sysctls.items() if name != missing.name}
        self.writer.described(_container_fact(container, sysctls))
        arguments = [*job.arguments, "--absent", missing.name, str(missing)]
        return await self._run_container(runner, replace(job, arguments=arguments, sysctls=sysctls))

    def _job(self, container: Container | None, slot: Slot) -> Job:
        arguments = ["run", self.lab.id]
        for name, value in self.run.params.items():
            arguments += ["--set", f"{name}={value}"]
        arguments += ["--run-id", self.run.id]
        if slot.cpus:  # Otherwise it runs on another machine, with no pipe to this process.
            arguments += ["--cpus", slot.cpu_list, "--lifeline"]
        job = Job(
            self.run.id,
            arguments,
            self.lab.limits,
            slot,
            self._deadline.left_s,
            companions=self.lab.companions,
            allows=self.lab.allows,
            start_listener=self,
            retry=self._retries,
        )
        if container is None:
            return job
        return replace(
            job,
            arguments=[*arguments, "--container", container.name],
            container=container.name,
            seccomp=container.seccomp,
            sysctls=container.sysctls_at(self.run.params),
        )

    def _begin(self, runner: Runner, job: Job) -> None:
        conditions = runner.conditions(job)
        facts: dict[str, Fact] = {"version": checkout.version(), **conditions.facts}
        for container in self._containers:
            facts |= _container_fact(container, container.sysctls_at(self.run.params))
        if granted := [*job.allows.capabilities, *job.allows.syscalls]:
            facts["also_allowed"] = ", ".join(granted)
        self._own_facts = frozenset(facts)
        self.writer.started(self.estimate_s, facts, exported=self._telemetry.forwarder is not None)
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

    def _take(self, line: LabLine) -> None:
        match line:
            case Sample():
                sample = self._step.place(line)
                self._latest_t_s = max(self._latest_t_s, sample.t_s)
                self.writer.sampled(sample)
            case Otlp():
                self._telemetry.take(line)
            case Environment():
                self._take_facts(line.values)
            case LabWarning():
                self._take_warning(RunWarning(code=line.code, message=line.message))
            case LabError():
                self._step.lab_error = self._step.lab_error or line
            case Summary():
                self._take_summary(line)

    def _take_facts(self, given: dict[str, Fact]) -> None:
        free = {k: v for k, v in given.items() if k not in self._own_facts}
        named = self._step.name_facts(free, self._earlier_facts)
        facts = {k: v for k, v in named.items() if k not in self._own_facts}
        if len(self.run.environment | facts) > MAX_FACTS:
            raise BadLine(f"environment: more than {MAX_FACTS} facts")
        self.writer.described(facts)

    def _take_warning(self, warning: RunWarning) -> None:
        if warning in self.run.warnings:
            return  # Each container finds the same things wrong with the host.
        if len(self.run.warnings) >= MAX_WARNINGS:
            raise BadLine(f"warning: more than {MAX_WARNINGS} warnings")
        self.writer.warned(warning)

    def _take_summary(self, summary: Summary) -> None:
        if self._step.has_summary:
            raise BadLine("summary: a container writes only one")
        check_summary(summary, self._columns)
        if self._summary:
            summary = join_summaries(self._summary, summary, self._columns)
        self._summary, self._step.has_summary = summary, True

    def _warn_of_telemetry(self, warning: RunWarning) -> None:
        # If the disk is full, the run still holds the warning, and stores it with its end.
        with suppress(StoreError):
            self.writer.warned(warning)

    def _with_diagnostics(self, outcome: Outcome) -> Outcome:
        if outcome.error is None:
            return outcome
        diagnostics = list(self._output.diagnostics)
        return Outcome(
            "failed", error=outcome.error.model_copy(update={"diagnostics": diagnostics})
        )

    def _success(self, traces: list[Trace]) -> Outcome:
        assert self._summary
        if faults := self._output.faults:
            message = f"Some of the lab's output was malformed, and was left out ({faults[-1]})."
            self.writer.warned(RunWarning(code="bad_output", message=message))
        claims, warnings = check_controls(self.lab, self._summary.claims)
        for warning in warnings:
            self.writer.warned(warning)
        parts = dict(self._summary) | {
            "headline": write_headline(self.lab, self.run.params, self._summary),
            "longer": longer_run(self.lab, self.run.params, self._summary.comparisons),
            "claims": claims,
            "traces": traces,
        }
        return Outcome("succeeded", RunSummary(**parts))
