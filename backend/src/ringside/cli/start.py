"""`ringside start`: the site and the API on one port."""

import asyncio
import errno
import gc
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from ringside import logs
from ringside.api import connections
from ringside.api.app import build_app
from ringside.api.routers import API_PATH
from ringside.api.site import NOT_BUILT
from ringside.catalogue.allowlists import BPF_SWITCHED_OFF
from ringside.catalogue.loading import load_catalogue
from ringside.cli.exit_codes import ExitCode
from ringside.cli.exposure import describe_access, exposure_warnings, reader_code_problem
from ringside.cli.signals import finishes_first, stop_on_signals
from ringside.config.settings import Settings
from ringside.errors import StartError
from ringside.grafana.managed import GrafanaOptions, managed_grafana
from ringside.installation import Installation
from ringside.scheduling.lab_build import LabBuild, inherited_build
from ringside.service import Service, open_service

log = logging.getLogger(__name__)

BACKLOG = 2048
DRAIN_S = 2
LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Server(uvicorn.Server):
    """Uvicorn's server, fitted to Ringside's own start and stop."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to `start`, which ends the runs before it closes their streams."""
        yield


async def start(settings: Settings, grafana: GrafanaOptions | None = None) -> ExitCode:
    stop = stop_on_signals()
    connections.raise_file_limit()
    catalogue = load_catalogue(settings.labs_dir)
    installation = Installation(settings.data_dir)
    if not installation.try_lock():
        holder = installation.holder()
        who = f"Another Ringside (process {holder.pid})" if holder else "Another Ringside"
        raise StartError(f"{who} is using {settings.data_dir}: stop it, or set RINGSIDE_DATA_DIR.")
    with _listen(settings) as listener:
        url = _url(listener) + settings.base_path
        async with (
            inherited_build() as build,
            open_service(settings, catalogue, installation, resume=True, build=build) as service,
            managed_grafana(service, installation, grafana),
        ):
            server = _server(service)
            # What exists by now stays. Collections would walk all of it in the middle of a burst.
            gc.freeze()
            serving = asyncio.create_task(server.serve([listener]))
            installation.announce(url + API_PATH)
            greeting = logs.background(_greet(service, installation, url), "reporting on the host")
            inviting = logs.background(_invite(build, url), "following the build")
            await finishes_first(serving, stop)
            greeting.cancel()
            inviting.cancel()
            await service.shut_down()
            server.should_exit = True
            await serving
    return ExitCode.OK


def _server(service: Service) -> Server:
    config = uvicorn.Config(
        build_app(service),
        interface="asgi3",
        lifespan="off",
        http=connections.BoundedProtocol,
        ws="none",
        timeout_keep_alive=connections.IDLE_TIMEOUT_S,
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=DRAIN_S,
    )
    return Server(config)


def _listen(settings: Settings) -> socket.socket:
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartError(
                f"Port {port} is in use: stop what listens there, or set RINGSIDE_PORT."
            ) from None
        reason = str(error.strerror).partition(" (")[0]
        raise StartError(
            f"Cannot listen on {host}, port {port} ({reason}): "
            "check RINGSIDE_HOST and RINGSIDE_PORT."
        ) from None
    # Accepted sockets inherit this. Without it, a small event can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connections.drop_stalled_peers(listener)
    return listener


def _url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    address = LOOPBACK_FOR_WILDCARD.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


async def _invite(build: LabBuild | None, url: str) -> None:
    if build:
        await build.has_work.wait()
        log.info("Start reading at %s/ while the labs are built.", url)


async def _greet(service: Service, installation: Installation, url: str) -> None:
    """Prints the URL once the host has been examined, so that it means "ready"."""
    await service.readiness.settled()
    if host := service.readiness.host:
        for warning in host.warnings:
            log.warning("%s", warning.message)
        if problem := reader_code_problem(service.settings, host):
            log.warning("%s", problem)
    for reason in service.readiness.reasons():
        if reason != BPF_SWITCHED_OFF:
            log.warning("%s", reason)
    settings = service.settings
    if not settings.site_dir.is_dir():
        log.warning(NOT_BUILT)
    for text in [*exposure_warnings(settings), *service.course_file.warnings]:
        log.warning("%s", text)
    log.info("%s", describe_access(settings))
    if settings.public_url:
        log.info("Readers reach it at %s/", settings.public_url)
    if settings.log_format == "json":
        logs.event("ready", url=f"{url}/", mode=settings.class_mode)
    else:
        print(f"Ringside is at {url}/", flush=True)
        # Only for a reader at their own terminal. A hosted installation's output goes to a log.
        if settings.is_own_machine and settings.code_from != "off":
            link = f"{url}/exercises/#secret={installation.instructor_secret()}"
            print(f"To run your own code, open this once, and keep it private: {link}", flush=True)
