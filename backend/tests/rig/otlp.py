"""OTLP batches to send, and a server on loopback that takes them as a test tells it to."""

import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from rig.waiting import TIMEOUT_S

RUN_ID = "0123456789abcdef0123456789abcdef"
VALUE_FIELDS = {
    str: "string_value",
    bool: "bool_value",
    int: "int_value",
    float: "double_value",
    bytes: "bytes_value",
}


def attributes(*pairs: tuple[str, object]) -> list[KeyValue]:
    return [KeyValue(key=key, value={VALUE_FIELDS[type(value)]: value}) for key, value in pairs]


def log_batch(text: str, owners: tuple[str, ...] = (RUN_ID,)) -> bytes:
    resource = {"attributes": attributes(*(("service.instance.id", owner) for owner in owners))}
    scope = {"log_records": [{"body": {"string_value": text}}]}
    part = {"resource": resource, "scope_logs": [scope]}
    return ExportLogsServiceRequest(resource_logs=[part]).SerializeToString()


def span_batch(service: str, *spans: dict) -> bytes:
    resource = attributes(("service.instance.id", RUN_ID), ("service.name", service))
    part = {"resource": {"attributes": resource}, "scope_spans": [{"spans": spans}]}
    return ExportTraceServiceRequest(resource_spans=[part]).SerializeToString()


@dataclass(frozen=True)
class Request:
    path: str
    headers: Message
    body: bytes


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


class Receiver:
    """`answer` gives None to hang up. While `open` is clear, requests get no answer at all."""

    def __init__(
        self,
        answer: Callable[[Request], Answer | None] = lambda _: Answer(),
        *,
        hung: bool = False,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.answer = answer
        self.requests: list[Request] = []
        self.taken: list[Request] = []
        self.open = threading.Event()
        if not hung:
            self.open.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.receiver = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    def logs(self) -> list[str]:
        """The text of each record that it has taken, in order."""
        return [
            record.body.string_value
            for request in self._taken("logs")
            for part in ExportLogsServiceRequest.FromString(request.body).resource_logs
            for record in part.scope_logs[0].log_records
        ]

    def span_names(self) -> list[str]:
        return [
            span.name
            for request in self._taken("traces")
            for part in ExportTraceServiceRequest.FromString(request.body).resource_spans
            for span in part.scope_spans[0].spans
        ]

    def _taken(self, signal: str) -> list[Request]:
        return [request for request in self.taken if request.path.endswith(f"/v1/{signal}")]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        receiver = self.server.receiver
        request = Request(
            self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))
        )
        receiver.requests.append(request)
        receiver.open.wait(TIMEOUT_S)
        answer = receiver.answer(request)
        if answer is None:
            self.close_connection = True
            return
        if answer.status == 200:
            receiver.taken.append(request)
        headers = {"Content-Type": "application/x-protobuf", "Content-Length": len(answer.body)}
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in (headers | answer.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(answer.body)

    def log_message(self, *_: object) -> None:
        pass
