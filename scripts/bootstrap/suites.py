"""Every linter and test suite: its command, what it needs built, its tier and its lane."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bootstrap import builds, diagrams, telemetry_stack, tidy, tools
from bootstrap.places import LABS, ROOT, SITE, build_dir
from bootstrap.steps import sources
from bootstrap.tools import Tools
from guests import images

# Builds or installs something. If it returns tools, the suite runs with those.
Need = Callable[[Tools], object]


@dataclass(frozen=True)
class Suite:
    """One line of the summary. In `command`, {report} is where a JUnit report must be written."""

    tier: str
    title: str
    command: str | Callable[[Tools], bool]
    needs: Sequence[Need] = ()
    cwd: Path = ROOT


PYTEST = "pytest --junit-xml={report}"
VITEST = "npm run -s test:unit -- --reporter=default --reporter=junit --outputFile={report}"
PLAYWRIGHT = (
    "env PLAYWRIGHT_JUNIT_OUTPUT_FILE={report} npm run -s test:browser -- --reporter=list,junit"
)
NODE_TEST = (
    "env 'NODE_OPTIONS=--test-reporter=spec --test-reporter-destination=stdout "
    "--test-reporter=junit --test-reporter-destination=\"{report}\"' npm test -s"
)
CATCH2 = shlex.quote(str(build_dir() / "sanitize/unit-tests")) + " -r console -r junit::out={report}"

CONFORMANCE = "labs/tests/test_conformance.py"
FIRST_SERVER = "labs/tests/test_first_server.py"
RECIPES = "scripts/tests/test_recipes.py"
# These download, or need root.
SLOW_SETUP = [
    f"scripts/tests/test_{name}.py" for name in ("install", "launch", "other_systems", "ring_trace")
]


def _files(suffixes: str, *folders: Path) -> list[Path]:
    return [path for top in folders for path in sources(top) if path.suffix in suffixes.split()]


def _without(*paths: str) -> str:
    return " ".join(f"--ignore={path}" for path in paths)


CPP = partial(_files, ".cpp .hpp .c .h .proto", LABS, ROOT / "backend")
SHELL = partial(_files, ".sh", ROOT / "scripts", ROOT / "deploy", SITE / "src")

site_packages = partial(builds.site_packages, checks=True)
sanitized = partial(builds.labs, variant="sanitize")
unit_tests = partial(builds.labs, variant="sanitize", target="unit-tests")
BROWSER = [site_packages, builds.site, tools.with_browser]
SERVED = [builds.whole_image, builds.site]


def _image_without_bpf(using: Tools) -> None:
    builds.drop_outdated_bpf(using)
    builds.image_context(using, builds.labs(using))


def _guest(name: str, system: images.System) -> Suite:
    command = f"{PYTEST} --verbose --durations=5 deploy/tests/hosts/test_{name}.py"
    return Suite(name, f"the {name} guest", command, [*SERVED, lambda _: images.system_folder(system)])


# The lists in QUICK run side by side, and so do those in SLOW. Only the first of each writes under
# site/, and only SLOW's second uses the temporary account.
QUICK = [
    [
        Suite("lint", "ruff check", "ruff check"),
        Suite("lint", "ruff format", "ruff format --check"),
        Suite("lint", "mypy", "mypy"),
        Suite("lint", "shellcheck", lambda t: t.passes("shellcheck", ".ci/run", *SHELL())),
        Suite("lint", "clang-format", lambda t: t.passes("clang-format", "-n", "--Werror", *CPP())),
        Suite("lint", "eslint", "npm run -s lint", [site_packages], SITE),
        Suite("lint", "astro check", "npm run -s check", [site_packages], SITE),
        Suite("site", "site unit tests", VITEST, [site_packages], SITE),
        Suite("site", "one click", f"{PLAYWRIGHT} -g @smoke", [*BROWSER, _image_without_bpf], SITE),
    ],
    [Suite("backend", "backend tests with no engine", f"{PYTEST} backend -m 'not engine'")],
    [
        Suite("servers", "conformance", f"{PYTEST} {CONFORMANCE} -k 'not sanitize'", [builds.labs]),
        Suite("setup", "set-up tests", f"{PYTEST} scripts {_without(RECIPES, *SLOW_SETUP)}", [builds.labs]),
    ],
]
SLOW = [
    [
        Suite("site", "browser tests", f"{PLAYWRIGHT} --grep-invert @smoke", [*BROWSER, builds.whole_image], SITE),
        Suite("diagrams", "diagram tests", NODE_TEST, [diagrams.packages, site_packages, tools.with_browser], diagrams.FOLDER),
        Suite("setup", "installation tests", f"{PYTEST} {' '.join(SLOW_SETUP)}", [builds.whole_image]),
        Suite("servers", "C++ unit tests", CATCH2, [unit_tests]),
        Suite("servers", "conformance under sanitizers", f"{PYTEST} {CONFORMANCE} {FIRST_SERVER} -k 'sanitize or first_server'", [builds.labs, sanitized]),
    ],
    [
        Suite("backend", "backend tests on engines", f"{PYTEST} backend -m 'engine and not kubernetes'", SERVED),
        Suite("deploy", "SELinux tests", f"{PYTEST} deploy/tests/selinux"),
        Suite("deploy", "proxy tests", f"{PYTEST} deploy/tests/proxy", SERVED),
        Suite("deploy", "Compose tests", f"{PYTEST} deploy/tests/compose", SERVED),
        Suite("kubernetes", "Kubernetes tests", f"{PYTEST} backend -m kubernetes", [builds.whole_image, *BROWSER, tools.with_kubernetes]),
    ],
]
# Beside SLOW. These only compute, and take what CPU is left over.
BACKGROUND = [
    Suite("ahead", "builds for later tiers", "true", [builds.labs, sanitized, unit_tests, telemetry_stack.install, tools.build_ghz]),
    Suite("tidy", "clang-tidy", lambda t: tidy.is_clean(t, CPP()), [builds.labs, builds.bpf]),
]
# These check that measurements agree with each other, so each gets the machine to itself.
ALONE = [
    Suite("recipes", "recipe tests", f"{PYTEST} {RECIPES}", [builds.whole_image]),
    Suite("telemetry", "telemetry tests", f"{PYTEST} deploy/tests/telemetry", [builds.whole_image, telemetry_stack.install]),
    Suite("labs", "lab tests", f"{PYTEST} labs {_without(CONFORMANCE, FIRST_SERVER)}", [builds.labs, sanitized, builds.bpf, tools.build_ghz]),
]
GUESTS = [
    _guest("reader", images.PLAIN),
    _guest("hosting", images.WITH_ENGINES),
    _guest("engines", images.WITH_ENGINES),
]
