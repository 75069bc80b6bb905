"""A run and its result, as the store keeps them and the API shows them."""

import json
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NotRequired, Self, TypedDict

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    Strict,
    TypeAdapter,
    WithJsonSchema,
    model_validator,
)

from ringside.catalogue.manifest import Chart, Manifest, Params
from ringside.catalogue.vary import Variation

type Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
type ErrorKind = Literal["unsupported_host", "lab_failed", "timeout", "internal"]
type CancelledBy = Literal["reader", "instructor", "removal"]
type SpanKind = Literal["client", "server", "internal"]
type Fact = bool | int | float | str
type JsonObject = dict[str, Any]

EQUIVALENT_WITHIN = 0.05

Name = Annotated[str, Field(min_length=1, max_length=100)]
Sentence = Annotated[str, Field(max_length=2000)]


class ApiModel(BaseModel):
    # Every field is always sent, so OpenAPI should not call those with defaults optional.
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class LabModel(ApiModel):
    """Something that a lab writes. Fields that the format does not name are passed on."""

    model_config = ConfigDict(strict=True, extra="allow")


class Comparison(LabModel):
    """The ratio of a row's metric to the baseline's, with its 95% interval."""

    row: Name
    baseline: Name
    metric: Name
    ratio: float
    low: float
    high: float
    pairs: int = Field(ge=0)
    verdict: Literal["better", "worse", "too_close"]
    finding: Literal["better", "worse", "equivalent", "unresolved"] = "unresolved"
    # Those of the two rows whose rate is a lower bound, since the generator was as busy as they.
    generator_bound: list[Name] = []

    @model_validator(mode="after")
    def _find(self) -> Self:
        """Always from the interval, so a lab that writes no finding and an old run get one too."""
        if self.low >= 1 - EQUIVALENT_WITHIN and self.high <= 1 + EQUIVALENT_WITHIN:
            self.finding = "equivalent"
        else:
            self.finding = "unresolved" if self.verdict == "too_close" else self.verdict
        return self


class ClaimRatio(LabModel):
    """The ratio that a claim was judged on, and the bound that the claim sets."""

    ratio: float
    low: float
    high: float
    needs: Literal["at_least", "at_most"]
    threshold: float
    generator_bound: list[Name] = []


class Claim(LabModel):
    """What one run found of a statement that the tutorial makes."""

    id: Name
    text: Sentence
    verdict: Literal["held", "did_not_hold", "too_close"]
    evidence: Sentence
    measured: ClaimRatio | None = None


class Axis(LabModel):
    label: Name
    scale: Literal["linear", "log", "percentile"]


class Series(LabModel):
    name: Name
    points: list[Annotated[tuple[float, float], Strict(False)]]


class Plot(LabModel):
    id: Name
    title: Sentence
    kind: Literal["lines", "bars"] = "lines"
    x: Axis
    y: Axis
    series: list[Series]


class RunColumn(TypedDict):
    """A column of the run's table, with the fields that its manifest gave at the time."""

    key: str
    label: str
    type: Literal["text", "number"]
    unit: NotRequired[str | None]
    digits: NotRequired[int | None]
    help: NotRequired[str | None]
    detail: NotRequired[bool]
    noun: NotRequired[str | None]


class RowRemarks(TypedDict, total=False):
    """What a row may hold besides its cells: why it has none, or a note on a column's cell."""

    unavailable: str
    notes: dict[str, str]


def _documented_as(shape: type) -> WithJsonSchema:
    """Keeps a dictionary's optional keys optional in OpenAPI, in spite of ApiModel's setting."""
    return WithJsonSchema(TypeAdapter(shape).json_schema() | {"additionalProperties": True})


type Row = Annotated[JsonObject, _documented_as(RowRemarks)]


class RunWarning(ApiModel):
    code: str
    message: str


class RunError(ApiModel):
    kind: ErrorKind
    code: str
    message: str
    diagnostics: list[str] = []


class Fault(ApiModel):
    """A classic bug, as the checker names it. `section` is a path on the site."""

    id: Name
    says: Sentence
    evidence: Sentence
    advice: Sentence
    section: Annotated[str, Field(pattern=r"^/[\w/-]+(#[\w-]+)?$")]


class CheckedCase(ApiModel):
    id: Name
    does: Sentence
    fault: Fault | None
    measured: Sentence | None = None


class Check(ApiModel):
    """The cases that a reader's server was put through. They stop at the first fault."""

    passed: bool
    cases: list[CheckedCase]


class CompilerNote(ApiModel):
    line: int
    column: int
    severity: Literal["error", "warning"]
    message: str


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


class Longer(ApiModel):
    """The value of a parameter at which a new run should resolve what this one could not."""

    param: str
    value: int
    # False if the interval calls for more than the parameter's bound, which `value` then is.
    enough: bool


class VaryPoint(ApiModel):
    """What was measured at one value of a varied parameter, or why nothing was."""

    value: int
    headline: str | None = None
    rows: list[Row] = []
    comparisons: list[Comparison] = []
    claims: list[Claim] = []
    plots: list[Plot] = []
    # The facts that differ from the run's.
    environment: dict[str, Fact] = {}
    error: RunError | None = None


class Vary(ApiModel, Variation):
    """A run over several values of one parameter. It has a point for each once it has succeeded."""

    points: list[VaryPoint] = []

    def curves(self) -> dict[tuple[str, str, str], dict[int, Comparison]]:
        """By row, baseline and metric: the comparison at each value where there was one."""
        curves: dict[tuple[str, str, str], dict[int, Comparison]] = {}
        for point in self.points:
            for each in point.comparisons:
                curves.setdefault((each.row, each.baseline, each.metric), {})[point.value] = each
        return curves


class RunSummary(ApiModel):
    """What a run that succeeded has measured. A row holds a value for each column's key."""

    headline: str | None = None
    longer: Longer | None = None
    vary: Vary | None = None
    rows: list[Row]
    comparisons: list[Comparison]
    claims: list[Claim]
    plots: list[Plot]
    traces: list[Trace]


class Run(ApiModel):
    """One execution of a lab. Only `RunWriter` makes a changed one."""

    model_config = ConfigDict(frozen=True)

    id: str
    lab: str
    params: Params
    vary: Vary | None = None
    status: Status = "queued"
    shared: bool = False
    # It was shared, and all but one person have withdrawn.
    alone: bool = False
    # Filled in as a waiting run is read, since an old event cannot say how long is left.
    wait_s: float | None = None
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None
    title: str
    columns: list[Annotated[RunColumn, _documented_as(RunColumn)]]
    chart: Chart | None
    headline: str | None = None
    longer: Longer | None = None
    rows: list[Row] = []
    comparisons: list[Comparison] = []
    claims: list[Claim] = []
    plots: list[Plot] = []
    traces: list[Trace] = []
    trace_id: str | None = None
    exported: bool = False
    links: list[Link] = []
    environment: dict[str, Fact] = {}
    warnings: list[RunWarning] = []
    error: RunError | None = None
    cancelled_by: CancelledBy | None = None
    # Only for an exercise whose code compiled.
    check: Check | None = None

    @classmethod
    def new(cls, lab: Manifest, params: Params, vary: Variation | None = None) -> Self:
        return cls(
            id=secrets.token_hex(16),
            lab=lab.id,
            params=params,
            vary=Vary(**dict(vary)) if vary else None,
            created_at=now(),
            title=lab.title,
            columns=[
                column.model_dump(exclude_unset=True, exclude={"only_when"})
                for column in lab.columns_at(params)
            ],
            chart=lab.chart,
        )

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class AcceptedRun(Run):
    cancel_token: str


@dataclass(frozen=True)
class Outcome:
    """How a run ended. Only a success has a summary, and only a failure has an error."""

    status: Literal["succeeded", "failed", "cancelled"]
    summary: RunSummary | None = None
    error: RunError | None = None
    trace_id: str | None = None
    cancelled_by: CancelledBy | None = None
    check: Check | None = None


def request_key(lab: Manifest, params: Params, vary: Variation | None = None) -> str:
    """Equal for identical requests. It is stored, so its form must not change."""
    varied = [vary.param, vary.values] if vary else []
    return json.dumps(
        [lab.id, lab.effective(params), *varied], sort_keys=True, separators=(",", ":")
    )


def exercise_key(exercise: str) -> str:
    """In place of `request_key`, for every run of an exercise. It is stored too."""
    return json.dumps(["exercise", exercise], separators=(",", ":"))


def failure(kind: ErrorKind, code: str, message: str) -> Outcome:
    return Outcome("failed", error=RunError(kind=kind, code=code, message=message))


def now() -> datetime:
    return datetime.now(UTC)
