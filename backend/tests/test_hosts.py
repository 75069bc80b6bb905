"""Choosing an engine, building the image, and hosts that cannot run a lab."""

import json
import os
import shlex
import shutil

import pytest

from rig import trial
from rig.backend import Backend
from rig.waiting import until

needs_docker_client = pytest.mark.skipif(not shutil.which("docker"), reason="no docker client")


@needs_docker_client
def test_a_docker_client_without_a_daemon_is_passed_over_aloud(instance):
    result = instance.with_settings(runner="auto").ringside("doctor")
    assert result.returncode == 0
    assert "Docker does not work here" in result.stdout
    assert "ok   Engine    Ringside's own Podman" in result.stdout


def test_a_docker_that_works_is_preferred(docker_instance):
    assert (
        "ok   Engine    Docker"
        in docker_instance.with_settings(runner="auto").ringside("doctor").stdout
    )


def with_host_podman(instance, folder, script: str, name="podman"):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return instance.with_environment(PATH=f"{folder}:{instance.environment['PATH']}")


def with_own_podman_as_the_hosts(instance, folder, preamble=""):
    engine = instance.engine
    script = (
        f'{preamble}if [ "$2" = build ]; then set -- "$@" {shlex.join(engine.build_flags)}; fi\n'
        f'exec {shlex.quote(engine.program)} "$@"'
    )
    return with_host_podman(instance, folder, script).with_environment(**engine.environment)


def test_a_podman_of_the_hosts_comes_first(instance, tmp_path):
    instance = with_own_podman_as_the_hosts(instance, tmp_path)
    assert (
        "ok   Engine    Podman " in instance.with_settings(runner="auto").ringside("doctor").stdout
    )


def test_a_broken_podman_of_the_hosts_is_passed_over_unless_it_was_chosen(instance, tmp_path):
    instance = with_host_podman(instance, tmp_path, "echo 'Error: out of order' >&2; exit 125")
    automatic, chosen = (
        instance.with_settings(runner=r).ringside("doctor") for r in ("auto", "podman")
    )
    assert (automatic.returncode, chosen.returncode) == (0, 3)
    assert "Podman does not work here: out of order" in automatic.stdout
    assert "Podman cannot run containers here (out of order)" in chosen.stdout


def test_when_no_engine_works_each_gives_its_own_cause_and_fix(instance, tmp_path):
    denied = "permission denied while trying to connect to the Docker daemon socket"
    instance = with_host_podman(instance, tmp_path, "echo 'Error: out of order' >&2; exit 125")
    instance = with_host_podman(instance, tmp_path, f"echo '{denied}' >&2; exit 1", "docker")
    result = instance.with_settings(runner="auto", toolchain_dir=tmp_path / "no").ringside(
        "run", "trial"
    )
    assert result.returncode == 3
    assert "Podman cannot run containers here (out of order): repair that." in result.stderr
    assert f"Docker cannot run containers here ({denied}): run `sudo usermod" in result.stderr


@pytest.mark.parametrize(
    ("name", "info", "sentence"),
    [
        ("podman", {"version": {"Version": "3.4.4"}}, "3.4.4 is too old): upgrade it to 4.1 or"),
        ("docker", {"ServerVersion": "19.03.8"}, "19.03.8 is too old): upgrade it to 20.10 or"),
        ("docker", {"host": {"buildahVersion": "1"}}, "stand-in for it): set RINGSIDE_RUNNER to"),
    ],
)
def test_an_engine_that_cannot_do_is_refused_in_one_sentence_before_it_is_used(
    instance, tmp_path, name, info, sentence
):
    script = f"echo $* >>{tmp_path}/asked; echo '{json.dumps(info)}'"
    instance = with_host_podman(instance, tmp_path, script, name).with_settings(runner=name)
    result = instance.ringside("run", "trial")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, sentence in line, ". " in line) == (3, True, False), line
    (asked,) = (tmp_path / "asked").read_text().splitlines()
    assert "info" in asked.split()


def test_a_sysctl_that_the_kernel_hides_fails_only_a_lab_that_cannot_do_without_it(
    instance, tmp_path
):
    """The words are crun's. The guest with Linux 6.1 has the real thing, from runc."""
    refusal = "Error: crun: open \\`/proc/sys/net/core/somaxconn\\`: No such file or directory"
    script = f'case "$*" in *--sysctl=*) echo "{refusal}" >&2; exit 127;; esac\n'
    instance = with_own_podman_as_the_hosts(instance, tmp_path, script)
    needs = {"name": "one", "sysctls": {"net.core.somaxconn": 64}}
    can_do_without = needs | {"optional_sysctls": ["net.core.somaxconn"]}
    labs = trial.of_containers("needs", needs), trial.of_containers("spares", can_do_without)
    with Backend(
        instance.with_settings(labs_dir=trial.write_catalogue(tmp_path, *labs))
    ) as backend:
        error, spared = backend.finish("needs")["error"], backend.finish("spares")
    assert error["kind"] == "unsupported_host"
    assert "container set net.core.somaxconn: use a newer kernel" in error["message"]
    assert spared["status"] == "succeeded"
    assert spared["environment"]["container (one)"] == "seccomp=ringside"


def test_a_chosen_runner_never_falls_back(instance):
    result = instance.with_settings(runner="docker").ringside("run", "trial")
    assert result.returncode == 3
    assert "RINGSIDE_RUNNER" in result.stderr


def test_podman_as_the_choice_ignores_a_docker_that_works(docker_instance, tmp_path):
    result = docker_instance.with_settings(runner="podman", toolchain_dir=tmp_path).ringside(
        "doctor"
    )
    assert result.returncode == 3
    assert "FAIL Engine    No Podman" in result.stdout


def test_blocked_io_uring_gives_one_sentence_everywhere_and_the_site_still_serves(
    runner_instance, tmp_path
):
    sentence = "A ring was refused: allow it."
    (tmp_path / "index.html").write_text("the site")
    labs_dir = trial.write_catalogue(tmp_path / "labs", allow_io_uring=False)
    instance = runner_instance.with_settings(labs_dir=labs_dir, site_dir=tmp_path)
    with Backend(instance) as backend:
        assert backend.output.splitlines().count(sentence) == 1
        (lab,) = backend.api.get("/labs").json()["labs"]
        assert (lab["available"], lab["reason"]) == (False, sentence)
        for response in (
            backend.api.get("/health"),
            backend.api.post("/runs", json={"lab": "trial"}),
        ):
            assert (response.status_code, response.json()["error"]["message"]) == (503, sentence)
            assert int(response.headers["Retry-After"]) > 0
        assert backend.api.get(backend.url).text == "the site"
        doctor = instance.ringside("doctor")
        assert (doctor.returncode, doctor.stdout.count(sentence)) == (3, 1)


def test_an_old_kernel_rules_out_only_the_labs_that_need_a_newer_one(scripted, tmp_path):
    future = trial.manifest(id="future", requires={"kernel": "99.0", "io_uring": True})
    labs_dir = trial.write_catalogue(tmp_path / "labs", future, trial.manifest())
    with Backend(scripted.with_settings(labs_dir=labs_dir)) as backend:
        future, ordinary = backend.api.get("/labs").json()["labs"]
        assert "needs Linux 99.0 or later" in future["reason"]
        assert future["reason"] in backend.output
        assert ordinary["available"]
        assert backend.api.post("/runs", json={"lab": "future"}).status_code == 503
        assert backend.api.get("/health").status_code == 200


def test_a_lab_that_needs_ebpf_is_off_until_the_operator_turns_it_on(instance, tmp_path):
    lab = trial.manifest(id="kernel", allows={"syscalls": ["bpf"], "capabilities": ["CAP_BPF"]})
    labs_dir = trial.write_catalogue(tmp_path / "labs", lab, trial.manifest())
    instance = instance.with_settings(labs_dir=labs_dir, enable_bpf="")
    with Backend(instance) as backend:
        listed, ordinary = backend.api.get("/labs").json()["labs"]
        assert (listed["available"], ordinary["available"]) == (False, True)
        assert "RINGSIDE_ENABLE_BPF=1" in listed["reason"]
        refusal = backend.api.post("/runs", json={"lab": "kernel"})
        assert (refusal.status_code, refusal.json()["error"]["message"]) == (503, listed["reason"])
        rootless = backend.finish()["environment"]["rootless"]
    doctor = instance.ringside("doctor")
    assert doctor.returncode == 0
    assert f"note Labs      kernel: {listed['reason']}" in doctor.stdout
    with Backend(instance.with_settings(enable_bpf="1")) as backend:
        listed = backend.api.get("/labs").json()["labs"][0]
        assert "rootless" in listed["reason"] if rootless else listed["available"]


def test_a_host_that_is_fixed_is_noticed_without_a_restart(instance, tmp_path):
    with Backend(instance.with_settings(build_dir=tmp_path / "build")) as backend:
        assert "npm start" in backend.api.get("/health").json()["error"]["message"]
        shutil.copytree(instance.settings.build_dir, tmp_path / "build")
        until(lambda: backend.api.get("/health").is_success, "another look at the host")


def test_a_lost_image_is_built_again_for_the_run_that_missed_it(engine_instance, tmp_path):
    # An image of its own: installations with the same content share one.
    build_dir = shutil.copytree(engine_instance.settings.build_dir, tmp_path / "build")
    (build_dir / "image/rootfs/doomed").write_text("doomed")
    instance = engine_instance.with_settings(build_dir=build_dir, data_dir=tmp_path / "data")
    with Backend(instance) as backend:
        instance.ask_engine("rmi", backend.finish()["environment"]["image_id"])
        assert backend.finish()["status"] == "succeeded"
        assert backend.output.count("Building the lab image") == 2


def test_a_second_look_after_an_engine_fault_sweeps_nothing(instance, tmp_path):
    labs_dir = trial.write_catalogue(tmp_path / "labs")
    instance = instance.with_settings(labs_dir=labs_dir, engine_wait_s=0)
    with Backend(instance) as backend:
        image_id = backend.finish()["environment"]["image_id"]
        # It stands for a live run in another slot.
        label = f"--label=ringside.installation={instance.installation.id}"
        instance.ask_engine("create", "--network=none", label, image_id)
        instance.settings.seccomp_profile.unlink()
        assert backend.finish()["error"]["code"] == "host"
        until(lambda: backend.api.get("/health").status_code == 503, "the second look")
        assert len(instance.containers()) == 1
        instance.ask_engine("rm", *instance.containers())


def test_the_image_is_built_once_per_digest_and_only_our_outdated_ones_go(
    engine_instance, tmp_path
):
    build_dir = shutil.copytree(engine_instance.settings.build_dir, tmp_path / "build")
    instance = engine_instance.with_settings(build_dir=build_dir, data_dir=tmp_path / "data")

    def builds(instance) -> bool:
        with Backend(instance) as backend:
            return "Building the lab image" in backend.output

    def tags(instance) -> list[str]:
        names = instance.ask_engine("images", "--format={{.Repository}}:{{.Tag}}").split()
        return [name.partition(":")[2] for name in names if instance.installation.id in name]

    assert engine_instance.ringside("doctor").returncode == 0
    assert builds(instance)
    assert not builds(instance)
    (build_dir / "image/rootfs/more").write_text("more")
    (build_dir / "image/digest").write_text("second")
    assert builds(instance)
    assert (tags(instance), tags(engine_instance)) == (["second"], ["first"])


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting needs root")
def test_a_cache_that_cannot_hold_an_overlay_uses_vfs_and_says_so(instance, tmp_path):
    for name in ("lower", "upper", "work", "cache"):
        (tmp_path / name).mkdir()
    script = (
        "/bin/mount -t overlay -o lowerdir=$0/lower,upperdir=$0/upper,workdir=$0/work none $0/cache"
        ' && exec "$@"'
    )
    launcher = (shutil.which("unshare"), "--mount", "/bin/sh", "-c", script, str(tmp_path))
    instance = instance.with_launcher(*launcher)
    result = instance.with_settings(cache_dir=tmp_path / "cache").ringside("doctor")
    assert result.returncode == 0, result.stdout
    assert "note Engine" in result.stdout
    assert "on vfs" in result.stdout
