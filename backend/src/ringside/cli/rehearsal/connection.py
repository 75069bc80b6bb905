"""One student's HTTP connection, with each request's latency as the kernel saw it.

It uses aiohttp and not httpx, which takes long enough over a request to spread out a burst.
"""

import json
import os
import resource
import socket
import struct
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp

from ringside.errors import StartError, clip

REQUEST_TIMEOUT_S = 30
# Servers close an idle connection, uvicorn after 5 s. A request must not cross that on the wire.
MAX_IDLE_S = 1
SPARE_FILES = 100
# `tcpi_last_data_sent` and `tcpi_last_data_recv` of `struct tcp_info`, in milliseconds ago.
LAST_DATA = struct.Struct("44xI4xI")


class TransportError(Exception):
    """The connection failed, or what came over it was not the API's."""


@dataclass(frozen=True)
class Answer:
    """An HTTP response. That of a stream has no body: it comes through `Connection.chunks`."""

    status: int
    headers: Mapping[str, str]
    latency_s: float
    body: bytes = b""

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError:
            raise TransportError(f"the answer, a {self.status}, was not JSON") from None


def allow_connections(count: int) -> None:
    """Raises this process's limit on open files, which is often 1024, as far as they need."""
    needed = count + SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and hard < needed:
        raise StartError(
            f"{count} connections need {needed} open files, and the limit is {hard}: "
            "raise it (`ulimit -Hn`), or rehearse with fewer students."
        )
    if soft != resource.RLIM_INFINITY and soft < needed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))


class Connection:
    """One connection to the API, kept open between requests as a browser's is."""

    def __init__(self, api_url: str, token: str | None = None) -> None:
        self.token = token
        self._api_url = api_url
        connector = aiohttp.TCPConnector(keepalive_timeout=MAX_IDLE_S, socket_factory=self._open)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())

    async def request(self, method: str, path: str, body: object = None) -> Answer:
        with _translating():
            await self._send(method, path, {}, body, REQUEST_TIMEOUT_S)
            return await self._whole()

    async def open_stream(self, path: str, headers: Mapping[str, str]) -> Answer:
        """After a 200, read `chunks`. Any other answer comes whole."""
        with _translating():
            await self._send("GET", path, {"Accept": "text/event-stream", **headers})
            return self._answer() if self._response.status == 200 else await self._whole()

    async def chunks(self) -> AsyncIterator[bytes]:
        with _translating():
            async for chunk in self._response.content.iter_any():
                yield chunk

    async def aclose(self) -> None:
        await self._session.close()

    def _open(self, address: aiohttp.AddrInfoType) -> socket.socket:
        self._socket = socket.socket(*address[:3])
        return self._socket

    async def _send(
        self,
        method: str,
        path: str,
        headers: dict[str, str],
        body: object = None,
        timeout_s: float | None = None,
    ) -> None:
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        self._began_s = time.monotonic()
        self._response = await self._session.request(
            method,
            self._api_url + path,
            headers=headers,
            json=body,
            timeout=aiohttp.ClientTimeout(timeout_s),
            allow_redirects=False,
        )

    async def _whole(self) -> Answer:
        return self._answer(await self._response.read())

    def _answer(self, body: bytes = b"") -> Answer:
        return Answer(self._response.status, self._response.headers, self._latency_s(), body)

    def _latency_s(self) -> float:
        """From the last byte sent to the last received, in the kernel's ticks of 1 to 10 ms.

        This process serves every student, so its own clock would add their work to the API's
        delay. That clock is all there is once the other end has closed the socket.
        """
        if self._socket.fileno() < 0:
            return time.monotonic() - self._began_s
        info = self._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, LAST_DATA.size)
        sent_ms, received_ms = LAST_DATA.unpack(info)
        return float(max(sent_ms - received_ms, 0) / 1000)


@contextmanager
def _translating() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise TransportError(f"no answer came within {REQUEST_TIMEOUT_S} s") from None
    except (aiohttp.ServerDisconnectedError, aiohttp.ClientPayloadError):
        raise TransportError("the other end closed it") from None
    except aiohttp.ClientError as error:
        raise TransportError(_reason(getattr(error, "os_error", error))) from None


def _reason(error: Exception) -> str:
    # asyncio words a failed connect as "Connect call failed", and leaves out why.
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return clip(str(error), 200) or type(error).__name__
