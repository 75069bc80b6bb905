"""One run, from its slot to its outcome."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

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
from ringside.scheduling.container_step import ContainerStep, fact_name
from ringside.scheduling.deadline import Deadline
from ringside.storage.store import StoreError
from ringside.storage.writer import RunWriter
from ringside.telemetry.forwarder import Forwarder
from ringside.telemetry.intake import Intake

log = logging.getLogger(__name__)

# A run may take this many times its estimate, plus the grace in the settings.
DEADLINE_FACTOR = 2
MAX_WARNINGS = 50
MAX_FACTS = 100

BUG = failure("internal", "bug", "Ringside failed on this run. Its log has the details.")


def deadline_for(estimate_s: float, grace_s: float) -> float:
    return DEADLINE_FACTOR * estimate_s + grace_s


def _container_fact(container: Container, sysctls: dict[str, str]) -> dict[str, Fact]:
    chosen = {"seccomp": container.seccomp, **sysctls}
    text = ", ".join(f"{name}={value}" for name, value in chosen.items())
    return {fact_name("container", container): text}


class Execution(StartListener):
    """Runs a lab's containers in turn, and turns their output into events and an outcome."""

    _deadline: Deadline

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
        self._stop = asyncio.Event()
        self._stopped_as: Outcome | None = None

    @property
    def run(self) -> Run:
        return self.writer.run

    @property
    def stopping(self) -> bool:
        return self._stopped_as is not None

    def stop(self, outcome: Outcome) -> None:
        """Ends the run early. The first reason given is the one that the reader sees."""
        self._stopped_as = self._stopped_as or outcome
        self._stop.set()

    async def perform(
        self, runner: Runner, slot: Slot, grace_s: float, forwarder: Forwarder | None
    ) -> Outcome:
        """Runs the lab, and returns once every container is gone."""
        if self._stopped_as:
            return self._stopped_as
        self._telemetry.forwarder = forwarder
        deadline_s = deadline_for(self.estimate_s, grace_s)
        message = (
            f"The lab was stopped at its deadline of {deadline_s:.0f} s. "
            "Try smaller values, or run it again when the host is less busy."
        )
        timed_out = failure("timeout", "deadline", message)
        self._deadline = Deadline(deadline_s, partial(self.stop, timed_out))
        self._begin(runner, self._job(None, slot))
        self._deadline.resume()
        try:
            cut_short = await self._run_containers(runner, slot)
        finally:
            self._deadline.pause()
            await self._telemetry.close()
        rows = row_names(self._summary, self._columns) if self._summary else []
        traces, trace_id = self._telemetry.traces(rows)
        outcome = self._with_diagnostics(cut_short) if cut_short else self._success(traces)
        return replace(outcome, trace_id=trace_id)

    def stdout(self, chunk: bytes) -> None:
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

    async def _run_containers(self, runner: Runner, slot: Slot) -> Outcome | None:
        """Runs them in turn. Returns None if all succeed, or else what ended the run."""
        containers: list[Container | None] = [*self._containers] or [None]
        began_s = time.monotonic()
        for index, container in enumerate(containers):
            elapsed_s = time.monotonic() - began_s if index else 0
            self._step = ContainerStep(
                container, index, len(containers), max(elapsed_s, self._latest_t_s)
            )
            self._earlier_facts = dict(self.run.environment)
            if outcome := await self._run_container(runner, self._job(container, slot)):
                return outcome
        return None

    async def _run_container(self, runner: Runner, job: Job) -> Outcome | None:
        try:
            ending = await runner.run(job, self, self._stop)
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
