"""Each way in which a cluster can let a run down gives a clear state or error."""

import json
import signal
from contextlib import ExitStack, contextmanager

import pytest

from cluster.deployed import LABS
from cluster.files import BUSYBOX, NODE
from rig import trial
from rig.backend import Backend
from rig.cluster_instance import way_in
from rig.waiting import until

pytestmark = pytest.mark.kubernetes


@pytest.fixture(scope="module")
def long_deadline(kubernetes_instance):
    """A held run must not reach its deadline while a test starts other backends."""
    return kubernetes_instance.with_settings(deadline_grace_s=85)


@pytest.fixture
def instance(long_deadline, tmp_path):
    return long_deadline.with_settings(data_dir=tmp_path / "data")


@pytest.fixture(scope="module")
def backend(long_deadline, tmp_path_factory):
    undelivered = trial.manifest(id="undelivered", allows={"syscalls": ["splice"]})
    labs_dir = trial.write_catalogue(tmp_path_factory.mktemp("labs"), trial.manifest(), undelivered)
    data_dir = tmp_path_factory.mktemp("data")
    with Backend(long_deadline.with_settings(data_dir=data_dir, labs_dir=labs_dir)) as running:
        yield running


@contextmanager
def cordoned(cluster):
    cluster.node.kubectl("cordon", NODE)
    try:
        yield
    finally:
        cluster.node.kubectl("uncordon", NODE)


def waiting_message(backend, run) -> str:
    with backend.stream(run) as events:
        return next(event.json()["message"] for event in events if event.event == "waiting")


def test_a_run_says_what_it_waits_for_and_the_wait_is_not_its_own_time(cluster, instance):
    # Its deadline is 2 s, and the first word of a wait comes after 3.
    with Backend(instance.with_settings(deadline_grace_s=1)) as backend, cordoned(cluster):
        run = backend.submit()
        assert "node(s) were unschedulable" in waiting_message(backend, run)
        assert backend.cancel(run)["status"] == "cancelled"
        assert instance.containers() == []


def test_a_run_that_waited_goes_on_once_a_node_has_room(cluster, backend):
    with cordoned(cluster):
        run = backend.submit()
        waiting_message(backend, run)
    assert backend.wait_for(run, "end")["status"] == "succeeded"


def test_a_pod_that_fits_no_node_is_given_up_with_the_schedulers_reason(instance):
    instance = instance.with_settings(kubernetes_node_label="a=b", kubernetes_start_timeout_s=10)
    result = instance.ringside("run", "trial")
    assert result.returncode == 3
    assert "did not start the lab in 10 s (0/1 nodes are available" in result.stderr
    assert "node affinity/selector" in result.stderr
    assert instance.containers() == []


def test_a_pod_that_the_namespace_forbids_says_why_and_starts_once_that_is_mended(cluster, backend):
    limits = [{"type": "Container", "min": {"memory": "1Gi"}}]
    rule = {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "large"}}
    rule["spec"] = {"limits": limits}
    cluster.node.kubectl("create", LABS, "-f", "-", stdin=json.dumps(rule))
    try:
        run = backend.submit()
        with backend.stream(run) as events:
            messages = (event.json()["message"] for event in events if event.event == "waiting")
            message = next(each for each in messages if "keep their places" in each)
        assert "will not create the lab's pod" in message
        assert "minimum memory usage" in message
        assert backend.api.get("/health").status_code == 503
    finally:
        cluster.node.kubectl("delete", LABS, "limitrange", "large")
    assert backend.wait_for(run, "end")["status"] == "succeeded"


@pytest.mark.parametrize(
    ("image", "words"),
    [("localhost/absent:1", "cannot get the lab's image"), (BUSYBOX, "could not start the lab")],
)
def test_a_missing_or_wrong_image_makes_every_lab_unavailable(instance, image, words):
    with Backend(instance.with_settings(kubernetes_image=image)) as backend:
        (lab,) = backend.api.get("/labs").json()["labs"]
    assert not lab["available"]
    assert f"The node {NODE} {words}" in lab["reason"]
    assert instance.containers() == []


def test_a_missing_profile_is_named_by_the_run_and_by_the_doctor(backend):
    error = backend.finish("undelivered")["error"]
    assert (error["kind"], error["code"]) == ("internal", "no_profile")
    doctor = backend.instance.ringside("doctor")
    assert doctor.returncode == 3
    assert f"FAIL Pods      undelivered: The node {NODE} cannot load" in doctor.stdout


def test_an_eviction_is_called_one_and_the_lab_is_not_run_again(cluster, backend):
    run = backend.hold()
    drain = ["drain", NODE, f"--pod-selector=ringside.run={run['id']}"]
    with cordoned(cluster):
        cluster.node.kubectl(*drain)
    error = backend.wait_for(run, "end")["error"]
    assert (error["kind"], error["code"]) == ("internal", "evicted")
    assert "Eviction API" in error["message"]
    assert backend.instance.containers() == []


def test_a_log_stream_that_breaks_again_and_again_loses_and_repeats_nothing(cluster, instance):
    with (
        way_in(cluster) as (relay, port),
        Backend(instance.with_environment(KUBECONFIG=cluster.kubeconfig(port))) as backend,
    ):
        run, seen = backend.submit(act="drip", samples=300, padding_bytes=20_000), []
        with backend.stream(run) as events:
            for sample in (event.json() for event in events if event.event == "sample"):
                seen.append(sample["t_s"])
                if len(seen) % 60 == 1:
                    relay.cut()
        assert seen == list(range(1, 301))
        ended = backend.get(run)
        assert ended["status"] == "succeeded"
        assert "bad_output" not in [warning["code"] for warning in ended["warnings"]]


def test_an_api_server_that_goes_away_fails_the_run_and_all_is_well_once_it_is_back(
    cluster, instance
):
    with ExitStack() as up:
        port = up.enter_context(way_in(cluster))[1]
        with Backend(instance.with_environment(KUBECONFIG=cluster.kubeconfig(port))) as backend:
            run = backend.hold()
            up.close()
            error = backend.wait_for(run, "end")["error"]
            assert (error["code"], str(port) in error["message"]) == ("engine", False)
            assert "API server is not answering" in error["message"]
            until(lambda: backend.api.get("/health").status_code == 503, "the second look")
            assert len(instance.containers()) == 1

            up.enter_context(way_in(cluster, port))
            until(lambda: backend.api.get("/health").is_success, "another look at the cluster")
            until(lambda: not instance.containers(), "the stranded Job to go")


def test_a_restarted_backend_removes_its_own_jobs_and_no_others(instance, backend):
    anothers = backend.hold()
    with Backend(instance) as killed:
        run = killed.hold()
        killed.stop(signal.SIGKILL)
    assert len(instance.containers()) == 1
    with Backend(instance) as restarted:
        assert instance.containers() == []
        assert restarted.get(run)["error"]["code"] == "interrupted"
    assert backend.get(anothers)["status"] == "running"
    backend.cancel(anothers)
