"""The OTLP that a run writes among its lines."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from bench import lab
from harness import eventually
from otlp import Received

RUN_ID = "0123456789abcdef"
ECHO = {"rpc.method": "ringside.v1.Echo/Echo", "rpc.response.status_code": "OK"}
CLIENT, SERVER = 3, 2


@pytest.fixture(scope="module", params=["release", "sanitize"])
def run(request):
    return lab.run(
        "run", "three-servers", f"--run-id={RUN_ID}", variant=request.param, conns=8, duration_s=1
    )


@pytest.fixture(scope="module")
def got(run):
    return Received.from_run(run)


def sent_to(got, row, phase):
    labels = {"ringside.row": row, "ringside.phase": phase}
    return got.last("generator", "ringside.client.request.duration", labels)


def all_sent_to(got, row):
    return sum(sent_to(got, row, phase).count for phase in ("warmup", "measure"))


def test_everything_names_the_run(got):
    items = got.points + got.spans + got.logs
    assert {item.resource["service.instance.id"] for item in items} == {RUN_ID}
    assert {item.service for item in items} == {
        "lab",
        "generator",
        "grpc",
        "uring",
        "asio",
        "epoll",
    }


def test_the_generators_totals_are_the_tables(run, got):
    for name, row in run.rows.items():
        labels = {"ringside.row": name, "ringside.phase": "measure"}
        latencies = sent_to(got, name, "measure")
        assert latencies.count == sum(latencies.bucket_counts) == row["requests"]
        assert latencies.sum / latencies.count * 1e6 == pytest.approx(row["mean_us"], rel=0.001)
        seconds = got.last("generator", "ringside.client.load.time", labels).as_double
        assert latencies.count / seconds == pytest.approx(row["req_per_s"], rel=0.001)
        assert got.last("generator", "ringside.client.errors", labels).as_double == 0
        cell = {"ringside.row": name, "ringside.column": "p99_us"}
        assert got.last("lab", "ringside.lab.result", cell).as_double == row["p99_us"]


def test_the_buckets_hold_the_tables_median(run, got):
    for name, row in run.rows.items():
        latencies = sent_to(got, name, "measure")
        below = [bound * 1e6 < row["p50_us"] * 0.99 for bound in latencies.explicit_bounds]
        counts = latencies.bucket_counts
        assert sum(counts[: sum(below)]) <= latencies.count / 2
        assert sum(counts[: sum(below) + 2]) >= latencies.count / 2


@pytest.mark.parametrize("name", ["uring", "asio", "epoll"])
def test_a_tcp_server_counts_what_the_generator_sent(got, name):
    def total(metric):
        return got.last(name, f"ringside.server.{metric}")

    sent = all_sent_to(got, name)
    assert total("requests").as_double == sent
    assert total("received").as_double == 64 * sent
    assert total("connections").as_double == 8
    # A ring completes a receive and a send for each echo, and epoll reports a socket.
    assert total("batch.size").sum == pytest.approx(sent * (1 if name == "epoll" else 2), rel=0.1)
    assert total("batch.size").count <= total("batch.size").sum


def test_the_grpc_server_counts_and_times_every_call(got):
    durations = got.last("grpc", "rpc.server.call.duration", ECHO)
    assert durations.count == all_sent_to(got, "grpc")
    assert got.last("grpc", "ringside.server.calls", ECHO).as_double == durations.count
    assert durations.explicit_bounds[0] == 1e-6


def test_each_series_starts_at_zero_and_has_one_value_a_millisecond(got):
    for (service, _, _), points in got.series().items():
        if service == "lab":
            continue
        values = [point.count if hasattr(point, "count") else point.as_double for point in points]
        assert values[0] == 0
        assert values == sorted(values)
        assert len({point.time_unix_nano // 10**6 for point in points}) == len(points) > 1


def test_a_sampled_call_links_client_server_handler_and_log(got):
    clients = [span.data for span in got.spans if span.data.kind == CLIENT]
    assert clients
    for client in clients:
        (server,) = (span for span in got.spans if span.data.parent_span_id == client.span_id)
        (handler,) = (span for span in got.spans if span.data.parent_span_id == server.data.span_id)
        assert (server.service, server.data.kind, handler.name) == ("grpc", SERVER, "handler")
        assert server.attributes.items() >= ECHO.items()
        assert server.data.trace_id == handler.data.trace_id == client.trace_id
        assert client.start_time_unix_nano < server.data.start_time_unix_nano
        assert server.data.end_time_unix_nano < client.end_time_unix_nano
        assert client.trace_id in {log.data.trace_id for log in got.logs}
    assert len(got.spans) == 3 * len(clients) + 1


def test_every_log_belongs_to_a_trace(got):
    assert {log.data.trace_id for log in got.logs} <= {span.data.trace_id for span in got.spans}
    assert sum(log.name.startswith("Result:") for log in got.logs) == 4


def test_without_a_run_id_there_is_no_telemetry():
    assert lab.run("run", "seccomp-gate").of_type("otlp") == []


def test_a_bare_server_keeps_none():
    got = Received.from_run(lab.run("compare", "grpc:bare", "epoll", "--run-id=a", duration_s=1))
    assert {item.service for item in got.points + got.spans} == {"lab", "generator", "epoll"}


def test_a_failed_run_logs_why():
    command = ["prlimit", "--nofile=64", lab.program(), "run", "reuseport", "--run-id=a"]
    done = subprocess.run(command, capture_output=True, timeout=30)
    got = Received.from_run(lab.Run([json.loads(line) for line in done.stdout.splitlines()]))
    assert done.returncode == 3
    assert any("ulimit -Hn" in log.name and log.data.severity_text == "ERROR" for log in got.logs)
    assert [span.data.status.code for span in got.spans] == [2]


def test_a_reader_that_is_behind_costs_telemetry_and_no_result():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with pytest.raises(BlockingIOError):  # noqa: PT012
        while True:
            os.write(writing, b"\n" * 4096)
    os.set_blocking(writing, True)
    command = [lab.program(), "run", "seccomp-gate", "--run-id=a"]
    with subprocess.Popen(command, stdout=writing) as process, open(reading) as output:
        os.close(writing)
        eventually(lambda: "pipe_write" in Path(f"/proc/{process.pid}/wchan").read_text())
        run = lab.Run([json.loads(line) for line in output if line.strip()])
    assert "1 batch of telemetry" in run.warnings["telemetry_dropped"]
    assert run.rows["host"]["setup"] == "works"
    assert Received.from_run(run).last("lab", "ringside.lab.result", {"ringside.column": "sysctl"})
