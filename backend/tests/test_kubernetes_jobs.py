"""What a lab's Job is given and denied, on a real kubelet."""

import asyncio
import json
import os
from unittest import mock

import pytest

from cluster.deployed import LABS
from cluster.files import NODE
from rig import trial
from rig.backend import Backend
from rig.waiting import until
from ringside import checkout
from ringside.catalogue.loading import load_catalogue
from ringside.output.reader import LabOutput
from ringside.runner.base import Conditions, Job
from ringside.runner.kubernetes.hardening import Sandbox, job_object, why_not
from ringside.runner.kubernetes.runner import JobRunner
from ringside.runner.slots import Slot

pytestmark = pytest.mark.kubernetes

SECCOMP_MODE_FILTER = 2
REAL_LABS = load_catalogue(checkout.ROOT / "labs")


@pytest.fixture(scope="module")
def instance(kubernetes_instance, tmp_path_factory):
    allows = {"syscalls": REAL_LABS.find("poll-matrix").allows.syscalls}
    labs_dir = tmp_path_factory.mktemp("labs")
    trial.write_catalogue(labs_dir, trial.manifest(), trial.manifest(id="wider", allows=allows))
    data_dir = tmp_path_factory.mktemp("data")
    return kubernetes_instance.with_settings(
        data_dir=data_dir, labs_dir=labs_dir, kubernetes_slots=2
    )


@pytest.fixture(scope="module")
def backend(instance):
    with Backend(instance) as running:
        yield running


def admit(cluster, pod_spec) -> None:
    """A Job is accepted whatever its pod would be, so this tries the pod."""
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "tried"}, "spec": pod_spec}
    cluster.node.kubectl("create", LABS, "--dry-run=server", "-f", "-", stdin=json.dumps(pod))


def test_the_lab_is_confined_and_only_its_manifest_widens_the_profile(backend):
    runs = [backend.submit(lab, act="inspect") for lab in ("trial", "wider")]
    plain, wider = (backend.wait_for(run, "end")["environment"] for run in runs)
    granted = {"no_new_privileges": 1, "seccomp_mode": SECCOMP_MODE_FILTER, "node": NODE}
    denied = ["capabilities", "writes_root", "writes_tmp", "netlink", "bpf", "user_namespace"]
    for facts in (plain, wider):
        assert facts.items() >= (granted | dict.fromkeys(denied, 0)).items()
    assert {plain["uid"], wider["uid"]} == {10000, 10001}
    assert (plain["aio"], wider["aio"]) == (0, 1)


def test_identical_requests_share_a_guaranteed_pod_with_no_token_and_a_deadline(backend, instance):
    first, second = backend.hold(), backend.submit(act="hold")
    assert first["id"] == second["id"]
    (job,) = instance.objects("jobs")
    (pod,) = (
        p
        for p in instance.objects("pods")
        if p["metadata"]["labels"]["ringside.run"] == first["id"]
    )
    assert pod["status"]["qosClass"] == "Guaranteed"
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"cpu": "1", "memory": "64Mi"}
    assert "volumes" not in pod["spec"]
    assert 0 < job["spec"]["activeDeadlineSeconds"] < 200
    assert backend.cancel(first)["status"] == "running"
    assert backend.cancel(second)["status"] == "cancelled"
    until(lambda: not instance.objects("jobs,pods"), "every object to go")


def test_a_lab_is_ruled_out_exactly_when_pod_security_would_refuse_its_pod(cluster, instance):
    sandbox, verdicts = Sandbox(instance.settings, "any"), {}
    for lab in REAL_LABS:
        for preset in lab.presets:
            params = lab.with_defaults(preset.params)
            sysctls = {
                k: v for c in lab.containers_at(params) for k, v in c.sysctls_at(params).items()
            }
            if not (lab.companions or lab.allows.capabilities):
                job = Job("id", [], lab.limits, Slot(0, ()), 1, sysctls=sysctls)
                verdicts[frozenset(sysctls)] = (job, why_not(lab, params))
    assert {reason is None for _, reason in verdicts.values()} == {True, False}
    for job, reason in verdicts.values():
        spec = job_object(sandbox, job, "name")["spec"]["template"]["spec"]
        if reason is None:
            admit(cluster, spec)
        else:
            with pytest.raises(RuntimeError, match=r"violates PodSecurity.*forbidden sysctls"):
                admit(cluster, spec)


def test_a_stop_at_any_moment_of_the_start_leaves_nothing(instance, tmp_path):
    instance = instance.with_settings(data_dir=tmp_path)
    runner = JobRunner(Sandbox(instance.settings, instance.installation.id), Conditions({}, []))

    async def stop_after(delay_s):
        stop = asyncio.Event()
        asyncio.get_running_loop().call_later(delay_s, stop.set)
        job = Job("id", ["run", "--set", "act=deaf"], trial.TRIAL.limits, Slot(0, ()), 60)
        await runner.run(job, LabOutput(lambda _: None), stop)

    async def scenario():
        await asyncio.gather(*map(stop_after, [0, 0.05, 0.2, 0.5, 1]))

    with mock.patch.dict(os.environ, instance.environment, clear=True):
        asyncio.run(scenario())
    assert instance.objects("jobs") == []
    until(lambda: not instance.objects("pods"), "the pods to go")
