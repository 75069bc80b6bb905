"""Which batches are taken, and the sample traces that their spans give."""

import base64
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from rig.otlp import RUN_ID, attributes, log_batch, span_batch
from ringside.output.lines import SIGNALS, BadLine, Otlp
from ringside.telemetry import traces
from ringside.telemetry.batches import check_batch
from ringside.telemetry.intake import Intake

# Too large for a float to hold to the nanosecond.
EPOCH_NS = 1_800_000_000_000_000_001


def encoded(body: bytes) -> str:
    return base64.b64encode(body).decode()


def span(trace: int, number: int, parent: int, kind, start_ns: int, end_ns: int, *pairs) -> dict:
    return {
        "trace_id": trace.to_bytes(16),
        "span_id": number.to_bytes(8),
        "parent_span_id": parent.to_bytes(8) if parent else b"",
        "name": f"span {number}",
        "kind": kind,
        "start_time_unix_nano": EPOCH_NS + start_ns,
        "end_time_unix_nano": EPOCH_NS + end_ns,
        "attributes": attributes(*pairs),
    }


def call(trace: int, row: str, duration_ns: int = 9000, *pairs) -> list[bytes]:
    """The batches of its client, its server and its handler."""
    client = span(trace, 1, 0, Span.SPAN_KIND_CLIENT, 0, duration_ns, ("ringside.row", row), *pairs)
    return [
        span_batch("generator", client),
        span_batch(row, span(trace, 2, 1, Span.SPAN_KIND_SERVER, 1001, 3000)),
        span_batch(row, span(trace, 3, 2, Span.SPAN_KIND_INTERNAL, 2000, 2250)),
    ]


def pick(batches: list[bytes], *rows: str):
    intake = Intake(RUN_ID, print)
    for body in batches:
        intake.take(Otlp(signal="traces", data=encoded(body)))
    return intake.traces(rows)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("not base64!", "not base64"),
        ("é", "not base64"),
        (encoded(log_batch("cut short")[:-1]), "not an export request for logs"),
        ("", "lacks this run's id"),
        (encoded(log_batch("", owners=())), "lacks this run's id"),
        (encoded(log_batch("", owners=("other",))), "lacks this run's id"),
        (encoded(log_batch("", owners=(RUN_ID, "other"))), "lacks this run's id"),
        (encoded(log_batch("") + log_batch("", owners=("other",))), "lacks this run's id"),
    ],
)
def test_a_batch_must_be_readable_and_wholly_this_runs(data, words):
    good = log_batch("text")
    assert check_batch(Otlp(signal="logs", data=encoded(good)), RUN_ID).body == good
    with pytest.raises(BadLine, match=words):
        check_batch(Otlp(signal="logs", data=data), RUN_ID)


@given(st.sampled_from(SIGNALS), st.integers(0, 300), st.binary(min_size=1, max_size=3))
def test_a_damaged_batch_is_refused_or_gives_traces_that_can_be_sent(signal, at, damage):
    whole = b"".join(call(1, "grpc", 9000, ("share", 0.5)))
    intake = Intake(RUN_ID, print)
    try:
        body = whole[:at] + damage + whole[at + len(damage) :]
        intake.take(Otlp(signal=signal, data=encoded(body)))
    except BadLine:
        assert intake.traces([]) == ([], None)
    for trace in intake.traces([])[0]:
        json.dumps(trace.model_dump(), allow_nan=False, ensure_ascii=False).encode()
        assert all(span.start_us >= 0 and span.duration_us >= 0 for span in trace.spans)


@given(st.permutations(call(1, "grpc", 5000) + call(2, "grpc", 90_000) + call(3, "grpc", 7000)))
def test_the_median_call_is_picked_in_whatever_order_its_spans_come(batches):
    (trace,), linked = pick(batches + batches[:4])
    assert (trace.row, trace.trace_id, linked) == ("grpc", f"{3:032x}", f"{3:032x}")
    assert [(s.service, s.kind, s.start_us, s.duration_us) for s in trace.spans] == [
        ("generator", "client", 0, 7),
        ("grpc", "server", 1.001, 1.999),
        ("grpc", "internal", 2, 0.25),
    ]
    assert [s.parent_id for s in trace.spans] == [None, *(s.span_id for s in trace.spans[:2])]


def test_calls_with_a_span_missing_do_not_count():
    no_client, no_server, no_handler = call(1, "a")[1:], call(2, "a")[::2], call(3, "a")[:2]
    untraced = call(5, "off")[:1]
    picked, _ = pick(no_client + no_server + no_handler + call(4, "a", 99_000) + untraced)
    assert [trace.trace_id for trace in picked] == [f"{4:032x}"]


def test_traces_follow_the_tables_order_and_are_at_most_twelve():
    rows = [f"row-{number}" for number in range(14)]
    batches = [body for number, row in enumerate(rows, 1) for body in call(number, row)]
    assert [trace.row for trace in pick(batches, "tcp", *rows[::-1])[0]] == rows[::-1][:12]


def test_with_no_sampled_call_the_runs_own_span_is_the_one_to_open():
    root = span_batch("lab", span(7, 1, 0, Span.SPAN_KIND_INTERNAL, 0, 10))
    assert pick([root]) == ([], f"{7:032x}")
    assert pick([root, *call(1, "grpc")])[1] == f"{1:032x}"


def test_attributes_are_scalars_that_json_can_hold():
    pairs = {"ok": False, "n": 3, "share": 0.5, "nan": math.nan, "raw": b"\0", "long": "x" * 999}
    (trace,), _ = pick(call(1, "grpc", 9000, *pairs.items()))
    kept = {"ringside.row": "grpc", "ok": False, "n": 3, "share": 0.5, "long": "x" * 199 + "…"}
    assert trace.spans[0].attributes == kept


def test_a_trace_is_bounded_and_spans_that_point_in_a_circle_are_left_out():
    extra = [span(1, number, 2, Span.SPAN_KIND_INTERNAL, 0, 1) for number in range(10, 99)]
    circle = [span(1, 4, 5, 0, 0, 1), span(1, 5, 4, 0, 0, 1)]
    (trace,), _ = pick([span_batch("circle", *circle), *call(1, "a"), span_batch("a", *extra)])
    assert len(trace.spans) == traces.MAX_SPANS_PER_TRACE
    assert "circle" not in {span.service for span in trace.spans}


def test_spans_past_the_limit_are_not_kept(monkeypatch):
    monkeypatch.setattr(traces, "MAX_KEPT_SPANS", 3)
    assert [trace.row for trace in pick(call(1, "kept") + call(2, "late"))[0]] == ["kept"]
