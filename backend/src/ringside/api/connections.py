"""Bounds on connections: how many, how slow and how idle."""

import asyncio
import resource
import socket

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

MAX_CONNECTIONS = 8192
# Fewer than this earns a warning.
LARGE_CLASS_CONNECTIONS = 3000
# A connection that is being sent a file holds two descriptors. The rest are for runs and the store.
WANTED_FILES = 2 * MAX_CONNECTIONS + 4096
MAX_HEAD_BYTES = 64 * 1024
MAX_PIPELINED = 8
# From connecting, or from the first byte of a later request, to the end of its headers.
HEAD_TIMEOUT_S = 20.0
# Longer than a proxy keeps an idle connection, or a POST could meet one that is just closing.
IDLE_TIMEOUT_S = 75
# How long a peer may leave what was sent to it unacknowledged or unread.
STALL_TIMEOUT_S = 60

BUSY = (
    b"HTTP/1.1 503 Service Unavailable\r\n"
    b"Content-Type: application/json\r\nRetry-After: 5\r\nConnection: close\r\n\r\n"
    b'{"error":{"code":"too_many_connections","field":null,'
    b'"message":"This server has all the connections that it can hold. Try again shortly."}}'
)


def file_limit() -> int:
    """The open files that Ringside may have, once it has raised its soft limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    return WANTED_FILES if hard == resource.RLIM_INFINITY else max(soft, min(hard, WANTED_FILES))


def connection_limit() -> int:
    return min(MAX_CONNECTIONS, file_limit() * 3 // 4)


def raise_file_limit() -> None:
    """A lab's own limit comes from its manifest and the hard limit, and neither changes here."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (file_limit(), hard))


def drop_stalled_peers(listener: socket.socket) -> None:
    """Accepted sockets inherit this. Only Linux has it."""
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        listener.setsockopt(socket.IPPROTO_TCP, option, STALL_TIMEOUT_S * 1000)


class BoundedProtocol(HttpToolsProtocol):
    """Uvicorn's HTTP protocol, with bounds on connections and on the size and pace of headers.

    A class may be served with no proxy, and Uvicorn has no setting for the last two. This uses its
    internals, so tests/test_connections.py checks each bound after an upgrade.
    """

    _head_timer: asyncio.TimerHandle | None = None
    _turned_away = False
    # Received since the last whole head or piece of a body.
    _head_bytes = 0
    _unanswered: tuple[RequestResponseCycle, ...] = ()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._turned_away = len(self.connections) > connection_limit()
        if self._turned_away:
            # Closing before the request has been read would reset the answer away.
            transport.write(BUSY)
            transport.write_eof()
            self._head_timer = self.loop.call_later(1, transport.abort)
        else:
            self._watch_head()

    def data_received(self, data: bytes) -> None:
        if self._turned_away:
            self.transport.close()
            return
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")
        self._watch_head()

    def on_headers_complete(self) -> None:
        if len(self.pipeline) >= MAX_PIPELINED:
            raise OverflowError  # The parser stops, and Uvicorn answers 400.
        super().on_headers_complete()
        self._head_bytes = 0
        self._unanswered = (*(c for c in self._unanswered if not c.response_complete), self.cycle)

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._stop_timer()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        # Uvicorn tells only the last request, so a stream with another behind it would stay open.
        for cycle in self._unanswered:
            if not cycle.response_complete:
                cycle.disconnected = True
                cycle.message_event.set()
        super().connection_lost(exc)

    def _watch_head(self) -> None:
        if self.cycle is not None and not self.cycle.response_complete:
            self._stop_timer()
        elif self._head_timer is None:
            self._head_timer = self.loop.call_later(HEAD_TIMEOUT_S, self.transport.close)

    def _stop_timer(self) -> None:
        if self._head_timer is not None:
            self._head_timer.cancel()
            self._head_timer = None
