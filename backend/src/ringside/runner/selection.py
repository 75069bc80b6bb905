"""Finds an engine that really works: one that has built the image and run the probe in it."""

import logging
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ringside.catalogue.manifest import Manifest
from ringside.config.settings import Settings
from ringside.errors import HostProblem
from ringside.runner.base import EngineFailure, Host, RunnerFault
from ringside.runner.engine import rootless
from ringside.runner.engine.causes import NoEngine, fix_for
from ringside.runner.engine.client import Engine, EngineError
from ringside.runner.engine.examination import examine_sandbox
from ringside.runner.engine.facts import EngineFacts, read_facts
from ringside.runner.engine.hardening import FIRST_UID, Sandbox
from ringside.runner.engine.image import CompilerImage, Image, ensure_image, staged_image
from ringside.runner.engine.runner import remove_leftovers
from ringside.runner.engine.seccomp import Profiles
from ringside.runner.engine.service_engine import engine_behind
from ringside.runner.engine.toolchain_podman import toolchain_podman
from ringside.runner.slots import Slot, host_slots

log = logging.getLogger(__name__)

NO_EVENTS = "--events-backend=none"
NO_OVERLAY = re.compile(r"configure storage|graph driver|overlay mount|support overlay")


def slots_for(settings: Settings) -> list[Slot]:
    if settings.runner == "kubernetes":
        return [Slot(index, ()) for index in range(settings.kubernetes_slots)]
    return host_slots()


async def examine_host(
    settings: Settings,
    installation_id: str,
    slot: Slot,
    labs: Iterable[Manifest] = (),
    *,
    sweep: bool,
) -> Host:
    """Raises HostProblem, with the cause and the fix for each engine tried, if none works.

    Those of the `labs` that have a probe of their own are probed too.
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
    failures: list[EngineFailure] = []
    engines: Iterable[Engine] = (
        [await engine_behind(settings.engine_socket, settings.runner)]
        if settings.engine_socket
        else _candidates(settings, failures)
    )
    for engine in engines:
        try:
            _require_id_mapping(engine, slot)
            sandbox = await _prepare(engine, settings, installation_id, image, sweep)
            host = await examine_sandbox(sandbox, settings, slot, labs, failures)
            return _with_compiler(host, sandbox, settings)
        except RunnerFault as fault:
            failures.append(_failure_of(engine, fault, settings))
    raise NoEngine(failures) if failures else HostProblem(_nothing_installed(settings))


def _with_compiler(host: Host, sandbox: Sandbox, settings: Settings) -> Host:
    try:
        image = staged_image(settings.build_dir, sandbox.installation_id, "compiler")
    except HostProblem:
        problem = "The compiler has not been set up: start Ringside with `npm start`."
        return replace(host, code_problem=problem)
    return replace(host, code_problem=None, compiler_image=CompilerImage(sandbox.engine, image).id)


def _candidates(settings: Settings, failures: list[EngineFailure]) -> Iterator[Engine]:
    """The engines to try, in order. `failures` grows as they fail."""
    toolchain = settings.toolchain_dir
    podman = _host_program("podman", toolchain)
    docker = _host_program("docker", toolchain)
    if podman and settings.runner != "docker":
        yield Engine("podman", "Podman", podman)
    if docker and settings.runner != "podman":
        yield Engine("docker", "Docker", docker)
    wanted = settings.runner == "auto" or (settings.runner == "podman" and not podman)
    if wanted and toolchain and (toolchain / "bin/podman").exists():
        yield toolchain_podman(toolchain, settings.cache_dir)
        # Some file systems cannot hold an overlay. vfs works on any, by copying the image.
        if NO_OVERLAY.search(failures[-1].cause):
            yield toolchain_podman(toolchain, settings.cache_dir, driver="vfs")


def _host_program(name: str, toolchain: Path | None) -> str | None:
    """Looks on PATH, but not in the toolchain, whose Podman needs its own configuration."""
    folders = [
        os.path.abspath(folder)
        for folder in os.get_exec_path()
        if not (toolchain and Path(folder).resolve().is_relative_to(toolchain))
    ]
    return shutil.which(name, path=os.pathsep.join(folders))


def _require_id_mapping(engine: Engine, slot: Slot) -> None:
    maps_ids_here = engine.kind == "podman" and not engine.socket
    if maps_ids_here and (lack := rootless.id_mapping_problem(FIRST_UID + slot.index)):
        raise EngineError(engine, *lack)


async def _first_contact(engine: Engine) -> tuple[Engine, EngineFacts]:
    """Podman's events would go to Ringside's own journal, each with a run's whole id."""
    if engine.kind == "podman" and not engine.socket:
        quiet = replace(engine, global_flags=(NO_EVENTS,))
        try:
            return quiet, await read_facts(quiet)
        except EngineError as error:
            # A client of a remote service lacks the flag, and writes no events here.
            if "unknown flag" not in error.complaint:
                raise
    return engine, await read_facts(engine)


async def _prepare(
    engine: Engine, settings: Settings, installation_id: str, image: Image, sweep: bool
) -> Sandbox:
    engine, facts = await _first_contact(engine)
    if not facts.seccomp:
        raise EngineError(engine, "it cannot apply a seccomp profile", "install a build that can")
    if sweep and (count := await remove_leftovers(engine, installation_id)):
        log.info("Removed %d leftover container(s).", count)
    image_id = await ensure_image(engine, image, drop_outdated=sweep)
    profiles = Profiles(engine, settings.seccomp_profile, settings.data_dir / "seccomp")
    return Sandbox(engine, facts, installation_id, image_id, profiles, settings.allow_host_network)


def _nothing_installed(settings: Settings) -> str:
    if settings.runner == "docker":
        return (
            "RINGSIDE_RUNNER is docker, and there is no docker on PATH: install it, or unset that."
        )
    return "No Podman was found: start Ringside with `npm start`, which brings its own."


def _failure_of(engine: Engine, fault: RunnerFault, settings: Settings) -> EngineFailure:
    cause, fix = (
        (fault.complaint, fault.fix) if isinstance(fault, EngineError) else (str(fault), "")
    )
    host_has_podman = _host_program("podman", settings.toolchain_dir) is not None
    fix = fix or fix_for(engine, cause, host_has_podman=host_has_podman)
    if settings.runner != "auto" and not engine.socket and "RINGSIDE_RUNNER" not in fix:
        fix += ", or unset RINGSIDE_RUNNER to try the other engines"
    return EngineFailure(engine.title, cause, fix)
