"""gRPC's three APIs, and the lab that compares them."""

import json
import subprocess
from pathlib import Path

import pytest

from bench import lab
from harness import eventually

SERVERS = ["grpc", "grpc-sync", "grpc-cq"]


def experiment(name, **params):
    return lab.run("run", "grpc-models", "--run-id=a", experiment=name, duration_s=1, **params)


@pytest.mark.parametrize("name", SERVERS)
def test_each_api_echoes_small_and_large_messages(name):
    with lab.serving(f"--server={name}", variant="sanitize") as server:
        for size, conns in ((1, 300), (65536, 4)):
            options = {"payload_bytes": size, "conns": conns, "duration_s": 0.1, "warmup_s": 0}
            command = lab.load_command(server.port, protocol="grpc", **options)
            assert json.loads(lab.output_of(*command))["requests"] >= conns


@pytest.mark.parametrize("drain_ms", [0, 2000])
@pytest.mark.parametrize("name", SERVERS)
def test_each_api_stops_under_load_with_nothing_leaked(name, drain_ms):
    """On a leak or an abort the sanitized server exits with an error, which `serving` raises."""
    with lab.serving(f"--server={name}", f"--drain-ms={drain_ms}", variant="sanitize") as server:
        stat = Path(f"/proc/{server.process.pid}/stat")

        def user_ticks():
            return int(stat.read_text().split()[13])

        idle = user_ticks()
        command = lab.load_command(server.port, protocol="grpc", conns=200, duration_s=60)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as load:
            try:
                eventually(lambda: user_ticks() > idle + 10)
                server.process.terminate()
                assert server.process.wait(timeout=30) == 0
            finally:
                load.kill()


def test_sizes_compares_the_apis_within_each_size():
    run = experiment("sizes", conns=4)
    sizes, models = ("64B", "4KiB", "64KiB"), ("sync", "cq", "callback")
    assert list(run.rows) == [f"{model}-{size}" for size in sizes for model in models]
    assert {row["errors"] for row in run.rows.values()} == {0}
    assert {(c["row"], c["baseline"]) for c in run.summary["comparisons"]} == {
        (f"{model}-{size}", f"callback-{size}") for size in sizes for model in models[:2]
    }
    assert "telemetry_dropped" not in run.warnings


def test_a_queue_thread_that_sleeps_serves_one_call_a_millisecond_at_most():
    run = experiment("blocking", conns=8)
    assert run.rows["cq-sleep"]["req_per_s"] <= 1000
    for row in run.rows.values():
        assert row["errors"] == 0
        assert row["p50_us"] >= 1000


def test_the_shared_queue_gets_more_than_one_core_if_there_is_one():
    run = experiment("shared-queue")
    assert [row["errors"] for row in run.rows.values()] == [0, 0, 0]
    servers = run.environment["pinning"].split("servers on ")[1]
    assert (" and " in servers) == ("one_core" not in run.warnings)


def test_spans_reach_the_collector_and_a_stall_ends_as_a_result():
    run = experiment("tracing", conns=64)
    assert 0.9 < run.rows["every-call"]["spans_delivered"] <= 1
    assert run.rows["batched"]["spans_delivered"] > 0
    assert "spans_delivered" not in run.rows["sampled"]
    rows = run.rows
    stalled = rows.pop("callback-every-call")
    assert stalled["errors"] > 0
    assert "stalled" in stalled["notes"]["req_per_s"]
    assert all(value is not None or stalled["notes"][key] for key, value in stalled.items())
    assert "callback-every-call" in run.warnings["stalled"]
    assert {row["errors"] for row in rows.values()} == {0}
