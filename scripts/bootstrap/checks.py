"""`npm test`: linters, type checkers and tests, in tiers that can also run alone."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bootstrap import builds, diagrams, telemetry_stack, tools
from bootstrap.places import LABS, ROOT, SITE, build_dir
from bootstrap.steps import SetupError, say, sources
from bootstrap.tools import Tools

Results = Iterator[tuple[str, bool]]


def _passes(using: Tools, *command: str | Path, cwd: Path = ROOT) -> bool:
    return subprocess.run(command, env=using.env, cwd=cwd, check=False).returncode == 0


def _cpp_files(*suffixes: str) -> list[Path]:
    return [path for path in sources(LABS) + sources(ROOT / "backend") if path.suffix in suffixes]


def _lint(using: Tools) -> Results:
    builds.site_packages(using, checks=True)
    with_scripts = [*sources(ROOT / "scripts"), *sources(ROOT / "deploy"), *sources(SITE / "src")]
    shell = [ROOT / ".ci" / "run", *(path for path in with_scripts if path.suffix == ".sh")]
    yield "ruff check", _passes(using, "ruff", "check")
    yield "ruff format", _passes(using, "ruff", "format", "--check")
    yield "mypy", _passes(using, "mypy")
    yield "shellcheck", _passes(using, "shellcheck", *shell)
    cpp = _cpp_files(".cpp", ".hpp", ".proto")
    yield "clang-format", _passes(using, "clang-format", "--dry-run", "--Werror", *cpp)
    yield "eslint", _passes(using, "npm", "run", "-s", "lint", cwd=SITE)
    yield "astro check", _passes(using, "npm", "run", "-s", "check", cwd=SITE)


def _commands_for_clang() -> Path:
    """The build's commands without g++'s precompiled header, which clang cannot read."""
    commands = (build_dir() / "release" / "compile_commands.json").read_text()
    folder = build_dir() / "tidy"
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(
        re.sub(r"-include \S+cmake_pch.hxx", "", commands)
    )
    return folder


def _tidy(using: Tools) -> Results:
    builds.labs(using)
    # clang has to read the headers that the pinned g++ reads, and not the host's.
    target = next(using.toolchain.glob("*-conda-linux-gnu"))
    gcc = next(using.toolchain.glob(f"lib/gcc/{target.name}/*"))
    flags = [f"--sysroot={target / 'sysroot'}", f"--target={target.name}", "-nostdinc++"]
    flags += [f"-isystem{gcc / 'include/c++'}", f"-isystem{gcc / 'include/c++' / target.name}"]
    flags += [f"-isystem{using.toolchain / 'include'}"]
    # The analyzer's own budget, over four times this, goes on paths through JSON and gRPC.
    flags += ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=50000"]
    options = ["--quiet", f"-p={_commands_for_clang()}", *(f"--extra-arg={f}" for f in flags)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = pool.map(
            lambda path: _passes(using, "clang-tidy", *options, path), _cpp_files(".cpp")
        )
        yield "clang-tidy", all(list(clean))


def _labs(using: Tools) -> Results:
    builds.labs(using)
    builds.labs(using, variant="sanitize")
    yield (
        "C++ unit tests",
        _passes(using, builds.labs(using, variant="sanitize", target="unit-tests")),
    )
    yield "lab tests", _passes(using, "pytest", "labs")


def _backend(using: Tools) -> Results:
    builds.image_context(using, builds.labs(using))
    builds.site(using)
    yield "backend tests", _passes(using, "pytest", "backend")


def _site(using: Tools) -> Results:
    builds.image_context(using, builds.labs(using))
    builds.site_packages(using, checks=True)
    builds.site(using)
    yield "site unit tests", _passes(using, "npm", "run", "-s", "test:unit", cwd=SITE)
    browser = tools.with_browser(using)
    yield "browser tests", _passes(browser, "npm", "run", "-s", "test:browser", cwd=SITE)


def _diagrams(using: Tools) -> Results:
    diagrams.packages(using)
    builds.site_packages(using, checks=True)
    browser = tools.with_browser(using)
    yield "diagram tests", _passes(browser, "npm", "test", "-s", cwd=ROOT / "diagrams")


def _telemetry(using: Tools) -> Results:
    builds.image_context(using, builds.labs(using))
    stack = telemetry_stack.install(using)
    yield "telemetry tests", _passes(stack, "pytest", "deploy/tests/telemetry")


def _deploy(using: Tools) -> Results:
    builds.labs(using)
    yield "SELinux tests", _passes(using, "pytest", "deploy/tests/selinux")
    yield "Compose tests", _passes(using, "pytest", "deploy/tests/compose")


def _setup(using: Tools) -> Results:
    builds.image_context(using, builds.labs(using))
    yield "set-up and recipe tests", _passes(using, "pytest", "scripts")


def _ahead(using: Tools) -> Results:
    """Builds what the later tiers need. A step that fails raises."""
    telemetry_stack.install(using)
    builds.labs(using, variant="sanitize")
    builds.labs(using, variant="sanitize", target="unit-tests")
    yield from ()


TIERS: dict[str, Callable[[Tools], Results]] = {
    "lint": _lint,
    "backend": _backend,
    "site": _site,
    "diagrams": _diagrams,
    "deploy": _deploy,
    "setup": _setup,
    "telemetry": _telemetry,
    "labs": _labs,
    "ahead": _ahead,
    "tidy": _tidy,
}
# These only compute, and most tests mostly wait, so a whole run has them side by side.
BACKGROUND = ("ahead", "tidy")
# These check that measurements agree with each other, so they get the machine to themselves.
ALONE = ("setup", "telemetry", "labs")


def _run(using: Tools, names: Sequence[str]) -> list[tuple[str, bool]]:
    results = []
    for name in names:
        say(f"\n== {name}")
        started = time.monotonic()
        for check, passed in TIERS[name](using):
            results.append((f"{check} ({time.monotonic() - started:.0f} s)", passed))
            started = time.monotonic()
    return results


def _run_all(using: Tools) -> list[tuple[str, bool]]:
    builds.labs(using)
    command = ["nice", sys.executable, str(ROOT / "scripts" / "setup_main.py"), "test", *BACKGROUND]
    with tempfile.TemporaryFile("w+") as log:
        background = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            results = _run(using, [name for name in TIERS if name not in BACKGROUND + ALONE])
            say(f"\n== {' and '.join(BACKGROUND)}, from the background")
            results.append(("builds and clang-tidy", background.wait() == 0))
        finally:
            background.terminate()
            background.wait()
        log.seek(0)
        say(log.read())
    return results + _run(using, ALONE)


def run_tiers(names: Sequence[str]) -> int:
    """Runs the named tiers, or all. A failure does not hide the ones after it."""
    for name in names:
        if name not in TIERS:
            raise SetupError(f"There is no tier {name!r}: choose from {', '.join(TIERS)}.")
    using = tools.install(checks=True)
    results = _run(using, names) if names else _run_all(using)
    say("".join(f"\n{'ok  ' if passed else 'FAIL'}  {check}" for check, passed in results))
    return int(not all(passed for _, passed in results))
