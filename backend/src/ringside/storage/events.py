"""A run's events, and the data that each one carries."""

from dataclasses import dataclass
from typing import Literal

from ringside.runs import ApiModel, Link, RunError, Status

type EventName = Literal[
    "queued",
    "shared",
    "alone",
    "started",
    "waiting",
    "sample",
    "warning",
    "summary",
    "links",
    "end",
]


@dataclass(frozen=True)
class Event:
    """A stored event. Its data stays JSON text, as thousands of streams may send it on."""

    number: int
    name: EventName
    json: str


class Queued(ApiModel):
    position: int
    estimate_s: float
    paused: bool


class Shared(ApiModel):
    pass


class Alone(ApiModel):
    alone: bool


class Started(ApiModel):
    estimate_s: float


class Waiting(ApiModel):
    message: str


class Links(ApiModel):
    links: list[Link]


class StoredLinks(ApiModel):
    """What the store keeps for `Links`, which are made when read, from that day's settings."""

    live: bool


class End(ApiModel):
    status: Status
    error: RunError | None
