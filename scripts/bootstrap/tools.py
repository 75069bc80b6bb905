"""The tools that build, run and check Ringside, and the environment in which they are found."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from bootstrap import conda
from bootstrap.places import ROOT, SITE, SOURCES, build_dir, cache_dir
from bootstrap.steps import SetupError, fingerprint, remove, run, step

GHZ = "github.com/bojand/ghz/cmd/ghz@v0.121.0"

# These would point the pinned compiler or interpreter at something of the host's.
FOREIGN_VARIABLES = frozenset(
    {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH"}
    | {"LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "PYTHONHOME", "VIRTUAL_ENV", "GOROOT", "GOFLAGS"}
)


@dataclass(frozen=True)
class Tools:
    toolchain: Path
    env: dict[str, str]

    def clang_flags(self) -> list[str]:
        """What makes clang read the headers that the pinned g++ reads, and not the host's."""
        target = next(self.toolchain.glob("*-conda-linux-gnu"))
        library = next(self.toolchain.glob(f"lib/gcc/{target.name}/*")) / "include/c++"
        flags = [f"--sysroot={target / 'sysroot'}", f"--target={target.name}", "-nostdinc++"]
        folders = (library, library / target.name, self.toolchain / "include")
        return flags + [f"-isystem{folder}" for folder in folders]


def _with_path(env: dict[str, str], *folders: Path) -> dict[str, str]:
    return {**env, "PATH": os.pathsep.join([*map(str, folders), env.get("PATH", os.defpath)])}


def _python(toolchain: Path, requirements: str, env: dict[str, str]) -> Path:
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


def _ghz(checks: Path, env: dict[str, str]) -> Path:
    folder = cache_dir() / "envs" / f"ghz-{fingerprint(GHZ)[:8]}"

    def build() -> None:
        go = cache_dir() / "go"
        places = {"GOBIN": str(folder), "GOPATH": str(go), "GOCACHE": str(go / "build")}
        command: list[str | Path] = [checks / "bin" / "go", "install", "-modcacherw", "-v", GHZ]
        run(command, env={**env, **places, "CGO_ENABLED": "0"}, cwd=cache_dir())

    return step("Building ghz", folder, GHZ, build)


def install(*, checks: bool) -> Tools:
    """Installs what running needs and, if asked, what the tests need too."""
    # The packages write their own place into compiler specs and scripts, unquoted.
    if not re.fullmatch(r"[\w/.@+-]+", str(cache_dir())):
        raise SetupError(
            f"The toolchain cannot work in {cache_dir()}: set RINGSIDE_CACHE_DIR to a path "
            "without spaces or special characters."
        )
    toolchain = conda.environment("toolchain", "Installing the toolchain (about 2 GB)")
    env = {name: value for name, value in os.environ.items() if name not in FOREIGN_VARIABLES}
    env.update(
        ASTRO_TELEMETRY_DISABLED="1",
        PYTHONPATH=str(SOURCES / "backend" / "src"),
        RINGSIDE_BUILD_DIR=str(build_dir()),
        RINGSIDE_CACHE_DIR=str(cache_dir()),
        RINGSIDE_TOOLCHAIN_DIR=str(toolchain),
    )
    python = _python(toolchain, "requirements-dev.txt" if checks else "requirements.txt", env)
    if checks:
        linters = conda.environment("checks", "Installing linters and outside clients")
        env = _with_path(env, linters / "bin", _ghz(linters, env))
    return Tools(toolchain, _with_path(env, python / "bin", toolchain / "bin"))


def with_browser(tools: Tools) -> Tools:
    """Names a Chromium on PATH for the browser tests, or else installs Playwright's own."""
    # The shell is what Playwright downloads, and takes half the CPU of a whole browser.
    names = ["chromium-headless-shell", "chromium", "chromium-browser"]
    names += ["google-chrome", "google-chrome-stable"]
    found = os.environ.get("RINGSIDE_CHROMIUM") or next(filter(None, map(shutil.which, names)), "")
    if found:
        return Tools(tools.toolchain, {**tools.env, "RINGSIDE_CHROMIUM": found})
    folder = cache_dir() / "browser"
    env = {**tools.env, "PLAYWRIGHT_BROWSERS_PATH": str(folder)}

    def download() -> None:
        run(["npx", "playwright", "install", "--only-shell", "chromium"], env=env, cwd=SITE)

    inputs = fingerprint((SITE / "node_modules/playwright-core/browsers.json").read_text())
    step("No Chromium on PATH: installing one", folder, inputs, download)
    return Tools(tools.toolchain, env)


def with_kubernetes(tools: Tools) -> Tools:
    """Adds the test cluster's programs, where it can run: its tests say why it cannot."""
    if os.geteuid() != 0:
        return tools
    programs = conda.environment("cluster", "Installing Kubernetes (about 700 MB)")
    return Tools(tools.toolchain, _with_path(tools.env, programs / "bin"))
