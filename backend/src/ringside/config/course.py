"""The `[course]` table of the configuration file."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MAX_QUOTA = 1_000_000
MAX_DATABASE_MIB = 1024 * 1024

Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]
Names = Annotated[list[str], Field(min_length=1)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Quotas(Table):
    """How many runs a caller may start. Joining a live one is free, so it does not count."""

    student_runs_per_hour: int = Field(default=30, ge=1, le=MAX_QUOTA)
    visitor_runs_per_hour: int = Field(default=60, ge=1, le=MAX_QUOTA)
    visitor_live_runs: int = Field(default=3, ge=1, le=MAX_QUOTA)
    public_runs_per_hour: int = Field(default=600, ge=1, le=MAX_QUOTA)
    max_students: int = Field(default=5000, ge=1, le=MAX_QUOTA)


class Retention(Table):
    # None keeps a run until the database is full.
    days: int | None = Field(default=None, ge=1, le=36_500)
    max_database_mib: int = Field(default=4096, ge=1, le=MAX_DATABASE_MIB)


class Bound(Table):
    """A course's limit on a parameter: `min` and `max` for a number, or `choices`."""

    min: int | None = None
    max: int | None = None
    choices: Names | None = None


class OwnPreset(Table):
    lab: str
    id: str = Field(pattern=r"^[a-z][a-z0-9-]*$", max_length=40)
    title: Title
    description: str = Field(default="", max_length=500)
    # The lab's manifest decides which values fit, and words the refusal.
    params: dict[str, object]


class Course(Table):
    title: Title | None = None
    # None offers every lab.
    labs: Names | None = None
    # By lab. One that is absent keeps all its presets.
    presets: dict[str, list[str]] = {}
    own_presets: list[OwnPreset] = []
    # By lab, then by parameter.
    bounds: dict[str, dict[str, Bound]] = {}
    quotas: Quotas = Quotas()
    retention: Retention = Retention()
