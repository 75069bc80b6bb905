"""The bpf-coroutines lab for real: in its container, and on the host with CAP_BPF alone."""

import json
import math
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench import lab
from harness import verdicts

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="this lab is for x86-64")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can grant CAP_BPF")

LAB = "bpf-coroutines"
CAP_BPF = 39
BATCH = 4096
ONLY_BPF = ["setpriv", "--inh-caps=-all", "--bounding-set=-all,+bpf"]
NO_CAPABILITY = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"]
SIDES = ["kernel", "user", "kernel", "user"]


def journey_of(value):
    first = value * value + 1
    second = round(math.sqrt(first) * 1000)
    third = second // 7 + second % 1009
    return [first, second, third, int(str(third)[::-1])]


def execute(*command, **variables):
    env = os.environ | variables
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


def ringside_run(*settings, switch):
    # The engine keeps an image for each data folder, so this one's path never changes.
    data = str(Path(os.environ["RINGSIDE_BUILD_DIR"], "bpf-test-data"))
    command = [sys.executable, "-P", "-m", "ringside", "run", LAB, "--json"]
    command += [f"--set={each}" for each in settings]
    return execute(*command, RINGSIDE_DATA_DIR=data, RINGSIDE_ENABLE_BPF=switch)


def contained(*settings):
    done = ringside_run(*settings, switch="1")
    assert done.returncode == 0, done.stdout + done.stderr
    run = json.loads(done.stdout)
    assert int(run["environment"]["capabilities"], 16) == 1 << CAP_BPF
    return run, {row["name"]: row for row in run["rows"]}


def failure_of(*command):
    done = execute(*command, "run", LAB)
    return done.returncode, json.loads(done.stdout.splitlines()[-1])["message"]


def test_it_is_off_by_default_and_says_how_to_turn_it_on():
    done = ringside_run(switch="")
    assert done.returncode != 0
    assert "until the operator sets RINGSIDE_ENABLE_BPF=1" in done.stdout + done.stderr


@needs_root
def test_in_its_container_each_segment_proves_its_side_and_the_control_proves_the_other():
    run, _ = contained("experiment=journey", "value=31337")

    def column(key):
        return [row[key] for row in run["rows"]]

    assert (column("ran"), column("control_ran")) == (SIDES, ["user"] * 4)
    assert column("value") == column("control_value") == journey_of(31337)
    assert run["rows"][1]["proof"] == "Privilege level 3. Writing the frozen map gave EPERM."
    assert [claim["verdict"] for claim in run["claims"]] == ["held", "held"]


@needs_root
def test_in_its_container_only_the_dispatchers_share_a_system_call_among_resumes():
    run, rows = contained("rounds=2")
    once_a_batch = pytest.approx(1 / BATCH, rel=1e-3)
    assert {name: row["syscalls_per_resume"] for name, row in rows.items()} == {
        "plain": 0,
        "getpid": 1,
        "coro-each": 1,
        "c-each": 1,
        "coro-loop": once_a_batch,
        "c-loop": once_a_batch,
    }
    assert all(row["resume_ns"] > 0 for row in rows.values())
    assert len(run["claims"]) == 4


@needs_root
def test_in_its_container_kernel_segments_submit_every_read_of_their_row_and_no_other():
    run, rows = contained("experiment=reads", "rounds=2")
    assert rows["ring-kernel"]["kernel_reads"] == rows["ring-kernel"]["count"] > 0
    assert (rows["pread"]["kernel_reads"], rows["ring-user"]["kernel_reads"]) == (0, 0)
    assert run["claims"][-1]["verdict"] == "held"


@needs_root
def test_reads_finish_when_the_poller_has_no_cpu_of_its_own():
    cpu = f"--cpus={min(os.sched_getaffinity(0))}"
    run = lab.run("run", LAB, cpu, under=ONLY_BPF, experiment="reads", rounds=2)
    assert verdicts(run)["reads-from-kernel"] == "held"
    assert "one_core" in run.warnings


@needs_root
@pytest.mark.skipif(not shutil.which("strace"), reason="this needs strace")
@pytest.mark.parametrize("value", [0, 1_000_000])
def test_the_executable_stands_alone_runs_two_programs_and_attaches_nothing(tmp_path, value):
    alone = shutil.copy(lab.program("ringside-bpf", "bpf"), tmp_path)
    done = execute("strace", "--trace=bpf,openat", *ONLY_BPF, alone, str(value))
    assert done.stdout.split() == [
        str(word) for step in zip(SIDES, journey_of(value), strict=True) for word in step
    ]
    calls = done.stderr[done.stderr.index("bpf(") :]
    assert "openat(" not in calls
    commands = re.findall(r"^bpf\(BPF_(\w+)", calls, re.MULTILINE)
    assert commands.count("PROG_TEST_RUN") == 2
    maps = {"MAP_CREATE", "MAP_FREEZE", "MAP_LOOKUP_ELEM", "MAP_UPDATE_ELEM"}
    assert set(commands) == {*maps, "BTF_LOAD", "PROG_LOAD", "PROG_TEST_RUN"}


@pytest.mark.parametrize("arguments", [[], ["-1"], ["1000001"], ["4x"], ["1", "2"]])
def test_the_executable_refuses_anything_but_one_value_in_range(arguments):
    done = execute(lab.program("ringside-bpf", "bpf"), *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert "from 0 to 1000000" in done.stderr


@needs_root
def test_without_the_capability_it_blames_the_host_and_names_it():
    code, message = failure_of(*NO_CAPABILITY, lab.program())
    assert code == 3
    assert "needs CAP_BPF" in message


def test_without_its_library_it_says_how_to_build_it(tmp_path):
    (tmp_path / "bin").mkdir()
    code, message = failure_of(shutil.copy(lab.program(), tmp_path / "bin"))
    assert code == 3
    assert "RINGSIDE_ENABLE_BPF=1" in message


@needs_root
@pytest.mark.parametrize(
    ("names", "report"),
    [
        (["bpf_io_uring_submit_sqes", "bpf_struct_ops_io_uring_bpf_ops"], "present"),
        (["io_uring_bpf_ops", "loop_step"], "absent (the kernel has no bpf_io_uring_submit_sqes)"),
        ([], "unknown (/sys/kernel/btf/vmlinux cannot be read)"),
    ],
)
def test_bpf_driven_rings_are_reported_by_their_functions_and_not_their_type(
    tmp_path, names, report
):
    (tmp_path / "btf").mkdir()
    if names:
        (tmp_path / "btf/vmlinux").write_text("\0".join(["", *names, ""]))
    mount = f'mount --bind {tmp_path} /sys/kernel && exec "$@"'
    under = ["unshare", "--mount", "sh", "-c", mount, "sh", *ONLY_BPF]
    run = lab.run("run", LAB, under=under, experiment="journey")
    assert run.environment["bpf_driven_rings"] == report
