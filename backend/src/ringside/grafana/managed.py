"""Keeps Grafana beside a backend. The site and the labs never wait for it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ringside.config.settings import Settings
from ringside.errors import StartError
from ringside.grafana import container
from ringside.grafana.container import GrafanaProblem
from ringside.grafana.definition import LOOPBACK, Definition, load_definition
from ringside.installation import Installation
from ringside.runner.engine.client import Engine, EngineError
from ringside.runner.engine.runner import ContainerRunner
from ringside.service import SHUTDOWN_FLUSH_S, Service

log = logging.getLogger(__name__)

# A pull that fails does so at once, and then its failure is the only line.
QUIET_PULL_S = 10


@dataclass(frozen=True)
class GrafanaOptions:
    """What `--grafana` and its options ask for."""

    definition: Definition
    port: int


def grafana_options(settings: Settings, port: int, image: str | None) -> GrafanaOptions:
    if settings.otlp_endpoint:
        raise StartError(
            "--grafana brings its own collector, and RINGSIDE_OTLP_ENDPOINT names another: "
            "drop one of them."
        )
    definition = load_definition()
    return GrafanaOptions(definition.model_copy(update={"image": image or definition.image}), port)


@asynccontextmanager
async def managed_grafana(
    service: Service, installation: Installation, wanted: GrafanaOptions | None
) -> AsyncIterator[None]:
    if wanted is None:
        yield
        return
    # RINGSIDE_GRAFANA_URL may name its public address, where nothing answers yet.
    service.telemetry.grafana_url = None
    keeping = asyncio.create_task(_keep(service, installation, wanted))
    try:
        yield
    finally:
        await service.telemetry.flush(SHUTDOWN_FLUSH_S)
        keeping.cancel()
        await asyncio.wait([keeping])


async def _keep(service: Service, installation: Installation, wanted: GrafanaOptions) -> None:
    try:
        await _serve(service, installation, wanted)
    except GrafanaProblem as problem:
        log.warning("Labs run without Grafana, as %s.", problem)
    except EngineError as error:
        fix = "repair that, or use compose.yml"
        log.warning(
            "Labs run without Grafana, as the engine failed (%s): %s.", error.complaint, fix
        )
    except Exception:
        log.exception("Labs run without Grafana, as Ringside failed while it started it.")


async def _serve(service: Service, installation: Installation, wanted: GrafanaOptions) -> None:
    settings, telemetry = service.settings, service.telemetry
    # The first look at the host also removes a container that a crash left behind.
    await service.readiness.settled()
    host = service.readiness.host
    if settings.runner == "kubernetes":
        raise GrafanaProblem("--grafana needs Podman or Docker: use the one in deploy/kubernetes")
    if host is None or not isinstance(host.runner, ContainerRunner):
        raise GrafanaProblem("no container engine works here: run `ringside doctor`")
    sandbox = host.runner.sandbox
    await _fetch(sandbox.engine, wanted.definition.image)
    placement = container.place(settings, installation, wanted.port)
    if problem := sandbox.network_problem():
        raise GrafanaProblem(problem)
    async with container.started(
        sandbox, wanted.definition, placement, settings.toolchain_dir
    ) as lgtm:
        await lgtm.ready()
        telemetry.otlp_endpoint = f"http://{LOOPBACK}:{placement.otlp_port}"
        telemetry.grafana_url = placement.public_url
        log.info("Grafana is at %s/, and runs from now on link to it.", placement.public_url)
        try:
            raise await lgtm.ended()
        finally:
            telemetry.otlp_endpoint = telemetry.grafana_url = None


async def _fetch(engine: Engine, image: str) -> None:
    if await container.has_image(engine, image):
        return
    notice = asyncio.get_running_loop().call_later(
        QUIET_PULL_S, log.info, "Pulling %s. Until it is up, runs have no links to it.", image
    )
    try:
        await container.pull(engine, image)
    finally:
        notice.cancel()
