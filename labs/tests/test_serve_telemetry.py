"""`ringside-lab serve` and the OTEL_* variables."""

import json
import socket
import subprocess

import pytest

from bench import lab
from harness import connect, echo, eventually
from otlp import collector

TRACE_ID, PARENT_ID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
ANY_PORTS = [f"--{name}-port=0" for name in ("grpc", "uring", "asio", "health")]


def otel(**variables):
    return ["env", "no_proxy=*", *(f"OTEL_{name}={value}" for name, value in variables.items())]


def call(port, method="ringside.v1.Echo/Echo", data="{}", traceparent=None):
    header = ["-rpc-header", f"traceparent: {traceparent}"] if traceparent else []
    command = ["grpcurl", "-plaintext", *header, "-d", data, f"127.0.0.1:{port}", method]
    return subprocess.run(command, capture_output=True, timeout=30).returncode


def echo_spans(got):
    return [span.data for span in got.spans if span.name == "ringside.v1.Echo/Echo"]


@pytest.mark.parametrize("name", ["grpc", "grpc-sync", "grpc-cq"])
def test_a_grpc_server_exports_calls_by_method_and_status_and_joins_a_trace(name):
    with collector() as (address, got):
        under = otel(EXPORTER_OTLP_ENDPOINT=address, TRACES_SAMPLER="parentbased_always_off")
        with lab.serving(f"--server={name}", under=under, variant="sanitize") as server:
            assert call(server.port, traceparent=f"00-{TRACE_ID}-{PARENT_ID}-01") == 0
            assert call(server.port, traceparent=f"00-{TRACE_ID[::-1]}-{PARENT_ID}-00") == 0
            assert call(server.port) == 0
            assert call(server.port, "grpc.health.v1.Health/Check", '{"service": "none"}') != 0

    def calls(method, status):
        labels = {"rpc.method": method, "rpc.response.status_code": status}
        return got.last(name, "ringside.server.calls", labels).as_double

    assert calls("ringside.v1.Echo/Echo", "OK") == 3
    assert calls("grpc.health.v1.Health/Check", "NOT_FOUND") == 1
    (span,) = echo_spans(got)
    assert (span.trace_id.hex(), span.parent_span_id.hex()) == (TRACE_ID, PARENT_ID)
    assert TRACE_ID in {log.data.trace_id.hex() for log in got.logs}


@pytest.mark.parametrize(("sampler", "spans"), [("always_on", 3), ("always_off", 0)])
@pytest.mark.parametrize("name", ["grpc", "grpc-cq"])
def test_a_sampler_that_ignores_the_parent_decides_every_call(name, sampler, spans):
    with collector() as (address, got):
        under = otel(EXPORTER_OTLP_ENDPOINT=address, TRACES_SAMPLER=sampler)
        with lab.serving(f"--server={name}", under=under) as server:
            for parent in (None, f"00-{TRACE_ID}-{PARENT_ID}-00", f"00-{TRACE_ID}-{PARENT_ID}-01"):
                assert call(server.port, traceparent=parent) == 0
    assert len(echo_spans(got)) == spans


def test_by_default_few_calls_are_traced_and_a_malformed_header_gains_nothing():
    with collector() as (address, got):
        with lab.serving("--server=grpc", under=otel(EXPORTER_OTLP_ENDPOINT=address)) as server:
            flags = ["--insecure", "--call=ringside.v1.Echo/Echo", "--data={}", "--total=2000"]
            metadata = json.dumps({"traceparent": "nonsense"})
            lab.output_of("ghz", *flags, f"--metadata={metadata}", f"127.0.0.1:{server.port}")
        assert got.last("grpc", "ringside.server.calls", {"rpc.method": "ringside.v1.Echo/Echo"})
    assert len(echo_spans(got)) < 20


def test_the_demo_exports_as_it_runs_under_the_name_that_it_is_given():
    with collector() as (address, got):
        under = otel(
            EXPORTER_OTLP_METRICS_ENDPOINT=f"{address}/v1/metrics",
            METRIC_EXPORT_INTERVAL=50,
            SERVICE_NAME="demo",
            RESOURCE_ATTRIBUTES="deployment.environment.name=test",
        )

        def received(server):
            point = got.last("demo", "ringside.server.received", {"ringside.server": server})
            return point and point.as_double

        with lab.serving(*ANY_PORTS, under=under, listeners=4) as demo:
            with connect(demo.ports["asio"]) as client:
                assert echo(client, b"hello") == b"hello"
            eventually(lambda: received("asio") == 5)
    assert received("uring") == 0
    assert {point.resource["deployment.environment.name"] for point in got.points} == {"test"}
    assert got.logs == []


@pytest.mark.parametrize(
    ("variables", "metrics", "logs"),
    [
        ({}, True, True),
        ({"METRICS_EXPORTER": "none"}, False, True),
        ({"SDK_DISABLED": "TRUE"}, False, False),
    ],
)
def test_signals_can_be_turned_off(variables, metrics, logs):
    with collector() as (address, got):
        under = otel(EXPORTER_OTLP_ENDPOINT=address, **variables)
        with lab.serving("--server=epoll", under=under):
            pass
    assert (bool(got.points), bool(got.logs)) == (metrics, logs)


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_a_collector_that_never_answers_holds_up_no_call_and_no_exit(protocol):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        under = otel(
            EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{silent.getsockname()[1]}",
            EXPORTER_OTLP_PROTOCOL=protocol,
            EXPORTER_OTLP_TIMEOUT="600s",
            TRACES_SAMPLER="always_on",
        )
        with lab.serving("--server=grpc", under=under) as server:
            exporter, _ = silent.accept()
            assert exporter.recv(4, socket.MSG_WAITALL) == (
                b"PRI " if protocol == "grpc" else b"POST"
            )
            command = lab.load_command(server.port, protocol="grpc", duration_s=0.3)
            assert json.loads(lab.output_of(*command))["errors"] == 0
        exporter.close()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EXPORTER_OTLP_PROTOCOL", "smoke"),
        ("TRACES_EXPORTER", "zipkin"),
        ("TRACES_SAMPLER", "sometimes"),
        ("TRACES_SAMPLER_ARG", "1.5"),
        ("METRIC_EXPORT_INTERVAL", "nan"),
    ],
)
def test_a_variable_that_cannot_be_used_is_named(name, value):
    with collector() as (address, _):
        variables = {"EXPORTER_OTLP_ENDPOINT": address, "TRACES_SAMPLER": "traceidratio"}
        command = [*otel(**{**variables, name: value}), lab.program(), "serve", "--server=epoll"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"OTEL_{name} must be" in done.stderr
    assert f"not '{value}'" in done.stderr
