"""`ringside check` names each classic bug, planted here if no exercise's starter has it."""

import json
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bench.programs import DIST
from harness import eventually
from own_commands import OWN_SERVER, processes_in, ringside, spawn

LABS = Path(__file__).parents[1]
REST = "connection.unsent = connection.unsent.subspan(result);"
# The program, the text to replace and its replacement, by the fault that this plants.
PLANTED = {
    "stops-receiving": ("first", REST, f"{REST} if (connection.unsent.empty()) return;"),
    "resent": (
        "first",
        REST,
        "connection.unsent = connection.unsent.first(connection.unsent.size() - result);",
    ),
    "buffer-reused": (
        "first",
        "std::array<char, 4096> buffer{};",
        "static inline std::array<char, 4096> shared{}; std::array<char, 4096>& buffer = shared;",
    ),
    "no-back-pressure": ("multishot", " && waiting.size() < kMostWaiting", ""),
}
HABITS = {
    "not-an-echo": "shouts",
    "one-client": "serial",
    "sigpipe": "sigpipe",
    "crash": "crashes",
}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")

    def build(fault):
        program, old, new = PLANTED[fault]
        source = (LABS / f"examples/{program}_server.cpp").read_text()
        assert source.count(old) == 1
        command = f"g++ -std=c++20 -O1 -x c++ - $(pkg-config --cflags --libs liburing) -o {fault}"
        subprocess.run(
            ["sh", "-c", command], input=source.replace(old, new), text=True, cwd=folder, check=True
        )

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, PLANTED))
    return folder


def verdict_on(folder, command, patience_s=30):
    done = ringside(folder, "check", "--exec", command, f"--patience={patience_s}", "--json")
    verdict = json.loads(done.stdout)
    assert done.returncode == (0 if verdict["passed"] else 1)
    return verdict


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_bug_is_named(planted, fault):
    verdict = verdict_on(planted, f"./{fault} {{port}}", patience_s=4)
    assert verdict["fault"]["id"] == fault, verdict
    *before, last = verdict["cases"]
    assert all(case["passed"] for case in before)
    assert (last["id"], last["passed"]) == (verdict["fault"]["case"], False)


@pytest.mark.parametrize(("fault", "habit"), HABITS.items())
def test_so_is_one_in_another_language(tmp_path, fault, habit):
    assert verdict_on(tmp_path, f"{OWN_SERVER} {habit}", patience_s=4)["fault"]["id"] == fault


@pytest.mark.parametrize("habits", ["", "forks daemonizes"])
def test_a_correct_server_passes_with_threads_or_with_processes(tmp_path, habits):
    verdict = verdict_on(tmp_path, f"{OWN_SERVER} {habits}")
    assert (verdict["passed"], len(verdict["cases"]), verdict["output"]) == (True, 11, [])


def test_a_person_gets_the_fault_its_evidence_a_link_and_the_servers_output_as_text(tmp_path):
    done = ringside(tmp_path, "check", "--exec", f"{OWN_SERVER} crashes")
    assert "FAILED one-message" in done.stdout
    assert "It died of signal 11 (Segmentation fault)." in done.stdout
    assert "/08-io-latency/rings/#errors-are-return-values" in done.stdout
    assert r"about to \x1b[31mcrash" in done.stdout


def test_every_section_that_a_fault_links_to_exists():
    source = (LABS / "src/check/classic_bugs.cpp").read_text()
    links = re.findall(r'"/(.+?)/#(.+?)"', source)
    assert len(links) > 5
    for page, anchor in links:
        assert f'id="{anchor}"' in (DIST / page / "index.html").read_text()


@pytest.mark.parametrize(
    ("command", "said", "output"),
    [
        ("./missing {port}", "exited with code 127 before it listened", "./missing: not found"),
        ("echo {port} >/dev/null; echo bye", "exited with code 0 before it listened", "bye"),
        ("yes flood {port} & setsid sleep 600 & wait", "nothing was listening", "flood"),
    ],
)
def test_a_server_that_never_listens_is_told_so(tmp_path, command, said, output):
    verdict = verdict_on(tmp_path, command)
    assert (verdict["cases"], verdict["fault"]) == ([], None)
    assert said in verdict["error"]
    assert output in verdict["output"][0]


def test_a_command_with_nowhere_for_the_port_is_never_started(tmp_path):
    done = ringside(tmp_path, "check", "--exec", "touch started 9000")
    assert (done.returncode, "needs {port}" in done.stderr) == (2, True)
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_however_the_command_ends_the_server_goes_too(tmp_path, number):
    command = f"setsid sleep 600 & {OWN_SERVER} hangs daemonizes"
    with spawn(tmp_path, "check", "--exec", command, "--patience=600") as process:
        eventually(lambda: "sleep" in processes_in(tmp_path))
        process.send_signal(number)
        assert process.wait() == (130 if number == signal.SIGINT else -number)
    eventually(lambda: not processes_in(tmp_path))
