"""A run's telemetry: to the collector, into the run, and as links."""

import json
import os
import re
import signal
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from rig.backend import Backend
from rig.in_process import InProcessBackend
from rig.otlp import Answer, Receiver
from rig.waiting import TIMEOUT_S, until
from ringside.telemetry.links import final_links, live_links

GRAFANA = "https://class.example/grafana"
CALL_TRACE, ROOT_TRACE = "11" * 16, "22" * 16
ALL_SPANS = ["handler", "Echo", "Echo", "run trial"]


@pytest.fixture(scope="module")
def collector():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(autouse=True)
def a_willing_and_empty_collector(collector):
    yield
    collector.answer = lambda _: Answer()
    collector.open.set()
    collector.taken.clear()


@pytest.fixture(scope="module")
def linked(scripted_instance, collector, tmp_path_factory):
    instance = scripted_instance.with_settings(
        data_dir=tmp_path_factory.mktemp("data"), otlp_endpoint=collector.url, grafana_url=GRAFANA
    )
    with InProcessBackend(instance) as live:
        yield live


def undelivered(run: dict) -> list[str]:
    return [w["message"] for w in run["warnings"] if w["code"] == "telemetry_undelivered"]


def milestones(backend, run) -> list[str]:
    return [e.event for e in backend.events(run) if e.event not in ("sample", "warning")]


def link_events(backend, run) -> list[list[dict]]:
    return [event.json()["links"] for event in backend.events(run) if event.event == "links"]


def expected_links(run: dict, url: str, trace_id: str | None) -> list[list[dict]]:
    """The live ones, then the fixed ones."""
    start, end = (datetime.fromisoformat(run[key]) for key in ("started_at", "ended_at"))
    both = live_links(url, run["id"], start), final_links(url, run["id"], start, end, trace_id)
    return [[link.model_dump() for link in links] for links in both]


def backdate(instance, run: dict, **age) -> None:
    earlier = datetime.fromisoformat(run["started_at"]) - timedelta(**age)
    with closing(sqlite3.connect(instance.installation.database)) as database, database:
        query = "UPDATE runs SET document = json_set(document, '$.started_at', ?) WHERE id = ?"
        database.execute(query, (earlier.isoformat(), run["id"]))


def test_with_no_collector_or_grafana_a_run_still_has_its_trace(backend):
    run = backend.finish(act="traced")
    (trace,) = run["traces"]
    assert (trace["row"], trace["trace_id"]) == ("fast", CALL_TRACE)
    assert [(s["kind"], s["start_us"], s["duration_us"]) for s in trace["spans"]] == [
        ("client", 0, 120),
        ("server", 30, 60),
        ("internal", 40, 10),
    ]
    assert backend.events(run)[-2].json()["traces"] == run["traces"]
    assert milestones(backend, run) == ["queued", "started", "summary", "end"]
    assert (run["links"], run["exported"], undelivered(run)) == ([], False, [])


def test_every_batch_is_forwarded_none_is_stored_and_links_frame_the_run(linked, collector):
    run = linked.finish(act="traced")
    until(lambda: collector.span_names() == ALL_SPANS and collector.logs(), "every batch")
    assert {r.path for r in collector.taken} == {"/v1/metrics", "/v1/traces", "/v1/logs"}
    assert all(run["id"].encode() in request.body for request in collector.taken)
    assert milestones(linked, run) == ["queued", "started", "links", "summary", "links", "end"]
    assert link_events(linked, run) == expected_links(run, GRAFANA, CALL_TRACE)
    assert run["links"] == link_events(linked, run)[-1]


def test_another_runs_batches_go_nowhere(linked, collector):
    run = linked.finish(act="forge")
    assert until(collector.span_names, "the run's own span") == ["run trial"]
    assert not any(b"another run" in request.body for request in collector.requests)
    assert (run["status"], run["traces"]) == ("succeeded", [])
    assert any("lacks this run's id" in warning["message"] for warning in run["warnings"])
    assert run["links"] == expected_links(run, GRAFANA, ROOT_TRACE)[-1]


def test_a_refusal_shows_while_the_run_goes_on_and_only_runs_that_began_get_links(
    linked, collector
):
    collector.answer = lambda _: Answer(400)
    running, waiting = linked.hold(), linked.submit()
    (warning,) = until(lambda: undelivered(linked.get(running)), "the warning")
    assert "400 Bad Request" in warning
    live = linked.get(running)["links"]
    assert linked.submit(act="hold")["links"] == live
    assert linked.cancel(waiting)["links"] == link_events(linked, waiting) == []

    linked.runner.kill()
    failed = linked.wait_for(running, "end")
    assert undelivered(failed) == [warning]
    assert [live, failed["links"]] == expected_links(failed, GRAFANA, CALL_TRACE)
    assert milestones(linked, failed)[-2:] == ["links", "end"]


def test_a_run_ends_while_the_collector_hangs_and_its_batches_follow(linked, collector):
    collector.open.clear()
    run = linked.finish(act="traced")
    assert (run["status"], len(undelivered(run)), collector.taken) == ("succeeded", 1, [])
    warnings = [event.json() for event in linked.events(run) if event.event == "warning"]
    assert warnings == run["warnings"]
    collector.open.set()
    until(lambda: collector.span_names() == ALL_SPANS and collector.logs(), "every batch")


def test_run_by_itself_prints_its_report_and_then_flushes(scripted, collector):
    collector.open.clear()
    scripted = scripted.with_settings(otlp_endpoint=collector.url, grafana_url=GRAFANA)
    with scripted.spawn("run", "trial", "--set", "act=traced") as process:
        report = ""
        while "Logs: " not in report:
            report += next(process.stdout)
        collector.open.set()
        assert process.wait(TIMEOUT_S) == 0
        assert f"Live dashboard: {GRAFANA}/d/" in process.stderr.read()
    assert collector.span_names() == ALL_SPANS
    assert re.search(rf"Trace: {GRAFANA}/d/\S+{CALL_TRACE}", report)
    assert re.search(r"handler +fast +40\.0 +10\.0 +██ ", report)


def test_ctrl_c_cuts_the_flush_short_and_keeps_the_result(scripted, collector):
    collector.open.clear()
    with scripted.with_settings(otlp_endpoint=collector.url).spawn(
        "run", "trial", "--json"
    ) as process:
        text = "".join(iter(process.stdout.readline, "}\n")) + "}"
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(TIMEOUT_S) == 0
        # Left alone, it would have waited for the export to time out, and said so.
        assert process.stderr.read().endswith("Gave up on 1 batch(es) of telemetry.\n")
    assert json.loads(text)["status"] == "succeeded"


def test_a_run_that_sent_nothing_has_no_links(scripted):
    with Backend(scripted.with_settings(grafana_url=GRAFANA)) as backend:
        run = backend.finish(act="traced")
        assert run["links"] == link_events(backend, run) == []


def test_links_follow_the_settings_expire_and_are_fixed_after_a_crash(scripted, collector):
    exporting = scripted.with_settings(grafana_url=GRAFANA, otlp_endpoint=collector.url)
    with Backend(exporting) as backend:
        cancelled, crashed = backend.cancel(backend.hold()), backend.hold()
        assert cancelled["links"] == expected_links(cancelled, GRAFANA, CALL_TRACE)[-1]
        crashed = backend.get(crashed)
        backend.stop(signal.SIGKILL)
    backdate(scripted, crashed, days=1)

    with Backend(scripted) as backend:
        assert backend.get(cancelled)["links"] == []
        assert link_events(backend, crashed) == [[], []]
        unlinked = backend.finish()

    moved = "http://127.0.0.1:3000"
    with Backend(scripted.with_settings(grafana_url=moved, grafana_retention_days=2)) as backend:
        assert backend.get(unlinked)["links"] == []
        crashed = backend.get(crashed)
        assert link_events(backend, crashed) == expected_links(crashed, moved, None)
        assert crashed["links"] == link_events(backend, crashed)[-1]
        start, end = (datetime.fromisoformat(crashed[key]) for key in ("started_at", "ended_at"))
        assert end - start == timedelta(seconds=2 * 0.5 + 30)

        backdate(scripted, crashed, days=1)
        assert backend.get(crashed)["links"] == []
        assert link_events(backend, crashed) == [[], []]
