"""A lab's manifest, as docs/lab-format.md describes it."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MIB = 1024 * 1024
MAX_CONTAINERS = 8

type Value = int | str
type Seccomp = Literal["ringside", "engine-default"]
type Params = dict[str, Value]
type Formula = list[Annotated[list[int | float | str], Field(min_length=1)]]

Slug = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]*$")]
Key = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Part(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)


class BaseParam(Part):
    label: str
    help: str
    advanced: bool = False
    only_when: dict[str, Value] = {}


class IntParam(BaseParam):
    type: Literal["int"]
    min: int
    max: int
    default: int
    unit: str | None = None

    def accepts(self, value: object) -> bool:
        # Not isinstance: to Python, true is an int.
        return type(value) is int and self.min <= value <= self.max

    @property
    def expectation(self) -> str:
        return f"a whole number from {self.min} to {self.max}"


class Choice(Part):
    value: str
    label: str


class ChoiceParam(BaseParam):
    type: Literal["choice"]
    choices: list[Choice] = Field(min_length=1)
    default: str

    def accepts(self, value: object) -> bool:
        return any(value == choice.value for choice in self.choices)

    @property
    def expectation(self) -> str:
        return "one of " + ", ".join(choice.value for choice in self.choices)


class Preset(Part):
    id: Slug
    title: str
    description: str
    params: dict[str, Value]


class Column(Part):
    key: Key
    label: str
    type: Literal["text", "number"]
    unit: str | None = None
    digits: int | None = Field(default=None, ge=0, le=9)
    help: str | None = None
    detail: bool = False


class Chart(Part):
    key: Key
    label: str


class Requirements(Part):
    kernel: str = Field(pattern=r"^\d+\.\d+$")
    io_uring: bool


class Limits(Part):
    memory_mib: int = Field(ge=16)
    pids: int = Field(ge=16)
    nofile: int = Field(ge=64)


class Estimates(Part):
    memory_bytes: Formula
    seconds: Formula


class Range(Part):
    min: int | None = None
    max: int | None = None


class ClaimTest(Part):
    metric: str
    row: str
    baseline: str
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if (self.at_least is None) == (self.at_most is None):
            raise ValueError("give either at_least or at_most")
        return self


class DeclaredClaim(Part):
    id: Slug
    text: str
    when: dict[str, Value | Range] = {}
    test: ClaimTest | None = None


class FromParam(Part):
    param: Key


class Container(Part):
    name: Slug = Field(max_length=40)
    seccomp: Seccomp = "ringside"
    sysctls: dict[str, int | FromParam] = {}

    def sysctls_at(self, params: Params) -> dict[str, int]:
        return {
            name: int(params[value.param]) if isinstance(value, FromParam) else value
            for name, value in self.sysctls.items()
        }


class Manifest(Part):
    id: Slug
    title: str
    summary: str
    params: dict[Key, Annotated[IntParam | ChoiceParam, Field(discriminator="type")]]
    presets: list[Preset]
    columns: list[Column] = Field(min_length=1)
    chart: Chart | None = None
    requires: Requirements
    limits: Limits
    estimates: Estimates
    claims: list[DeclaredClaim]
    containers: list[Container] = Field(default=[], max_length=MAX_CONTAINERS)

    def with_defaults(self, given: Mapping[str, Value]) -> Params:
        return {name: given.get(name, param.default) for name, param in self.params.items()}

    def effective(self, params: Params) -> Params:
        """The parameters that matter at these values: those whose `only_when` holds."""
        return {
            name: params[name]
            for name, param in self.params.items()
            if param.only_when.items() <= params.items()
        }

    def memory_bytes(self, params: Params) -> float:
        return _evaluate(self.estimates.memory_bytes, params)

    def seconds(self, params: Params) -> float:
        return _evaluate(self.estimates.seconds, params)


def _evaluate(formula: Formula, params: Params) -> float:
    return sum(
        math.prod(float(params[factor] if isinstance(factor, str) else factor) for factor in term)
        for term in formula
    )
