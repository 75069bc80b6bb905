"""One OTLP export request, as it left a lab."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from ringside.output.lines import BadLine, Otlp, Signal

RUN_ID_ATTRIBUTE = "service.instance.id"


@dataclass(frozen=True)
class Batch:
    signal: Signal
    body: bytes


def check_batch(line: Otlp, run_id: str) -> Batch:
    """Refuses what a collector could not read, and what would show under another run."""
    try:
        batch = Batch(line.signal, base64.b64decode(line.data, validate=True))
    except ValueError:
        raise BadLine("otlp: data is not base64") from None
    try:
        owners = [_owners(resource) for resource in _resources(batch)]
    except DecodeError:
        raise BadLine(f"otlp: data is not an export request for {line.signal}") from None
    if not owners or any(owner != [run_id] for owner in owners):
        raise BadLine(f"otlp: a batch of {line.signal} lacks this run's id as {RUN_ID_ATTRIBUTE}")
    return batch


def _resources(batch: Batch) -> Iterable[Resource]:
    match batch.signal:
        case "metrics":
            metrics = ExportMetricsServiceRequest.FromString(batch.body)
            return (part.resource for part in metrics.resource_metrics)
        case "traces":
            traces = ExportTraceServiceRequest.FromString(batch.body)
            return (part.resource for part in traces.resource_spans)
        case "logs":
            logs = ExportLogsServiceRequest.FromString(batch.body)
            return (part.resource for part in logs.resource_logs)


def _owners(resource: Resource) -> list[str]:
    # A list, since a key may be repeated and collectors differ on which one counts.
    return [pair.value.string_value for pair in resource.attributes if pair.key == RUN_ID_ATTRIBUTE]
