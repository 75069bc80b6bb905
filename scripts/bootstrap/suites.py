"""Every linter and test suite: its command, what it needs built, its tier and its lane."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bootstrap import builds, compiler_image, diagrams, telemetry_stack, tidy, tools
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


VITEST = "npm run -s test:unit -- --reporter=default --reporter=junit --outputFile={report}"
NODE_TEST = (
    "env 'NODE_OPTIONS=--test-reporter=spec --test-reporter-destination=stdout "
    '--test-reporter=junit --test-reporter-destination="{report}"\' npm test -s'
)
UNIT_TESTS = shlex.quote(str(build_dir() / "sanitize/unit-tests"))

CONFORMANCE = "labs/tests/test_conformance.py"
PROGRAMS = "labs/tests/test_programs.py"
CHECKER = ["labs/tests/test_check.py", "labs/tests/test_exercises.py"]
CPP_LAYERS = "labs/tests/test_layers.py"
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
SHELL = partial(_files, ".sh", ROOT / "scripts", ROOT / "deploy", SITE / "src", LABS)

site_packages = partial(builds.site_packages, checks=True)
sanitized = partial(builds.labs, variant="sanitize")
unit_tests = partial(builds.labs, variant="sanitize", target="unit-tests")
BROWSER: list[Need] = [site_packages, builds.site, tools.with_browser]
SERVED: list[Need] = [builds.whole_image, compiler_image.stage, builds.site]
BOTH_BUILDS: list[Need] = [builds.labs, sanitized]


def _image_without_bpf(using: Tools) -> None:
    builds.drop_outdated_bpf(using)
    builds.image_context(using, builds.labs(using))


def _pytest(tier: str, title: str, arguments: str, *needs: Need) -> Suite:
    return Suite(tier, title, f"pytest --junit-xml={{report}} {arguments}", needs)


def _playwright(title: str, arguments: str, image: Need) -> Suite:
    command = "env PLAYWRIGHT_JUNIT_OUTPUT_FILE={report} npm run -s test:browser --"
    return Suite(
        "site",
        title,
        f"{command} --reporter=list,junit {arguments}",
        [*BROWSER, image, compiler_image.stage],
        SITE,
    )


def _guest(name: str, system: images.System) -> Suite:
    tests = f"--verbose --durations=5 deploy/tests/hosts/test_{name}.py"
    return _pytest(
        name, f"the {name} guest", tests, *SERVED, lambda _: images.system_folder(system)
    )


# The lists in QUICK run side by side, and so do those in SLOW. Only the first of each writes under
# site/, and only SLOW's second uses the temporary account.
QUICK = [
    [
        Suite("lint", "ruff check", "ruff check"),
        Suite("lint", "ruff format", "ruff format --check"),
        Suite("lint", "mypy", "mypy"),
        Suite("lint", "Python layers", "lint-imports --no-cache"),
        _pytest("lint", "C++ layers", CPP_LAYERS),
        Suite("lint", "shellcheck", lambda t: t.passes("shellcheck", ".ci/run", *SHELL())),
        Suite("lint", "actionlint", "actionlint .github/workflows/site.yml"),
        Suite("lint", "clang-format", lambda t: t.passes("clang-format", "-n", "--Werror", *CPP())),
        Suite("lint", "eslint", "npm run -s lint", [site_packages], SITE),
        Suite("lint", "astro check", "npm run -s check", [site_packages], SITE),
        Suite("site", "site unit tests", VITEST, [site_packages], SITE),
        _playwright("one click", "--grep @smoke", _image_without_bpf),
    ],
    [_pytest("backend", "backend tests with no engine", "backend -m 'not engine'")],
    [
        _pytest("servers", "conformance", f"{CONFORMANCE} -k 'not sanitize'", builds.labs),
        _pytest("setup", "set-up tests", f"scripts {_without(RECIPES, *SLOW_SETUP)}", builds.labs),
    ],
]
SLOW = [
    [
        _playwright("browser tests", "--grep-invert @smoke", builds.whole_image),
        Suite(
            "diagrams",
            "diagram tests",
            NODE_TEST,
            [diagrams.packages, site_packages, tools.with_browser],
            diagrams.FOLDER,
        ),
        _pytest("setup", "installation tests", " ".join(SLOW_SETUP), builds.whole_image),
        Suite(
            "servers",
            "C++ unit tests",
            UNIT_TESTS + " -r console -r junit::out={report}",
            [unit_tests],
        ),
        _pytest("servers", "sanitized conformance", f"{CONFORMANCE} -k sanitize", *BOTH_BUILDS),
        _pytest(
            "servers",
            "the tutorial's programs, and the checker",
            " ".join([PROGRAMS, *CHECKER]),
            builds.labs,
            builds.site,
            tools.build_ghz,
        ),
    ],
    [
        _pytest("backend", "backend on engines", "backend -m 'engine and not kubernetes'", *SERVED),
        _pytest("deploy", "SELinux tests", "deploy/tests/selinux"),
        _pytest("deploy", "proxy tests", "deploy/tests/proxy", *SERVED),
        _pytest("deploy", "Compose tests", "deploy/tests/compose", *SERVED),
        _pytest(
            "kubernetes",
            "Kubernetes tests",
            "backend -m kubernetes",
            builds.whole_image,
            *BROWSER,
            tools.with_kubernetes,
        ),
    ],
]
# Beside SLOW, and then the guests. These only compute, and take what CPU is left over.
BACKGROUND = [
    Suite(
        "ahead",
        "builds for later tiers",
        "true",
        [*BOTH_BUILDS, unit_tests, tools.build_ghz, telemetry_stack.install],
    ),
    Suite("tidy", "clang-tidy", lambda t: tidy.is_clean(t, CPP()), [builds.labs, builds.bpf]),
]
# These check that measurements agree with each other, so each gets the machine to itself.
ALONE = [
    _pytest("recipes", "recipe tests", RECIPES, builds.whole_image),
    _pytest(
        "telemetry",
        "telemetry tests",
        "deploy/tests/telemetry",
        builds.whole_image,
        telemetry_stack.install,
    ),
    _pytest(
        "labs",
        "lab tests",
        f"labs {_without(CONFORMANCE, PROGRAMS, *CHECKER, CPP_LAYERS)}",
        *BOTH_BUILDS,
        builds.bpf,
        tools.build_ghz,
    ),
]
GUESTS = [
    _guest("reader", images.PLAIN),
    _guest("hosting", images.WITH_ENGINES),
    _guest("engines", images.WITH_ENGINES),
]
