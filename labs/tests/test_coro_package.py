"""Another CMake project uses a copy of labs/coro, exactly as docs/coro.md tells it to."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from bench import lab
from harness import TIMEOUT_S, connect, stream

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "coro.md").read_text()
SUBDIRECTORY = "add_subdirectory(coro)"
PACKAGE = "find_package(ringside-coro CONFIG REQUIRED)"


def first_block(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def build(source, *prefixes):
    toolchain = Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"])
    options = [
        f"-DCMAKE_CXX_COMPILER={next(toolchain.glob('bin/*-conda-linux-gnu-g++'))}",
        f"-DCMAKE_PREFIX_PATH={';'.join(map(str, [toolchain, *prefixes]))}",
        "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror",
        "-DCMAKE_UNITY_BUILD=ON",  # It halves the time.
    ]
    tree = source.with_name(f"{source.name}-build")
    lab.output_of("cmake", "-S", str(source), "-B", str(tree), "-G", "Ninja", *options)
    lab.output_of("cmake", "--build", str(tree))
    return tree


@pytest.mark.parametrize("line", [SUBDIRECTORY, PACKAGE])
def test_the_manuals_project_builds_and_serves(tmp_path, line):
    assert line in MANUAL
    project, prefix = tmp_path / "project", tmp_path / "prefix"
    library = shutil.copytree(ROOT / "labs" / "coro", project / "coro")
    if line == PACKAGE:
        tree = build(library)
        lab.output_of("cmake", "--install", str(tree), "--prefix", str(prefix))
        shutil.rmtree(library)
        shutil.rmtree(tree)
    (project / "CMakeLists.txt").write_text(first_block("cmake").replace(SUBDIRECTORY, line))
    (project / "main.cpp").write_text(first_block("cpp"))

    program = build(project, prefix) / "echo-service"
    with subprocess.Popen([program], stdout=subprocess.PIPE, text=True) as process:
        try:
            with connect(int(process.stdout.readline().split()[-1])) as client:
                assert stream(client, b"lifted", lambda: 2, lambda: 100) == b"lifted"
            process.terminate()
            assert process.wait(timeout=TIMEOUT_S) == 0
        finally:
            process.kill()
