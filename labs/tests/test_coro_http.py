"""The HTTP responder, against real clients. The sanitized build fails on any finding."""

import http.client
import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime

import pytest

from bench import http_tools, lab
from harness import TIMEOUT_S, connect, false_server, read

GREETING = b"Hello, world!\n"
GET = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"


def needs(program):
    return pytest.mark.skipif(not http_tools.find(program), reason=f"{program} is not installed")


@pytest.fixture(scope="module", params=["release", "sanitize"])
def port(request):
    with lab.serving("--server=coro-http", variant=request.param) as server:
        yield server.port


def statuses(replies):
    return [int(code) for code in re.findall(rb"HTTP/1\.1 (\d+) ", replies)]


@needs("ab")
def test_ab_keeps_a_thousand_connections_alive_with_no_failure(port):
    load = http_tools.ab(port, conns=1000, requests=20_000)
    assert (load.requests, load.kept_alive, load.failed, load.non_2xx) == (20_000, 20_000, 0, 0)


@needs("wrk")
def test_wrk_sees_no_failure(port):
    load = http_tools.wrk(port, conns=1000, duration_s=1)
    assert load.requests > 0
    assert (load.failed, load.non_2xx) == (0, 0)


def answering(reply):
    def handle(client):
        while client.recv(4096):
            client.sendall(reply)

    return false_server(handle)


@needs("ab")
@needs("wrk")
def test_both_clients_do_report_a_server_that_fails():
    reply = b"HTTP/1.1 500 No\r\nConnection: keep-alive\r\nContent-Length: 1\r\n\r\nx"
    with answering(reply) as failing:
        assert http_tools.ab(failing, conns=1, requests=5).non_2xx == 5
        assert http_tools.wrk(failing, conns=1, duration_s=1).non_2xx > 0


@pytest.mark.parametrize(
    "reply", [b"HTTP/1.1 404 No\r\n\r\n" + GREETING, b"HTTP/1.1 200 OK\r\n\r\n" + GREETING.upper()]
)
def test_our_generator_counts_only_a_200_with_the_greeting(reply):
    with answering(reply) as failing:
        command = lab.load_command(failing, "sanitize", protocol="http", conns=1, warmup_s=0)
        row = json.loads(subprocess.run(command, capture_output=True, timeout=TIMEOUT_S).stdout)
    assert (row["requests"], row["errors"]) == (0, 1)


def test_a_standard_client_reuses_its_connection_for_get_and_head(port):
    client = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_S)
    sockets = set()
    for method, body in (("GET", GREETING), ("HEAD", b""), ("GET", GREETING)):
        client.request(method, "/any/path")
        reply = client.getresponse()
        assert (reply.status, reply.read()) == (200, body)
        assert reply.headers["Content-Length"] == str(len(GREETING))
        assert parsedate_to_datetime(reply.headers["Date"]).tzname() == "UTC"
        sockets.add(client.sock)
    client.close()
    assert len(sockets) == 1
    assert None not in sockets


def test_pipelined_requests_cut_anywhere_are_each_answered_once(port):
    def write(client):
        for size, count in ((1, 20), (7, 20), (100_000, 20_000)):
            requests = GET * count
            for at in range(0, len(requests), size):
                client.sendall(requests[at : at + size])
        client.shutdown(socket.SHUT_WR)

    with connect(port) as client, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, client)
        replies = read(client, 1 << 30)
        writing.result()
    assert statuses(replies) == [200] * 20_040
    assert replies.count(GREETING) == 20_040


@pytest.mark.parametrize(
    ("last", "status"),
    [
        (b"GET / HTTP/1.0\r\n\r\n", 200),
        (b"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n", 200),
        (b"\x16\x03\x01\n", 400),
        (b"GET / HTTP/1.1\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\n", 405),
        (b"GET / HTTP/1.1\r\nContent-Length: 27\r\n\r\n", 413),
        pytest.param(b"GET /" + b"x" * 9000, 431, id="too long"),
        (b"GET / HTTP/2.0\r\n", 505),
    ],
)
def test_a_last_reply_arrives_whole_and_nothing_after_it_is_answered(port, last, status):
    with connect(port) as client:
        client.sendall(GET + last + GET * 100)
        replies = read(client, 1 << 30)
    assert statuses(replies) == [200, status]
    head, body = replies[replies.rindex(b"HTTP/1.1 %d " % status) :].split(b"\r\n\r\n")
    assert {b"Connection: close", b"Content-Length: %d" % len(body)} <= set(head.split(b"\r\n"))
