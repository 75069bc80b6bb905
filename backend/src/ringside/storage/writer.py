"""The one place where a run changes."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from ringside.catalogue.manifest import Params
from ringside.output.lines import Sample
from ringside.runs import Fact, Outcome, Run, RunWarning, now
from ringside.storage.callers import Caller
from ringside.storage.events import Alone, End, EventName, Shared, Started, StoredLinks, Waiting
from ringside.storage.journal import Journal
from ringside.storage.store import Events


@dataclass
class RunWriter:
    """Holds a live run. Each method stores a change with its events, and wakes the run's streams.

    Facts and warnings that the store refuses stay in `run`, and are stored with its end.
    """

    journal: Journal
    run: Run

    def resumed(self, params: Params) -> None:
        """After a restart, with the defaults of any parameters that the lab has gained."""
        self.run = self._with(params=params)

    def joined(self, token: str, caller: Caller, *, another_person: bool) -> None:
        events: dict[EventName, BaseModel] = {}
        if another_person and not self.run.shared:
            events["shared"] = Shared()
        elif another_person and self.run.alone:
            events["alone"] = Alone(alone=False)
        run = self._with(shared=True, alone=False) if events else self.run
        self.journal.store.join(run, token, caller, events)
        self.run = run
        if events:
            self.journal.wake(run.id)

    def left_alone(self) -> None:
        if self.run.shared and not self.run.alone:
            self.run = self._with(alone=True)
            self._save({"alone": Alone(alone=True)})

    def started(self, estimate_s: float, environment: dict[str, Fact], *, exported: bool) -> None:
        self.run = self._with(environment=environment, exported=exported)
        self.journal.store.keep_room_for_end()
        self.run = self._with(status="running", started_at=self.run.started_at or now())
        events: dict[EventName, BaseModel] = {"started": Started(estimate_s=round(estimate_s, 1))}
        if exported and self.journal.link_source.grafana_url:
            events["links"] = StoredLinks(live=True)
        self._save(events)

    def waiting(self, message: str) -> None:
        self._append("waiting", Waiting(message=message))

    def sampled(self, sample: Sample) -> None:
        self._append("sample", sample)

    def described(self, facts: dict[str, Fact]) -> None:
        self.run = self._with(environment=self.run.environment | facts)
        self.journal.store.save(self.run, {})

    def warned(self, warning: RunWarning) -> None:
        self.run = self._with(warnings=[*self.run.warnings, warning])
        self._save({"warning": warning})

    def ended(self, outcome: Outcome, at: datetime | None = None) -> None:
        journal = self.journal
        events: dict[EventName, BaseModel] = {"summary": outcome.summary} if outcome.summary else {}
        # A live link is always replaced, even by a later backend that has no Grafana.
        if journal.was_linked(self.run) or (self.run.exported and journal.link_source.grafana_url):
            events["links"] = StoredLinks(live=False)
        events["end"] = End(status=outcome.status, error=outcome.error)
        results = dict(events["end"]) | dict(outcome.summary or {})
        results |= {"trace_id": outcome.trace_id, "cancelled_by": outcome.cancelled_by}
        run = self._with(**results, check=outcome.check, ended_at=at or now())
        journal.store.end(run, events)
        self.run = run
        journal.wake(run.id)
        for listener in journal.on_end:
            listener(run)

    def _with(self, **changes: object) -> Run:
        return self.run.model_copy(update=changes)

    def _save(self, events: Events) -> None:
        self.journal.store.save(self.run, events)
        self.journal.wake(self.run.id)

    def _append(self, name: EventName, data: BaseModel) -> None:
        self.journal.store.append(name, {self.run.id: data})
        self.journal.wake(self.run.id)
