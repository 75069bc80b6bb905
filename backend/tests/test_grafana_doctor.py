"""How `ringside doctor` judges a Grafana's answers.

The answers are scripted, after Grafana's documented API. They are no evidence about Grafana.
"""

import asyncio
import json
import socket
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rig import trial
from rig.backend import Backend
from rig.otlp import Receiver
from ringside import checkout
from ringside.cli.doctor.grafana import check_grafana
from ringside.grafana.queries import panels
from ringside.runs import Run, now
from ringside.storage.latest_run import latest_linked_run

DASHBOARD = json.loads(
    (checkout.ROOT / "deploy/grafana/container/dashboards/run.json").read_bytes()
)
HEALTH, SAVE, READ = "/api/health", "/api/dashboards/db", "/api/dashboards/uid/ringside-run"


def frames(*columns):
    return 200, {"results": {"A": {"frames": [{"data": {"values": list(columns)}}]}}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(self.path.removeprefix("/grafana"))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posted.append(body)
        is_query = self.path == "/grafana/api/ds/query"
        self.answer(body["queries"][0]["datasource"]["uid"] if is_query else SAVE)

    def answer(self, key):
        status, content = self.server.answers[key]
        self.send_response(status if self.path.startswith("/grafana/") else 404)
        self.send_header("Location", "/login")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def grafana():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/grafana"
        server.posted = []
        server.answers = {
            HEALTH: (200, {"database": "ok", "version": "13.1.3"}),
            SAVE: (403, {"message": "Permissions needed"}),
            READ: (200, {"dashboard": DASHBOARD}),
            **dict.fromkeys(["prometheus", "tempo", "loki"], frames([1], [2])),
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def finished(rows=({"name": "epoll", "req_per_s": 1.0},), ago=timedelta(hours=1)):
    times = {"started_at": now() - ago - timedelta(seconds=15), "ended_at": now() - ago}
    results = {"rows": list(rows), "trace_id": "b" * 32}
    return Run.new(trial.TRIAL, {}).model_copy(update=times | results)


def findings(url, run):
    async def collect():
        return [(each.verdict, each.text) async for each in check_grafana(url, run)]

    return asyncio.run(collect())


def test_doctor_asks_for_the_newest_linked_run_and_fails_when_anyone_may_write(instance, grafana):
    instance = instance.with_settings(grafana_url=grafana.url)
    with Receiver() as otlp, Backend(instance.with_settings(otlp_endpoint=otlp.url)) as backend:
        run = [backend.finish(act="traced") for _ in range(2)][-1]
        result = instance.ringside("doctor")
    assert result.returncode == 0, result.stdout
    assert result.stdout.count("ok   Grafana") == 6
    assert result.stdout.count(run["id"]) == 3
    assert "note OTLP" in result.stdout

    probe, *asked = grafana.posted
    assert probe == []
    targets = [body["queries"][0] for body in asked]
    assert len(targets) == sum(len(panel.get("targets", ())) for panel in panels(DASHBOARD))
    [by_id] = [target for target in targets if run["id"] not in json.dumps(target)]
    assert (by_id["queryType"], by_id["query"]) == ("traceId", run["trace_id"])
    assert "$" not in json.dumps(targets)
    [times] = {f"from={body['from']}&to={body['to']}" for body in asked}
    assert times in run["links"][0]["url"]
    assert latest_linked_run(instance.installation.database, timedelta(0)) is None

    grafana.answers[SAVE] = (400, {"message": "bad request data"})
    result = instance.ringside("doctor")
    assert result.returncode == 4
    assert "FAIL Grafana   Anyone may change" in result.stdout


@pytest.mark.parametrize(
    ("key", "answer", "fix"),
    [
        (HEALTH, (302, ""), "strip its sub-path"),
        (HEALTH, (200, "a page"), "correct RINGSIDE_GRAFANA_URL"),
        (HEALTH, (503, {"database": "failing"}), "free space"),
        (SAVE, (400, {}), "GF_AUTH_ANONYMOUS_ORG_ROLE=Viewer"),
        (SAVE, (200, {}), "GF_AUTH_ANONYMOUS_ORG_ROLE=Viewer"),
        (READ, (401, {}), "GF_AUTH_ANONYMOUS_ENABLED=true"),
        (READ, (404, {"message": "Dashboard not found"}), "provision"),
        (READ, (200, {"dashboard": {"panels": [{"targets": [7]}]}}), "provision"),
        ("prometheus", frames([], []), "RINGSIDE_OTLP_ENDPOINT"),
        ("loki", (200, {"results": {}}), "RINGSIDE_OTLP_ENDPOINT"),
        ("loki", (404, {"message": "Data source not found"}), "not found): check that the data"),
        ("tempo", (400, {"results": {"A": {"error": "no\n\x1b[2J"}}}), r"(no\n\x1b[2J): check"),
        ("tempo", (502, []), "status 502"),
    ],
)
def test_each_failure_names_its_fix(grafana, key, answer, fix):
    grafana.answers[key] = answer
    [text] = [text for verdict, text in findings(grafana.url, finished()) if verdict != "ok"]
    assert fix in text


def test_a_grafana_that_is_down_is_one_failure():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        [(verdict, text)] = findings(f"http://127.0.0.1:{closed.getsockname()[1]}", None)
    assert verdict == "FAIL"
    assert "RINGSIDE_GRAFANA_URL" in text


def test_without_a_run_the_queries_are_not_called_good(grafana, tmp_path):
    assert latest_linked_run(tmp_path / "ringside.sqlite", timedelta(days=7)) is None
    assert not any(tmp_path.iterdir())
    assert [verdict for verdict, _ in findings(grafana.url, None)] == ["ok", "ok", "ok", "warn"]


def test_a_table_of_words_needs_no_metrics(grafana):
    grafana.answers["prometheus"] = frames()
    assert {verdict for verdict, _ in findings(grafana.url, finished([{"name": "a"}]))} == {"ok"}


def test_a_run_that_has_just_ended_is_given_time_to_arrive(grafana):
    class Late(dict):
        def __missing__(self, key):
            self[key] = frames([1])
            return frames()

    grafana.answers = Late({k: v for k, v in grafana.answers.items() if k != "tempo"})
    assert {verdict for verdict, _ in findings(grafana.url, finished(ago=timedelta(0)))} == {"ok"}


@pytest.mark.parametrize("needed", [True, False])
def test_doctor_passes_on_the_probes_diagnosis_once(instance, tmp_path, needed):
    lab = trial.manifest(requires={"kernel": "5.0", "io_uring": needed})
    labs_dir = trial.write_catalogue(tmp_path / "labs", lab, allow_io_uring=False)
    result = instance.with_settings(labs_dir=labs_dir).ringside("doctor")
    assert result.stdout.count("A ring was refused: allow it.") == 1
    assert result.returncode == (3 if needed else 0)
