"""`npm test`, `npm run test:all` and `npm run test:hosts`: runs suites, and sums them up."""

from __future__ import annotations

import os
import shlex
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

from bootstrap import lanes, suites, tools
from bootstrap.steps import SetupError, say
from bootstrap.suites import Suite
from bootstrap.tools import Tools
from guests import images

# The skips that CI accepts, by words in the skip's reason, each with why .ci/run cannot prevent it.
ALLOWED_SKIPS = {
    "allows no core dumps": "The hard limit belongs to whatever starts CI.",
    "cannot grant CAP_BPF: upgrade": "Debian 12 has Docker 20.10. The same test runs on Podman.",
}


def _judge_skips(title: str, report: Path) -> lanes.Verdict:
    """A suite that passed with skips is not `ok`, and in CI it fails unless all are allowed."""
    cases = list(ElementTree.parse(report).iter("testcase"))
    skipped = [case for case in cases if case.find("skipped") is not None]
    if not skipped:
        return title, True
    forbidden = [
        case.get("name")
        for case in skipped
        if os.environ.get("CI")
        and not any(words in ElementTree.tostring(case, "unicode") for words in ALLOWED_SKIPS)
    ]
    for name in forbidden:
        say(f"CI may not skip {name}: make it run, or add its reason to ALLOWED_SKIPS.")
    return f"{title}: {len(skipped)} of {len(cases)} skipped", False if forbidden else None


def _run_suite(suite: Suite) -> lanes.Verdict:
    using = tools.install(checks=True, linters_only=suite in chain(*suites.QUICK))
    for need in suite.needs:
        using = given if isinstance(given := need(using), Tools) else using
    if callable(suite.command):
        return suite.title, suite.command(using)
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        words = [word.replace("{report}", str(report)) for word in shlex.split(suite.command)]
        passed = using.passes(*words, cwd=suite.cwd)
        has_report = passed and "{report}" in suite.command
        return _judge_skips(suite.title, report) if has_report else (suite.title, passed)


def _run(chosen: Sequence[Suite]) -> lanes.Verdicts:
    """Runs them in turn. A failure does not hide the ones after it."""
    results = []
    for suite in chosen:
        say(f"\n== {suite.tier}: {suite.title}")
        started = time.monotonic()
        try:
            title, passed = _run_suite(suite)
        except SetupError as error:
            say(str(error))
            title, passed = f"setting up for {suite.title}", False
        results.append((f"{suite.tier:10}  {title} ({time.monotonic() - started:.0f} s)", passed))
    return results


def _lane(
    chosen: list[Suite], niceness: int = 0
) -> AbstractContextManager[Callable[[], lanes.Verdicts]]:
    if not chosen:
        return nullcontext(list)
    name = ", ".join(dict.fromkeys(suite.tier for suite in chosen))
    return lanes.lane(name, partial(_run, chosen), niceness)


def _run_together(lists: Sequence[list[Suite]]) -> lanes.Verdicts:
    """Runs the first list here, and each of the others in a lane."""
    with ExitStack() as stack:
        waits = [stack.enter_context(_lane(each)) for each in lists[1:]]
        return _run(lists[0]) + [verdict for wait in waits for verdict in wait()]


def _run_guests(guests: list[Suite]) -> lanes.Verdicts:
    if guests and (reason := images.why_unavailable()):
        return [(reason, False if os.environ.get("CI") else None)]
    return _run(guests)


def _building_ahead(guests: list[Suite], background: list[Suite]) -> list[Suite]:
    """Gives the tier `ahead` what the guests need, so that they can boot when their turn comes."""
    needs = [] if images.why_unavailable() else [need for guest in guests for need in guest.needs]
    return [replace(s, needs=[*needs, *s.needs]) if s.tier == "ahead" else s for s in background]


def _check_names(names: Sequence[str], kind: str, known: Sequence[str]) -> None:
    for name in set(names).difference(known):
        raise SetupError(f"There is no {kind} {name!r}: choose from {', '.join(sorted({*known}))}.")


def _named(names: Sequence[str], kind: str, among: list[Suite]) -> list[Suite]:
    _check_names(names, kind, [suite.tier for suite in among])
    return [suite for name in names for suite in among if suite.tier == name]


def _on_this_host() -> list[Suite]:
    return [*chain(*suites.QUICK, *suites.SLOW), *suites.BACKGROUND, *suites.ALONE]


def run_tiers(names: Sequence[str]) -> int:
    """`npm test`: the quick suites, or the whole of each named tier."""
    chosen = _named(names, "tier", _on_this_host())
    # Here, so that the progress of a first installation is not hidden in a lane.
    tools.install(checks=True, linters_only=True)
    return _summarise(_run(chosen) if names else _run_together(suites.QUICK))


def run_guests(names: Sequence[str]) -> int:
    """`npm run test:hosts`: the tests of the named guests, or of all."""
    chosen = _named(names, "guest", suites.GUESTS) or suites.GUESTS
    if reason := images.why_unavailable():
        raise SetupError(reason)
    return _summarise(_run(chosen))


def run_all(args: Sequence[str]) -> int:
    """`npm run test:all [-- --except NAME...]`. The name `quick` is what `npm test` runs."""
    if args and args[0] != "--except":
        raise SetupError("Use `npm run test:all -- --except NAME...`, or `npm test -- TIER...`.")
    left_out = args[1:]
    _check_names(left_out, "tier", ["quick", *(s.tier for s in _on_this_host() + suites.GUESTS)])

    def wanted(among: list[Suite]) -> list[Suite]:
        return [suite for suite in among if suite.tier not in left_out]

    using = tools.install(checks=True)
    results = [] if "quick" in left_out else _run_together([*map(wanted, suites.QUICK)])
    # Two lanes need these, and neither may replace them under the other.
    for need in suites.BROWSER:
        need(using)
    guests = wanted(suites.GUESTS)
    with _lane(_building_ahead(guests, wanted(suites.BACKGROUND)), niceness=10) as background:
        results += _run_together([*map(wanted, suites.SLOW)])
        results += _run_guests(guests) + background()
    return _summarise(results + _run(wanted(suites.ALONE)))


def _summarise(results: lanes.Verdicts) -> int:
    words = {True: "ok  ", None: "skip", False: "FAIL"}
    say("".join(f"\n{words[passed]}  {check}" for check, passed in results))
    return int(any(passed is False for _, passed in results))
