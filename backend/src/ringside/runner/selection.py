"""Finds an engine that really works: one that has built the image and run the probe in it."""

import logging
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ringside.allowances import BPF_SWITCHED_OFF
from ringside.errors import HostProblem
from ringside.runner import rootless
from ringside.runner.base import Host, RunnerFault
from ringside.runner.container import ContainerRunner, remove_leftovers
from ringside.runner.engine import Engine, EngineError
from ringside.runner.facts import read_facts
from ringside.runner.hardening import FIRST_UID, Sandbox, why_no_bpf
from ringside.runner.image import Image, ensure_image, staged_image
from ringside.runner.probe import io_uring_problem, probe_job, run_probe
from ringside.runner.seccomp import Profiles
from ringside.runner.service_engine import engine_behind
from ringside.runner.toolchain_podman import toolchain_podman
from ringside.settings import Settings
from ringside.slots import Slot, host_slots

log = logging.getLogger(__name__)

NO_OVERLAY = re.compile(r"configure storage|graph driver|overlay mount|support overlay")


def slots_for(settings: Settings) -> list[Slot]:
    if settings.runner == "kubernetes":
        return [Slot(index, ()) for index in range(settings.kubernetes_slots)]
    return host_slots()


async def examine_host(
    settings: Settings, installation_id: str, slot: Slot, *, sweep: bool
) -> Host:
    """Raises HostProblem, with the fix for the last engine tried, if none works.

    `sweep` removes the installation's containers and outdated images. It is for the holder of
    the lock, while no run is live.
    """
    if settings.runner == "kubernetes":
        # Its client library takes a second to import.
        from ringside.runner.kubernetes.cluster import examine_cluster

        return await examine_cluster(settings, installation_id, slot, sweep=sweep)
    if sys.platform != "linux":
        raise HostProblem("Labs need Linux: run Ringside in a Linux virtual machine.")
    image = staged_image(settings.build_dir, installation_id)
    problem = _nothing_installed(settings)
    passed_over: dict[str, str] = {}
    engines: Iterable[Engine] = (
        [await engine_behind(settings.engine_socket, settings.runner)]
        if settings.engine_socket
        else _candidates(settings, passed_over)
    )
    for engine in engines:
        maps_ids_here = engine.kind == "podman" and not engine.socket
        if maps_ids_here and (lack := rootless.id_mapping_problem(FIRST_UID + slot.index)):
            problem = lack
            passed_over[engine.title] = "it cannot map user ids"
            continue
        try:
            runner = await _prepare(engine, settings, installation_id, image, sweep)
            job = probe_job(slot)
            blocked = io_uring_problem(await run_probe(runner, job))
        except RunnerFault as fault:
            complaint = fault.complaint if isinstance(fault, EngineError) else str(fault)
            problem = _explain(engine, complaint)
            passed_over[engine.title] = complaint
            continue
        facts = runner.sandbox.facts
        mode = "rootless" if facts.rootless else "as root"
        return Host(
            runner=runner,
            description=f"{engine.title} {facts.version}, {mode}, on {facts.storage_driver}",
            kernel=facts.kernel,
            io_uring_problem=blocked,
            warnings=runner.conditions(job).warnings,
            passed_over=passed_over,
            bpf_problem=why_no_bpf(runner.sandbox) if settings.enable_bpf else BPF_SWITCHED_OFF,
        )
    raise HostProblem(problem)


def _candidates(settings: Settings, passed_over: dict[str, str]) -> Iterator[Engine]:
    """The engines to try, in order. `passed_over` grows as they fail."""
    toolchain = settings.toolchain_dir
    podman = _host_program("podman", toolchain)
    docker = _host_program("docker", toolchain)
    if podman and settings.runner != "docker":
        yield Engine("podman", "Podman", podman)
    if docker and settings.runner != "podman":
        yield Engine("docker", "Docker", docker)
    wanted = settings.runner == "auto" or (settings.runner == "podman" and not podman)
    if wanted and toolchain and (toolchain / "bin/podman").exists():
        own = toolchain_podman(toolchain, settings.cache_dir)
        yield own
        # Some file systems cannot hold an overlay. vfs works on any, by copying the image.
        if NO_OVERLAY.search(passed_over[own.title]):
            yield toolchain_podman(toolchain, settings.cache_dir, driver="vfs")


def _host_program(name: str, toolchain: Path | None) -> str | None:
    """Looks on PATH, but not in the toolchain, whose Podman needs its own configuration."""
    folders = [
        os.path.abspath(folder)
        for folder in os.get_exec_path()
        if not (toolchain and Path(folder).resolve().is_relative_to(toolchain))
    ]
    return shutil.which(name, path=os.pathsep.join(folders))


async def _prepare(
    engine: Engine, settings: Settings, installation_id: str, image: Image, sweep: bool
) -> ContainerRunner:
    facts = await read_facts(engine)
    if not facts.seccomp:
        raise RunnerFault("it cannot apply a seccomp profile")
    if sweep and (count := await remove_leftovers(engine, installation_id)):
        log.info("Removed %d leftover container(s).", count)
    image_id = await ensure_image(engine, image, drop_outdated=sweep)
    profiles = Profiles(engine, settings.seccomp_profile, settings.data_dir / "seccomp")
    return ContainerRunner(
        Sandbox(engine, facts, installation_id, image_id, profiles, settings.allow_host_network)
    )


def _nothing_installed(settings: Settings) -> str:
    if settings.runner == "docker":
        return (
            "RINGSIDE_RUNNER is docker, and there is no docker on PATH: install it, or unset that."
        )
    return "No Podman was found: start Ringside with `npm start`, which brings its own."


def _explain(engine: Engine, complaint: str) -> str:
    if engine.socket:
        fix = "repair that, or set RINGSIDE_ENGINE_SOCKET to another engine's socket"
    elif engine.kind == "docker":
        fix = "start its daemon and give this user access to it, or unset RINGSIDE_RUNNER"
    elif blocked := rootless.namespace_problem(complaint):
        return blocked
    else:
        fix = "repair that, or install Podman or Docker from your distribution"
    return f"{engine.title} cannot run containers here ({complaint}): {fix}."
