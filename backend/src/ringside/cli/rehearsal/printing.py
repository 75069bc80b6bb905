"""A rehearsal's report, for a terminal."""

from collections.abc import Mapping

from rich.table import Table

from ringside.cli.rehearsal.report import Report, Spread
from ringside.cli.terminal import new_table, open_console, plain

STEPS = {"join": "Join", "click": "Click Run", "stream": "Open the stream", "read": "Read the run"}


def print_rehearsal(report: Report) -> None:
    console = open_console()
    console.print(f"{report.results} of {report.students} students saw a result.", style="bold")
    for reason, count in report.no_result.items():
        console.print(plain(f"  {count} did not: {reason}"))

    waits = {"To the first live number": report.first_number_s, "To the result": report.result_s}
    latencies = {STEPS[step]: spread for step, spread in report.latency_ms_by_step.items()}
    for table in (
        _table("Wait from the click, s", waits, digits=1),
        _table("API latency, ms", {"All requests": report.latency_ms, **latencies}, digits=0),
    ):
        if table.rows:
            console.print()
            console.print(table)

    refusals = ", ".join(f"{count} of {label}" for label, count in report.refusals.items())
    console.print()
    for line in (
        f"API: {report.url}",
        f"Lab: {report.lab}, with {', '.join(report.presets) or 'its defaults'}",
        f"Runs made: {report.runs}",
        f"Refusals: {refusals or 'none'}",
        f"Events: {report.events} received, {report.events_lost} lost, "
        f"{report.events_repeated} repeated",
        f"Streams cut before their end: {report.streams_cut}",
        f"CPU time of the rehearsal itself: {report.own_cpu_s:.1f} s",
    ):
        console.print(plain(line))


def _table(title: str, spreads: Mapping[str, Spread | None], *, digits: int) -> Table:
    table = new_table()
    table.add_column(title)
    for heading in ("Count", "Median", "p95", "p99", "Max"):
        table.add_column(heading, justify="right")
    for name, spread in spreads.items():
        if spread:
            figures = (spread.p50, spread.p95, spread.p99, spread.max)
            table.add_row(name, str(spread.count), *(f"{each:.{digits}f}" for each in figures))
    return table
