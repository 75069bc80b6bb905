"""The load generator against servers that misbehave. A failure must never count as a request."""

import itertools
import socket
import struct
import subprocess
import threading
import time

import pytest

from bench import lab
from harness import answering, false_server, flip_last, load, read

SIZE = 64


def echo_ten_then(misbehave):
    def handle(client):
        for _ in range(10):
            last = read(client, SIZE)
            client.sendall(last)
        client.sendall(misbehave(read(client, SIZE), last))
        client.shutdown(socket.SHUT_WR)

    return handle


CHANGED = "the answer differed from the request"
CLOSED = "the server closed the connection"


@pytest.mark.parametrize(
    ("misbehave", "cause"),
    [
        pytest.param(lambda request, _: flip_last(request), CHANGED, id="one bit flipped"),
        pytest.param(lambda _, last: last, CHANGED, id="the echo before, again"),
        pytest.param(lambda request, _: request[:-1], CLOSED, id="cut short"),
        pytest.param(lambda *_: b"", CLOSED, id="closed"),
    ],
)
def test_a_bad_echo_is_an_error_and_not_a_request(misbehave, cause):
    with false_server(echo_ten_then(misbehave)) as port:
        row = load(port)
    assert (row["requests"], row["errors_by_cause"]) == (10, {cause: 1})


def test_a_reset_in_the_warm_up_is_named_in_the_plain_output():
    def reset(client):
        read(client, SIZE)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()

    with false_server(reset) as port:
        command = [lab.program(), "load", f"--port={port}", "--conns=2", "--warmup-s=20"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert done.returncode == 1
    assert done.stdout.endswith("Errors: 2 because the server reset the connection.\n")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"HTTP/1.1 404 Not Found\r\n\r\n", "the answer had HTTP status 404"),
        (b"HTTP/1.0 200 OK\r\n\r\n", "the answer was not HTTP/1.1"),
        (b"HTTP/1.1 200 OK\r\n\r\n<html>", "the answer was not coro-http's greeting"),
        (b"x" * 9000, "the answer's head was too long"),
    ],
    ids=["404", "HTTP/1.0", "another page", "no end"],
)
def test_an_http_answer_that_is_not_the_greeting_is_named(answer, cause):
    with false_server(answering(answer)) as port:
        assert load(port, protocol="http")["errors_by_cause"] == {cause: 1}


def test_echoes_delivered_to_the_wrong_connection_are_errors():
    requests = {}
    both = threading.Barrier(2)

    def swap(client):
        requests[client] = read(client, SIZE)
        both.wait(30)
        client.sendall(next(data for peer, data in requests.items() if peer is not client))
        read(client, 1)

    with false_server(swap) as port:
        row = load(port, conns=2)
    assert (row["requests"], row["errors"]) == (0, 2)


def test_silence_gives_errors_and_no_latency():
    with false_server(lambda client: read(client, 1 << 30)) as port:
        row = load(port, conns=3, depth=2, duration_s=0.05, timeout_s=0.2)
    assert (row["requests"], row["errors"], row["p50_us"]) == (0, 6, None)
    assert row["notes"]["errors"] == "6 because no answer came in time."


def test_no_server_is_a_plain_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        command = lab.load_command(unused.getsockname()[1])
        done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Connection refused" in done.stderr


def stalling(at, seconds):
    def handle(client):
        for number in itertools.count():
            if not (request := read(client, SIZE)):
                return
            if number == at:
                time.sleep(seconds)
            client.sendall(request)

    return handle


def test_requests_in_flight_at_the_end_are_awaited_and_recorded():
    with false_server(stalling(at=0, seconds=0.3)) as port:
        row = load(port, depth=4, duration_s=0.1)
    assert (row["requests"], row["errors"]) == (4, 0)
    assert row["p50_us"] >= 299_000


def test_an_open_loop_charges_a_stall_to_every_request_that_was_due():
    with false_server(stalling(at=100, seconds=0.2)) as port:
        opened = load(port, rate_per_s=500, duration_s=1)
        closed = load(port, duration_s=1)
    assert (opened["requests"], opened["errors"]) == (500, 0)
    # A fifth of the schedule falls in the stall, and waits for what is left of it.
    assert opened["p95_us"] >= 145_000
    assert opened["p99_us"] >= 185_000
    # The closed loop stops sending, so it sees the same stall once and calls it an outlier.
    assert closed["max_us"] >= 199_000 > closed["p99_us"] * 2


@pytest.mark.parametrize("payload_bytes", [1, 127, 128, 16383, 16384, 65536])
@pytest.mark.parametrize(("name", "protocol"), [("grpc", "grpc"), ("uring", "tcp")])
def test_every_payload_size_is_echoed_with_pipelining(name, protocol, payload_bytes):
    with lab.serving(f"--server={name}", variant="sanitize") as server:
        row = load(
            server.port,
            protocol=protocol,
            conns=15,
            depth=16,
            payload_bytes=payload_bytes,
            duration_s=0.2,
        )
    assert row["errors"] == 0
    assert row["requests"] >= 15 * 16
    assert row.get("channels") == (3 if protocol == "grpc" else None)
