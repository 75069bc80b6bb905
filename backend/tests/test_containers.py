"""Runs of several containers, on each runner."""

import asyncio
import json
import re
from contextlib import closing, suppress
from pathlib import Path

import pytest

from rig import trial
from rig.backend import Backend
from rig.people import Person
from rig.stored import stored_writer
from ringside.catalogue.manifest import Manifest
from ringside.output.lines import BadLine, Summary
from ringside.output.merge import join_summaries
from ringside.runner.base import Conditions, Exit
from ringside.runner.slots import Slot
from ringside.runs import Run
from ringside.scheduling.execution import Execution
from ringside.storage.store import Store

# The one sysctl that every runner allows.
PORTS = "net.ipv4.ip_local_port_range"
HOSTS_SYSCTL = Path("/proc/sys", *PORTS.split("."))
CHOSEN_PORTS = {PORTS: [40000, {"param": "extra", "plus": 40099}]}
LABS = [
    trial.of_containers(
        "pair",
        {"name": "first", "sysctls": {PORTS: [40000, 40099]}},
        {"name": "actor", "seccomp": "engine-default", "sysctls": CHOSEN_PORTS},
    ),
    trial.of_containers("actor-first", {"name": "actor"}, {"name": "never"}),
    trial.of_containers(
        "optional",
        {"name": "plain"},
        {"name": "ranged", "only_when": {"extra": 1}, "sysctls": CHOSEN_PORTS},
    ),
]


@pytest.fixture(scope="module")
def labs_dir(tmp_path_factory):
    return trial.write_catalogue(tmp_path_factory.mktemp("labs"), *LABS)


@pytest.fixture(scope="module")
def several(runner_instance, labs_dir):
    with Backend(runner_instance.with_settings(labs_dir=labs_dir)) as running:
        yield running


@pytest.fixture(scope="module")
def joined(several):
    before = HOSTS_SYSCTL.read_text()
    run = several.finish("pair", samples=2)
    assert run["status"] == "succeeded", run["error"]
    assert (HOSTS_SYSCTL.read_text(), several.instance.containers()) == (before, [])
    return run


def samples(backend, run) -> list[dict]:
    return [event.json() for event in backend.events(run) if event.event == "sample"]


def test_the_summaries_are_joined_in_order(joined):
    assert [row["name"] for row in joined["rows"]] == ["first", "actor"]
    assert [item["row"] for item in joined["comparisons"]] == ["first", "actor"]
    assert [claim["id"] for claim in joined["claims"]] == ["first", "actor"]
    (plot,) = joined["plots"]
    assert (plot["kind"], [one["name"] for one in plot["series"]]) == ("bars", ["first", "actor"])
    assert joined["chart"] is None
    assert [warning["code"] for warning in joined["warnings"]].count("trial") == 1


def test_progress_and_time_run_on_from_one_container_to_the_next(several, joined):
    seen = samples(several, joined)
    assert [sample["progress"] for sample in seen] == [0.25, 0.5, 0.75, 1]
    times = [sample["t_s"] for sample in seen]
    assert times == sorted(set(times))


def test_each_container_gets_its_own_sysctl_and_profile(several, joined):
    facts = joined["environment"]
    assert (facts["last_port"], facts["last_port (actor)"]) == (40099, 40100)
    assert (facts["netlink"], facts["netlink (actor)"]) == (0, 1)
    assert facts["container (actor)"] == f"seccomp=engine-default, {PORTS}=40000 40100"
    assert "uid (actor)" not in facts

    control = several.finish("pair", extra=0)["environment"]
    assert (control["last_port"], control.get("last_port (actor)")) == (40099, None)


def test_a_container_that_fails_ends_the_run_and_is_named(several):
    run = several.finish("actor-first", act="fail")
    assert run["error"]["message"] == 'As asked. This was in the container "actor".'
    assert samples(several, run) == []


def test_one_containers_summary_does_not_stand_in_for_anothers(several):
    run = several.finish("pair", act="silent")
    assert (run["error"]["code"], run["rows"]) == ("bad_output", [])


def test_the_output_limit_spans_the_run(several):
    run = several.finish("pair", samples=50, padding_bytes=100_000)
    assert run["error"]["code"] == "output_limit"
    assert 50 < len(samples(several, run)) < 100
    assert several.instance.containers() == []


def test_cancel_ends_the_container_that_runs_and_starts_no_other(several):
    run = several.submit("actor-first", act="hold")
    several.wait_for(run, "sample")
    assert several.cancel(run)["status"] == "cancelled"
    assert len(samples(several, run)) == 1
    assert several.cancel(several.hold_last("pair"))["status"] == "cancelled"
    assert several.instance.containers() == []


def test_run_draws_a_bar_plot_and_needs_no_chart(several):
    result = several.instance.ringside("run", "pair")
    assert "100% measure fast\n" in result.stderr
    assert "Spread (Connections)" in result.stdout
    assert re.search(r"0 +4 █{8} +4 █{8} *\n +1 +8 █{16} +8 █{16}", result.stdout)


@pytest.mark.parametrize(
    ("name", "claim", "words"), [("a", "y", 'row "a"'), ("b", "x", 'claim "x"')]
)
def test_two_containers_may_not_write_the_same_row_or_claim(name, claim, words):
    def summary(name, claim):
        judged = {"id": claim, "text": "", "verdict": "held", "evidence": ""}
        return Summary.model_validate({"rows": [{"name": name}], "claims": [judged]})

    with pytest.raises(BadLine, match=words):
        join_summaries(summary("a", "x"), summary(name, claim), trial.TRIAL.columns)


def test_one_deadline_covers_every_container(tmp_path):
    """With a runner whose containers each take a good part of it, and then succeed."""
    lab = Manifest.model_validate_json(json.dumps(LABS[0]))
    run, allowed_s = Run.new(lab, lab.with_defaults({})), []

    class Slow:
        outages = 0

        async def runner_for(self, *_):
            return self

        def conditions(self, _):
            return Conditions({}, [])

        async def run(self, job, output, stop):
            allowed_s.append(job.deadline_s)
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), 0.6)
            row = {"name": job.container, "unavailable": ""}
            output.stdout(json.dumps({"type": "summary", "rows": [row]}).encode())
            return Exit(0)

    with closing(Store(tmp_path / "runs.sqlite")) as store:
        execution = Execution(stored_writer(store, run), lab)
        outcome = asyncio.run(execution.perform(Slow(), Slot(0, (0,)), 0, lambda: None))
    assert outcome.error.code == "deadline"
    assert allowed_s[0] == pytest.approx(1, abs=0.01)
    assert all(later_s <= allowed_s[0] - 0.59 for later_s in allowed_s[1:])


def test_a_port_range_follows_its_parameter_in_the_containers_that_apply(several):
    assert [row["name"] for row in several.finish("optional", extra=0)["rows"]] == ["plain"]
    facts = several.finish("optional", extra=1)["environment"]
    assert facts["last_port (ranged)"] == 40100 != facts["last_port"]


def test_each_value_of_a_varied_run_has_every_container_with_its_own_sysctls(several):
    asked = Person(several).post("/runs", lab="pair", vary={"param": "extra", "values": [0, 1]})
    run = several.wait_for(asked.json(), "end")
    low, high = run["vary"]["points"]
    assert [row["name"] for row in low["rows"] + high["rows"]] == ["first", "actor"] * 2
    assert (run["environment"]["last_port"], low["environment"]) == (40099, {})
    assert high["environment"]["last_port (actor)"] == 40100
    assert several.instance.containers() == []
