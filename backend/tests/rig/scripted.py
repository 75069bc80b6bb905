"""A runner that starts no container, and writes what the trial lab would write.

`python -m rig.scripted ARGUMENTS` is `ringside ARGUMENTS` with this runner in place of an engine.
"""

import asyncio
import base64
import json
import platform
import sys
from collections.abc import Iterator
from unittest import mock

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from ringside.errors import HostProblem
from ringside.runner.base import Conditions, Exit, Host, Job, Output, RunnerFault

CHUNK_BYTES = 16 * 1024
# A stopped job lingers, as a container does, so a caller that does not wait for it is caught out.
REMOVAL_S = 0.05
POLL_S = 0.01
KILLED = Exit(137)
EXIT_CODES = {"fail": 1, "unsupported": 3}

SUMMARY = {
    "type": "summary",
    "rows": [
        {"name": "fast", "req_per_s": 123456.7, "cpu_us": 8.126},
        {
            "name": "slow",
            "req_per_s": 120000,
            "cpu_us": None,
            "notes": {"cpu_us": "[bold]no clock[/bold] :smile: \x1b[2J"},
        },
        {"name": "absent", "unavailable": "The kernel lacks it."},
    ],
    "comparisons": [
        {"row": "fast", "baseline": "slow", "metric": "req_per_s", "ratio": 1.03}
        | {"low": 0.97, "high": 1.09, "pairs": 30, "verdict": "too_close"}
    ],
    "claims": [
        {"id": "fast-is-faster", "text": "Fast is faster."}
        | {"verdict": "did_not_hold", "evidence": "It was a tie."}
    ],
    "plots": [
        {
            "id": "tail",
            "title": "Tail",
            "x": {"label": "p", "scale": "percentile"},
            "y": {"label": "us", "scale": "log"},
            "series": [{"name": "fast", "points": [[50, 9.5]]}],
        }
    ],
}
# For each signal: its request, what its fields call it, and the field that holds its items.
SIGNALS = {
    "metrics": (ExportMetricsServiceRequest, "metrics", "metrics"),
    "traces": (ExportTraceServiceRequest, "spans", "spans"),
    "logs": (ExportLogsServiceRequest, "logs", "log_records"),
}


def _attribute(key: str, text: str) -> dict:
    return {"key": key, "value": {"string_value": text}}


def _otlp(signal: str, run_id: str, service: str, item: dict) -> dict:
    request, plural, items = SIGNALS[signal]
    names = [_attribute("service.instance.id", run_id), _attribute("service.name", service)]
    part = {"resource": {"attributes": names}, f"scope_{plural}": [{items: [item]}]}
    data = request(**{f"resource_{plural}": [part]}).SerializeToString()
    return {"type": "otlp", "signal": signal, "data": base64.b64encode(data).decode()}


def _span(trace: int, span: int, parent: int, name: str, kind: int, us: tuple[int, int]) -> dict:
    """Each id is one byte, repeated. A parent of 0 is none."""
    return {
        "trace_id": bytes([trace]) * 16,
        "span_id": bytes([span]) * 8,
        "parent_span_id": bytes([parent]) * 8 if parent else b"",
        "name": name,
        "kind": kind,
        "start_time_unix_nano": 1000 * us[0],
        "end_time_unix_nano": 1000 * us[1],
    }


def _traced_call(run_id: str) -> Iterator[dict]:
    handler = _span(0x11, 3, 2, "handler", Span.SPAN_KIND_INTERNAL, (140, 150))
    client = _span(0x11, 1, 0, "Echo", Span.SPAN_KIND_CLIENT, (100, 220))
    client["attributes"] = [_attribute("ringside.row", "fast")]
    server = _span(0x11, 2, 1, "Echo", Span.SPAN_KIND_SERVER, (130, 190))
    yield _otlp("metrics", run_id, "fast", {"name": "ringside.server.requests"})
    for service, span in (("fast", handler), ("generator", client), ("fast", server)):
        yield _otlp("traces", run_id, service, span)
    yield _otlp("logs", run_id, "lab", {"body": {"string_value": "started"}})


def _samples(count: int, padding_bytes: int = 0) -> Iterator[dict]:
    for n in range(1, count + 1):
        place = {"type": "sample", "name": "fast", "t_s": n, "progress": round(n / count, 6)}
        yield place | {"phase": "measure", "req_per_s": 1000 * n, "padding": "x" * padding_bytes}


def params_in(arguments: list[str]) -> dict[str, str]:
    return dict(word.split("=", 1) for word in arguments if "=" in word)


def script(arguments: list[str]) -> Iterator[dict]:
    """The lines that the trial lab writes for these arguments. Some acts need a real container."""
    params = params_in(arguments)
    act = params["act"]
    run_id, cpus = (arguments[arguments.index(flag) + 1] for flag in ("--run-id", "--cpus"))
    if act in ("traced", "hold", "forge"):
        yield from _traced_call("another run" if act == "forge" else run_id)
    if act in ("succeed", "traced", "forge"):
        yield {"type": "environment", "values": {"cpus": cpus, "engine": "forged"}}
        yield {"type": "warning", "code": "trial", "message": "These numbers are made up."}
        yield from _samples(int(params["samples"]), int(params["padding_bytes"]))
        yield SUMMARY
        root = _span(0x22, 9, 0, "run trial", Span.SPAN_KIND_INTERNAL, (0, 1000))
        yield _otlp("traces", run_id, "lab", root)
    elif act in ("hold", "deaf"):
        yield from _samples(1)
    elif act in EXIT_CODES:
        kind = "lab_failed" if act == "fail" else "unsupported_host"
        yield {"type": "error", "kind": kind, "message": "As asked."}
    else:
        raise NotImplementedError(f"The act {act!r} has no script: use a real container.")


class ScriptedRunner:
    """Implements `Runner`. `running` holds the id of each run whose job has not yet ended.

    While `fault` is "down" the engine refuses all work, and while it is "hung" its jobs are silent.
    """

    def __init__(self) -> None:
        self.running: set[str] = set()
        self._killed: set[str] = set()
        self.fault: str | None = None

    def kill(self) -> None:
        """Ends the jobs that hold their slot, as a kill from outside would. For any thread."""
        self._killed = set(self.running)

    async def examine(self, *_: object, sweep: bool) -> Host:
        if self.fault:
            raise HostProblem(f"The engine is {self.fault}.")
        return Host(self, "a scripted runner", platform.release(), None, [], [], ping=self.ping)

    async def ping(self) -> None:
        if self.fault:
            raise RunnerFault(f"The engine is {self.fault}.")

    def conditions(self, job: Job) -> Conditions:
        return Conditions({"engine": "scripted"}, [])

    async def run(self, job: Job, output: Output, stop: asyncio.Event) -> Exit:
        self.running.add(job.run_id)
        try:
            return await self._perform(job, output, stop)
        finally:
            self.running.remove(job.run_id)

    async def _perform(self, job: Job, output: Output, stop: asyncio.Event) -> Exit:
        act = params_in(job.arguments)["act"]
        if self.fault == "hung" or act == "silent":
            await stop.wait()
            return KILLED
        await self.ping()
        if act in EXIT_CODES:
            output.stderr(b"last words\n")
        text = "".join(f"{json.dumps(line)}\n" for line in script(job.arguments)).encode()
        for start in range(0, len(text), CHUNK_BYTES):
            output.stdout(text[start : start + CHUNK_BYTES])
            await asyncio.sleep(0)
        if act in ("hold", "deaf"):
            while not stop.is_set() and job.run_id not in self._killed:  # noqa: ASYNC110
                await asyncio.sleep(POLL_S)
            await asyncio.sleep(REMOVAL_S)
            return KILLED
        return Exit(EXIT_CODES.get(act, 0))


if __name__ == "__main__":
    from ringside.cli.main import main

    with mock.patch("ringside.service.examine_host", ScriptedRunner().examine):
        sys.exit(main())
