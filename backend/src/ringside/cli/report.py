"""A finished run, for a terminal."""

from collections.abc import Collection, Iterable

from rich.console import Console
from rich.measure import Measurement
from rich.padding import Padding
from rich.table import Table

from ringside.catalogue.manifest import Column
from ringside.catalogue.vary import as_assignments
from ringside.cli.drawings import bars, waterfall
from ringside.cli.terminal import UNBOUNDED_WIDTH, new_table, open_console, plain
from ringside.output.headline import format_ratio
from ringside.runs import Comparison, JsonObject, Run, Vary

NO_VALUE = "n/a"
# A column with longer text is listed under the table, where its sentences can wrap.
MAX_CELL_CHARS = 40
VERDICTS = {"held": "held", "did_not_hold": "did not hold", "too_close": "too close to call"}


def print_report(run: Run) -> None:
    console = open_console()
    name, *columns = [Column.model_validate(column) for column in run.columns]
    console.print(plain(run.title), style="bold")
    if run.params:
        console.print(plain(as_assignments(run.params, run.vary)))
    if run.headline:
        console.print()
        console.print(plain(run.headline), style="bold", soft_wrap=True)

    if run.vary:
        _print_points(console, run.vary, name, columns)
    _print_rows(console, [row for row in run.rows if "unavailable" not in row], name, columns)
    _print_list(console, "Notes", _notes(run.rows, name, columns))
    if run.comparisons:
        _print_table(console, _comparisons_table([([], c) for c in run.comparisons], name, columns))
    if longer := run.longer:
        setting = f"--set {longer.param}={longer.value}"
        doubt = "" if longer.enough else " That is the most allowed, and may not be enough."
        console.print(
            f"\nFor what is unresolved, measure longer: {setting}.{doubt}", soft_wrap=True
        )
    _print_drawings(console, run)
    _print_list(
        console,
        "Claims",
        (f"{VERDICTS[c.verdict]}: {c.text} {c.evidence}" for c in run.claims),
    )
    _print_list(console, "Warnings", (warning.message for warning in run.warnings))
    _print_list(console, "Environment", (f"{k}: {_fact(v)}" for k, v in run.environment.items()))
    _print_links(console, run)


def print_failure(run: Run) -> None:
    assert run.error
    console = open_console(stderr=True)
    console.print(plain(run.error.message), soft_wrap=True)
    _print_list(console, "Last output", run.error.diagnostics)
    _print_list(console, "Warnings", (warning.message for warning in run.warnings))
    _print_links(console, run)


def _print_points(console: Console, vary: Vary, name: Column, columns: list[Column]) -> None:
    """The rows of every value in one table, and then each ratio along the values."""
    brief = [column for column in columns if not column.detail]
    left_out = {column.key for column in columns if column.detail}
    rows, notes = [], []
    for point in vary.points:
        at = f"{vary.param}={point.value}"
        measured = (row for row in point.rows if "unavailable" not in row)
        rows += [row | {name.key: f"{at} {row[name.key]}"} for row in measured]
        notes += [f"{at}: {note}" for note in _notes(point.rows, name, brief, left_out)]
        notes += [f"{at}: {point.error.message}"] if point.error else []
    _print_rows(console, rows, name, brief)
    _print_list(console, "Notes", notes)
    curves = vary.curves().values()
    if lines := [([f"{value:,}"], each) for curve in curves for value, each in curve.items()]:
        _print_table(console, _comparisons_table(lines, name, columns, vary.param))


def _print_rows(
    console: Console, rows: list[JsonObject], name: Column, columns: list[Column]
) -> None:
    wordy = [c for c in columns if any(len(_cell(row[c.key], c)) > MAX_CELL_CHARS for row in rows)]
    for detail in (False, True):
        shown = [column for column in columns if column.detail == detail and column not in wordy]
        if rows and (shown or not (detail or wordy)):
            _print_table(console, _rows_table([name, *shown], rows))
    for column in wordy:
        _print_heading(console, column.label)
        for row in rows:
            text = f"{plain(row[name.key])}: {_cell(row[column.key], column)}"
            console.print(Padding.indent(text, 2))


def _print_drawings(console: Console, run: Run) -> None:
    block = "#" if console.options.ascii_only else "█"
    for plot in run.plots:
        if plot.kind == "bars":
            _print_table(console, bars(plot, block), f"{plot.title} ({plot.y.label})")
    if run.traces:
        first, *others = run.traces
        more = f"; --json has those of {len(others)} more row(s)" if others else ""
        heading = f"A sampled call to {first.row}, of median duration{more}"
        _print_table(console, waterfall(first, block), heading)


def _print_links(console: Console, run: Run) -> None:
    _print_list(console, "Links to Grafana", (f"{link.title}: {link.url}" for link in run.links))


def _rows_table(columns: list[Column], rows: list[JsonObject]) -> Table:
    table = new_table()
    for column in columns:
        heading = f"{column.label} ({column.unit})" if column.unit else column.label
        table.add_column(plain(heading), justify="right" if column.type == "number" else "left")
    for row in rows:
        table.add_row(*(_cell(row[column.key], column) for column in columns))
    return table


def _cell(value: object, column: Column) -> str:
    return NO_VALUE if value is None else plain(column.format(value))


def _notes(
    rows: list[JsonObject], name: Column, columns: list[Column], left_out: Collection[str] = ()
) -> Iterable[str]:
    labels = {column.key: column.label for column in columns}
    for row in rows:
        if "unavailable" in row:
            yield f"{row['name']} did not run: {row['unavailable']}"
            continue
        for key, note in row.get("notes", {}).items():
            if key not in left_out:
                yield f"{row[name.key]}, {labels.get(key, key)}: {note}"


def _comparisons_table(
    lines: list[tuple[list[str], Comparison]], name: Column, columns: list[Column], *more: str
) -> Table:
    """Each line has a cell for each of the `more` headings."""
    labels = {column.key: column.label for column in columns}
    table = new_table()
    for heading in (plain(name.label), "Against", "Metric"):
        table.add_column(heading)
    for heading in (*more, "Ratio", "95% interval"):
        table.add_column(heading, justify="right")
    table.add_column("Finding")
    for cells, item in lines:
        table.add_row(
            plain(item.row),
            plain(item.baseline),
            plain(labels.get(item.metric, item.metric)),
            *cells,
            f"{format_ratio(item.ratio)}x",
            f"{format_ratio(item.low)} to {format_ratio(item.high)}",
            item.finding + (", limited by the generator" if item.generator_bound else ""),
        )
    return table


def _fact(value: object) -> object:
    return {True: "yes", False: "no"}[value] if isinstance(value, bool) else value


def _print_table(console: Console, table: Table, heading: str | None = None) -> None:
    # In a narrow terminal rich would cut digits off. A wrapped line is the lesser harm.
    table.width = Measurement.get(console, console.options.update_width(UNBOUNDED_WIDTH), table)[1]
    _print_heading(console, heading)
    console.print(table, crop=False)


def _print_heading(console: Console, heading: str | None) -> None:
    console.print()
    if heading:
        console.print(plain(heading), style="bold")


def _print_list(console: Console, heading: str, items: Iterable[str]) -> None:
    if lines := list(items):
        _print_heading(console, heading)
        for line in lines:
            console.print(f"  {plain(line)}", soft_wrap=True)
