"""A trace and a bar plot, drawn in characters."""

from rich.table import Table

from ringside.cli.terminal import new_table, plain
from ringside.runs import Plot, Trace

WATERFALL_CELLS = 24
BAR_CELLS = 16


def waterfall(trace: Trace, block: str) -> Table:
    table = new_table()
    table.add_column("Span")
    table.add_column("Service")
    table.add_column("Start (µs)", justify="right")
    table.add_column("Took (µs)", justify="right")
    table.add_column()
    total_us = max(span.start_us + span.duration_us for span in trace.spans) or 1
    depths: dict[str | None, int] = {}
    for span in trace.spans:
        depth = depths[span.span_id] = depths.get(span.parent_id, -1) + 1
        gap = min(int(span.start_us / total_us * WATERFALL_CELLS), WATERFALL_CELLS - 1)
        length = max(1, int(span.duration_us / total_us * WATERFALL_CELLS))
        table.add_row(
            " " * depth + plain(span.name),
            plain(span.service),
            f"{span.start_us:,.1f}",
            f"{span.duration_us:,.1f}",
            " " * gap + block * length,
        )
    return table


def bars(plot: Plot, block: str) -> Table:
    """A line for each category, with the series side by side on one scale."""
    table = new_table()
    table.add_column(plain(plot.x.label), justify="right")
    for one in plot.series:
        table.add_column(plain(one.name))
    series = [{point[0]: point[1] for point in one.points} for one in plot.series]
    values = [value for points in series for value in points.values()]
    tallest = max([0, *values]) or 1
    digits = max((len(_number(value)) for value in values), default=0)

    def bar(value: float | None) -> str:
        if value is None:
            return ""
        return f"{_number(value):>{digits}} {block * round(max(value, 0) / tallest * BAR_CELLS)}"

    for category in sorted({category for points in series for category in points}):
        table.add_row(_number(category), *(bar(points.get(category)) for points in series))
    return table


def _number(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) or abs(value) >= 1000 else f"{value:.3g}"
