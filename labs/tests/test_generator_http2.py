"""The generator's gRPC client, against HTTP/2 servers other than our own."""

import contextlib
import shutil
import socket
import struct
import subprocess
import threading

import pytest

from bench import lab
from harness import answering, connect, eventually, false_server, flip_last, is_refused, load, read

HTTP2_PREFACE_BYTES = 24
HTTP2_DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY = 0, 1, 3, 4, 7
NO_ERROR, INTERNAL_ERROR, REFUSED_STREAM, ENHANCE_YOUR_CALM = 0, 2, 7, 11
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@pytest.fixture(scope="module")
def echo_port():
    with lab.serving("--server=grpc") as server:
        yield server.port


@contextlib.contextmanager
def nginx(folder, directives):
    if not NGINX:
        pytest.skip("nginx is not installed")
    # Bound and not listening, so that nginx may take the port and nobody else is given it.
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(
            f"""daemon off; master_process off; pid pid; error_log log; events {{}}
            http {{ access_log off; {"".join(f"{kind}_temp_path .;" for kind in kinds)}
              server {{ listen 127.0.0.1:{port} http2; {directives} }} }}"""
        )
        with subprocess.Popen([NGINX, "-p", folder, "-e", "log", "-c", "nginx.conf"]) as process:
            try:
                eventually(lambda: not is_refused(port))
                yield port
            finally:
                process.terminate()


@pytest.mark.parametrize("pace", [{}, {"rate_per_s": 200}], ids=["closed", "open"])
@pytest.mark.parametrize(
    "limit",
    [
        "keepalive_requests 100",
        "keepalive_requests 7",
        "keepalive_timeout 1ms",
        "http2_max_concurrent_streams 3",
    ],
)
def test_no_call_is_lost_to_a_proxys_limits(tmp_path, echo_port, limit, pace):
    directives = f"{limit}; location / {{ grpc_pass 127.0.0.1:{echo_port}; }}"
    with nginx(tmp_path, directives) as port:
        row = load(port, protocol="grpc", conns=16, duration_s=0.6, **pace)
    assert row.get("errors_by_cause") is None
    assert row["measured_s"] >= 0.6
    assert row["requests"] == 120 if pace else row["requests"] >= 16


def test_a_proxys_own_answer_is_named_by_its_status(tmp_path):
    with nginx(tmp_path, "return 503;") as port:
        row = load(port, protocol="grpc", duration_s=0.05)
    assert (row["requests"], *row["errors_by_cause"]) == (0, "the answer had HTTP status 503")


def frame(kind, stream=0, *words):
    payload = struct.pack(f">{len(words)}I", *words)
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, 0, stream) + payload


def resetting(code):
    def handle(client):
        read(client, HTTP2_PREFACE_BYTES)
        client.sendall(frame(SETTINGS))
        while len(head := read(client, 9)) == 9:
            read(client, int.from_bytes(head[:3], "big"))
            if head[3] == HEADERS:
                client.sendall(frame(RST_STREAM, int.from_bytes(head[5:], "big"), code))

    return handle


def going_away(code):
    return answering(frame(SETTINGS) + frame(GOAWAY, 0, 0, code))


@pytest.mark.parametrize(
    ("handle", "cause"),
    [
        (answering(b"HTTP/1.1 400 Bad Request\r\n\r\n"), "the server did not speak valid HTTP/2"),
        (going_away(ENHANCE_YOUR_CALM), "the server sent GOAWAY with ENHANCE_YOUR_CALM"),
        (going_away(NO_ERROR), "the server sent GOAWAY on every connection"),
        (resetting(INTERNAL_ERROR), "the stream was reset with INTERNAL_ERROR"),
        (resetting(REFUSED_STREAM), "the stream was reset with REFUSED_STREAM"),
    ],
    ids=["HTTP/1.1", "GOAWAY with an error", "GOAWAY always", "reset", "refused always"],
)
def test_a_server_that_takes_no_call_is_named_for_what_it_did(handle, cause):
    with false_server(handle) as port:
        row = load(port, protocol="grpc", conns=2, duration_s=0.1)
    assert (row["requests"], *row["errors_by_cause"]) == (0, cause)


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
    ("tampering", "causes"),
    [
        pytest.param({}, [], id="untouched"),
        pytest.param(
            {"to_client": flip_last}, ["the answer differed from the request"], id="one bit flipped"
        ),
        pytest.param(
            {"to_server": lambda call: call[:5] + b"\xff" * (len(call) - 5)},
            ["the call ended with UNIMPLEMENTED"],
            id="error status",
        ),
    ],
)
def test_a_grpc_call_counts_only_if_it_comes_back_intact(echo_port, tampering, causes):
    with tampering_proxy(echo_port, **tampering) as port:
        row = load(port, protocol="grpc", conns=4, duration_s=0.2)
    assert list(row.get("errors_by_cause", [])) == causes
    assert (row["requests"] > 0) == (not causes)
