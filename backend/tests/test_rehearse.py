"""`ringside rehearse`: what it reports, and that it leaves nothing behind."""

import asyncio
import json
import os
import signal
import socket
import time
from contextlib import aclosing
from urllib.parse import urlsplit

import pytest

from rig import trial
from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, join
from rig.relay import Relay
from rig.waiting import TIMEOUT_S, until
from ringside.cli.main import build_parser
from ringside.cli.rehearsal.connection import Connection, TransportError
from ringside.cli.rehearsal.report import Spread
from ringside.cli.rehearsal.transcript import Transcript


def lab_with(lab_id: str, *presets: dict) -> dict:
    return trial.manifest(
        id=lab_id,
        presets=[
            {"id": f"preset-{number}", "title": "A preset", "description": "", "params": params}
            for number, params in enumerate(presets, start=1)
        ],
    )


@pytest.fixture(scope="module")
def backend(scripted_instance, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rehearsal")
    labs = [lab_with("trial", {"samples": 5}, {"act": "fail"}), lab_with("wait", {"act": "hold"})]
    instance = scripted_instance.with_settings(
        data_dir=folder / "data",
        labs_dir=trial.write_catalogue(folder / "labs", *labs),
        class_code=CODE,
        deadline_grace_s=120,
        max_queued=1,
    )
    with InProcessBackend(instance) as backend:
        yield backend


@pytest.fixture
def instructor(backend):
    instructor = Instructor(backend)
    yield instructor
    instructor.clear()


@pytest.fixture
def proxy(backend):
    """A way to the backend on another port, and an instance whose public URL that is."""
    listener, url = socket.create_server(("127.0.0.1", 0)), urlsplit(backend.url)
    instance = backend.instance.with_settings(
        public_url=f"http://127.0.0.1:{listener.getsockname()[1]}"
    )
    with Relay(listener, lambda: socket.create_connection((url.hostname, url.port))) as on:
        yield on, instance


def hold_the_slot(instructor: Instructor) -> dict:
    run = instructor.submit(act="hold")
    instructor.backend.wait_for(run, "started")
    return run


def callers(instructor: Instructor) -> list[int]:
    return [run["callers"] for run in instructor.queue()]


def refusals_so_far(instructor: Instructor) -> bool:
    return 'status="429"' in instructor.get("/metrics").text


def test_a_class_gets_its_results_through_a_full_queue_and_a_cut_and_is_gone_afterwards(
    backend, instructor, proxy
):
    relay, instance = proxy
    join(backend, "Student 1")
    blocker = hold_the_slot(instructor)
    options = ["--students=21", "--own=1", "--presets=1", "--spread=1", "--public", "--json"]
    with instance.spawn("rehearse", *options) as process:
        until(lambda: callers(instructor) == [1, 20], "the class to share a run")
        until(lambda: refusals_so_far(instructor), "the last student to find the queue full")
        relay.cut()
        backend.cancel(blocker)
        report = json.loads(process.communicate(timeout=2 * TIMEOUT_S)[0])
    assert (process.returncode, report["results"], report["runs"]) == (0, 21, 2), report
    assert report["url"] == f"{instance.settings.public_url}/api/v1"
    assert report["refusals"].keys() == {"429 queue_full"}
    assert report["streams_cut"] > 0
    assert (report["events_lost"], report["events_repeated"]) == (0, 0)
    assert report["events"] > 21 * 5
    assert 0 < report["first_number_s"]["max"] <= report["result_s"]["max"]
    assert report["latency_ms_by_step"]["read"]["count"] == 21
    assert (instructor.names(), instructor.queue()) == (["Student 1"], [])


def test_a_student_with_no_result_is_explained_and_fails_the_rehearsal(backend, instructor):
    # Without the code, its students join on the instructor's word.
    result = backend.instance.with_settings(class_code="").ringside("rehearse", "--students=5")
    assert result.returncode == 1, result.stderr
    assert "3 of 5 students saw a result." in result.stdout
    assert "2 did not: The run failed. As asked." in result.stdout
    assert instructor.names() == []


def test_ctrl_c_withdraws_the_class_but_not_a_real_student_who_shares_its_run(backend, instructor):
    real = join(backend, "Student 1").post("/runs", lab="wait", params={"act": "hold"}).json()
    with backend.instance.spawn("rehearse", "--students=6", "--own=1", "--lab=wait") as process:
        until(lambda: callers(instructor) == [6, 1], "the clicks")
        os.killpg(process.pid, signal.SIGINT)
        report = process.communicate(timeout=TIMEOUT_S)[0]
    assert process.returncode == 130
    assert "6 did not: The rehearsal was stopped first." in report
    assert (instructor.line(), callers(instructor)) == ([real["id"]], [1])
    assert instructor.names() == ["Student 1"]


def test_a_public_url_of_another_installation_gets_no_class(backend, instructor, scripted):
    with InProcessBackend(scripted) as other:
        instance = backend.instance.with_settings(public_url=other.url)
        result = instance.ringside("rehearse", "--students=5", "--public")
    assert (result.returncode, result.stdout) == (4, "")
    assert "does not lead to this installation" in result.stderr
    assert instructor.names() == []


def test_it_needs_a_live_backend(scripted):
    result = scripted.ringside("rehearse", "--students=5")
    assert (result.returncode, result.stdout) == (4, "")
    assert "run `ringside start` first" in result.stderr


@pytest.mark.parametrize("count", ["0", "2001", "-1", "1e3", "٣"])
def test_the_size_of_the_class_is_bounded(count, capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args(["rehearse", f"--students={count}"])
    assert "from 1 to 2000" in capsys.readouterr().err


@pytest.mark.parametrize("chunk_bytes", [1, 7, 1000])
def test_a_gap_and_a_repeat_are_counted_however_the_stream_is_cut_up(chunk_bytes):
    events = [(1, "queued"), (2, "sample"), (2, "sample"), (5, "end")]
    stream = ": open\n\n" + "".join(f"id: {n}\nevent: {name}\ndata: {{}}\n\n" for n, name in events)
    transcript = Transcript()
    for start in range(0, len(stream), chunk_bytes):
        transcript.take(stream[start : start + chunk_bytes].encode())
    assert (transcript.events, transcript.lost, transcript.repeated) == (4, 2, 1)
    assert transcript.ended


def test_percentiles_are_values_that_somebody_saw():
    assert Spread.of(range(200, 0, -1)) == Spread(count=200, p50=100, p95=190, p99=198, max=200)
    assert Spread.of([]) is None


def test_latency_has_the_servers_delay_in_it_and_not_the_clients():
    server_delay_s, client_delay_s, tick_s = 0.1, 0.4, 0.02
    listener = socket.create_server(("127.0.0.1", 0))

    async def ask() -> tuple[float, float]:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with aclosing(Connection(url)) as connection:
            began_s = time.monotonic()
            asking = asyncio.create_task(connection.request("GET", "/"))
            with await asyncio.to_thread(receive) as peer:
                answered_s = answer_then_hog_the_loop(peer)
                return (await asking).latency_s, answered_s - began_s

    def receive() -> socket.socket:
        peer = listener.accept()[0]
        peer.recv(4096)
        return peer

    def answer_then_hog_the_loop(peer: socket.socket) -> float:
        time.sleep(server_delay_s)
        peer.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        answered_s = time.monotonic()
        time.sleep(client_delay_s)
        return answered_s

    with listener:
        latency_s, at_most_s = asyncio.run(ask())
    assert server_delay_s - tick_s <= latency_s <= at_most_s + client_delay_s / 2


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (None, "Connection refused"),
        (b"", "the other end closed it"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{", "the other end closed it"),
        (b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n<html>", "a 200, was not JSON"),
    ],
)
def test_a_failed_exchange_is_put_in_words(answer, words):
    async def reply(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(answer)
        writer.close()

    async def ask():
        async with await asyncio.start_server(reply, "127.0.0.1", 0) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            if answer is None:
                server.close()
            async with aclosing(Connection(url)) as connection:
                (await connection.request("GET", "/")).json()

    with pytest.raises(TransportError, match=words):
        asyncio.run(ask())
