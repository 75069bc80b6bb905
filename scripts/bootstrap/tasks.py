"""The entry points behind the npm scripts. Each sets up what it needs and no more."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Callable
from typing import NoReturn

from bootstrap import (
    background,
    builds,
    checks,
    compiler_image,
    conda,
    diagrams,
    environment,
    installed,
    tools,
)
from bootstrap.places import INSTALLED, ROOT, SITE
from bootstrap.steps import SetupError, say
from bootstrap.tools import Tools

# -P keeps a folder named ringside in the working directory from being imported.
PYTHON = ("python", "-P", "-m")
# The backend's exit code for the same.
BAD_SETTING = 4


def _become(using: Tools, *command: str) -> NoReturn:
    os.execvpe(command[0], command, using.user_env)


def _preflight(using: Tools, *args: str) -> str:
    """Asks the backend about its settings. Exits on a mistake in them."""
    command = [*PYTHON, "ringside.cli.preflight", *args]
    env = using.user_env
    asked = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=False)
    if asked.returncode != 0:
        raise SystemExit(BAD_SETTING)
    return asked.stdout.strip()


def _for_site(using: Tools) -> Tools:
    """Adds the base path that the course file or the public URL gives."""
    if not (using.env.get("RINGSIDE_CONFIG") or using.env.get("RINGSIDE_PUBLIC_URL")):
        return using
    return using.with_variables(RINGSIDE_BASE_PATH=_preflight(using))


def build_bpf_if_on(using: Tools) -> None:
    """Only the eBPF lab needs Clang, so nobody else waits for it."""
    may_be_on = using.env.get("RINGSIDE_ENABLE_BPF") or using.env.get("RINGSIDE_CONFIG")
    if may_be_on and _preflight(using, "--bpf") == "1":
        builds.bpf(using)
    else:
        builds.drop_outdated_bpf(using)


def _cli(args: list[str]) -> int:
    using = tools.install(checks=False)
    if INSTALLED:
        installed.copy_sources()
    labs = installed.labs if INSTALLED else builds.labs
    command = args[0] if args else ""

    def build_image() -> None:
        build_bpf_if_on(using)
        builds.image_context(using, labs(using))
        compiler_image.stage(using)

    if command == "lab":
        build_bpf_if_on(using)
        labs(using)
    elif command in ("compare", "check") and not {"-h", "--help"}.intersection(args):
        labs(using)
        using = using.with_variables(SHELL_BEFORE_RINGSIDE=environment.shell_as_it_was())
    elif args[:2] == ["export", "image"]:
        builds.image_context(using, labs(using))
    elif command in ("start", "run", "doctor") and not {"-h", "--help"}.intersection(args):
        # First, so that a mistake shows before minutes of compiling.
        for_site = _for_site(using)
        if command == "start":
            builder = background.start(build_image)
            builds.site(for_site)
            using = using.with_variables(**builder)
        else:
            build_image()
    _become(using, *PYTHON, "ringside", *args)


def _build(_args: list[str]) -> int:
    builds.site(_for_site(tools.install(checks=False)))
    return 0


def _bench(args: list[str]) -> int:
    using = tools.install(checks=True)
    builds.image_context(using, builds.labs(using))
    compiler_image.stage(using)
    builds.labs(using, target="reference-client")
    if not args or "generator" in args:
        tools.build_ghz(using)
    if not args or "kubernetes" in args:
        builds.site_packages(using, checks=True)
        builds.site(using)
        using = tools.with_kubernetes(tools.with_browser(using))
    _become(using, "python", str(ROOT / "scripts" / "bench_main.py"), *args)


def _record(args: list[str]) -> int:
    using = tools.install(checks=True)
    builds.whole_image(using)
    _become(using, "python", str(ROOT / "scripts" / "record_main.py"), *args)


def _diagrams(_args: list[str]) -> int:
    using = tools.install(checks=True)
    diagrams.packages(using)
    builds.site_packages(using, checks=True)
    _become(tools.with_browser(using), "npm", "--prefix", str(ROOT / "diagrams"), "run", "export")


def _types(_args: list[str]) -> int:
    using = tools.install(checks=True, linters_only=True)
    builds.site_packages(using, checks=True)
    _become(using, "npm", "--prefix", str(SITE), "run", "test:unit", "--", "api-types", "--update")


def _env(args: list[str]) -> int:
    if not args:
        raise SetupError("Name a command, as in `npm run env -- pytest backend`.")
    _become(tools.install(checks=True), *args)


def _pin(_args: list[str]) -> int:
    for name in ("toolchain", "lint", "checks", "runtime", "cluster", "bpf"):
        conda.write_lock(name)
    return 0


TASKS: dict[str, Callable[[list[str]], int]] = {
    "cli": _cli,
    "build": _build,
    "test": checks.run_tiers,
    "all": checks.run_all,
    "hosts": checks.run_guests,
    "bench": _bench,
    "record": _record,
    "diagrams": _diagrams,
    "types": _types,
    "env": _env,
    "pin": _pin,
}


def main(task: str, args: list[str]) -> int:
    if INSTALLED and task != "cli":
        say(f"`npm run {task}` needs a checkout. An installed package has the ringside command.")
        return 2
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    try:
        return TASKS[task](args)
    except KeyboardInterrupt:
        say("\nInterrupted. The same command picks up where this left off.")
        return 130
    except (SetupError, OSError) as error:
        say(f"{error}\nFix that and run the command again: finished steps are kept.")
        return 1
