"""One run, from its slot to its outcome."""

import asyncio
import logging
import signal
from collections.abc import Callable

from ringside import checkout
from ringside.journal import Journal
from ringside.lab_lines import (
    BadLine,
    Environment,
    LabError,
    LabWarning,
    Sample,
    Shape,
    Summary,
    check_summary,
)
from ringside.lab_output import LabOutput, OutputLimit
from ringside.manifest import Manifest
from ringside.runner.base import Exit, Job, Runner, RunnerFault
from ringside.runs import Outcome, Run, RunWarning, failure
from ringside.slots import Slot
from ringside.store import StoreError

log = logging.getLogger(__name__)

# A run may take this many times its estimate, plus the grace in the settings.
DEADLINE_FACTOR = 2
MAX_WARNINGS = 50
MAX_FACTS = 100
EXIT_UNSUPPORTED_HOST = 3
EXIT_SIGNAL_BASE = 128

BUG = failure("internal", "bug", "Ringside failed on this run. Its log has the details.")


class Execution:
    def __init__(self, run: Run, lab: Manifest, journal: Journal) -> None:
        self.run = run
        self.lab = lab
        self.estimate_s = lab.seconds(run.params)
        self._journal = journal
        self._output = LabOutput(self._take)
        self._summary: Summary | None = None
        self._lab_error: LabError | None = None
        self._own_facts: frozenset[str] = frozenset()
        self._stop = asyncio.Event()
        self._stopped_as: Outcome | None = None

    @property
    def stopping(self) -> bool:
        return self._stopped_as is not None

    def stop(self, outcome: Outcome) -> None:
        """Ends the run early. The first reason given is the one that the reader sees."""
        self._stopped_as = self._stopped_as or outcome
        self._stop.set()

    async def perform(self, runner: Runner, slot: Slot, grace_s: float) -> Outcome:
        """Returns once the container is gone."""
        if self._stopped_as:
            return self._stopped_as
        job = self._job(slot, grace_s)
        self._begin(runner, job)
        message = (
            f"The lab was stopped at its deadline of {job.deadline_s:.0f} s. "
            "Try smaller values, or run it again when the host is less busy."
        )
        deadline = asyncio.get_running_loop().call_later(
            job.deadline_s, self.stop, failure("timeout", "deadline", message)
        )
        try:
            ending = await runner.run(job, self, self._stop)
            self._guarded(self._output.finish)
            outcome = self._stopped_as or self._judge(ending)
        except RunnerFault as fault:
            self._guarded(self._output.finish)
            outcome = self._stopped_as or failure("internal", "engine", str(fault))
        finally:
            deadline.cancel()
        if outcome.error is None:
            return outcome
        diagnostics = list(self._output.diagnostics)
        return Outcome(
            "failed", error=outcome.error.model_copy(update={"diagnostics": diagnostics})
        )

    def stdout(self, chunk: bytes) -> None:
        self._guarded(lambda: self._output.stdout(chunk))

    def stderr(self, chunk: bytes) -> None:
        self._guarded(lambda: self._output.stderr(chunk))

    def _job(self, slot: Slot, grace_s: float) -> Job:
        arguments = ["run", self.lab.id]
        for name, value in self.run.params.items():
            arguments += ["--set", f"{name}={value}"]
        arguments += ["--cpus", slot.cpu_list, "--lifeline"]
        deadline_s = DEADLINE_FACTOR * self.estimate_s + grace_s
        return Job(self.run.id, arguments, self.lab.limits, slot, deadline_s)

    def _begin(self, runner: Runner, job: Job) -> None:
        conditions = runner.conditions(job)
        self.run.environment = {"version": checkout.version(), **conditions.facts}
        self._own_facts = frozenset(self.run.environment)
        self._journal.started(self.run, self.estimate_s)
        for warning in conditions.warnings:
            self._journal.warned(self.run, warning)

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

    def _take(self, line: Shape) -> None:
        match line:
            case Sample():
                self._journal.sampled(self.run, line.model_dump())
            case Environment():
                facts = {k: v for k, v in line.values.items() if k not in self._own_facts}
                if len(self.run.environment | facts) > MAX_FACTS:
                    raise BadLine(f"environment: more than {MAX_FACTS} facts")
                self._journal.described(self.run, facts)
            case LabWarning():
                if len(self.run.warnings) >= MAX_WARNINGS:
                    raise BadLine(f"warning: more than {MAX_WARNINGS} warnings")
                self._journal.warned(self.run, RunWarning(code=line.code, message=line.message))
            case LabError():
                self._lab_error = self._lab_error or line
            case Summary():
                if self._summary:
                    raise BadLine("summary: a run has only one")
                check_summary(line, self.lab.columns)
                self._summary = line

    def _judge(self, ending: Exit) -> Outcome:
        # First, since the kernel may have killed only a child, which the lab then complains about.
        if ending.out_of_memory:
            message = (
                f"The lab ran out of its {self.lab.limits.memory_mib} MiB of memory. "
                "Try smaller values."
            )
            return failure("lab_failed", "out_of_memory", message)
        if self._lab_error:
            return failure(self._lab_error.kind, "reported", self._lab_error.message)
        if ending.code == EXIT_UNSUPPORTED_HOST:
            message = "This host cannot run the lab. Run `ringside doctor` to see why."
            return failure("unsupported_host", "exit_code", message)
        if ending.code - EXIT_SIGNAL_BASE in set(signal.Signals):
            name = signal.Signals(ending.code - EXIT_SIGNAL_BASE).name
            return failure("lab_failed", "signal", f"The lab was killed by {name}.")
        if ending.code != 0:
            return failure("lab_failed", "exit_code", f"The lab exited with code {ending.code}.")
        return self._judge_output()

    def _judge_output(self) -> Outcome:
        faults = self._output.faults
        if self._summary is None:
            detail = f" ({faults[-1]})" if faults else ""
            message = f"The lab ended without a valid summary{detail}."
            return failure("lab_failed", "bad_output", message)
        if faults:
            message = f"Some of the lab's output was malformed, and was left out ({faults[-1]})."
            self._journal.warned(self.run, RunWarning(code="bad_output", message=message))
        return Outcome("succeeded", self._summary.model_dump(include=set(Summary.model_fields)))
