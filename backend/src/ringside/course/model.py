"""The `[course]` table of the configuration file."""

from pydantic import BaseModel, ConfigDict, Field


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Quotas(Table):
    """Only starting a run counts. Joining one that is live costs the host nothing."""

    student_runs_per_hour: int = Field(default=30, ge=1)
    visitor_runs_per_hour: int = Field(default=60, ge=1)
    visitor_live_runs: int = Field(default=3, ge=1)
    public_runs_per_hour: int = Field(default=600, ge=1)
    max_students: int = Field(default=5000, ge=1)


class Retention(Table):
    # None keeps a run until the database is full.
    days: int | None = Field(default=None, ge=1, le=36_500)
    max_database_mib: int = Field(default=4096, ge=1)


class Course(Table):
    title: str | None = None
    quotas: Quotas = Quotas()
    retention: Retention = Retention()
