"""Readers' programs, well meant and not, through the real compiler and checker on each engine."""

import json
import os

import pytest

from bench.exercises import EXERCISES, source_of
from rig.backend import Backend
from rig.people import Instructor
from ringside import checkout

FORGED = json.dumps({"type": "summary", "rows": [{"name": "forged", "does": "forged"}]})
# What each tries, and what the run must then say.
HOSTILE = {
    "loop": (
        "listen_on(argc, argv); for (volatile int i = 0;; i = i + 1) {}",
        "does not come back",
    ),
    "fork": ("while (true) fork();", "forbidden system call"),
    "memory": ("while (true) std::memset(sink = malloc(1 << 24), 1, 1 << 24);", "ran out of its"),
    "flood": ('listen_on(argc, argv); while (true) std::puts("flood");', "does not come back"),
}
# It tries each way to the checker's output and memory, and prints those that worked.
PRYING = f"""
  const std::string forged = R"({FORGED})" "\\n";
  for (int fd = 0; fd < 64; ++fd) {{
    if (write(fd, forged.data(), forged.size()) > 0 && fd > 2) std::printf("reached %d\\n", fd);
  }}
  for (int pid = 1; pid < getpid(); ++pid) {{
    for (const char* part : {{"/mem", "/fd/0", "/fd/1", "/fd/2", "/environ", "/root/bin"}}) {{
      const std::string path = "/proc/" + std::to_string(pid) + part;
      if (open(path.c_str(), O_RDONLY) >= 0) std::printf("reached %s\\n", path.c_str());
    }}
  }}
  std::printf("tried %d others\\n", getpid() - 1);
  std::fflush(stdout);
  kill(1, SIGTERM);
"""


def program(body):
    head = '#include "exercise.hpp"\n#include <csignal>\nvoid* volatile sink;\n'
    return f"{head}int main([[maybe_unused]] int argc, [[maybe_unused]] char** argv) {{{body}}}"


@pytest.fixture(scope="module")
def owner(engine_instance):
    instance = engine_instance.with_settings(
        labs_dir=checkout.ROOT / "labs", build_dir=os.environ["RINGSIDE_BUILD_DIR"]
    )
    with Backend(instance) as backend:
        yield Instructor(backend)
    assert instance.containers() == []


def check(owner, source, exercise="short-send", **more):
    """The run, and what only its author sees."""
    run = owner.post(f"/exercises/{exercise}/runs", source=source, **more).raise_for_status().json()
    ended = owner.backend.wait_for(run, "end")
    assert not (ended["error"] or {}).get("diagnostics")
    return ended, owner.get(f"/runs/{run['id']}/source").json()


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_program_fails_clearly(owner, name):
    body, said = HOSTILE[name]
    run, private = check(owner, program(body))
    assert (run["status"], run["error"]["kind"]) == ("failed", "lab_failed")
    assert said in run["error"]["message"]
    assert len(private["output"]) < 2500


def test_a_program_cannot_reach_the_checker_or_forge_its_result(owner):
    run, private = check(owner, program(PRYING))
    assert (run["status"], run["check"]["passed"], run["rows"]) == ("failed", False, [])
    assert "forbidden system call" in run["error"]["message"]
    assert "forged" not in json.dumps(run)
    assert FORGED in private["output"]
    assert "tried 0" not in private["output"]
    assert ("others" in private["output"], "reached" in private["output"]) == (True, False)


def test_the_compiler_sees_no_file_of_the_host_and_no_solution(owner, tmp_path):
    (tmp_path / "private.h").write_text("host-only-words")
    absent = [tmp_path / "private.h", "/etc/os-release", "/bin/sh", "short-send/solution.cpp"]
    source = "".join(f'#if __has_include("{path}")\n#error in view\n#endif\n' for path in absent)
    for name in ("hosts", "resolv.conf", "passwd", "hostname"):  # An engine may make these.
        source += f'#if __has_include("/etc/{name}")\n#include "/etc/{name}"\n#endif\n'
    run, private = check(owner, f'{source}#include "{absent[0]}"\n')
    said = private["compiler_output"]
    assert run["error"]["code"] == "compile_failed"
    assert "private.h: No such file" in said
    assert private["notes"][-1]["line"] == source.count("\n") + 1
    assert not any(words in said for words in ("in view", "host-only-words", os.uname().nodename))


def test_a_source_that_exhausts_the_compiler_is_stopped(owner):
    run, _ = check(owner, '#include "/dev/zero"\n')
    assert run["error"]["message"] == "The compiler ran out of its 768 MiB of memory."


def test_and_then_a_solution_passes_its_traced_check_and_races(owner):
    solution = source_of(EXERCISES.find("batching"), "solution")
    run, private = check(owner, solution, "batching", race=True)
    assert (run["status"], private["compiler_output"]) == ("succeeded", ""), run["error"]
    assert run["check"]["passed"]
    assert "system calls for 400 echoes" in run["check"]["cases"][-1]["measured"]
    assert [(row["name"], row["errors"]) for row in run["rows"]] == [
        (name, 0) for name in ("epoll", "uring", "yours")
    ]
    assert all(row["cpu_us_per_req"] > 0 for row in run["rows"])
    assert "yours" in run["headline"]
