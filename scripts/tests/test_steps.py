"""Steps run when they must, and only then."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bootstrap import builds, conda, places, steps
from bootstrap.tools import Tools, install


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGSIDE_CACHE_DIR", str(tmp_path / "a cache"))
    return tmp_path / "a cache"


def test_a_step_runs_again_only_if_its_inputs_change_or_its_output_goes(tmp_path):
    output, made = tmp_path / "output", []

    def build(inputs):
        steps.step(
            "Making", output, inputs, lambda: (made.append(inputs), output.mkdir(exist_ok=True))
        )

    for inputs in ("a", "a", "b", "b"):
        build(inputs)
    steps.remove(output)
    build("b")
    assert made == ["a", "b", "b"]


def test_an_interrupted_step_is_not_taken_for_the_one_before_it(tmp_path):
    def interrupted():
        raise KeyboardInterrupt

    steps.step("Making", tmp_path, "old", lambda: None)
    with pytest.raises(KeyboardInterrupt):
        steps.step("Making", tmp_path, "new", interrupted)
    assert not steps.is_current(tmp_path, "old")
    assert not steps.is_current(tmp_path, "new")


def test_two_processes_at_one_step_do_it_once(tmp_path, monkeypatch):
    waiting, made = threading.Event(), []
    monkeypatch.setattr(steps, "say", lambda text: "waiting" in text and waiting.set())

    def build(_):
        steps.step("Making", tmp_path, "a", lambda: made.append(waiting.wait(30)))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, range(2)))
    assert made == [True]


def test_a_failed_command_shows_its_output():
    with pytest.raises(steps.SetupError, match=r"(?s)disk full.*failed"):
        steps.run(["sh", "-c", "echo disk full >&2; exit 1"])


def test_an_interrupt_ends_the_command_and_its_children(tmp_path):
    pid_file = tmp_path / "pid"
    script = 'sleep 60 & echo $! > "$0"; kill -USR1 $PPID; wait'
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            steps.run(["sh", "-c", f"sleep 0.1; {script}", pid_file])
    finally:
        signal.signal(signal.SIGUSR1, previous)
    ended = ["tail", f"--pid={int(pid_file.read_text())}", "-s", "0.02", "-f", "/dev/null"]
    assert subprocess.run(ended, timeout=30).returncode == 0


def test_a_changed_source_rebuilds_itself_and_the_image_and_nothing_else(tmp_path, monkeypatch):
    labs = tmp_path / "labs"
    (labs / "image").mkdir(parents=True)
    (labs / "image" / "Containerfile").write_text("FROM scratch\n")
    (labs / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.28)\nproject(tiny CXX)\n"
        "add_executable(ringside-lab main.cpp answer.cpp)\n"
    )
    (labs / "main.cpp").write_text("int answer(); int main() { return answer(); }")
    monkeypatch.setattr(builds, "LABS", labs)
    tools = Tools(Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"]))
    image = places.build_dir() / "image"

    def build(answer):
        (labs / "answer.cpp").write_text(f"int answer() {{ return {answer}; }}")
        binary = builds.labs(tools)
        builds.image_context(tools, binary)
        assert subprocess.run([image / "rootfs/bin/ringside-lab"]).returncode == answer
        (main,) = binary.parent.rglob("main.cpp.o")
        return main.stat().st_mtime_ns, (image / "digest").read_text(), binary.stat().st_mtime_ns

    first = build(1)
    cmake_cache = (places.build_dir() / "release" / "CMakeCache.txt").read_text()
    for tool in ("AR", "RANLIB", "LINKER"):
        assert f"CMAKE_{tool}:FILEPATH={tools.toolchain}/" in cmake_cache
    assert build(1) == first
    changed = build(2)
    assert changed[0] == first[0]
    assert changed[1] != first[1]
    assert (image / "rootfs/lib64/libc.so.6").is_file()


HOSTILE_SHELL = [
    *("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "GCC_EXEC_PREFIX"),
    *("COMPILER_PATH", "DEPENDENCIES_OUTPUT", "CMAKE_TOOLCHAIN_FILE", "LDEMULATION", "CXXFLAGS"),
]


def test_nothing_in_the_shell_reaches_the_compiler_or_the_linker(tmp_path, monkeypatch):
    foreign = tmp_path / "foreign"
    foreign.mkdir()
    (foreign / "bit").write_text("#error This header belongs to another compiler.\n")
    for name in HOSTILE_SHELL:
        monkeypatch.setenv(name, str(foreign))
    (tmp_path / "labs").mkdir()
    (tmp_path / "labs" / "main.cpp").write_text("#include <bit>\nint main() {}")
    (tmp_path / "labs" / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.28)\nproject(tiny CXX)\n"
        "add_executable(ringside-lab main.cpp)\n"
    )
    monkeypatch.setattr(builds, "LABS", tmp_path / "labs")
    binary = builds.labs(Tools(Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"])))
    assert bytes(foreign) not in binary.read_bytes()


def test_proxies_and_mirrors_reach_every_step_and_other_variables_only_the_backend(monkeypatch):
    ways_out = ["https_proxy", "NO_PROXY", "npm_config_registry", "UV_INDEX_URL", "GOPROXY"]
    for name in [*ways_out, "SSL_CERT_FILE", "DOCKER_HOST"]:
        monkeypatch.setenv(name, "mine")
    tools = Tools(Path())
    seen = [
        {name for name, value in env.items() if value == "mine"}
        for env in (tools.env, tools.user_env)
    ]
    assert seen[0] == {*ways_out, "SSL_CERT_FILE"}
    assert seen[1] == seen[0] | {"DOCKER_HOST"}


def test_the_installer_arrives_without_pip_or_venv(cache):
    # -I and -S leave the standard library alone on the path, and the two modules are then barred.
    code = (
        "import sys; sys.modules.update(venv=None, ensurepip=None); sys.path.append(sys.argv[1]);"
        "from bootstrap import conda; print(conda.micromamba())"
    )
    command = [sys.executable, "-I", "-S", "-B", "-c", code, places.ROOT / "scripts"]
    installer = subprocess.check_output(command, text=True).strip()
    assert Path(installer).is_relative_to(cache)
    version = subprocess.check_output([installer, "--version"], text=True)
    assert version.strip() == conda.MICROMAMBA_VERSION


def test_a_cache_path_that_would_break_the_toolchain_is_refused_before_any_download(cache):
    with pytest.raises(steps.SetupError, match="set RINGSIDE_CACHE_DIR"):
        install(checks=False)
    assert not cache.exists()


def test_a_download_with_the_wrong_checksum_is_not_unpacked(tmp_path):
    with pytest.raises(steps.SetupError, match="checksum"):
        conda.unpack_micromamba(b"something else", tmp_path)
    assert not (tmp_path / "micromamba").exists()


@pytest.mark.parametrize("name", ["toolchain", "lint", "checks"])
def test_the_lock_has_every_pin_at_its_version(name):
    locked = {
        spec.rsplit("=", 1)[0] for spec in conda.read_specs(conda.PINS / f"{name}.linux-64.lock")
    }
    pins = conda.read_specs(conda.PINS / f"{name}.txt")
    assert {pin.replace(places.PLATFORM, "linux-64") for pin in pins} <= locked
