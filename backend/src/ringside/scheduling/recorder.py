"""Turns what a run's containers write into its events and its outcome."""

from contextlib import suppress
from dataclasses import replace

from ringside.catalogue.manifest import Container, Manifest
from ringside.catalogue.vary import params_at_each
from ringside.output.lines import (
    BadLine,
    Case,
    Environment,
    LabError,
    LabLine,
    LabWarning,
    Otlp,
    Sample,
    Summary,
)
from ringside.output.merge import row_names
from ringside.output.reader import LabOutput
from ringside.runs import CheckedCase, Fact, Outcome, RunError, RunWarning
from ringside.scheduling.container_step import ContainerStep, container_fact
from ringside.scheduling.measurement import Measurement, conclude_varied, warnings_by_value
from ringside.storage.faults import StoreError
from ringside.storage.writer import RunWriter
from ringside.telemetry.intake import Intake

MAX_WARNINGS = 50
MAX_FACTS = 100


class Recorder:
    """Is told where a run has got to, and files each line under that value and container."""

    def __init__(self, writer: RunWriter, lab: Manifest) -> None:
        run = writer.run
        self._writer = writer
        self.measurements = [Measurement(lab, at) for at in params_at_each(run.params, run.vary)]
        self.present = self.measurements[0]
        self.step = ContainerStep()
        self.output = LabOutput(self._take)
        self.telemetry = Intake(run.id, self._warn_if_possible)
        self.cases: list[CheckedCase] = []
        self._latest_t_s = 0.0
        self._host_facts: dict[str, Fact] = {}
        # Those that a lab cannot overwrite.
        self._own_facts: frozenset[str] = frozenset()
        self._earlier_facts: dict[str, Fact] = {}

    def begin_run(self, estimate_s: float, facts: dict[str, Fact]) -> None:
        self._host_facts = facts | self._container_facts()
        self._own_facts = frozenset(self._host_facts)
        exported = self.telemetry.forwarder is not None
        self._writer.started(estimate_s, self._host_facts, exported=exported)

    def begin_measurement(self, measurement: Measurement) -> None:
        self.present, self.output = measurement, LabOutput(self._take)
        measurement.facts = self._host_facts | self._container_facts()

    def end_measurement(self, error: RunError | None) -> None:
        self.present.error = error
        if not error and (faults := self.output.faults):
            message = f"Some of the lab's output was malformed, and was left out ({faults[-1]})."
            self._warn(RunWarning(code="bad_output", message=message))

    def begin_container(
        self, container: Container | None, done: float, share: float, used_s: float
    ) -> None:
        self.step = ContainerStep(container, done, share, max(used_s, self._latest_t_s))
        self._earlier_facts = dict(self.present.facts)

    def describe_container(self, facts: dict[str, Fact]) -> None:
        """Takes what the runner learnt as it started the container."""
        named = self.step.name_facts(facts, self._earlier_facts)
        self._own_facts |= frozenset(named)
        self.describe(named)

    def with_diagnostics(self, outcome: Outcome | None) -> Outcome | None:
        if outcome is None or outcome.error is None:
            return outcome
        diagnostics = list(self.output.diagnostics)
        return Outcome(
            "failed", error=outcome.error.model_copy(update={"diagnostics": diagnostics})
        )

    def conclude(self, cut_short: Outcome | None) -> Outcome:
        vary, last = self._writer.run.vary, self.present
        rows = row_names(last.summary, last.lab.columns_at(last.params)) if last.summary else []
        traces, trace_id = self.telemetry.traces(rows)
        summary, warnings = None, list[RunWarning]()
        if vary:
            if not cut_short:
                summary = conclude_varied(vary, self.measurements, self._writer.run.environment)
            warnings = warnings_by_value(vary, self.measurements)
        elif not cut_short:
            summary, warnings = last.conclude()
            summary.traces = traces
        for warning in warnings:
            self._warn_if_possible(warning)
        return replace(cut_short or Outcome("succeeded", summary), trace_id=trace_id)

    def describe(self, facts: dict[str, Fact]) -> None:
        """The run's environment is that of its first value."""
        self.present.facts |= facts
        if self.present is self.measurements[0]:
            self._writer.described(facts)

    def _container_facts(self) -> dict[str, Fact]:
        facts: dict[str, Fact] = {}
        for container in self.present.containers:
            facts |= container_fact(container, container.sysctls_at(self.present.params))
        return facts

    def _warn(self, warning: RunWarning) -> None:
        """Those of a varied run wait for its end, when it is known at which values they came."""
        self.present.warnings.append(warning)
        if not self._writer.run.vary:
            self._writer.warned(warning)

    def _warn_if_possible(self, warning: RunWarning) -> None:
        # If the disk is full, the run still holds the warning, and stores it with its end.
        with suppress(StoreError):
            self._writer.warned(warning)

    def _take(self, line: LabLine) -> None:
        match line:
            case Sample():
                sample = self.step.place(line)
                self._latest_t_s = max(self._latest_t_s, sample.t_s)
                if vary := self._writer.run.vary:
                    value = self.present.params[vary.param]
                    sample = sample.model_copy(update={"vary_value": value})
                self._writer.sampled(sample)
            case Otlp():
                self.telemetry.take(line)
            case Environment():
                self._take_facts(line.values)
            case LabWarning():
                self._take_warning(RunWarning(code=line.code, message=line.message))
            case LabError():
                self.step.lab_error = self.step.lab_error or line
            case Case():
                self.cases.append(line)
            case Summary():
                self._take_summary(line)

    def _take_facts(self, given: dict[str, Fact]) -> None:
        free = {k: v for k, v in given.items() if k not in self._own_facts}
        named = self.step.name_facts(free, self._earlier_facts)
        facts = {k: v for k, v in named.items() if k not in self._own_facts}
        if len(self.present.facts | facts) > MAX_FACTS:
            raise BadLine(f"environment: more than {MAX_FACTS} facts")
        self.describe(facts)

    def _take_warning(self, warning: RunWarning) -> None:
        if warning in self._writer.run.warnings or warning in self.present.warnings:
            return  # Each container finds the same things wrong with the host.
        if max(len(self._writer.run.warnings), len(self.present.warnings)) >= MAX_WARNINGS:
            raise BadLine(f"warning: more than {MAX_WARNINGS} warnings")
        self._warn(warning)

    def _take_summary(self, summary: Summary) -> None:
        if self.step.has_summary:
            raise BadLine("summary: a container writes only one")
        self.present.add_summary(summary)
        self.step.has_summary = True
