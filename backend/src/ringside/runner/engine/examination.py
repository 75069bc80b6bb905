"""What an engine's hardened containers really get, found by running the probe in them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from ringside.catalogue.allowlists import BPF_SWITCHED_OFF
from ringside.catalogue.manifest import Manifest
from ringside.config.settings import Settings
from ringside.errors import clip
from ringside.runner.base import EngineFailure, Host, RunnerFault
from ringside.runner.engine.companions import absent_rows
from ringside.runner.engine.facts import EngineFacts
from ringside.runner.engine.hardening import Sandbox, why_no_bpf
from ringside.runner.engine.runner import ContainerRunner
from ringside.runner.probe import answer_in, probe_job, run_probe
from ringside.runner.slots import Slot

# The controllers that the probe looks for in its own cgroup.
VERIFIED = frozenset({"memory", "pids", "cpuset"})
MAX_PROBLEM_CHARS = 400


async def examine_sandbox(
    sandbox: Sandbox,
    settings: Settings,
    slot: Slot,
    labs: Iterable[Manifest],
    passed_over: list[EngineFailure],
) -> Host:
    """Raises RunnerFault if the engine cannot run the probe."""
    job = probe_job(slot, "--limits")
    answer = answer_in(await run_probe(ContainerRunner(sandbox), job))
    facts = as_applied(sandbox.facts, answer.limits)
    runner = ContainerRunner(replace(sandbox, facts=facts))
    bpf_problem = why_no_bpf(sandbox) if settings.enable_bpf else BPF_SWITCHED_OFF
    lab_probes = {
        lab.id: await _probe_lab(runner, slot, lab)
        for lab in labs
        if lab.requires.probe and not (bpf_problem and "CAP_BPF" in lab.allows.capabilities)
    }
    mode = "rootless" if facts.rootless else "as root"
    return Host(
        runner=runner,
        description=f"{sandbox.engine.title} {facts.version}, {mode}, on {facts.storage_driver}",
        kernel=facts.kernel,
        io_uring_problem=answer.io_uring_problem,
        warnings=runner.conditions(job).warnings,
        passed_over=passed_over,
        bpf_problem=bpf_problem,
        kernel_lacks=answer.lacks,
        lab_probes=lab_probes,
        absent_rows=partial(absent_rows, runner.sandbox),
        ping=partial(sandbox.engine.call, "image", "inspect", sandbox.image_id),
    )


def as_applied(facts: EngineFacts, seen: list[str] | None) -> EngineFacts:
    """An engine may accept a limit and drop it, with at most a warning."""
    if seen is None:
        return facts
    ignored = (facts.controllers & VERIFIED).difference(seen)
    return replace(facts, controllers=facts.controllers - ignored, ignored_controllers=ignored)


async def _probe_lab(runner: ContainerRunner, slot: Slot, lab: Manifest) -> str | None:
    job = replace(probe_job(slot, "--lab", lab.id), limits=lab.limits, allows=lab.allows)
    try:
        problem = answer_in(await run_probe(runner, job)).lab_problem
    except RunnerFault as fault:
        return f"This lab's container does not start here: {str(fault).rstrip('.')}."
    return problem and clip(" ".join(problem.split()), MAX_PROBLEM_CHARS)
