"""One export over OTLP/HTTP, and what the collector's answer means."""

import asyncio
import base64
import re
import socket
import ssl
from urllib.parse import unquote, unquote_to_bytes, urlsplit

import httpx
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from ringside import checkout
from ringside.errors import clip
from ringside.output.lines import Signal

EXPORT_TIMEOUT_S = 10
RETRY_S = 1
MAX_RETRY_AFTER_S = 30
MAX_ANSWER_BYTES = 64 * 1024
MAX_QUOTED_CHARS = 200
# The OTLP specification allows a retry after these, and after no other status.
RETRYABLE_STATUSES = (429, 502, 503, 504)
PROTOBUF = "application/x-protobuf"
NOT_OTLP = "the answer was not that of an OTLP/HTTP collector"


class ExportFailed(Exception):
    """The message is a clause for any reader to see, so it holds no address or credential."""

    def __init__(self, reason: str, *, retry_after_s: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after_s = retry_after_s


class Collector:
    """The HTTP client of one OTLP endpoint."""

    def __init__(self, endpoint: str, timeout_s: float = EXPORT_TIMEOUT_S) -> None:
        url = urlsplit(endpoint)
        credentials, _, authority = url.netloc.rpartition("@")
        self.address = f"{url.scheme}://{authority}"
        self._url = self.address + url.path
        self._timeout_s = timeout_s
        self._secrets: list[str] = []
        headers = {
            "Content-Type": PROTOBUF,
            "Accept-Encoding": "identity",
            "User-Agent": f"ringside/{checkout.version()}",
        }
        # The client never sees them in a URL, so none of its errors or logs can repeat them.
        if credentials:
            user, _, password = credentials.partition(":")
            token = base64.b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
            headers["Authorization"] = f"Basic {token}"
            self._secrets = [unquote(text) for text in (user, password, token) if text]
        # A collector is a neighbour, which a proxy for the internet could not reach.
        self._client = httpx.AsyncClient(
            headers=headers, timeout=None, trust_env=False, verify=ssl.create_default_context()
        )

    async def export(self, signal: Signal, body: bytes) -> None:
        """Returns once the collector has taken all of it, or raises ExportFailed."""
        url = f"{self._url}/v1/{signal}"
        try:
            # One limit on the whole, which an answer that trickles in cannot put off.
            async with (
                asyncio.timeout(self._timeout_s),
                self._client.stream("POST", url, content=body) as response,
            ):
                answer = await _read(response)
        except TimeoutError:
            # No retry: it may have taken the batch, and logs would then show twice.
            raise ExportFailed(f"the collector gave no answer in {self._timeout_s:g} s") from None
        except httpx.TransportError as error:
            raise ExportFailed(_transport_reason(error), retry_after_s=RETRY_S) from None
        _check_status(response)
        if response.headers.get("content-type", "").startswith(PROTOBUF):
            self._check_partial_success(signal, answer)
        elif answer.strip() and "json" not in response.headers.get("content-type", ""):
            raise ExportFailed(NOT_OTLP)

    async def close(self) -> None:
        await self._client.aclose()

    def _check_partial_success(self, signal: Signal, answer: bytes) -> None:
        try:
            count, things, why = _rejected(signal, answer)
        except DecodeError:
            raise ExportFailed(NOT_OTLP) from None
        if count > 0:
            quotable = why and not any(secret in why for secret in self._secrets)
            detail = f" ({clip(why, MAX_QUOTED_CHARS)})" if quotable else ""
            raise ExportFailed(f"the collector rejected {count} of the {things}{detail}")


async def _read(response: httpx.Response) -> bytes:
    answer = b""
    async for chunk in response.aiter_raw():
        answer += chunk
        if len(answer) > MAX_ANSWER_BYTES:
            break
    return answer


def _check_status(response: httpx.Response) -> None:
    if response.is_success:
        return
    status = response.status_code
    reason = f"the collector answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    if status not in RETRYABLE_STATUSES:
        raise ExportFailed(reason)
    asked = response.headers.get("retry-after", "")
    asked_s = int(asked) if re.fullmatch(r"[0-9]{1,9}", asked) else 0
    raise ExportFailed(reason, retry_after_s=min(max(asked_s, RETRY_S), MAX_RETRY_AFTER_S))


def _rejected(signal: Signal, answer: bytes) -> tuple[int, str, str]:
    """How many, of what, and why."""
    match signal:
        case "metrics":
            metrics = ExportMetricsServiceResponse.FromString(answer).partial_success
            return metrics.rejected_data_points, "data points", metrics.error_message
        case "traces":
            traces = ExportTraceServiceResponse.FromString(answer).partial_success
            return traces.rejected_spans, "spans", traces.error_message
        case "logs":
            logs = ExportLogsServiceResponse.FromString(answer).partial_success
            return logs.rejected_log_records, "log records", logs.error_message


def _transport_reason(error: httpx.TransportError) -> str:
    cause: BaseException | None = error
    while cause:
        match cause:
            case ssl.SSLCertVerificationError():
                return "the collector's certificate is not trusted"
            case socket.gaierror():
                return "the collector's name could not be resolved"
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.ConnectError):
        return "no connection to the collector could be made"
    return "the collector broke off the exchange, as it does if the port is the one for gRPC"
