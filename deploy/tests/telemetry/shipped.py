"""The committed dashboard, as a run's link opens it."""

import json

from ringside.grafana.queries import View, queries

from .programs import CONTAINER

TEXT = (CONTAINER / "dashboards/run.json").read_text(encoding="utf-8")
NOBODY = "0" * 32
# Would close the string, and the selector, in each of the three languages.
AWKWARD = '\\"} or {a!="`'


def view_of(run, title="Dashboard"):
    return View.of(next(link["url"] for link in run["links"] if link["title"] == title))


def with_run_id(view, run_id):
    return View(view.variables | {"run": run_id}, view.from_ms, view.to_ms)


def queries_for(store, view, text=TEXT):
    return [query for query in queries(json.loads(text), view) if query.store == store]
