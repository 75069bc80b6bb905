"""An engine that is reached through its service's socket, as it is from inside a container."""

import os
import shutil
from pathlib import Path

import httpx

from ringside.errors import HostProblem
from ringside.runner.engine.client import Engine

PING_TIMEOUT_S = 10
FIX = "start the engine's service, and set RINGSIDE_ENGINE_SOCKET to its socket"


async def engine_behind(socket: Path, runner: str) -> Engine:
    """Pairs the service with its own client.

    Podman also speaks Docker's API, but through that it takes no seccomp profile from Docker's
    client, and does not say which cgroup controllers it may use.
    """
    is_podman = "Libpod-API-Version" in (await _ping(socket)).headers
    name = "podman" if is_podman else "docker"
    if runner not in ("auto", name):
        raise HostProblem(
            f"RINGSIDE_RUNNER is {runner}, and {socket} is {name.title()}'s socket: unset that."
        )
    program = shutil.which(name)
    if not program:
        raise HostProblem(f"{socket} is {name.title()}'s socket: put its client, {name}, on PATH.")
    address = f"unix://{socket}"
    # A named connection or context would take precedence over the address.
    if is_podman:
        environment = {"CONTAINER_HOST": address, "CONTAINER_CONNECTION": ""}
        return Engine("podman", "Podman's service", program, environment, socket=socket)
    environment = {"DOCKER_HOST": address, "DOCKER_CONTEXT": ""}
    return Engine("docker", "Docker", program, environment, socket=socket)


async def _ping(socket: Path) -> httpx.Response:
    transport = httpx.AsyncHTTPTransport(uds=str(socket), verify=False)
    try:
        async with httpx.AsyncClient(transport=transport, timeout=PING_TIMEOUT_S) as client:
            response = await client.get("http://engine/_ping")
    except httpx.HTTPError as error:
        raise HostProblem(
            f"No engine answers at {socket} ({_why(socket, error)}): {FIX}."
        ) from None
    if not response.is_success or "API-Version" not in response.headers:
        raise HostProblem(f"What answers at {socket} is neither Docker nor Podman: {FIX}.")
    return response


def _why(socket: Path, error: httpx.HTTPError) -> str:
    if not os.path.exists(socket):
        return "there is no such file"
    if not socket.is_socket():
        return "it is not a socket"
    if not os.access(socket, os.W_OK):
        return "this user may not use it"
    if isinstance(error, httpx.TimeoutException):
        return f"nothing came in {PING_TIMEOUT_S} s"
    return "it refused the connection" if isinstance(error, httpx.ConnectError) else str(error)
