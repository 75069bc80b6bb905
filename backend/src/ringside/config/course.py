"""The `[course]` table of the configuration file."""

from dataclasses import dataclass
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from ringside.config.assignments import Assignment, Question
from ringside.config.table import Id, Markdown, Table, Title

MAX_QUOTA = 1_000_000
DEFAULT_S_PER_RUN, LEAST_DEFAULT_S = 30, 900
MAX_DATABASE_MIB = 1024 * 1024

Quota = Annotated[int, Field(ge=1, le=MAX_QUOTA)]
Names = Annotated[list[str], Field(min_length=1)]


def _zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError('it should be a zone\'s name, such as "America/Chicago" or "UTC"')
    return name


@dataclass(frozen=True)
class Allowance:
    """What may be used in an hour."""

    runs: int
    seconds: int


def _allowance(runs: int, seconds: int | None) -> Allowance:
    """So that a course which sets only the runs gets that many ordinary ones."""
    return Allowance(runs, seconds or max(LEAST_DEFAULT_S, DEFAULT_S_PER_RUN * runs))


class Quotas(Table):
    """How much a caller may use the slots. Joining a live run is free, so it does not count."""

    student_runs_per_hour: Quota = 30
    student_seconds_per_hour: Quota | None = None
    visitor_runs_per_hour: Quota = 60
    visitor_seconds_per_hour: Quota | None = None
    visitor_live_runs: Quota = 3
    public_runs_per_hour: Quota = 600
    public_seconds_per_hour: Quota | None = None
    max_students: Quota = 5000

    @property
    def student(self) -> Allowance:
        return _allowance(self.student_runs_per_hour, self.student_seconds_per_hour)

    @property
    def visitor(self) -> Allowance:
        return _allowance(self.visitor_runs_per_hour, self.visitor_seconds_per_hour)

    @property
    def public(self) -> Allowance:
        return _allowance(self.public_runs_per_hour, self.public_seconds_per_hour)


class Retention(Table):
    # None keeps a run until the database is full.
    days: int | None = Field(default=None, ge=1, le=36_500)
    max_database_mib: int = Field(default=4096, ge=1, le=MAX_DATABASE_MIB)


class Bound(Table):
    """A course's `default` for a parameter, and its limits: `min` and `max`, or `choices`."""

    min: int | None = None
    max: int | None = None
    choices: Names | None = None
    # The lab's manifest decides which values fit.
    default: object = None


class OwnPreset(Table):
    lab: str
    id: Id
    title: Title
    description: str = Field(default="", max_length=500)
    # The lab's manifest decides which values fit, and words the refusal.
    params: dict[str, object]


class Course(Table):
    title: Title | None = None
    description: Markdown = ""
    # For the times that have no offset of their own.
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    # None offers every lab.
    labs: Names | None = None
    # By lab. One that is absent keeps all its presets.
    presets: dict[str, list[str]] = Field(default={})
    own_presets: list[OwnPreset] = Field(default=[])
    # By lab, then by parameter.
    bounds: dict[str, dict[str, Bound]] = Field(default={})
    quotas: Quotas = Quotas()
    retention: Retention = Retention()
    assignments: list[Assignment] = Field(default=[])
    questions: list[Question] = Field(default=[])
