"""A run and its events, as the store keeps them and the API shows them."""

import json
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from ringside.catalogue.manifest import Manifest, Params

type Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
type ErrorKind = Literal["unsupported_host", "lab_failed", "timeout", "internal"]
type EventName = Literal[
    "queued", "shared", "started", "waiting", "sample", "warning", "summary", "links", "end"
]
type SpanKind = Literal["client", "server", "internal"]
type Fact = bool | int | float | str
type JsonObject = dict[str, Any]


class ApiModel(BaseModel):
    # Every field is always sent, so OpenAPI should not call those with defaults optional.
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class RunWarning(ApiModel):
    code: str
    message: str


class RunError(ApiModel):
    kind: ErrorKind
    code: str
    message: str
    diagnostics: list[str] = []


class Link(ApiModel):
    title: str
    url: str


class Span(ApiModel):
    span_id: str
    parent_id: str | None
    name: str
    service: str
    kind: SpanKind
    start_us: float
    duration_us: float
    attributes: dict[str, Fact]


class Trace(ApiModel):
    """One sampled call. A span's parent comes before it."""

    trace_id: str
    row: str
    spans: list[Span]


class Run(ApiModel):
    id: str
    lab: str
    params: Params
    status: Status = "queued"
    shared: bool = False
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None
    title: str
    columns: list[JsonObject]
    chart: JsonObject | None
    rows: list[JsonObject] = []
    comparisons: list[JsonObject] = []
    claims: list[JsonObject] = []
    plots: list[JsonObject] = []
    traces: list[Trace] = []
    trace_id: str | None = None
    exported: bool = False
    links: list[Link] = []
    environment: dict[str, Fact] = {}
    warnings: list[RunWarning] = []
    error: RunError | None = None

    @classmethod
    def new(cls, lab: Manifest, params: Params) -> Self:
        return cls(
            id=secrets.token_hex(16),
            lab=lab.id,
            params=params,
            created_at=now(),
            title=lab.title,
            columns=[
                column.model_dump(exclude_unset=True, exclude={"only_when"})
                for column in lab.columns_at(params)
            ],
            chart=lab.chart.model_dump() if lab.chart else None,
        )

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class AcceptedRun(Run):
    cancel_token: str


@dataclass(frozen=True)
class Event:
    number: int
    name: EventName
    json: str


@dataclass(frozen=True)
class Outcome:
    """How a run ended. Only a success has a summary, and only a failure has an error."""

    status: Literal["succeeded", "failed", "cancelled"]
    summary: JsonObject | None = None
    error: RunError | None = None


def request_key(lab: Manifest, params: Params) -> str:
    """Equal for identical requests. It is stored, so its form must not change."""
    return json.dumps([lab.id, lab.effective(params)], sort_keys=True, separators=(",", ":"))


def failure(kind: ErrorKind, code: str, message: str) -> Outcome:
    return Outcome("failed", error=RunError(kind=kind, code=code, message=message))


def now() -> datetime:
    return datetime.now(UTC)
