"""A finished run, for a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table

from ringside.cli.terminal import UNBOUNDED_WIDTH, open_console, plain
from ringside.manifest import Column
from ringside.runs import JsonObject, Run

NO_VALUE = "n/a"
VERDICTS = {
    "better": "better",
    "worse": "worse",
    "too_close": "too close to call",
    "held": "held",
    "did_not_hold": "did not hold",
}


def print_report(run: Run) -> None:
    console = open_console()
    name, *columns = [Column.model_validate(column) for column in run.columns]
    console.print(plain(run.title), style="bold")
    console.print(plain(" ".join(f"{key}={value}" for key, value in run.params.items())))

    measured = [row for row in run.rows if "unavailable" not in row]
    for detail in (False, True):
        shown = [column for column in columns if column.detail == detail]
        if measured and (shown or not detail):
            _print_table(console, _rows_table([name, *shown], measured))
    _print_list(console, "Notes", _notes(run.rows, name, columns))
    if run.comparisons:
        _print_table(console, _comparisons_table(run.comparisons, name, columns))
    _print_list(
        console,
        "Claims",
        (f"{VERDICTS[c['verdict']]}: {c['text']} {c['evidence']}" for c in run.claims),
    )
    _print_list(console, "Warnings", (warning.message for warning in run.warnings))
    _print_list(console, "Environment", (f"{k}: {_fact(v)}" for k, v in run.environment.items()))


def print_failure(run: Run) -> None:
    assert run.error
    console = open_console(stderr=True)
    console.print(plain(run.error.message), soft_wrap=True)
    _print_list(console, "Last output", run.error.diagnostics)
    _print_list(console, "Warnings", (warning.message for warning in run.warnings))


def _new_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def _rows_table(columns: list[Column], rows: list[JsonObject]) -> Table:
    table = _new_table()
    for column in columns:
        heading = f"{column.label} ({column.unit})" if column.unit else column.label
        table.add_column(plain(heading), justify="right" if column.type == "number" else "left")
    for row in rows:
        table.add_row(*(_cell(row[column.key], column) for column in columns))
    return table


def _cell(value: object, column: Column) -> str:
    if value is None:
        return NO_VALUE
    if column.type == "text":
        return plain(value)
    return f"{value:,}" if column.digits is None else f"{value:,.{column.digits}f}"


def _notes(rows: list[JsonObject], name: Column, columns: list[Column]) -> Iterable[str]:
    labels = {column.key: column.label for column in columns}
    for row in rows:
        if "unavailable" in row:
            yield f"{row['name']} did not run: {row['unavailable']}"
            continue
        for key, note in row.get("notes", {}).items():
            yield f"{row[name.key]}, {labels.get(key, key)}: {note}"


def _comparisons_table(comparisons: list[JsonObject], name: Column, columns: list[Column]) -> Table:
    labels = {column.key: column.label for column in columns}
    table = _new_table()
    for heading in (plain(name.label), "Against", "Metric"):
        table.add_column(heading)
    table.add_column("Ratio", justify="right")
    table.add_column("95% interval", justify="right")
    table.add_column("Verdict")
    for item in comparisons:
        table.add_row(
            plain(item["row"]),
            plain(item["baseline"]),
            plain(labels.get(item["metric"], item["metric"])),
            f"{_ratio(item['ratio'])}x",
            f"{_ratio(item['low'])} to {_ratio(item['high'])}",
            VERDICTS[item["verdict"]],
        )
    return table


def _ratio(value: float) -> str:
    return f"{value:,.2f}" if value >= 0.1 else f"{value:.2g}"


def _fact(value: object) -> object:
    return {True: "yes", False: "no"}[value] if isinstance(value, bool) else value


def _print_table(console: Console, table: Table) -> None:
    # In a narrow terminal rich would cut digits off. A wrapped line is the lesser harm.
    table.width = Measurement.get(console, console.options.update_width(UNBOUNDED_WIDTH), table)[1]
    console.print()
    console.print(table, crop=False)


def _print_list(console: Console, heading: str, items: Iterable[str]) -> None:
    if lines := list(items):
        console.print()
        console.print(heading, style="bold")
        for line in lines:
            console.print(f"  {plain(line)}", soft_wrap=True)
