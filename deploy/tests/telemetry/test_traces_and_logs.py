"""Tempo and Loki do not run here. Their queries meet Grafana's grammars, and what arrived."""

import json
import re
import subprocess

import pytest

from .programs import HERE
from .shipped import AWKWARD, TEXT, queries_for, view_of, with_run_id

SERVER, CLIENT = 2, 3
LAYOUTS = {
    "tempo": ("resourceSpans", "scopeSpans", "spans"),
    "loki": ("resourceLogs", "scopeLogs", "logRecords"),
}


def attributes(holder):
    return {
        each["key"]: next(iter(each["value"].values())) for each in holder.get("attributes", ())
    }


def received(folder, store, run):
    """The run's spans or log records, each with its resource's attributes under `resource`."""
    resources, scopes, items = LAYOUTS[store]
    found = [
        item | {"resource": attributes(group["resource"])}
        for line in (folder / "received.jsonl").read_text().splitlines()
        for group in json.loads(line).get(resources, ())
        for scope in group[scopes]
        for item in scope[items]
    ]
    return [item for item in found if item["resource"]["service.instance.id"] == run["id"]]


def names_in(store, items):
    """As each store calls them: Tempo with a scope in front, and Loki with underscores."""
    scoped = {f"resource.{key}" for item in items for key in item["resource"]}
    scoped |= {f"span.{key}" for item in items for key in attributes(item)}
    if store == "tempo":
        return scoped
    return {re.sub(r"\W", "_", name.partition(".")[2]) for name in scoped}


def parse(store, text):
    command = ["node", HERE / "grammars/parse.mjs", store, text]
    return json.loads(subprocess.check_output(command))


def faults(folder, store, run, text=TEXT):
    [query] = [each for each in queries_for(store, view_of(run), text) if not each.is_trace_id]
    parsed = parse(store, query.text)
    unknown = set(parsed["names"]) - names_in(store, received(folder, store, run))
    selects_run = re.search(rf'service.instance.id ?= ?"{run["id"]}"', query.text)
    return [
        *(["syntax"] if parsed["faults"] else []),
        *sorted(unknown),
        *([] if selects_run else ["not this run"]),
    ]


@pytest.mark.parametrize("store", LAYOUTS)
def test_queries_parse_select_the_run_and_name_only_what_arrived(folder, run, store):
    assert faults(folder, store, run) == []


@pytest.mark.parametrize(
    ("store", "right", "wrong", "fault"),
    [
        ("tempo", "span.ringside.row", "span.ringside.server", "span.ringside.server"),
        ("tempo", "span.ringside.row", "resource.ringside.row", "resource.ringside.row"),
        ("tempo", " } | select", " | select", "syntax"),
        ("tempo", "${run:", "${trace:", "not this run"),
        ("loki", "service_namespace", "service_family", "service_family"),
        ("loki", "} | service", "} || service", "syntax"),
        ("loki", "${run:", "${trace:", "not this run"),
    ],
)
def test_a_wrong_query_is_noticed(folder, runs, store, right, wrong, fault):
    assert fault in faults(folder, store, runs[0], TEXT.replace(right, wrong))


@pytest.mark.parametrize("store", LAYOUTS)
def test_text_in_the_run_box_stays_text(runs, store):
    view = view_of(runs[0])
    plain, awkward = (queries_for(store, each)[0] for each in (view, with_run_id(view, AWKWARD)))
    assert parse(store, awkward.text) == parse(store, plain.text)


def test_the_linked_trace_arrived_with_its_client_and_its_server(folder, run):
    view = view_of(run, "Trace")
    [query] = [each for each in queries_for("tempo", view) if each.is_trace_id]
    spans = [span for span in received(folder, "tempo", run) if span["traceId"] == query.text]
    [client] = [span for span in spans if span["kind"] == CLIENT]
    [server] = [span for span in spans if span["kind"] == SERVER]
    assert server["parentSpanId"] == client["spanId"]
    assert [span["resource"]["service.name"] for span in (client, server)] == ["generator", "grpc"]
    assert view.from_ms < int(client["startTimeUnixNano"]) / 1e6 < view.to_ms


def test_a_run_of_any_lab_links_to_a_trace_and_logs_that_arrived(folder, runs):
    for run in runs:
        trace_id = view_of(run, "Trace").variables["trace"]
        for store in LAYOUTS:
            assert trace_id in {item["traceId"] for item in received(folder, store, run)}


def test_logs_fall_in_the_links_times_and_carry_the_ids_of_traces_that_arrived(folder, run):
    view, records = view_of(run, "Logs"), received(folder, "loki", run)
    traces = {span["traceId"] for span in received(folder, "tempo", run)}
    assert {record["resource"]["service.name"] for record in records} == {"lab", "generator"}
    assert view.variables["trace"] in {record["traceId"] for record in records}
    [query] = queries_for("loki", view)
    for record in records:
        assert record["traceId"] in traces
        assert view.from_ms < int(record["timeUnixNano"]) / 1e6 < view.to_ms
        assert f'{{service_namespace="{record["resource"]["service.namespace"]}"}}' in query.text
