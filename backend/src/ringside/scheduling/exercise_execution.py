"""A run of a reader's code: a container that compiles it, one that checks it, one that races it."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from ringside.catalogue.exercises import RACE, RIVALS, Exercise
from ringside.catalogue.manifest import Container, Manifest
from ringside.classroom.reader_code import why_not_a_class
from ringside.output.lines import Summary
from ringside.runner.base import Exit, Job, RunnerFault
from ringside.runner.compiler import Compilation, compile_job
from ringside.runner.slots import Slot
from ringside.runs import Check, Outcome, failure
from ringside.scheduling.execution import Execution
from ringside.scheduling.readiness import Readiness
from ringside.storage.sources import Sources
from ringside.storage.writer import RunWriter
from ringside.telemetry.forwarder import Forwarder

type Stage = Literal["compile", "check", "race"]

QUIET_WAIT_S = 1
PREPARING = "The compiler's container is being set up, which happens once."


class ExerciseExecution(Execution):
    """Whatever the compiler or the program prints may quote the source, so it stays off the run."""

    def __init__(
        self, writer: RunWriter, lab: Manifest, exercise: Exercise, source: str, is_students: bool
    ) -> None:
        super().__init__(writer, lab)
        self.source: str = source
        self._exercise = exercise
        self._is_students = is_students
        self._races = writer.run.params["action"] == "race"
        self._stage: Stage = "check"
        self._compiler_image = ""
        self._compilation = Compilation()
        self._check: Check | None = None

    async def perform(
        self,
        readiness: Readiness,
        slot: Slot,
        grace_s: float,
        forwarder: Callable[[], Forwarder | None],
    ) -> Outcome:
        outcome = await super().perform(readiness, slot, grace_s, lambda: None)
        printed = [
            line.removeprefix("checked: ").removeprefix("yours: ")
            for line in self._recorder.output.diagnostics
        ]
        sources = Sources(self.writer.journal.store)
        sources.keep_output(self.run.id, self._compilation.text, "\n".join(printed))
        error = outcome.error and outcome.error.model_copy(update={"diagnostics": []})
        return replace(outcome, error=error, check=self._check)

    def stdout(self, chunk: bytes) -> None:
        if self._stage == "compile":
            self._compilation.stdout(chunk)
        else:
            super().stdout(chunk)

    def stderr(self, chunk: bytes) -> None:
        if self._stage == "compile":
            self._compilation.stderr(chunk)
        else:
            super().stderr(chunk)

    async def _run_containers(self, slot: Slot, done: float, share: float) -> Outcome | None:
        if outcome := await self._prepare_compiler():
            return outcome
        stages: list[Stage] = ["compile", "check", "race"]
        for stage in stages if self._races else stages[:-1]:
            self._stage = stage
            self._recorder.begin_container(None, done, share, 0)
            if outcome := await self._run_through_outages(slot):
                return outcome
        return None

    async def _prepare_compiler(self) -> Outcome | None:
        assert self._readiness.host
        # After a restart or an outage, the host may not be as it was when the code was accepted.
        if self._is_students and (reason := why_not_a_class(self._readiness.host.warnings)):
            return failure("unsupported_host", "no_limits", reason)
        self._deadline.pause()
        preparing = asyncio.ensure_future(self._readiness.host.compiler_image())
        if not (await asyncio.wait([preparing], timeout=QUIET_WAIT_S))[0]:
            self.waiting(PREPARING)
        try:
            self._compiler_image = await self._unless_stopped(preparing) or ""
        except RunnerFault as fault:
            return failure("internal", fault.code, str(fault))
        self._deadline.resume()
        return self._stopped_as

    async def _run_container(self, job: Job) -> Outcome | None:
        if self._stage == "compile":
            self._compilation = Compilation()  # An earlier try may have met an outage.
        return await super()._run_container(job)

    def _job(self, container: Container | None, slot: Slot) -> Job:
        left_s, program = self._deadline.left_s, self._compilation.program
        if self._stage == "compile":
            job = compile_job(self.run.id, self.source.encode(), self._compiler_image, slot, left_s)
            return replace(job, serial=self._serial)
        if self._stage == "check":
            arguments = ["check", *self._exercise.case_options]
        else:
            settings = [f"--set={name}={value}" for name, value in RACE.items()]
            arguments = ["compare", *RIVALS, *settings, f"--cpus={slot.cpu_list}"]
        return Job(
            self.run.id,
            [*arguments, f"--program-bytes={len(program)}", "--lifeline"],
            self.lab.limits,
            slot,
            left_s,
            container=self._stage,
            allows=self.lab.allows,
            serial=self._serial,
            input=program,
        )

    def _judge(self, ending: Exit, job: Job) -> Outcome | None:
        if self._stage == "compile":
            problem = self._compilation.problem(ending)
            return failure("lab_failed", "compile_failed", problem) if problem else None
        if ending.out_of_memory:
            message = f"The server ran out of its {job.limits.memory_mib} MiB of memory."
            return failure("lab_failed", "out_of_memory", message)
        if self._stage == "race":
            return super()._judge(ending, job)
        cases = self._recorder.cases
        self._check = Check(passed=ending.code == 0 and bool(cases), cases=cases)
        if cases and (fault := cases[-1].fault):
            return failure("lab_failed", "check_failed", f"{fault.says} {fault.evidence}")
        if not self._check.passed:
            return super()._judge(ending, job)
        if not self._races:
            rows = [{"name": case.id, "does": case.does} for case in cases]
            self._recorder.present.add_summary(Summary(rows=rows))
        return None

    def _timed_out(self) -> Outcome:
        message = f"It was stopped at its deadline of {self._allowed_s:.0f} s."
        return failure("timeout", "deadline", message)
