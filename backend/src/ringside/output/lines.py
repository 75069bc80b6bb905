"""The JSON lines that a lab writes, as docs/lab-format.md describes them."""

import math
from typing import Any, Literal

import pydantic_core
from pydantic import Field, ValidationError

from ringside.catalogue.manifest import Column
from ringside.errors import clip, first_fault
from ringside.runs import (
    CheckedCase,
    Claim,
    Comparison,
    Fact,
    JsonObject,
    LabModel,
    Name,
    Plot,
    Sentence,
)

MAX_NESTING = 8

type Signal = Literal["metrics", "traces", "logs"]
SIGNALS: tuple[Signal, ...] = ("metrics", "traces", "logs")


class BadLine(Exception):
    """A line of a known type that does not have that type's shape."""


class LabLine(LabModel):
    """One line of a lab's stdout. Its `type` chooses the subclass."""


class Environment(LabLine):
    values: dict[Name, Fact]


class Sample(LabLine):
    name: Name
    t_s: float = Field(ge=0)
    progress: float = Field(ge=0, le=1)
    phase: Literal["warmup", "measure", "sweep"]


class Otlp(LabLine):
    signal: Signal
    data: str


class LabWarning(LabLine):
    code: Name
    message: Sentence


class LabError(LabLine):
    kind: Literal["unsupported_host", "lab_failed"]
    message: Sentence


class Probe(LabLine):
    """What the lab found to work in its container."""

    io_uring: bool
    message: Sentence = "This host blocks io_uring."
    lacks: list[Sentence] = []
    lab_problem: str | None = None
    # The cgroup controllers that limit the container, if it can tell.
    limits: list[str] | None = None

    @property
    def io_uring_problem(self) -> str | None:
        """The lab's sentence on what blocks io_uring and how to fix it, or None if nothing does."""
        return None if self.io_uring else self.message


class Ready(LabLine):
    pid: int = Field(ge=1)


class Case(LabLine, CheckedCase):
    """From `ringside-lab check`."""


class Summary(LabLine):
    rows: list[JsonObject] = Field(min_length=1)
    comparisons: list[Comparison] = []
    claims: list[Claim] = []
    plots: list[Plot] = []


LINE_TYPES: dict[str, type[LabLine]] = {
    "environment": Environment,
    "sample": Sample,
    "otlp": Otlp,
    "warning": LabWarning,
    "error": LabError,
    "probe": Probe,
    "ready": Ready,
    "summary": Summary,
    "case": Case,
}


def parse_line(line: bytes) -> LabLine | None:
    """Returns None for a line that is not part of the format."""
    try:
        fields = pydantic_core.from_json(line)
    except ValueError:
        return None
    kind = fields.pop("type", None) if isinstance(fields, dict) else None
    if not isinstance(kind, str) or kind not in LINE_TYPES:
        return None
    if fault := _unsendable(fields):
        raise BadLine(f"{kind}: {fault}")
    try:
        return LINE_TYPES[kind].model_validate(fields)
    except ValidationError as error:
        raise BadLine(f"{kind}.{first_fault(error)}") from None


def _unsendable(value: Any, depth: int = 0) -> str | None:
    """Why a browser could not read this value back, if it could not."""
    if isinstance(value, dict | list):
        if depth == MAX_NESTING:
            return "it is nested too deeply"
        items = value.values() if isinstance(value, dict) else value
        return next(filter(None, (_unsendable(item, depth + 1) for item in items)), None)
    if isinstance(value, float) and not math.isfinite(value):
        return "a number is not finite"
    if isinstance(value, int) and value.bit_length() > 64:
        return "a number is too large"
    return None


def check_summary(summary: Summary, columns: list[Column]) -> None:
    """Checks what the shape alone cannot: that the summary fits the manifest's columns."""
    names = [_check_row(row, columns) for row in summary.rows]
    metrics = {column.key for column in columns if column.type == "number"}
    for comparison in summary.comparisons:
        if comparison.metric not in metrics:
            raise BadLine(f'summary: "{clip(comparison.metric)}" is not a number column')
        for name in (comparison.row, comparison.baseline):
            if name not in names:
                raise BadLine(f'summary: a comparison names "{clip(name)}", which is not a row')
        if not {comparison.row, comparison.baseline}.issuperset(comparison.generator_bound):
            raise BadLine("summary: a comparison's generator_bound names neither of its rows")


def _check_row(row: JsonObject, columns: list[Column]) -> str:
    if "unavailable" in row:
        if not isinstance(row["unavailable"], str) or not isinstance(row.get("name"), str):
            raise BadLine("summary: an unavailable row needs a name and a reason, as text")
        return str(row["name"])
    name = str(row.get(columns[0].key))
    for column in columns:
        allowed = (str,) if column.type == "text" else (int, float)
        if column.key not in row:
            raise BadLine(f'summary: row "{clip(name)}" has no {column.key}')
        if row[column.key] is not None and type(row[column.key]) not in allowed:
            raise BadLine(f'summary: {column.key} in row "{clip(name)}" is not {column.type}')
    notes = row.get("notes", {})
    if not isinstance(notes, dict) or not all(isinstance(note, str) for note in notes.values()):
        raise BadLine(f'summary: the notes of row "{clip(name)}" are not text by column')
    return name
