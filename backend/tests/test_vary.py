"""One run over several values of a parameter."""

import json
import signal

import pytest

from rig import scripted as scripts
from rig import trial
from rig.backend import Backend
from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join, refusal


def ask(person, values, param="samples", **params):
    return person.post("/runs", lab="trial", params=params, vary={"param": param, "values": values})


def submit(person, values, **request):
    return ask(person, values, **request).raise_for_status().json()


@pytest.fixture
def by_value(monkeypatch):
    """The lab wins below 3 samples and loses above. It fails at 3, and warns at 4."""
    usual = scripts.script

    def script(arguments):
        samples = int(scripts.params_in(arguments)["samples"])
        if samples == 3:
            yield {"type": "error", "kind": "lab_failed", "message": "Not at three."}
            return
        if samples == 4:
            yield {"type": "warning", "code": "four", "message": "Four is odd."}
        yield {"type": "environment", "values": {"samples_seen": samples}}
        low, high, verdict = (1.2, 1.4, "better") if samples < 3 else (0.5, 0.7, "worse")
        found = {"ratio": (low + high) / 2, "low": low, "high": high, "verdict": verdict}
        for line in usual(arguments):
            own = [each | found for each in line.get("comparisons", [])]
            yield line | {"comparisons": own} if own else line

    monkeypatch.setattr(scripts, "script", script)


def test_it_is_one_run_with_a_point_for_each_value_and_a_failure_costs_one(backend, by_value):
    accepted = submit(Person(backend), [4, 1, 3, 2])
    assert accepted["vary"] == {"param": "samples", "values": [1, 2, 3, 4], "points": []}
    events = backend.events(accepted)
    run = backend.get(accepted)
    points = run["vary"]["points"]
    assert (run["status"], run["rows"], run["claims"]) == ("succeeded", [], [])
    assert run["headline"] == (
        "With Samples from 1 to 4, the winner in req/s changes from fast to slow between 2 and 4. "
        "The lab failed at 3."
    )
    assert [(p["value"], len(p["rows"]), len(p["claims"])) for p in points] == [
        *((1, 3, 1), (2, 3, 1), (3, 0, 0), (4, 3, 1))
    ]
    assert points[2]["error"]["message"] == "Not at three."
    assert points[3]["headline"] == "fast has 0.60 times slow's req/s."
    assert [run["environment"]["samples_seen"], *(p["environment"] for p in points)] == [
        *(1, {}, {"samples_seen": 2}, {}, {"samples_seen": 4})
    ]
    assert [warning["message"] for warning in run["warnings"]] == [
        "With Samples at 1, 2 and 4: These numbers are made up.",
        "With Samples at 4: Four is odd.",
    ]

    data = {event.event: event.json() for event in events}
    assert (data["started"]["estimate_s"], data["summary"]["vary"]) == (2.0, run["vary"])
    samples = [event.json() for event in events if event.event == "sample"]
    assert [sample["vary_value"] for sample in samples] == [1, 2, 2, 4, 4, 4, 4]
    for key in ("t_s", "progress"):
        assert [s[key] for s in samples] == sorted({s[key] for s in samples})
    assert samples[-1]["progress"] == 1
    assert backend.api.get("/labs/trial/latest?samples=1").json()["run"] is None


def test_it_fails_if_every_value_does_and_a_cancel_starts_no_more(backend):
    person = Person(backend)
    failed = backend.wait_for(submit(person, [1, 2], act="fail"), "end")
    assert (failed["status"], failed["error"]["diagnostics"]) == ("failed", ["last words"])
    held = submit(person, [1, 2], act="hold")
    backend.wait_for(held, "sample")
    assert backend.cancel(held)["status"] == "cancelled"
    assert [event.event for event in backend.events(held)].count("sample") == 1


@pytest.mark.parametrize(
    ("vary", "params", "code", "words"),
    [
        (("act", ["fail", "hold"]), {}, "unknown_parameter", "It has samples, padding_bytes."),
        (("samples", [1]), {}, "out_of_range", "2 to 8 values, not 1."),
        (("samples", [*range(1, 10)]), {}, "out_of_range", "not 9."),
        (("samples", [1, 0]), {}, "out_of_range", "from 1 to 5000, not 0."),
        (("samples", [1, "2"]), {}, "wrong_type", 'not "2".'),
        (("samples", [2, True]), {}, "wrong_type", "not true."),
        (("samples", [2, 1, 2]), {}, "out_of_range", "2 more than once."),
        (("samples", [1, 2]), {"samples": 7}, "out_of_range", "both set and varied"),
        (("samples", [1, 900]), {"padding_bytes": 99_999}, "over_memory_limit", "At samples=900"),
        (("padding_bytes", [1, 2]), {"act": "hold"}, "cannot_vary", "has no effect"),
        ({"param": "samples"}, {}, "wrong_type", "an object such as"),
        ({"param": "samples", "values": [1, 2], "x": 1}, {}, "wrong_type", "an object such as"),
        ("samples", {}, "wrong_type", "an object such as"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(backend, vary, params, code, words):
    vary = {"param": vary[0], "values": vary[1]} if isinstance(vary, tuple) else vary
    answer = Person(backend).post("/runs", lab="trial", params=params, vary=vary)
    error = answer.json()["error"]
    assert (answer.status_code, error["code"], error["field"]) == (422, code, "vary")
    assert words in error["message"]


def test_a_lab_that_compares_nothing_cannot_be_varied(scripted, tmp_path):
    labs = trial.write_catalogue(tmp_path / "plain", trial.manifest(headline=[], claims=[]))
    with InProcessBackend(scripted.with_settings(labs_dir=labs)) as backend:
        assert refusal(ask(Person(backend), [1, 2])) == (422, "cannot_vary")


def test_a_class_shares_it_bounds_it_counts_all_its_time_and_keeps_it_over_a_kill(
    scripted, tmp_path
):
    course = "course.quotas.student_seconds_per_hour = 2\ncourse.bounds.trial.samples.max = 100"
    (tmp_path / "course.toml").write_text(course)
    scripted = scripted.with_settings(class_code=CODE, config=tmp_path / "course.toml")
    with Backend(scripted) as backend:
        instructor, first, second = Instructor(backend), join(backend), join(backend)
        instructor.pause()
        assert refusal(ask(first, [1, 101])) == (422, "out_of_range")
        assert refusal(ask(first, [1, 2, 3, 4])) == (422, "over_time_limit")
        run = submit(first, [1, 2])
        assert submit(second, [2, 1], samples=2)["id"] == run["id"]
        others = [second.submit(samples=1), submit(join(backend), [1, 3])]
        assert instructor.line() == [each["id"] for each in (run, *others)]
        asked = {"param": "samples", "values": [1, 2]}
        assert instructor.queue()[0]["vary"] == first.runs()[0]["vary"] == asked
        backend.stop(signal.SIGKILL)
    with Backend(scripted) as backend:
        assert submit(join(backend), [1, 2])["id"] == run["id"]
        Instructor(backend).pause(False)
        assert [p["value"] for p in backend.wait_for(run, "end")["vary"]["points"]] == [1, 2]
        assert " samples=1,2 " in Instructor(backend).get("/class/export.csv").text


def test_the_terminal_runs_it_alone_or_through_a_backend(scripted):
    done = scripted.ringside("run", "trial", "--vary", "samples=2, 1")
    assert done.returncode == 0, done.stderr
    words = " ".join(done.stdout.split())
    for part in (
        "act=succeed samples=1,2 ",
        "With Samples from 1 to 2, this run shows no change of winner",
        "samples=2 fast 123,457",
        "fast slow req/s 2 1.03x 0.97 to 1.09 unresolved",
        "samples=1: absent did not run",
    ):
        assert part in words
    assert "no clock" not in words, "a note on a column that is not shown"
    assert "samples=1,2" in scripted.ringside("runs").stdout
    with InProcessBackend(scripted):
        done = scripted.ringside("run", "trial", "--vary", "samples=1,2", "--json")
    assert len(json.loads(done.stdout)["vary"]["points"]) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("samples=1,1,000", "write 1,000 as 1000"),
        ("samples=1,x", 'not "x"'),
        ("samples=", "not 0"),
        ("samples", "is not NAME=VALUE"),
        ("samples=1,2 --vary padding_bytes=1,2", "give --vary once"),
    ],
)
def test_the_terminal_names_what_is_wrong(scripted, arguments, words):
    done = scripted.ringside("run", "trial", "--vary", *arguments.split())
    assert (done.returncode, words in done.stderr) == (2, True)
