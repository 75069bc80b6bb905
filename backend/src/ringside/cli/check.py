"""`ringside check`: the conformance cases on a server of the user's, and the name of its fault."""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console

from ringside.catalogue.exercises import Exercises
from ringside.cli.compiling import compile_file
from ringside.cli.exit_codes import ExitCode
from ringside.cli.on_host import as_the_user, run_on_host
from ringside.cli.terminal import open_console, plain
from ringside.config.settings import Settings
from ringside.output.reader import MAX_DIAGNOSTIC_LINES
from ringside.runner.compiler import SOURCE
from ringside.runs import JsonObject


@dataclass
class Verdict:
    """Collects the checker's lines, and with a console prints each case as it ends."""

    site_url: str
    console: Console | None
    cases: list[JsonObject] = field(default_factory=list)
    fault: JsonObject | None = None
    error: str | None = None

    def take(self, text: bytes) -> None:
        line = json.loads(text)
        if line["type"] == "error":
            self.error = line["message"]
            return
        if fault := line["fault"]:
            link = self.site_url + fault.pop("section")
            self.fault = fault | {"case": line["id"], "link": link}
        self.cases.append({"id": line["id"], "does": line["does"], "passed": not fault})
        if measured := line.get("measured"):
            self.cases[-1]["measured"] = measured
        if self.console:
            result = "FAILED" if fault else "ok"
            self.console.print(f"{result:<7}{line['id']:<15}{line['does']}", soft_wrap=True)


async def check_command(
    settings: Settings, command: str, patience_s: int, *, as_json: bool
) -> ExitCode:
    return await _check(settings, [f"--exec={as_the_user(command)}"], b"", patience_s, as_json)


async def check_exercise(
    settings: Settings, name: str, path: Path, patience_s: int, *, as_json: bool
) -> ExitCode:
    exercise = Exercises(settings.labs_dir).find(name)
    compiled, problem = compile_file(settings, path)
    said = [plain(line.expandtabs()) for line in compiled.text.splitlines()]
    said = [re.sub(f"^{re.escape(SOURCE)}", lambda _: plain(str(path)), line) for line in said]
    if not as_json:
        print(
            *said,
            *filter(None, [problem]),
            sep="\n",
            end="\n" if said or problem else "",
            file=sys.stderr,
        )
    elif problem:
        _print_json(Verdict("", None, error=problem), said, passed=False)
    if problem:
        return ExitCode.LAB_FAILED
    arguments = [f"--program-bytes={len(compiled.program)}", *exercise.case_options]
    return await _check(settings, arguments, compiled.program, patience_s, as_json)


async def _check(
    settings: Settings, options: list[str], program: bytes, patience_s: int, as_json: bool
) -> ExitCode:
    console = open_console()
    verdict = Verdict(settings.site_url, None if as_json else console)
    arguments = ["check", *options, f"--patience-s={patience_s}"]
    ended = await run_on_host(settings, arguments, verdict.take, program)
    if ended is None:
        print("Cancelled.", file=sys.stderr)
        return ExitCode.CANCELLED
    code, stderr = ended
    if code not in (ExitCode.OK, ExitCode.LAB_FAILED, ExitCode.UNSUPPORTED_HOST):
        code, verdict.error = ExitCode.RINGSIDE_FAILED, f"The checker ended with code {code}."
    lines = stderr.decode(errors="replace").expandtabs().splitlines()[-MAX_DIAGNOSTIC_LINES:]
    output = [plain(line.removeprefix("checked: ")) for line in lines] if code else []
    if as_json:
        _print_json(verdict, output, passed=code == 0)
    else:
        _print_verdict(console, verdict, output)
    return ExitCode(code)


def _print_json(verdict: Verdict, output: list[str], *, passed: bool) -> None:
    found = {"cases": verdict.cases, "fault": verdict.fault, "error": verdict.error}
    print(json.dumps({"passed": passed, **found, "output": output}, indent=2))


def _print_verdict(console: Console, verdict: Verdict, output: list[str]) -> None:
    if fault := verdict.fault:
        console.print(f"\n{fault['says']}", style="bold", soft_wrap=True)
        for text in (fault["evidence"], fault["advice"], f"See {fault['link']}"):
            console.print(f"  {plain(text)}", soft_wrap=True)
    elif verdict.error:
        console = open_console(stderr=True)
        console.print(plain(verdict.error), soft_wrap=True)
    else:
        console.print(f"\nIt passed all {len(verdict.cases)} cases.", style="bold")
        for measured in filter(None, (case.get("measured") for case in verdict.cases)):
            console.print(measured, soft_wrap=True)
    if output:
        console.print("\nIts last output", style="bold")
        for line in output:
            console.print(f"  {line}", soft_wrap=True)
