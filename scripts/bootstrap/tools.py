"""The tools that build, run and check Ringside, and the environment in which they are found."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

from bootstrap import conda, environment
from bootstrap.places import ROOT, SITE, SOURCES, build_dir, cache_dir
from bootstrap.steps import SetupError, fingerprint, remove, run, step

GHZ = "github.com/bojand/ghz/cmd/ghz@v0.121.0"


@dataclass(frozen=True)
class Tools:
    """`variables` are Ringside's own, and `folders` go before the user's PATH."""

    toolchain: Path
    variables: dict[str, str] = field(default_factory=dict)
    folders: tuple[Path, ...] = ()

    @property
    def env(self) -> dict[str, str]:
        """For compilers and tests."""
        return self._over(environment.for_builds())

    @property
    def user_env(self) -> dict[str, str]:
        """For the backend, package clients and the user's own commands."""
        return self._over(environment.for_the_user())

    def _over(self, inherited: dict[str, str]) -> dict[str, str]:
        path = os.pathsep.join([*map(str, self.folders), inherited.get("PATH", os.defpath)])
        return {**inherited, "PATH": path, **self.variables}

    def with_variables(self, **variables: str) -> Tools:
        return replace(self, variables={**self.variables, **variables})

    def with_path(self, *folders: Path) -> Tools:
        return replace(self, folders=(*folders, *self.folders))

    def passes(self, *command: str | Path, cwd: Path = ROOT) -> bool:
        return subprocess.run(command, env=self.env, cwd=cwd, check=False).returncode == 0

    def clang_flags(self) -> list[str]:
        """What makes clang read the headers that the pinned g++ reads, and not the host's."""
        target = next(self.toolchain.glob("*-conda-linux-gnu"))
        library = next(self.toolchain.glob(f"lib/gcc/{target.name}/*")) / "include/c++"
        flags = [f"--sysroot={target / 'sysroot'}", f"--target={target.name}", "-nostdinc++"]
        folders = (library, library / target.name, self.toolchain / "include")
        return flags + [f"-isystem{folder}" for folder in folders]


def _python(tools: Tools, requirements: str) -> Path:
    toolchain, env = tools.toolchain, tools.user_env
    pins = ROOT / "backend" / requirements
    inputs = fingerprint(str(toolchain), pins.read_text())
    folder = cache_dir() / "envs" / f"python-{inputs[:8]}"

    def install() -> None:
        remove(folder)
        uv: list[str | Path] = [toolchain / "bin" / "uv", "--cache-dir", cache_dir() / "uv"]
        run([*uv, "venv", "--no-project", "-p", toolchain / "bin" / "python", folder], env=env)
        sync = ["pip", "sync", "--require-hashes", "--compile-bytecode"]
        run([*uv, *sync, "-p", folder / "bin" / "python", pins], env=env)

    return step("Installing Python packages", folder, inputs, install)


def _ghz_folder() -> Path:
    return cache_dir() / "envs" / f"ghz-{fingerprint(GHZ)[:8]}"


def build_ghz(tools: Tools) -> None:
    """It takes minutes, so only what runs it asks for it."""
    go = cache_dir() / "go"
    places = {"GOBIN": str(_ghz_folder()), "GOPATH": str(go), "GOCACHE": str(go / "build")}
    env = tools.with_variables(**places, CGO_ENABLED="0").env

    def build() -> None:
        run(["go", "install", "-modcacherw", "-v", GHZ], env=env, cwd=cache_dir())

    step("Building ghz", _ghz_folder(), GHZ, build)


def install(*, checks: bool, linters_only: bool = False) -> Tools:
    """Installs what running needs and, if asked, what the tests need too.

    `linters_only` leaves out what only the slow tests use, such as Go and clang-tidy.
    """
    # The packages write their own place into compiler specs and scripts, unquoted.
    if not re.fullmatch(r"[\w/.@+-]+", str(cache_dir())):
        raise SetupError(
            f"The toolchain cannot work in {cache_dir()}: set RINGSIDE_CACHE_DIR to a path "
            "without spaces or special characters."
        )
    toolchain = conda.environment("toolchain", "Installing the toolchain (about 2 GB)")
    tools = Tools(toolchain).with_variables(
        ASTRO_TELEMETRY_DISABLED="1",
        PYTHONPATH=str(SOURCES / "backend" / "src"),
        RINGSIDE_BUILD_DIR=str(build_dir()),
        RINGSIDE_CACHE_DIR=str(cache_dir()),
        RINGSIDE_TOOLCHAIN_DIR=str(toolchain),
    )
    python = _python(tools, "requirements-dev.txt" if checks else "requirements.txt")
    if linters_only:
        tools = tools.with_path(conda.environment("lint", "Installing linters") / "bin")
    elif checks:
        linters = conda.environment("checks", "Installing linters and outside clients")
        tools = tools.with_path(linters / "bin", _ghz_folder())
    return tools.with_path(python / "bin", toolchain / "bin")


def with_browser(tools: Tools) -> Tools:
    """Names a Chromium on PATH for the browser tests, or else installs Playwright's own."""
    # The shell is what Playwright downloads, and takes half the CPU of a whole browser.
    names = ["chromium-headless-shell", "chromium", "chromium-browser"]
    names += ["google-chrome", "google-chrome-stable"]
    found = os.environ.get("RINGSIDE_CHROMIUM") or next(filter(None, map(shutil.which, names)), "")
    if found:
        return tools.with_variables(RINGSIDE_CHROMIUM=found)
    folder = cache_dir() / "browser"
    tools = tools.with_variables(PLAYWRIGHT_BROWSERS_PATH=str(folder))

    def download() -> None:
        command = ["npx", "playwright", "install", "--only-shell", "chromium"]
        run(command, env=tools.user_env, cwd=SITE)

    inputs = fingerprint((SITE / "node_modules/playwright-core/browsers.json").read_text())
    step("No Chromium on PATH: installing one", folder, inputs, download)
    return tools


def with_kubernetes(tools: Tools) -> Tools:
    """Adds the test cluster's programs, where it can run: its tests say why it cannot."""
    if os.geteuid() != 0:
        return tools
    programs = conda.environment("cluster", "Installing Kubernetes (about 700 MB)")
    return tools.with_path(programs / "bin")
