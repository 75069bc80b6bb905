"""The load generator against servers that misbehave. A failure must never count as a request."""

import itertools
import json
import socket
import subprocess
import threading
import time

import pytest

from bench import lab
from harness import connect, false_server, read

SIZE = 64
HTTP2_PREFACE_BYTES = 24
HTTP2_DATA = 0


def load(port, **options):
    options = {"conns": 1, "duration_s": 20, "warmup_s": 0, "timeout_s": 10} | options
    command = lab.load_command(port, variant="sanitize", **options)
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert done.stderr == ""
    row = json.loads(done.stdout)
    assert done.returncode == (1 if row["errors"] else 0)
    return row


def echo_ten_then(misbehave):
    def handle(client):
        for _ in range(10):
            last = read(client, SIZE)
            client.sendall(last)
        client.sendall(misbehave(read(client, SIZE), last))
        client.shutdown(socket.SHUT_WR)

    return handle


def flip_last(data):
    return data[:-1] + bytes([data[-1] ^ 1])


@pytest.mark.parametrize(
    "misbehave",
    [
        pytest.param(lambda request, _: flip_last(request), id="one bit flipped"),
        pytest.param(lambda _, last: last, id="the echo before, again"),
        pytest.param(lambda request, _: request[:-1], id="cut short"),
        pytest.param(lambda *_: b"", id="closed"),
    ],
)
def test_a_bad_echo_is_an_error_and_not_a_request(misbehave):
    with false_server(echo_ten_then(misbehave)) as port:
        row = load(port)
    assert (row["requests"], row["errors"]) == (10, 1)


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


def tampering_proxy(port, to_server=bytes, to_client=bytes):
    """Passes HTTP/2 on, with each DATA frame's payload put through a function."""

    def pump(source, sink, change):
        try:
            while len(head := read(source, 9)) == 9:
                payload = read(source, int.from_bytes(head[:3], "big"))
                sink.sendall(
                    head + (change(payload) if payload and head[3] == HTTP2_DATA else payload)
                )
            sink.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass

    def handle(client):
        with connect(port) as server:
            server.sendall(read(client, HTTP2_PREFACE_BYTES))
            threading.Thread(target=pump, args=[server, client, to_client], daemon=True).start()
            pump(client, server, to_server)

    return false_server(handle)


@pytest.mark.parametrize(
    ("tampering", "intact"),
    [
        pytest.param({}, True, id="untouched"),
        pytest.param({"to_client": flip_last}, False, id="one bit flipped"),
        pytest.param(
            {"to_server": lambda call: call[:5] + b"\xff" * (len(call) - 5)},
            False,
            id="error status",
        ),
    ],
)
def test_a_grpc_call_counts_only_if_it_comes_back_intact(tampering, intact):
    with lab.serving("--server=grpc") as server, tampering_proxy(server.port, **tampering) as port:
        row = load(port, protocol="grpc", conns=4, duration_s=0.2)
    assert (row["requests"] > 0, row["errors"] == 0) == (intact, intact)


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
