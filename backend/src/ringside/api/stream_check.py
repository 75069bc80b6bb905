"""A short event stream that starts no run, by which `doctor` finds a proxy that buffers."""

import asyncio
from collections.abc import AsyncGenerator

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from ringside.api.event_stream import EventStream
from ringside.api.routers import new_router
from ringside.api.sender import sender_of
from ringside.config.settings import Settings

PATH = "/stream-check"
# A proxy that buffers passes `first` on only with `last`, this much later.
HOLD_S = 5


class Arrival(BaseModel):
    """How the request reached the backend."""

    forwarded: bool
    trusted: bool
    peer: str | None


def build_stream_check(settings: Settings) -> APIRouter:
    router = new_router(documented=False)

    @router.get(PATH)
    async def stream_check(request: Request) -> Response:
        forwarded = "x-forwarded-for" in request.headers
        trusted = sender_of(request.scope, settings).proxied
        # A trusted proxy's address is nobody else's business.
        peer = request.client.host if request.client and not trusted else None
        arrival = Arrival(forwarded=forwarded, trusted=trusted, peer=peer)

        async def events() -> AsyncGenerator[bytes]:
            yield f"event: first\ndata: {arrival.model_dump_json()}\n\n".encode()
            await asyncio.sleep(HOLD_S)
            yield b"event: last\ndata: {}\n\n"

        return EventStream(events())

    return router
