"""One student's HTTP connection.

A rehearsal shares its host's cores with the backend and the lab, so this is bare h11: it costs a
fraction of a full client, which would also spread out a burst that should come at once.
"""

import asyncio
import json
import os
import resource
import socket
import ssl
import struct
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import h11

from ringside.errors import StartError, clip

CHUNK_BYTES = 64 * 1024
REQUEST_TIMEOUT_S = 30
# Servers close an idle connection, uvicorn after 5 s. A request must not cross that on the wire.
MAX_IDLE_S = 1
SPARE_FILES = 100
# `struct tcp_info` as far as `tcpi_last_data_recv`, the milliseconds since data last arrived.
LAST_DATA_RECEIVED = struct.Struct("52xI")


class TransportError(Exception):
    """The connection failed, or what came over it was not the API's."""


class Address:
    """Where the API is. Its connections share one TLS context, which is slow to make."""

    def __init__(self, api_url: str) -> None:
        url = urlsplit(api_url)
        self.url = api_url
        self.tls = ssl.create_default_context() if url.scheme == "https" else None
        self.host = url.hostname
        self.port = url.port or (443 if self.tls else 80)
        self.authority = url.netloc
        self.path = url.path


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict[bytes, bytes]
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
    """Connects when it has to, and stays open between requests, as a browser's does."""

    def __init__(self, address: Address, token: str | None = None) -> None:
        self.token = token
        self._address = address
        self._http = h11.Connection(h11.CLIENT)
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._sent_at_s = 0.0
        self._arrived_at_s = 0.0

    async def request(self, method: str, path: str, body: object = None) -> Answer:
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT_S):
                await self._send(method, path, {}, body)
                return await self._whole(await self._head())
        except TimeoutError:
            self.close()
            raise TransportError(f"no answer came within {REQUEST_TIMEOUT_S} s") from None

    async def open_stream(self, path: str, headers: Mapping[str, str]) -> Answer:
        """After a 200, read `chunks`. Any other answer comes whole."""
        await self._send("GET", path, {"Accept": "text/event-stream", **headers}, None)
        head = await self._head()
        return head if head.status == 200 else await self._whole(head)

    async def chunks(self) -> AsyncIterator[bytes]:
        while isinstance(part := await self._next(), h11.Data):
            yield bytes(part.data)

    def close(self) -> None:
        if self._streams:
            self._streams[1].transport.abort()
            self._streams = None

    async def _send(self, method: str, path: str, extra: Mapping[str, str], body: object) -> None:
        headers = {"Host": self._address.authority, **extra}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        content = b"" if body is None else json.dumps(body).encode()
        if content:
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
        head = h11.Request(
            method=method, target=self._address.path + path, headers=[*headers.items()]
        )
        with self._translating():
            writer = await self._writer()
            parts = (head, h11.Data(content), h11.EndOfMessage())
            writer.write(b"".join(self._http.send(part) or b"" for part in parts))
        self._sent_at_s = time.monotonic()

    async def _writer(self) -> asyncio.StreamWriter:
        answered = self._http.states == {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}
        fresh = time.monotonic() - self._arrived_at_s < MAX_IDLE_S
        if self._streams and answered and fresh and not self._streams[0].at_eof():
            self._http.start_next_cycle()
        else:
            self.close()
            to = self._address
            self._streams = await asyncio.open_connection(to.host, to.port, ssl=to.tls)
            self._http = h11.Connection(h11.CLIENT)
        return self._streams[1]

    async def _head(self) -> Answer:
        while isinstance(head := await self._next(), h11.InformationalResponse):
            pass
        assert isinstance(head, h11.Response)
        return Answer(head.status_code, dict(head.headers), self._latency_s())

    async def _whole(self, head: Answer) -> Answer:
        body = b"".join([chunk async for chunk in self.chunks()])
        return Answer(head.status, head.headers, self._latency_s(), body)

    async def _next(self) -> object:
        assert self._streams
        reader, writer = self._streams
        with self._translating():
            while (part := self._http.next_event()) is h11.NEED_DATA:
                data = await reader.read(CHUNK_BYTES)
                self._arrived_at_s = time.monotonic() - _unread_for_s(writer)
                self._http.receive_data(data)
        return part

    def _latency_s(self) -> float:
        return max(self._arrived_at_s - self._sent_at_s, 0)

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except (OSError, h11.RemoteProtocolError) as error:
            closed = self._http.trailing_data[1]
            self.close()
            raise TransportError("the other end closed it" if closed else _reason(error)) from None


def _unread_for_s(writer: asyncio.StreamWriter) -> float:
    """How long the newest data lay in the kernel: this process's delay, and not the API's.

    The kernel counts in ticks of 1 to 10 ms. A socket that has closed can no longer say.
    """
    if writer.is_closing():
        return 0
    info = writer.get_extra_info("socket").getsockopt(
        socket.IPPROTO_TCP, socket.TCP_INFO, LAST_DATA_RECEIVED.size
    )
    return float(LAST_DATA_RECEIVED.unpack(info)[0] / 1000)


def _reason(error: Exception) -> str:
    # asyncio words a failed connect as "Connect call failed", and leaves out why.
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return clip(str(error), 200) or type(error).__name__
