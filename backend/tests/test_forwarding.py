"""Batches on their way to a collector that is well, slow, away or unwilling."""

import asyncio
import base64
import logging
import socket
import ssl
import subprocess

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse

from rig.otlp import Answer, Receiver, log_batch
from rig.waiting import TIMEOUT_S, until
from ringside.telemetry import collector, forwarder
from ringside.telemetry.batches import Batch
from ringside.telemetry.collector import Collector, ExportFailed
from ringside.telemetry.forwarder import Delivery, Forwarder


class Sender:
    """Stands for one run."""

    def __init__(self, through: Forwarder) -> None:
        self.warnings = []
        self._through = through
        self._delivery = Delivery(lambda warning: self.warnings.append(warning.message))

    def send(self, *texts: str, signal: str = "logs") -> None:
        for text in texts:
            self._through.add(self._delivery, Batch(signal, log_batch(text)))

    async def end(self) -> list[str]:
        await asyncio.wait_for(self._through.settle(self._delivery), TIMEOUT_S / 2)
        self._delivery.close()
        return self.warnings


@pytest.fixture(autouse=True)
def quick_retries_and_a_long_grace(monkeypatch):
    """A test that waits out this grace fails, so none depends on how fast the host is."""
    monkeypatch.setattr(collector, "RETRY_S", 0.01)
    monkeypatch.setattr(forwarder, "GRACE_S", TIMEOUT_S)


def play(url, scenario, timeout_s=TIMEOUT_S):
    async def main():
        through = Forwarder(Collector(url, timeout_s))
        try:
            return await scenario(through)
        finally:
            await through.close(0)

    return asyncio.run(main())


async def one_batch(through):
    run = Sender(through)
    run.send("only")
    return await run.end()


async def eventually(condition):
    await asyncio.to_thread(until, condition, "the collector")


def partial(count: int, why: str) -> Answer:
    rejected = {"rejected_log_records": count, "error_message": why}
    return Answer(body=ExportLogsServiceResponse(partial_success=rejected).SerializeToString())


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def test_batches_arrive_in_order_under_the_prefix_whatever_the_proxy(monkeypatch, closed_port):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, closed_port)
    monkeypatch.setenv("no_proxy", "")
    texts = [f"{number} {'x' * 30_000}" for number in range(100)]

    async def scenario(through):
        run = Sender(through)
        run.send(*texts)
        return await run.end()

    with Receiver() as receiver:
        assert play(f"{receiver.url}/otlp", scenario) == []
    assert receiver.logs() == texts
    assert [request.path for request in receiver.requests] == ["/otlp/v1/logs"] * 3
    assert receiver.requests[0].headers["Content-Type"] == "application/x-protobuf"


@pytest.mark.parametrize(
    ("answer", "words", "retried"),
    [
        (Answer(400), "answered 400 Bad Request", False),
        (Answer(500), "answered 500", False),
        (Answer(307, headers={"Location": "/elsewhere"}), "answered 307", False),
        (Answer(429), "answered 429", True),
        (Answer(503, headers={"Retry-After": "soon"}), "answered 503", True),
        (None, "broke off", True),
        (partial(3, "too old\n"), r"rejected 3 of the log records (too old\n)", False),
        (Answer(body=b"\xff"), "not that of an OTLP/HTTP collector", False),
        (Answer(body=b"<p>" * 99_999, headers={"Content-Type": "text/html"}), "not that of", False),
    ],
)
def test_a_failure_is_one_warning_and_later_batches_still_go(answer, words, retried):
    async def scenario(through):
        run = Sender(through)
        run.send("first")
        await eventually(lambda: run.warnings)
        run.send("second")
        await eventually(lambda: "second" in receiver.logs())
        return await run.end()

    answers = iter([answer])
    with Receiver(lambda _: next(answers, Answer())) as receiver:
        (warning,) = play(receiver.url, scenario)
    assert words in warning
    assert sum(request.body.count(b"first") for request in receiver.requests) == 1 + retried


@pytest.mark.parametrize(
    "answer",
    [Answer(204), partial(0, "a remark"), Answer(200, b"{}", {"Content-Type": "application/json"})],
)
def test_other_ways_of_saying_yes(answer):
    with Receiver(lambda _: answer) as receiver:
        assert play(receiver.url, one_batch) == []


@pytest.mark.parametrize(("asked", "wait_s"), [("7", 7), ("86400", collector.MAX_RETRY_AFTER_S)])
def test_retry_after_is_heeded_within_reason(asked, wait_s):
    with (
        Receiver(lambda _: Answer(503, headers={"Retry-After": asked})) as receiver,
        pytest.raises(ExportFailed) as raised,
    ):
        asyncio.run(Collector(receiver.url).export("logs", b""))
    assert raised.value.retry_after_s == wait_s


def test_a_collector_that_is_down_warns_each_run_once_and_the_log_once(closed_port, caplog):
    async def scenario(through):
        return [await one_batch(through), await one_batch(through)]

    for (warning,) in play(closed_port, scenario):
        assert "no connection to the collector" in warning
    assert caplog.text.count(f"Cannot export telemetry to {closed_port}:") == 1
    assert "Gave up on 2 batch(es)" in caplog.text


def test_a_run_that_ends_between_two_retries_is_told_the_cause(closed_port, monkeypatch):
    monkeypatch.setattr(collector, "RETRY_S", TIMEOUT_S)

    async def scenario(through):
        await one_batch(through)
        monkeypatch.setattr(forwarder, "GRACE_S", 0)
        return await one_batch(through)

    (warning,) = play(closed_port, scenario)
    assert "no connection to the collector" in warning


def test_a_hung_collector_is_noticed_while_the_run_goes_on():
    async def scenario(through):
        run = Sender(through)
        run.send("first")
        await eventually(lambda: run.warnings)
        run.send("second")
        return await run.end()

    with Receiver(hung=True) as receiver:
        (warning,) = play(receiver.url, scenario, timeout_s=0.05)
    assert "gave no answer in 0.05 s" in warning


def test_a_short_run_says_what_is_not_yet_delivered_and_delivery_goes_on(monkeypatch):
    monkeypatch.setattr(forwarder, "GRACE_S", 0.05)

    async def scenario(through):
        warnings = await one_batch(through)
        assert receiver.logs() == []
        receiver.open.set()
        await through.close(TIMEOUT_S)
        return warnings

    with Receiver(hung=True) as receiver:
        (warning,) = play(receiver.url, scenario)
    assert "had not yet taken" in warning
    assert receiver.logs() == ["only"]


def test_once_the_collector_is_known_to_lag_no_run_waits_for_it(monkeypatch):
    async def scenario(through):
        with monkeypatch.context() as earlier:
            long_ago_s = forwarder.time.monotonic() - TIMEOUT_S
            earlier.setattr(forwarder.time, "monotonic", lambda: long_ago_s)
            Sender(through).send("stuck")
        return await one_batch(through)

    with Receiver(hung=True) as receiver:
        (warning,) = play(receiver.url, scenario)
    assert "had not yet taken" in warning


def test_one_runs_rejected_batch_is_not_blamed_on_another():
    async def scenario(through):
        bad, good = Sender(through), Sender(through)
        bad.send("bad")
        good.send("good")
        return len(await bad.end()), len(await good.end())

    with Receiver(lambda request: Answer(400 if b"bad" in request.body else 200)) as receiver:
        assert play(receiver.url, scenario) == (1, 0)
    assert receiver.logs() == ["good"]


def test_a_signal_that_is_held_up_does_not_hold_up_the_others():
    async def scenario(through):
        run = Sender(through)
        run.send("stuck", signal="metrics")
        run.send("free")
        await eventually(receiver.logs)

    with Receiver(lambda request: Answer(503 if "metrics" in request.path else 200)) as receiver:
        play(receiver.url, scenario)
    assert receiver.logs() == ["free"]


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_QUEUED_BATCHES", 3), ("MAX_QUEUED_BYTES", 3 * len(log_batch("0")))]
)
def test_a_full_queue_drops_the_newest_and_has_room_again_later(monkeypatch, limit, value):
    monkeypatch.setattr(forwarder, limit, value)

    async def scenario(through):
        run = Sender(through)
        run.send(*"01234")
        await eventually(lambda: not through._count())
        return run.warnings, await one_batch(through)

    with Receiver() as receiver:
        (warning,), later = play(receiver.url, scenario)
    assert "too far behind" in warning
    assert (receiver.logs(), later) == (["0", "1", "2", "only"], [])


def test_retries_stop_when_a_batch_is_too_old(monkeypatch):
    async def scenario(through):
        await one_batch(through)
        monkeypatch.setattr(forwarder, "GIVE_UP_AFTER_S", 0)
        await eventually(lambda: not through._count())

    with Receiver(lambda _: Answer(503)) as receiver:
        play(receiver.url, scenario)


def test_closing_does_not_wait_for_a_collector_that_is_down(closed_port):
    async def scenario(through):
        await one_batch(through)
        await asyncio.wait_for(through.close(2 * TIMEOUT_S), TIMEOUT_S)

    play(closed_port, scenario)


@pytest.mark.parametrize("trouble", ["status", "partial", "hang-up", "down"])
def test_credentials_reach_the_collector_and_no_warning_or_log(trouble, closed_port, caplog):
    token = base64.b64encode(b"someone:se/cret").decode()
    echo = f"refused someone:se/cret, Basic {token}"
    answers = {"status": Answer(401, echo.encode()), "partial": partial(1, echo)}
    caplog.set_level(logging.DEBUG)
    with Receiver(lambda _: answers.get(trouble)) as receiver:
        url = closed_port if trouble == "down" else receiver.url
        (warning,) = play(url.replace("//", "//someone:se%2Fcret@"), one_batch)
    if trouble != "down":
        assert receiver.requests[0].headers["Authorization"] == f"Basic {token}"
    assert "Cannot export" in caplog.text
    for secret in ("someone", "cret", token):
        assert secret not in warning + caplog.text
    assert "127.0.0.1" not in warning


def test_a_certificate_is_checked(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=collector -addext"
    subprocess.run(
        [*request.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Receiver(tls=tls) as receiver:
        (warning,) = play(receiver.url, one_batch)
        assert "certificate is not trusted" in warning
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert play(receiver.url, one_batch) == []
    assert receiver.logs() == ["only"]
