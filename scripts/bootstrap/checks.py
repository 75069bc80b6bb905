"""`npm test`: linters, type checkers and tests, in tiers that can also run alone."""

from __future__ import annotations

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from bootstrap import builds, diagrams, lanes, telemetry_stack, tidy, tools
from bootstrap.places import LABS, ROOT, SITE
from bootstrap.steps import SetupError, say, sources
from bootstrap.tools import Tools
from guests import images

Results = Iterator[lanes.Verdict]
Tier = Callable[[Tools], Results]

RECIPE_TESTS = "scripts/tests/test_recipes.py"
SERVER_TESTS = ["labs/tests/test_conformance.py", "labs/tests/test_first_server.py"]


def _passes(using: Tools, *command: str | Path, cwd: Path = ROOT) -> bool:
    return subprocess.run(command, env=using.env, cwd=cwd, check=False).returncode == 0


def _tests(title: str, using: Tools, *command: str, cwd: Path = ROOT) -> lanes.Verdict:
    """Runs pytest, or Playwright with its JUnit reporter, and counts what they skipped."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        options = [f"--junit-xml={report}"] if command[0] == "pytest" else []
        reporting = using.with_variables(PLAYWRIGHT_JUNIT_OUTPUT_FILE=str(report))
        if not _passes(reporting, *command, *options, cwd=cwd):
            return title, False
        cases = list(ElementTree.parse(report).iter("testcase"))
    skipped = sum(case.find("skipped") is not None for case in cases)
    return (f"{title}: {skipped} of {len(cases)} skipped", None) if skipped else (title, True)


def _cpp_files() -> list[Path]:
    suffixes = (".cpp", ".hpp", ".c", ".h", ".proto")
    return [path for path in sources(LABS) + sources(ROOT / "backend") if path.suffix in suffixes]


def _lint(using: Tools) -> Results:
    builds.site_packages(using, checks=True)
    with_scripts = [*sources(ROOT / "scripts"), *sources(ROOT / "deploy"), *sources(SITE / "src")]
    shell = [ROOT / ".ci" / "run", *(path for path in with_scripts if path.suffix == ".sh")]
    yield "ruff check", _passes(using, "ruff", "check")
    yield "ruff format", _passes(using, "ruff", "format", "--check")
    yield "mypy", _passes(using, "mypy")
    yield "shellcheck", _passes(using, "shellcheck", *shell)
    yield "clang-format", _passes(using, "clang-format", "--dry-run", "--Werror", *_cpp_files())
    yield "eslint", _passes(using, "npm", "run", "-s", "lint", cwd=SITE)
    yield "astro check", _passes(using, "npm", "run", "-s", "check", cwd=SITE)


def _tidy(using: Tools) -> Results:
    builds.labs(using)
    builds.bpf(using)
    yield "clang-tidy", tidy.is_clean(using, _cpp_files())


def _servers(using: Tools) -> Results:
    builds.labs(using)
    builds.labs(using, variant="sanitize")
    yield (
        "C++ unit tests",
        _passes(using, builds.labs(using, variant="sanitize", target="unit-tests")),
    )
    yield _tests("conformance tests", using, "pytest", *SERVER_TESTS)


def _labs(using: Tools) -> Results:
    builds.labs(using)
    builds.labs(using, variant="sanitize")
    builds.bpf(using)
    tools.build_ghz(using)
    others = [f"--ignore={path}" for path in SERVER_TESTS]
    yield _tests("lab tests", using, "pytest", "labs", *others)


def _backend(using: Tools) -> Results:
    builds.whole_image(using)
    builds.site(using)
    yield _tests("backend tests", using, "pytest", "backend", "-m", "not kubernetes")


def _kubernetes(using: Tools) -> Results:
    builds.whole_image(using)
    builds.site_packages(using, checks=True)
    builds.site(using)
    cluster = tools.with_kubernetes(tools.with_browser(using))
    yield _tests("Kubernetes tests", cluster, "pytest", "backend", "-m", "kubernetes")


def _site(using: Tools) -> Results:
    builds.whole_image(using)
    builds.site_packages(using, checks=True)
    builds.site(using)
    yield "site unit tests", _passes(using, "npm", "run", "-s", "test:unit", cwd=SITE)
    browser = tools.with_browser(using)
    command = ["npm", "run", "-s", "test:browser", "--", "--reporter=list,junit"]
    yield _tests("browser tests", browser, *command, cwd=SITE)


def _diagrams(using: Tools) -> Results:
    diagrams.packages(using)
    builds.site_packages(using, checks=True)
    browser = tools.with_browser(using)
    yield "diagram tests", _passes(browser, "npm", "test", "-s", cwd=ROOT / "diagrams")


def _telemetry(using: Tools) -> Results:
    builds.whole_image(using)
    stack = telemetry_stack.install(using)
    yield _tests("telemetry tests", stack, "pytest", "deploy/tests/telemetry")


def _deploy(using: Tools) -> Results:
    builds.whole_image(using)
    builds.site(using)
    yield _tests("SELinux tests", using, "pytest", "deploy/tests/selinux")
    yield _tests("proxy tests", using, "pytest", "deploy/tests/proxy")
    yield _tests("Compose tests", using, "pytest", "deploy/tests/compose")


def _setup(using: Tools) -> Results:
    builds.whole_image(using)
    yield _tests("set-up tests", using, "pytest", "scripts", f"--ignore={RECIPE_TESTS}")


def _recipes(using: Tools) -> Results:
    builds.whole_image(using)
    yield _tests("recipe tests", using, "pytest", RECIPE_TESTS)


def _ahead(using: Tools) -> Results:
    """Builds what the later tiers need. A step that fails raises."""
    builds.labs(using)
    builds.labs(using, variant="sanitize")
    builds.labs(using, variant="sanitize", target="unit-tests")
    telemetry_stack.install(using)
    tools.build_ghz(using)
    yield from ()


TIERS: dict[str, Tier] = {
    "lint": _lint,
    "backend": _backend,
    "site": _site,
    "diagrams": _diagrams,
    "deploy": _deploy,
    "kubernetes": _kubernetes,
    "setup": _setup,
    "servers": _servers,
    "recipes": _recipes,
    "telemetry": _telemetry,
    "labs": _labs,
    "ahead": _ahead,
    "tidy": _tidy,
}
# A whole run has these three lanes side by side. Only the first writes under site/, and only the
# second uses the temporary account. The third only computes, and takes what CPU is left over.
FRONT = ("lint", "site", "diagrams", "setup", "servers")
BESIDE = ("backend", "deploy", "kubernetes")
BACKGROUND = ("ahead", "tidy")
# The rest check that measurements agree with each other, so they get the machine to themselves.
ALONE = tuple(name for name in TIERS if name not in FRONT + BESIDE + BACKGROUND)


def _guest(name: str, system: images.System, using: Tools) -> Results:
    builds.whole_image(using)
    builds.site(using)
    images.system_folder(system)
    tests = f"deploy/tests/hosts/test_{name}.py"
    yield _tests(f"the {name} guest", using, "pytest", "--verbose", "--durations=5", tests)


GUESTS: dict[str, Tier] = {
    "reader": partial(_guest, "reader", images.PLAIN),
    "hosting": partial(_guest, "hosting", images.WITH_ENGINES),
    "engines": partial(_guest, "engines", images.WITH_ENGINES),
}


def _run(using: Tools, names: Sequence[str]) -> lanes.Verdicts:
    tiers = TIERS | GUESTS
    results = []
    for name in names:
        say(f"\n== {name}")
        started = time.monotonic()
        try:
            for check, passed in tiers[name](using):
                results.append((f"{check} ({time.monotonic() - started:.0f} s)", passed))
                started = time.monotonic()
        except SetupError as error:
            say(str(error))
            results.append((f"setting up for {name}", False))
    return results


def _run_all(using: Tools) -> lanes.Verdicts:
    with lanes.lane(BACKGROUND, partial(_run, using), niceness=10) as background:
        # Both other lanes need these, and neither may replace them under the other.
        builds.site_packages(using, checks=True)
        builds.site(using)
        with lanes.lane(BESIDE, partial(_run, using)) as beside:
            results = _run(using, FRONT) + beside() + background()
    return results + _run(using, ALONE)


def run_tiers(names: Sequence[str]) -> int:
    """Runs the named tiers, or all. A failure does not hide the ones after it."""
    for name in names:
        if name not in TIERS:
            raise SetupError(f"There is no tier {name!r}: choose from {', '.join(TIERS)}.")
    using = tools.install(checks=True)
    results = _run(using, names) if names else _run_all(using)
    return _summarise(results)


def run_guests(names: Sequence[str]) -> int:
    """`npm run test:hosts`: the tests of the named guests, or of all."""
    for name in names:
        if name not in GUESTS:
            raise SetupError(f"There is no guest {name!r}: choose from {', '.join(GUESTS)}.")
    if reason := images.why_unavailable():
        raise SetupError(reason)
    using = tools.install(checks=True)
    return _summarise(_run(using, names or list(GUESTS)))


def _summarise(results: lanes.Verdicts) -> int:
    words = {True: "ok  ", None: "skip", False: "FAIL"}
    say("".join(f"\n{words[passed]}  {check}" for check, passed in results))
    return int(any(passed is False for _, passed in results))
