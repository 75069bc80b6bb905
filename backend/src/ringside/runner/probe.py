"""Asks the lab, inside the hardened container, what works there."""

import asyncio
import secrets

from ringside.catalogue.manifest import Limits
from ringside.output.lines import LabLine, Probe
from ringside.output.reader import LabOutput
from ringside.runner.base import Job, Runner, RunnerFault
from ringside.runner.slots import Slot

PROBE_LIMITS = Limits(memory_mib=256, pids=64, nofile=256)
PROBE_DEADLINE_S = 30


class ProbeFailed(RunnerFault):
    """The probe gave no answer. The message is a clause for a longer one."""


def probe_job(slot: Slot, *options: str) -> Job:
    name = f"probe-{secrets.token_hex(8)}"
    return Job(name, ["probe", *options], PROBE_LIMITS, slot, PROBE_DEADLINE_S)


async def run_probe(runner: Runner, job: Job, start_s: float = 0) -> list[LabLine]:
    """Returns what it wrote, its answer included. `start_s` is the time that it may wait first."""
    lines: list[LabLine] = []
    output, timeout_s = LabOutput(lines.append), start_s + job.deadline_s
    try:
        ending = await asyncio.wait_for(runner.run(job, output, asyncio.Event()), timeout_s)
    except TimeoutError:
        raise ProbeFailed(f"the probe gave no answer in {timeout_s} s") from None
    output.finish()
    if any(isinstance(line, Probe) for line in lines):
        return lines
    last_words = output.diagnostics[-1] if output.diagnostics else "no output"
    raise ProbeFailed(f"the probe exited with code {ending.code}: {last_words}")


def answer_in(lines: list[LabLine]) -> Probe:
    return next(line for line in lines if isinstance(line, Probe))
