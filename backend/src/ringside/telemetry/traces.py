"""Picks one typical call per row from a run's spans, so that a trace shows with no Grafana."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan

from ringside.errors import clip
from ringside.runs import Fact, Span, SpanKind, Trace

MAX_KEPT_SPANS = 20_000
MAX_TRACES = 12
MAX_SPANS_PER_TRACE = 32
MAX_ATTRIBUTES = 16
MAX_TEXT_CHARS = 200

TRACE_ID_BYTES = 16
SPAN_ID_BYTES = 8
LAB_SERVICE = "lab"
ROW_ATTRIBUTE = "ringside.row"
KINDS: dict[int, SpanKind] = {
    OtlpSpan.SPAN_KIND_CLIENT: "client",
    OtlpSpan.SPAN_KIND_SERVER: "server",
}


@dataclass(frozen=True, slots=True)
class Kept:
    """A span, still encoded: a parsed one would keep its whole batch in memory."""

    service: str
    ids: bytes  # The trace's, then the span's.
    kind: SpanKind
    duration_ns: int
    encoded: bytes


type Call = list[Kept]


class TracePicker:
    """Collects a run's spans, in any order, and picks its traces at the end."""

    def __init__(self) -> None:
        self.root_trace_id: str | None = None
        self._seen: set[bytes] = set()
        self._clients: dict[str, list[Kept]] = defaultdict(list)
        self._children: dict[bytes, list[Kept]] = defaultdict(list)

    def add(self, body: bytes) -> None:
        for part in ExportTraceServiceRequest.FromString(body).resource_spans:
            service = str(_scalars(part.resource.attributes).get("service.name", ""))
            for scope in part.scope_spans:
                for span in filter(_is_sound, scope.spans):
                    self._keep(service, span)

    def pick(self, row_order: Sequence[str]) -> list[Trace]:
        """Each row's complete call of median duration."""
        rows = dict.fromkeys([*row_order, *self._clients])
        typical = {row: call for row in rows if (call := self._typical_call(row))}
        return [_trace(row, typical[row]) for row in list(typical)[:MAX_TRACES]]

    def _keep(self, service: str, span: OtlpSpan) -> None:
        if service == LAB_SERVICE and not span.parent_span_id:
            self.root_trace_id = self.root_trace_id or span.trace_id.hex()
        ids = span.trace_id + span.span_id
        if ids in self._seen or len(self._seen) >= MAX_KEPT_SPANS:
            return
        self._seen.add(ids)
        duration_ns = span.end_time_unix_nano - span.start_time_unix_nano
        kind = KINDS.get(span.kind, "internal")
        kept = Kept(service, ids, kind, duration_ns, span.SerializeToString())
        row = _scalars(span.attributes).get(ROW_ATTRIBUTE) if kind == "client" else None
        # A call's client span is nobody's child, so following children never goes in a circle.
        if isinstance(row, str):
            self._clients[row].append(kept)
        elif span.parent_span_id:
            self._children[span.trace_id + span.parent_span_id].append(kept)

    def _typical_call(self, row: str) -> Call | None:
        calls = [self._call(client) for client in self._clients.get(row, [])]
        served = [call for call in calls if any(span.kind == "server" for span in call)]
        # A batch that was dropped can leave a server span without its handler.
        whole = [call for call in served if any(span.kind == "internal" for span in call)]
        ranked = sorted(whole or served, key=lambda call: (call[0].duration_ns, call[0].ids))
        return ranked[(len(ranked) - 1) // 2] if ranked else None

    def _call(self, client: Kept) -> Call:
        """Depth first, so that each span follows its parent."""
        call: Call = []
        pending = [client]
        while pending and len(call) < MAX_SPANS_PER_TRACE:
            call.append(pending.pop())
            pending += reversed(self._children.get(call[-1].ids, []))
        return call


def _is_sound(span: OtlpSpan) -> bool:
    return (
        (len(span.trace_id), len(span.span_id)) == (TRACE_ID_BYTES, SPAN_ID_BYTES)
        and len(span.parent_span_id) in (0, SPAN_ID_BYTES)
        and span.start_time_unix_nano <= span.end_time_unix_nano
    )


def _trace(row: str, call: Call) -> Trace:
    decoded = [OtlpSpan.FromString(kept.encoded) for kept in call]
    start_ns = min(span.start_time_unix_nano for span in decoded)
    spans = [
        Span(
            span_id=span.span_id.hex(),
            parent_id=None if kept is call[0] else span.parent_span_id.hex(),
            name=clip(span.name, MAX_TEXT_CHARS),
            service=kept.service,
            kind=kept.kind,
            start_us=(span.start_time_unix_nano - start_ns) / 1000,
            duration_us=kept.duration_ns / 1000,
            attributes=dict(list(_scalars(span.attributes).items())[:MAX_ATTRIBUTES]),
        )
        for kept, span in zip(call, decoded, strict=True)
    ]
    return Trace(trace_id=decoded[0].trace_id.hex(), row=row, spans=spans)


def _scalars(attributes: Iterable[KeyValue]) -> dict[str, Fact]:
    """Those that JSON can hold as one value."""
    found: dict[str, Fact] = {}
    for pair in attributes:
        key, value = clip(pair.key, MAX_TEXT_CHARS), pair.value
        match value.WhichOneof("value"):
            case "string_value":
                found[key] = clip(value.string_value, MAX_TEXT_CHARS)
            case "bool_value":
                found[key] = value.bool_value
            case "int_value":
                found[key] = value.int_value
            case "double_value" if math.isfinite(value.double_value):
                found[key] = value.double_value
    return found
