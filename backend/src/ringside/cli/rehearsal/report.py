"""What a rehearsal found."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel

from ringside.cli.rehearsal.student import Step, Student

STOPPED = "The rehearsal was stopped first."


class Spread(BaseModel):
    """The percentiles of a set of measurements."""

    count: int
    p50: float
    p95: float
    p99: float
    max: float

    @classmethod
    def of(cls, values: Iterable[float]) -> Self | None:
        """By nearest rank, so each figure is one that somebody saw. None if there are none."""
        ranked = sorted(values)
        if not ranked:
            return None
        shares = {"p50": 50, "p95": 95, "p99": 99, "max": 100}
        ranks = {name: math.ceil(share * len(ranked) / 100) for name, share in shares.items()}
        return cls(count=len(ranked), **{k: round(ranked[n - 1], 3) for k, n in ranks.items()})


class Report(BaseModel):
    """A rehearsal's result. Waits count from a click, and latency from a request's sending."""

    url: str
    lab: str
    presets: list[str]
    students: int
    results: int
    no_result: dict[str, int]
    runs: int
    first_number_s: Spread | None
    result_s: Spread | None
    latency_ms: Spread | None
    latency_ms_by_step: dict[Step, Spread | None]
    refusals: dict[str, int]
    events: int
    events_lost: int
    events_repeated: int
    streams_cut: int
    own_cpu_s: float

    @property
    def passed(self) -> bool:
        return self.results == self.students and not self.events_lost + self.events_repeated


def summarise(
    students: Sequence[Student], *, url: str, lab: str, presets: list[str], own_cpu_s: float
) -> Report:
    latencies_ms: dict[Step, list[float]] = defaultdict(list)
    for student in students:
        for step, latency_s in student.latencies_s:
            latencies_ms[step].append(latency_s * 1000)
    unlucky = [each.trouble or STOPPED for each in students if each.result_at_s is None]
    return Report(
        url=url,
        lab=lab,
        presets=presets,
        students=len(students),
        results=len(students) - len(unlucky),
        no_result=dict(Counter(unlucky).most_common()),
        runs=len({each.ticket.run_id for each in students if each.ticket}),
        first_number_s=Spread.of(
            at_s - each.clicked_at_s
            for each in students
            if (at_s := each.transcript.first_sample_at_s) is not None
        ),
        result_s=Spread.of(
            each.result_at_s - each.clicked_at_s
            for each in students
            if each.result_at_s is not None
        ),
        latency_ms=Spread.of(value for values in latencies_ms.values() for value in values),
        latency_ms_by_step={step: Spread.of(values) for step, values in latencies_ms.items()},
        refusals=sum((each.refusals for each in students), Counter()),
        events=sum(each.transcript.events for each in students),
        events_lost=sum(each.transcript.lost for each in students),
        events_repeated=sum(each.transcript.repeated for each in students),
        streams_cut=sum(each.streams_cut for each in students),
        own_cpu_s=round(own_cpu_s, 2),
    )
