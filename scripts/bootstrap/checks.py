"""`npm test`: linters, type checkers and tests, in tiers that can also run alone."""

from __future__ import annotations

import os
import subprocess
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


def _tidy(using: Tools) -> Results:
    builds.labs(using)
    # clang has to read the headers that the pinned g++ reads, and not the host's.
    target = next(using.toolchain.glob("*-conda-linux-gnu"))
    gcc = next(using.toolchain.glob(f"lib/gcc/{target.name}/*"))
    flags = [f"--sysroot={target / 'sysroot'}", f"--target={target.name}", "-nostdinc++"]
    flags += [f"-isystem{gcc / 'include/c++'}", f"-isystem{gcc / 'include/c++' / target.name}"]
    flags += [f"-isystem{using.toolchain / 'include'}"]
    options = ["--quiet", f"-p={build_dir() / 'release'}", *(f"--extra-arg={f}" for f in flags)]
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


TIERS: dict[str, Callable[[Tools], Results]] = {
    "lint": _lint,
    "tidy": _tidy,
    "labs": _labs,
    "backend": _backend,
    "site": _site,
    "diagrams": _diagrams,
    "telemetry": _telemetry,
    "deploy": _deploy,
    "setup": _setup,
}


def run_tiers(names: Sequence[str]) -> int:
    """Runs the named tiers, or all. A failure does not hide the ones after it."""
    for name in names:
        if name not in TIERS:
            raise SetupError(f"There is no tier {name!r}: choose from {', '.join(TIERS)}.")
    using = tools.install(checks=True)
    report = []
    failed = False
    for name in names or TIERS:
        say(f"\n== {name}")
        started = time.monotonic()
        for check, passed in TIERS[name](using):
            report.append(
                f"{'ok  ' if passed else 'FAIL'}  {check} ({time.monotonic() - started:.0f} s)"
            )
            failed |= not passed
            started = time.monotonic()
    say("\n" + "\n".join(report))
    return int(failed)
