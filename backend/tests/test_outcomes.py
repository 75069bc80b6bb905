"""How a run ends, for each way that a lab can behave, on each runner."""

import pytest

from rig.backend import Backend
from ringside import checkout


@pytest.fixture(scope="module")
def backend(runner_instance):
    with Backend(runner_instance) as running:
        yield running


@pytest.fixture(autouse=True)
def no_container_outlives_its_run(runner_instance):
    yield
    assert runner_instance.containers() == []


@pytest.fixture(scope="module")
def success(backend):
    return backend.finish()


def test_a_success_stores_the_whole_summary(success):
    assert (success["status"], success["error"]) == ("succeeded", None)
    assert success["rows"][0] == {"name": "fast", "req_per_s": 123456.7, "cpu_us": 8.126}
    assert success["rows"][2] == {"name": "absent", "unavailable": "The kernel lacks it."}
    assert success["comparisons"][0]["verdict"] == "too_close"
    assert success["comparisons"][0]["finding"] == "unresolved"
    assert success["headline"] == (
        "The run leaves fast (0.97 to 1.09 times) unresolved against slow's req/s."
    )
    assert success["longer"] == {"param": "samples", "value": 20, "enough": True}
    assert success["claims"][0]["evidence"] == "It was a tie."
    assert success["plots"][0]["series"] == [{"name": "fast", "points": [[50, 9.5]]}]
    assert {"code": "trial", "message": "These numbers are made up."} in success["warnings"]
    assert success["created_at"] <= success["started_at"] <= success["ended_at"]


def test_a_run_records_what_it_ran_on_and_the_lab_cannot_overwrite_that(success, runner_instance):
    facts = success["environment"]
    assert facts["engine"].split()[0] == runner_instance.kind
    assert facts["version"] == checkout.version()
    assert facts["image_id"] in runner_instance.image_ids().split()
    if facts.get("rootless") is False:
        assert facts["cpuset"] == f"applied: {facts['cpus']}"


@pytest.mark.parametrize(
    ("act", "kind", "code", "words"),
    [
        ("fail", "lab_failed", "reported", "As asked."),
        ("unsupported", "unsupported_host", "reported", "As asked."),
        ("exit", "lab_failed", "exit_code", "code 7"),
        ("crash", "lab_failed", "signal", "killed by SIG"),
        ("silent", "lab_failed", "bad_output", "without a valid summary"),
        ("nan", "lab_failed", "bad_output", "not finite"),
        ("flood", "lab_failed", "output_limit", "more than 8 MiB"),
        ("long_line", "lab_failed", "output_limit", "more than 256 KiB"),
    ],
)
def test_failures_are_told_apart(backend, act, kind, code, words):
    run = backend.finish(act=act)
    assert (run["status"], run["error"]["kind"], run["error"]["code"]) == ("failed", kind, code)
    assert words in run["error"]["message"]
    assert run["rows"] == []
    assert sum(map(len, run["error"]["diagnostics"])) <= 20 * 500


def test_a_failure_keeps_the_labs_other_output(backend):
    assert backend.finish(act="fail")["error"]["diagnostics"][-1] == "last words"


@pytest.mark.parametrize("act", ["eat", "child_eats"])
def test_running_out_of_memory_is_named_whichever_process_is_killed(backend, success, act):
    if any(warning["code"] == "no_memory_cgroup" for warning in success["warnings"]):
        pytest.skip("this engine has no memory cgroup")
    error = backend.finish(act=act)["error"]
    assert error["code"] == "out_of_memory"
    assert "64 MiB" in error["message"]


def test_a_kill_from_outside_is_not_called_out_of_memory(backend, runner_instance):
    run = backend.hold()
    runner_instance.kill_containers()
    assert backend.wait_for(run, "end")["error"]["message"] == "The lab was killed by SIGKILL."


def test_malformed_samples_are_left_out_and_the_run_says_so(backend):
    run = backend.finish(act="noisy")
    assert run["status"] == "succeeded"
    assert "bad_output" in [warning["code"] for warning in run["warnings"]]
    assert [event.event for event in backend.events(run)].count("sample") == 1


def test_seven_megabytes_in_a_burst_arrive_whole_and_in_order(backend):
    run = backend.finish(samples=700, padding_bytes=10_000)
    samples = [event.json() for event in backend.events(run) if event.event == "sample"]
    assert [sample["t_s"] for sample in samples] == list(range(1, 701))
    assert run["status"] == "succeeded"


@pytest.mark.parametrize("act", ["hold", "deaf"])
def test_cancel_ends_the_container_whether_or_not_the_lab_heeds_its_lifeline(backend, act):
    run = backend.cancel(backend.hold(act))
    assert (run["status"], run["error"]) == ("cancelled", None)
