"""The bounds on connections, over real sockets, made small enough to reach."""

import asyncio
import socket
from contextlib import asynccontextmanager

import uvicorn

from ringside.api import connections

REQUEST = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


@asynccontextmanager
async def serving(finish: asyncio.Event, gone: asyncio.Event | None = None):
    """Yields a way to connect to a server whose answers stay open until `finish`."""

    async def app(_scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": []})
        if gone:
            while (await receive())["type"] != "http.disconnect":
                pass
            gone.set()
        await finish.wait()
        await send({"type": "http.response.body", "body": b"finished"})

    async def connect(sent: bytes):
        reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=dial(sent)))
        writers.append(writer)
        return reader, writer

    def dial(sent: bytes) -> int:
        # The bytes are there before the server accepts, so no time limit can come between.
        client = socket.create_connection(listener.getsockname())
        client.sendall(sent)
        return client.detach()

    config = uvicorn.Config(
        app,
        http=connections.BoundedProtocol,
        lifespan="off",
        ws="none",
        log_config=None,
        timeout_keep_alive=3600,
    )
    server, writers = uvicorn.Server(config), []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            async with asyncio.timeout(45):
                yield connect
        finally:
            finish.set()
            for writer in writers:
                writer.close()
            server.should_exit = True
            await task


def test_a_request_that_never_comes_is_dropped_and_a_long_answer_is_not(monkeypatch):
    monkeypatch.setattr(connections, "HEAD_TIMEOUT_S", 0.3)

    async def scenario():
        finish = asyncio.Event()
        async with serving(finish) as connect:
            stream, writer = await connect(REQUEST)
            await stream.readuntil(b"\r\n\r\n")
            for sent in (b"", REQUEST[:-2]):
                slow, _ = await connect(sent)
                assert await slow.read() == b""
            finish.set()
            assert b"finished" in await stream.readuntil(b"0\r\n\r\n")
            writer.write(REQUEST[:-2])
            assert await stream.read() == b""

    asyncio.run(scenario())


def test_one_connection_too_many_is_told_when_to_retry(monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)

    async def scenario():
        finish = asyncio.Event()
        async with serving(finish) as connect:
            first, _ = await connect(REQUEST)
            assert b" 200 " in await first.readline()
            second, _ = await connect(REQUEST)
            answer = await second.read()
            assert answer.startswith(b"HTTP/1.1 503 ")
            assert b"Retry-After: 5" in answer
            finish.set()
            await first.readuntil(b"finished")

    asyncio.run(scenario())


def test_endless_headers_and_endless_pipelining_are_refused(monkeypatch):
    monkeypatch.setattr(connections, "MAX_HEAD_BYTES", 1024)

    async def scenario():
        async with serving(asyncio.Event()) as connect:
            for sent in (REQUEST[:-2] + b"Long: " + b"x" * 1024, REQUEST * 20):
                reader, _ = await connect(sent)
                assert (await reader.read()).startswith(b"HTTP/1.1 400 ")

    asyncio.run(scenario())


def test_a_stream_with_a_request_behind_it_learns_that_its_client_has_gone():
    async def scenario():
        gone = asyncio.Event()
        async with serving(asyncio.Event(), gone) as connect:
            reader, writer = await connect(REQUEST * 2)
            assert b" 200 " in await reader.readline()
            writer.close()
            await gone.wait()

    asyncio.run(scenario())
