"""Joins the summaries of a run's containers into one."""

from collections.abc import Iterable

from ringside.catalogue.manifest import Column
from ringside.errors import clip
from ringside.output.lines import BadLine, Summary
from ringside.runs import Plot


def row_names(summary: Summary, columns: list[Column]) -> list[str]:
    return [str(row["name" if "unavailable" in row else columns[0].key]) for row in summary.rows]


def join_summaries(earlier: Summary, later: Summary, columns: list[Column]) -> Summary:
    """Pages find a row by its name and a claim by its id, so each belongs to one container."""
    _check_apart("row", row_names(earlier, columns), row_names(later, columns))
    _check_apart("claim", (c.id for c in earlier.claims), (c.id for c in later.claims))
    return Summary(
        rows=earlier.rows + later.rows,
        comparisons=earlier.comparisons + later.comparisons,
        claims=earlier.claims + later.claims,
        plots=_join_plots(earlier.plots + later.plots),
    )


def _check_apart(what: str, earlier: Iterable[str], later: Iterable[str]) -> None:
    if shared := set(earlier) & set(later):
        raise BadLine(f'summary: an earlier container wrote the {what} "{clip(min(shared))}" too')


def _join_plots(plots: list[Plot]) -> list[Plot]:
    """The first plot with an id gives the title, the kind and the axes."""
    joined: dict[str, Plot] = {}
    for plot in plots:
        if first := joined.get(plot.id):
            joined[plot.id] = first.model_copy(update={"series": first.series + plot.series})
        else:
            joined[plot.id] = plot
    return list(joined.values())
