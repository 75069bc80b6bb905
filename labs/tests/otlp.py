"""Reads OTLP as a collector would, from a run's lines or over HTTP."""

import base64
import contextlib
import http.server
import threading
from collections import defaultdict
from dataclasses import dataclass

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def attributes(holder):
    return {pair.key: pair.value.string_value for pair in holder.attributes}


@dataclass
class Item:
    """A data point, a span or a log record."""

    resource: dict
    name: str
    data: object

    @property
    def service(self):
        return self.resource["service.name"]

    @property
    def attributes(self):
        return attributes(self.data)


class Received:
    def __init__(self):
        self.points, self.spans, self.logs = [], [], []

    @classmethod
    def from_run(cls, run):
        received = cls()
        for line in run.of_type("otlp"):
            received.add(line["signal"], base64.b64decode(line["data"], validate=True))
        return received

    def add(self, signal, body):
        if signal == "metrics":
            for group in ExportMetricsServiceRequest.FromString(body).resource_metrics:
                for metric in (m for scope in group.scope_metrics for m in scope.metrics):
                    points = getattr(metric, metric.WhichOneof("data")).data_points
                    self.points += [
                        Item(attributes(group.resource), metric.name, p) for p in points
                    ]
        elif signal == "traces":
            for group in ExportTraceServiceRequest.FromString(body).resource_spans:
                spans = (span for scope in group.scope_spans for span in scope.spans)
                self.spans += [Item(attributes(group.resource), s.name, s) for s in spans]
        else:
            for group in ExportLogsServiceRequest.FromString(body).resource_logs:
                logs = (log for scope in group.scope_logs for log in scope.log_records)
                self.logs += [
                    Item(attributes(group.resource), g.body.string_value, g) for g in logs
                ]

    def series(self):
        """Each series' points in order, by service, metric and attributes."""
        found = defaultdict(list)
        for point in self.points:
            found[point.service, point.name, frozenset(point.attributes.items())].append(point.data)
        return found

    def last(self, service, name, wanted=None):
        matching = [
            points[-1]
            for (its_service, its_name, pairs), points in self.series().items()
            if (its_service, its_name) == (service, name) and set((wanted or {}).items()) <= pairs
        ]
        assert len(matching) <= 1
        return matching[0] if matching else None


@contextlib.contextmanager
def collector():
    """Takes OTLP/HTTP on loopback. Yields its address and what it has received."""
    received = Received()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.add(self.path.removeprefix("/v1/"), body)
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()
