"""The parts of the Kubernetes runner that need no cluster."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import trial
from ringside import checkout
from ringside.cli.doctor.cluster import amount
from ringside.runner.base import RunnerFault
from ringside.runner.kubernetes.cluster import denies_all
from ringside.runner.kubernetes.log import Overlap
from ringside.runner.kubernetes.pod_state import state_of
from ringside.runner.kubernetes.profiles import oci_profile

DENY = {"spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}}


@given(st.binary(max_size=200), st.lists(st.tuples(st.integers(0, 200), st.integers(1, 50))))
def test_however_a_log_is_cut_and_read_again_each_byte_passes_once(log, readings):
    overlap, passed = Overlap(), b""
    for length, step in [*readings, (len(log), 7)]:
        overlap.restart()
        for start in range(0, length, step):
            passed += overlap.new_in(log[:length][start : start + step])
    assert (passed, overlap.behind_bytes) == (log, 0)


def test_a_log_whose_start_has_changed_is_an_error():
    overlap = Overlap()
    overlap.new_in(b"first\n")
    overlap.restart()
    with pytest.raises(RunnerFault, match="containerLogMaxSize"):
        overlap.new_in(b"later\nlines\n")


def test_the_oci_profile_has_the_engines_rules_and_refuses_what_a_kubelet_would_drop(tmp_path):
    source = json.loads(trial.SECCOMP_PROFILE.read_text())
    plain = json.loads(oci_profile(trial.SECCOMP_PROFILE, []).text)
    for ours, theirs in zip(plain["syscalls"], source["syscalls"], strict=True):
        assert ours | {"comment": theirs["comment"]} == theirs != ours
    source["syscalls"][0]["includes"] = {"caps": ["CAP_SYS_ADMIN"]}
    (tmp_path / "seccomp.json").write_text(json.dumps(source))
    with pytest.raises(RunnerFault, match="has includes"):
        oci_profile(tmp_path / "seccomp.json", [])


def test_the_shipped_profiles_are_those_of_todays_labs(scripted, tmp_path):
    def contents(folder):
        return {path.name: path.read_text() for path in folder.iterdir()}

    scripted = scripted.with_settings(labs_dir=checkout.ROOT / "labs")
    assert scripted.ringside("export", "profiles", str(tmp_path / "new")).returncode == 0
    assert contents(checkout.ROOT / "deploy/kubernetes/nodes/profiles") == contents(
        tmp_path / "new"
    )


def test_export_writes_the_images_context_and_overwrites_nothing(instance, tmp_path):
    assert instance.ringside("export", "image", str(tmp_path)).returncode == 0
    assert (tmp_path / "rootfs/trial").stat().st_mode & 0o111
    (tmp_path / "Containerfile").write_text("mine")
    again = instance.ringside("export", "image", str(tmp_path))
    assert (again.returncode, "is not empty" in again.stderr) == (4, True)
    assert (tmp_path / "Containerfile").read_text() == "mine"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kubernetes_image": ""}, "set RINGSIDE_KUBERNETES_IMAGE"),
        ({"kubernetes_image": "https://example.org/lab"}, "the name of an image"),
        ({"kubernetes_namespace": "../kube-system"}, "lower-case letters"),
        ({"kubernetes_node_label": "labs"}, "one label and its value"),
        ({"kubernetes_cpus": "1.5"}, "RINGSIDE_KUBERNETES_CPUS"),
    ],
)
def test_a_bad_setting_stops_the_start(scripted, settings, words):
    good = {"runner": "kubernetes", "kubernetes_image": "lab:1"}
    result = scripted.with_settings(**good | settings).ringside("start")
    assert (result.returncode, words in result.stderr) == (4, True), result.stderr


@pytest.mark.parametrize("text", [None, "users: [{token: hunter2"])
def test_a_missing_or_broken_kubeconfig_is_explained_and_never_quoted(instance, tmp_path, text):
    if text:
        (tmp_path / "config").write_text(text)
    instance = instance.with_settings(runner="kubernetes", kubernetes_image="lab:1")
    result = instance.with_environment(KUBECONFIG=tmp_path / "config").ringside("doctor")
    assert result.returncode == 3
    assert "FAIL Cluster   Ringside has no usable credentials" in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("status", "code"),
    [
        ({"phase": "Failed", "reason": "Evicted", "message": "Low on memory."}, "evicted"),
        ({"phase": "Failed", "reason": "SMTAlignmentError", "message": "Odd."}, "unschedulable"),
    ],
)
def test_a_kubelets_own_verdict_on_a_pod_is_passed_on(status, code):
    pod = {"metadata": {"name": "pod"}, "spec": {"nodeName": "node"}, "status": status}
    with pytest.raises(RunnerFault, match=status["message"][:-1]) as raised:
        state_of(pod)
    assert raised.value.code == code


def test_only_a_policy_for_every_pod_that_nothing_undoes_denies_all():
    some = {"spec": DENY["spec"] | {"podSelector": {"matchLabels": {"a": "b"}}}}
    inward = {"spec": DENY["spec"] | {"policyTypes": ["Ingress"]}}
    way_out = {"spec": DENY["spec"] | {"egress": [{}]}}
    assert denies_all([DENY])
    assert not any(map(denies_all, ([], [some], [inward], [DENY, way_out])))


def test_quantities():
    texts = ["10", "1500m", "5Gi", "2k", "1e3", "1E"]
    assert list(map(amount, texts)) == [10, 1.5, 5 * 2**30, 2000, 1000, 10**18]
