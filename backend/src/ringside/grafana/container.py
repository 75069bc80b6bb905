"""Fetches, starts and removes the LGTM container of `ringside start --grafana`."""

import asyncio
import dataclasses
import logging
import os
import secrets
import socket
import time
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from ringside.config.settings import Settings
from ringside.grafana.definition import LOOPBACK, Definition, Placement, create_flags
from ringside.installation import Installation
from ringside.runner.engine.client import Engine, EngineError, complaint_in, end_process
from ringside.runner.engine.hardening import Sandbox

log = logging.getLogger(__name__)

PULL_TIMEOUT_S = 3600
# On the vfs storage driver, creating a container copies the whole image.
CREATE_TIMEOUT_S = 600
READY_TIMEOUT_S = 180
READY_POLL_S = 1
REMOVAL_TIMEOUT_S = 30

# `read` returns when its pipe closes, so one path serves both a stop and the backend's death.
CLEANER = 'id=$1; shift; read -r _; "$@" stop "$id"; exec "$@" rm --force "$id"'
# pasta would copy the host's address, and Pyroscope exits unless it finds a private one.
PRIVATE_PASTA = "pasta:-a,10.0.2.100,-n,24,-g,10.0.2.2"


class GrafanaProblem(Exception):
    """Why there is no Grafana, and what to try. It reads as the end of a sentence."""


def place(settings: Settings, installation: Installation, port: int) -> Placement:
    grafana_port, otlp_port = _free_ports(port)
    return Placement(
        installation_id=installation.id,
        grafana_port=grafana_port,
        otlp_port=otlp_port,
        public_url=settings.grafana_url or f"http://{LOOPBACK}:{grafana_port}",
        retention_days=settings.grafana_retention_days,
        secrets=_keep_password(installation.data_dir / "grafana.env"),
    )


def _free_ports(wanted: int) -> tuple[int, int]:
    try:
        with (
            socket.create_server((LOOPBACK, wanted)) as grafana,
            socket.create_server((LOOPBACK, 0)) as otlp,
        ):
            return grafana.getsockname()[1], otlp.getsockname()[1]
    except OSError as error:
        raise GrafanaProblem(
            f"port {wanted} cannot be used ({os.strerror(error.errno or 0)}): "
            "choose another with --grafana-port"
        ) from None


def _keep_password(path: Path) -> Path:
    """Made once: Grafana takes the password only as it creates its database."""
    try:
        with open(path, "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if file.tell() == 0:
                file.write(f"GF_SECURITY_ADMIN_PASSWORD={secrets.token_hex(16)}\n")
    except OSError as error:
        raise GrafanaProblem(f"{path} cannot be written ({error.strerror}): repair that") from None
    return path


async def has_image(engine: Engine, image: str) -> bool:
    try:
        await engine.call("image", "inspect", "--format={{.Id}}", image)
    except EngineError:
        return False
    return True


async def pull(engine: Engine, image: str) -> None:
    # Podman has no default registry for a short name, unless it is told to read it as Docker does.
    source = f"docker://{image}" if engine.kind == "podman" else image
    try:
        await engine.call("pull", "--quiet", *engine.build_flags, source, timeout_s=PULL_TIMEOUT_S)
    except EngineError as error:
        raise GrafanaProblem(
            f"{image} could not be pulled ({error.complaint}): "
            "check the network, or name a mirror's copy with --grafana-image"
        ) from None


class Container:
    """The running LGTM container."""

    def __init__(self, engine: Engine, definition: Definition, container_id: str) -> None:
        self._engine = engine
        self._definition = definition
        self._id = container_id

    async def ready(self) -> None:
        give_up_at_s = time.monotonic() + READY_TIMEOUT_S
        while True:
            try:
                await self._engine.call("exec", self._id, *self._definition.health_command)
                return
            except EngineError as error:
                if not await self._is_running():
                    raise await self._stopped() from None
                if time.monotonic() > give_up_at_s:
                    raise GrafanaProblem(
                        f"it did not come up in {READY_TIMEOUT_S} s ({error.complaint}): "
                        "docs/grafana.md shows how to see its logs"
                    ) from None
            await asyncio.sleep(READY_POLL_S)

    async def ended(self) -> GrafanaProblem:
        """Waits for the container to stop, which it should not do by itself."""
        await self._output("wait", self._id)
        return await self._stopped()

    async def _is_running(self) -> bool:
        return bool(await self._engine.call("ps", "--quiet", f"--filter=id={self._id}"))

    async def _stopped(self) -> GrafanaProblem:
        last_words = complaint_in(await self._output("logs", "--tail=2", self._id))
        return GrafanaProblem(f"its container stopped ({last_words}): start Ringside again")

    async def _output(self, *arguments: str) -> bytes:
        """Both streams, whatever the exit code and however long it takes."""
        process = await self._engine.spawn(
            *self._engine.command,
            *arguments,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            return (await process.communicate())[0]
        finally:
            await end_process(process)


@asynccontextmanager
async def started(
    sandbox: Sandbox, definition: Definition, placement: Placement, toolchain: Path | None
) -> AsyncIterator[Container]:
    """The container is gone afterwards. Its volume stays."""
    engine, flags = sandbox.engine, create_flags(definition, placement)
    if engine.kind == "podman":
        # Podman's own limits may be above the host's, and then no container starts.
        flags += ["--http-proxy=false", "--ulimit=host"]
    if sandbox.facts.defaults_to_pasta:
        flags.append(f"--network={PRIVATE_PASTA}")
    elif toolchain and engine.own:
        # The toolchain lacks the firewall tools that a bridge needs.
        flags.append("--network=slirp4netns")
        helpers = {
            "PATH": os.pathsep.join([str(toolchain / "bin"), *os.get_exec_path()]),
            "CONTAINERS_HELPER_BINARY_DIR": str(toolchain / "libexec" / "podman"),
        }
        engine = dataclasses.replace(engine, environment={**engine.environment, **helpers})
    arguments = ["create", *flags, definition.image, *definition.command]
    # Shielded: a client that is cut short may still create the container, with nobody to own it.
    creation = asyncio.create_task(_create(engine, arguments))
    try:
        container_id, _ = await asyncio.shield(creation)
        await engine.call("start", container_id)
        yield Container(engine, definition, container_id)
    finally:
        await asyncio.wait([creation])
        if not creation.exception():
            await _dismiss(*creation.result())


async def _create(engine: Engine, arguments: list[str]) -> tuple[str, asyncio.subprocess.Process]:
    container_id = (await engine.call(*arguments, timeout_s=CREATE_TIMEOUT_S)).strip()
    # By id, so that a late cleaner cannot remove the next backend's container of the same name.
    cleaner = await engine.spawn(
        *("/bin/sh", "-c", CLEANER, "ringside-cleaner", container_id, *engine.command),
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
    )
    return container_id, cleaner


async def _dismiss(container_id: str, cleaner: asyncio.subprocess.Process) -> None:
    assert cleaner.stdin
    cleaner.stdin.close()
    try:
        await asyncio.wait_for(cleaner.wait(), REMOVAL_TIMEOUT_S)
    except TimeoutError:
        log.warning(
            "Grafana's container %s is slow to go: the next start removes it.", container_id[:12]
        )
        await end_process(cleaner)
