"""Where `ringside run` submits: to this installation's live backend, or to a service of its own."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

import httpx
from httpx_sse import EventSource

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import Manifest, Params
from ringside.catalogue.vary import Variation
from ringside.config.settings import Settings
from ringside.errors import Refusal, StartError
from ringside.installation import Installation
from ringside.runs import AcceptedRun, JsonObject, Run
from ringside.service import Service, open_service
from ringside.storage.callers import INSTRUCTOR

log = logging.getLogger(__name__)

RETRY_S = 0.25
REQUEST_TIMEOUT_S = 30
FLUSH_S = 10


@dataclass(frozen=True)
class Request:
    lab: Manifest
    params: Params
    vary: Variation | None


class Backend(Protocol):
    """What `ringside run` needs in order to submit, follow and cancel a run."""

    async def ready(self) -> None: ...

    async def submit(self, request: Request) -> AcceptedRun: ...

    def events(self, run_id: str) -> AsyncIterator[tuple[str, JsonObject]]: ...

    async def get(self, run_id: str) -> Run: ...

    async def cancel(self, run_id: str, token: str) -> Run: ...

    async def flush(self) -> None: ...


class OwnBackend:
    """A service in this process, for when no backend is running."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def ready(self) -> None:
        await self._service.readiness.settled()

    async def submit(self, request: Request) -> AcceptedRun:
        vary = (request.vary.param, request.vary.values) if request.vary else None
        return self._service.scheduler.submit(
            request.lab.id, request.params, fresh=False, caller=INSTRUCTOR, vary=vary
        )

    async def events(self, run_id: str) -> AsyncIterator[tuple[str, JsonObject]]:
        async for event in self._service.journal.follow(run_id):
            yield event.name, json.loads(event.json)

    async def get(self, run_id: str) -> Run:
        return self._service.scheduler.get(run_id)

    async def cancel(self, run_id: str, token: str) -> Run:
        await self._service.scheduler.cancel(run_id, token)
        return await self.get(run_id)

    async def flush(self) -> None:
        await self._service.telemetry.flush(FLUSH_S)


class LiveBackend:
    """The backend that is already running, over HTTP."""

    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client

    async def ready(self) -> None:
        while (await self._client.get("/health")).json().get("error", {}).get("code") == "starting":  # noqa: ASYNC110
            await asyncio.sleep(RETRY_S)

    async def submit(self, request: Request) -> AcceptedRun:
        vary = {"vary": request.vary.model_dump()} if request.vary else {}
        body = {"lab": request.lab.id, "params": request.params, **vary}
        response = await self._client.post("/runs", json=body)
        return AcceptedRun.model_validate_json(_accepted(response))

    async def events(self, run_id: str) -> AsyncIterator[tuple[str, JsonObject]]:
        async with self._client.stream("GET", f"/runs/{run_id}/events", timeout=None) as response:
            async for event in EventSource(response).aiter_sse():
                if event.data:
                    yield event.event, event.json()
                if event.event == "end":
                    return
        raise httpx.ReadError("it closed the stream before the run's end")

    async def get(self, run_id: str) -> Run:
        return Run.model_validate_json(_accepted(await self._client.get(f"/runs/{run_id}")))

    async def cancel(self, run_id: str, token: str) -> Run:
        response = await self._client.post(f"/runs/{run_id}/cancel", json={"cancel_token": token})
        return Run.model_validate_json(_accepted(response))

    async def flush(self) -> None:
        """The backend outlives this process, and sends the telemetry in its own time."""


def _accepted(response: httpx.Response) -> bytes:
    if response.is_success:
        return response.content
    error = response.json()["error"]
    raise Refusal(response.status_code, error["code"], error["message"], field=error["field"])


async def find_api(installation: Installation) -> str | None:
    """The live backend's URL, or None once this process holds the lock."""
    told = False
    while not installation.try_lock():
        holder = installation.holder()
        if holder and holder.api_url:
            return holder.api_url
        if holder and not told:
            log.info("Waiting for another Ringside (process %d).", holder.pid)
            told = True
        await asyncio.sleep(RETRY_S)
    return None


@asynccontextmanager
async def open_backend(
    settings: Settings, catalogue: Catalogue, installation: Installation, api_url: str | None
) -> AsyncIterator[Backend]:
    if api_url is None:
        # Runs that were left waiting belong to the site's readers, and to the next `start`.
        async with open_service(settings, catalogue, installation, resume=False) as service:
            yield OwnBackend(service)
        return
    # The backend is on this machine, so proxy settings do not apply.
    client = httpx.AsyncClient(base_url=api_url, timeout=REQUEST_TIMEOUT_S, trust_env=False)
    # Whoever can read the data folder runs the class.
    if secret := installation.instructor_secret():
        client.headers["Authorization"] = f"Bearer {secret}"
    try:
        async with client:
            yield LiveBackend(client)
    except httpx.TransportError as error:
        raise StartError(f"Lost the backend at {api_url} ({error}): start it again.") from None
