"""Manifests are checked when they are loaded."""

import pytest

from rig import trial
from ringside import checkout
from ringside.catalogue.loading import load_catalogue
from ringside.errors import StartError
from ringside.runs import Run


def setting(value, name="net.ipv4.tcp_migrate_req") -> list[dict]:
    return [{"name": "one", "sysctls": {name: value}}]


PORTS = "net.ipv4.ip_local_port_range"


def test_the_real_catalogue_loads():
    assert "three-servers" in [lab.id for lab in load_catalogue(checkout.ROOT / "labs")]


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("colums", [], "colums: Extra inputs"),
        ("params.samples.default", 0, "params.samples.default: must be a whole number from 1"),
        ("params.samples.max", "9", "params.samples.int.max"),
        ("params.act.default", "nope", "params.act.default: must be one of succeed"),
        ("params.samples.only_when", {"nope": 1}, '"nope" is not a parameter'),
        ("params.samples.only_when", {"act": "nope"}, "only_when.act: must be one of"),
        ("presets.0.params", {"samples": 0}, "presets.default: samples must be"),
        ("presets.0.params", {"nope": 1}, 'presets.default: trial has no parameter "nope"'),
        ("presets.0.params", {"samples": 5000, "padding_bytes": 9000}, "MiB of memory"),
        ("columns.1.key", "name", 'columns: "name" appears 2 times'),
        ("estimates.seconds", [[1, "nope"]], '"nope" is not an int parameter'),
        ("estimates.seconds", [[1, "act"]], '"act" is not an int parameter'),
        ("estimates.memory_bytes", [[1e12]], "the defaults: These values need"),
        ("requires.kernel", "six", "requires.kernel"),
        ("claims.0.test.metric", "name", '"name" is not a number column'),
        ("claims.0.test.at_most", 2, "either at_least or at_most"),
        ("claims.0.when", {"nope": 1}, '"nope" is not a parameter'),
        ("claims.0.when", {"act": {"min": 1}}, "when.act: must be one of"),
        ("containers", [{"name": "a"}, {"name": "a"}], 'containers: "a" appears 2 times'),
        ("containers", [{"name": "--privileged"}], "containers.0.name"),
        ("containers", [{"name": "a", "seccomp": "unconfined"}], "'ringside' or 'engine-default'"),
        ("containers", [{"name": f"c{i}"} for i in range(9)], "at most 8"),
        ("containers", setting(1, "kernel.panic"), 'one.sysctls: "kernel.panic" is not allowed'),
        ("containers", setting(2), "tcp_migrate_req must be from 0 to 1, not 2"),
        ("containers", setting(True), "containers.0.sysctls"),
        ("containers", setting({"param": "act"}), '"act" is not an int parameter'),
        ("containers", setting({"param": "samples"}), "but samples is a whole number from 1 to"),
        ("containers", setting(40000, PORTS), "takes 2 number(s), not 1"),
        ("containers", setting([80, 2000], PORTS), "must be from 1024 to 65535, not 80"),
        ("containers", setting([3000, 2000], PORTS), "must be in rising order"),
        ("containers", setting([2000, {"param": "samples", "plus": 65000}], PORTS), "plus 65000"),
        ("containers", [{"name": "a", "only_when": {"act": "nope"}}], "a.only_when.act: must be"),
        ("allows", {"syscalls": ["ptrace"]}, 'allows.syscalls: "ptrace" is not allowed'),
        ("allows", {"syscalls": ["bpf"]}, "bpf needs CAP_BPF"),
        ("allows", {"capabilities": ["CAP_SYS_ADMIN"]}, "allows.capabilities.0"),
        ("columns.0.only_when", {"act": "succeed"}, "the first names the row"),
        ("columns.1.only_when", {"nope": 1}, '"nope" is not a parameter'),
        ("companions", [{"name": "a", "network": "container:other"}], "companions.0.network"),
        ("companions", [{"name": "a", "network": "host"}] * 2, 'companions: "a" appears 2 times'),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, path, value, words):
    part = lab = trial.manifest()
    *parents, last = path.split(".")
    for key in parents:
        part = part[int(key) if key.isdigit() else key]
    part[last] = value
    with pytest.raises(StartError, match=r"trial/lab\.json: ") as raised:
        load_catalogue(trial.write_catalogue(tmp_path, lab))
    assert words in str(raised.value)


def test_a_lab_may_have_no_chart_and_judge_its_own_claims(tmp_path):
    lab = trial.manifest()
    del lab["chart"], lab["claims"][0]["test"]
    loaded = load_catalogue(trial.write_catalogue(tmp_path, lab)).find("trial")
    assert Run.new(loaded, {}).model_dump()["chart"] is None


def test_nothing_is_added_to_the_engines_own_profile(tmp_path):
    containers = [{"name": "a", "seccomp": "engine-default"}]
    lab = trial.manifest(containers=containers, allows={"capabilities": ["CAP_BPF"]})
    with pytest.raises(StartError, match="cannot go with the engine's default"):
        load_catalogue(trial.write_catalogue(tmp_path, lab))


def test_a_lab_is_named_after_its_folder(tmp_path):
    (trial.write_catalogue(tmp_path) / "trial").rename(tmp_path / "other")
    with pytest.raises(StartError, match="not the name of its folder"):
        load_catalogue(tmp_path)


def test_broken_json_gives_its_line(tmp_path):
    (trial.write_catalogue(tmp_path) / "trial/lab.json").write_text("{\n\n,")
    with pytest.raises(StartError, match="line 3"):
        load_catalogue(tmp_path)


def test_no_labs_is_an_error(tmp_path):
    with pytest.raises(StartError, match="holds no labs"):
        load_catalogue(tmp_path)
