"""The dashboard's PromQL, answered by a real Prometheus."""

import math
import re
from datetime import datetime

import pytest

from .shipped import AWKWARD, NOBODY, TEXT, queries_for, view_of, with_run_id

TCP_ROWS = {"uring", "asio", "epoll"}


def without_data(prometheus, view, text=TEXT):
    """The queries that would leave their panel empty."""
    return [
        query
        for query in queries_for("prometheus", view, text)
        if not any(
            math.isfinite(value)
            for _, line in prometheus.ask(query, view)
            for value in line.values()
        )
    ]


def panel(prometheus, run, title, *labels, ref_id="A", text=TEXT):
    """Each line's values in order of time, by the values of these labels."""
    view = view_of(run)
    asked = queries_for("prometheus", view, text)
    [query] = [each for each in asked if (each.panel, each.target["refId"]) == (title, ref_id)]
    lines = prometheus.ask(query, view)
    found = {" ".join(tags[label] for label in labels): [*line.values()] for tags, line in lines}
    assert len(found) == len(lines)
    return found


def totals(prometheus, run, column, text=TEXT):
    lines = panel(prometheus, run, "Totals", "ringside_row", ref_id=column, text=text)
    return {row: value for row, [value] in lines.items()}


def table(run, column):
    return {row["name"]: row[column] for row in run["rows"]}


def selectors(node):
    if isinstance(node, dict) and "matchers" in node:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from selectors(child)


def test_the_start_script_makes_prometheus_keep_a_week(prometheus):
    assert prometheus.api("status/runtimeinfo")["storageRetention"] == "1w"


def test_nothing_was_dropped_on_the_way(runs, folder):
    assert not re.findall(r".*\t(?:warn|error)\t.*", (folder / "collector.log").read_text())
    assert not re.findall(r".*level=(?:WARN|ERROR).*", (folder / "prometheus.log").read_text())
    assert "telemetry_dropped" not in [w["code"] for run in runs for w in run["warnings"]]


def test_every_query_has_data(prometheus, run):
    assert len(queries_for("prometheus", view_of(run))) > 10
    assert without_data(prometheus, view_of(run)) == []


def test_every_selector_names_the_run(prometheus, run):
    wanted = {"name": "service_instance_id", "type": "=", "value": run["id"]}
    for query in queries_for("prometheus", view_of(run)):
        found = list(selectors(prometheus.api("parse_query", query=query.text)))
        assert found, query.text
        assert all(wanted in selector["matchers"] for selector in found), query.text


def test_graphs_keep_to_the_runs_own_seconds(prometheus, run):
    view = view_of(run)
    start, end = (datetime.fromisoformat(run[at]).timestamp() for at in ("started_at", "ended_at"))
    for query in queries_for("prometheus", view):
        if query.target["range"]:
            times = sorted({time for _, line in prometheus.ask(query, view) for time in line})
            assert len(times) >= 3, query.panel
            assert start <= times[0], query.panel
            assert times[-1] <= end + 1, query.panel


def test_totals_match_the_table(prometheus, run):
    for column in ("requests", "errors"):
        assert totals(prometheus, run, column) == table(run, column)
    for column in ("req_per_s", "mean_us"):
        assert totals(prometheus, run, column) == pytest.approx(table(run, column), rel=1e-3)


def test_results_are_the_tables_numbers_in_any_lab(prometheus, runs):
    for run in runs:
        cells = {
            f"{row['name']} {column}": [cell]
            for row in run["rows"]
            for column, cell in row.items()
            if type(cell) in (int, float)
        }
        assert panel(prometheus, run, "Results", "ringside_row", "ringside_column") == cells


@pytest.mark.parametrize(
    ("title", "column", "scale", "slack"),
    [("Throughput", "req_per_s", 1, 2), ("Latency", "p50_us", 1e6, 5)],
)
def test_graphs_pass_by_the_tables_figure(prometheus, run, title, column, scale, slack):
    """Loosely, as seconds differ. A rate by the clock would be a quarter of the figure."""
    lines = panel(prometheus, run, title, "ringside_row")
    for row, figure in table(run, column).items():
        assert min(lines[row]) / slack < figure / scale < max(lines[row]) * slack, (row, lines[row])


def test_the_servers_counted_what_the_generator_sent(prometheus, run):
    labels = ("service_name", "rpc_method", "rpc_response_status_code")
    [[calls]] = (found := panel(prometheus, run, "Calls by status", *labels)).values()
    assert found.keys() == {"grpc ringside.v1.Echo/Echo OK"}
    assert calls >= table(run, "requests")["grpc"]

    accepted = panel(prometheus, run, "Connections accepted", "service_name")
    assert {row: line[-1] for row, line in accepted.items()} == dict.fromkeys(
        TCP_ROWS, run["params"]["conns"]
    )
    receives = panel(prometheus, run, "Receives echoed", "service_name")
    received = panel(prometheus, run, "Bytes received", "service_name")
    batches = panel(prometheus, run, "Mean batch size", "service_name")
    for row in TCP_ROWS:
        size = sum(received[row]) / sum(receives[row])
        assert size == pytest.approx(run["params"]["payload_bytes"], rel=0.01)
    assert all(max(line) >= 1 for line in batches.values())


@pytest.mark.parametrize("run_id", [NOBODY, "", AWKWARD])
def test_another_run_id_finds_nothing(prometheus, runs, run_id):
    view = with_run_id(view_of(runs[0]), run_id)
    assert without_data(prometheus, view) == queries_for("prometheus", view)


@pytest.mark.parametrize("metric", sorted(set(re.findall(r"(\w+)\{service_instance_id", TEXT))))
def test_a_renamed_metric_is_noticed(prometheus, runs, metric):
    renamed = TEXT.replace(metric + "{", "renamed{")
    empty = without_data(prometheus, view_of(runs[0]), renamed)
    assert empty
    assert all("renamed{" in query.text for query in empty)


def test_without_the_filter_the_other_run_would_show(prometheus, run):
    unfiltered = TEXT.replace("service_instance_id=", 'service_instance_id!=\\"\\", job!=')
    found = totals(prometheus, run, "requests", unfiltered)
    assert all(found[row] > requests for row, requests in table(run, "requests").items())
