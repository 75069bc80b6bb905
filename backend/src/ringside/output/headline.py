"""Writes a run's answer from its data, by the `headline` rules of its manifest."""

import re
from collections.abc import Sequence

from ringside.catalogue.manifest import CELL, Column, ComparisonRule, Manifest, Params, TextRule
from ringside.output.lines import Summary
from ringside.output.merge import row_names
from ringside.runs import EQUIVALENT_WITHIN, Comparison, JsonObject

MAX_SENTENCES = 3
WITHIN = f"within {EQUIVALENT_WITHIN:.0%}"


def write_headline(lab: Manifest, params: Params, summary: Summary) -> str | None:
    """A rule whose rows were not measured gives no sentence. With no sentence, there is none."""
    columns = {column.key: column for column in lab.columns_at(params)}
    rows = dict(zip(row_names(summary, [*columns.values()]), summary.rows, strict=True))
    sentences: list[str | None] = []
    limited: set[str] = set()
    for rule in (rule for rule in lab.headline if rule.applies(params)):
        if isinstance(rule, TextRule):
            sentences.append(_fill(rule.text, rows, columns))
            continue
        found = [c for c in summary.comparisons if rule.covers(c.row, c.baseline, c.metric)]
        sentences.append(_compare(rule, found, columns))
        limited.update(*(comparison.generator_bound for comparison in found))
    caveat = [_limit([name for name in rows if name in limited])] if limited else []
    said = [sentence for sentence in sentences if sentence][: MAX_SENTENCES - len(caveat)]
    return " ".join(said + caveat) or None


def format_ratio(ratio: float) -> str:
    if ratio < 0.1:
        return f"{ratio:.2g}"
    return f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}"


def _fill(text: str, rows: dict[str, JsonObject], columns: dict[str, Column]) -> str | None:
    for row, key in CELL.findall(text):
        if key not in columns or rows.get(row, {}).get(key) is None or "unavailable" in rows[row]:
            return None

    def cell(match: re.Match[str]) -> str:
        return columns[match[2]].format(rows[match[1]][match[2]])

    return CELL.sub(cell, text)


def _compare(
    rule: ComparisonRule, found: list[Comparison], columns: dict[str, Column]
) -> str | None:
    main = {c.row: c for c in found if c.metric == rule.metric}
    other = {c.row: c for c in found if c.metric == rule.cost}
    # An open loop compares no rates, and a rate that the generator limited says little.
    if other and (not main or any(c.generator_bound for c in main.values())):
        main, other = other, main
    ordered = [main[row] for row in rule.rows if row in main]
    if not ordered:
        return None
    noun, baseline = columns[ordered[0].metric].in_words, rule.baseline
    # Rows with nothing more to say of them share a clause.
    differing: dict[str, list[Comparison]] = {}
    for each in ordered:
        if each.finding in ("better", "worse"):
            differing.setdefault(_beside(other.get(each.row), columns), []).append(each)
    clauses = []
    for beside, (first, *rest) in differing.items():
        ratios = [f"{first.row} has {format_ratio(first.ratio)}"]
        ratios += [f"{c.row} {format_ratio(c.ratio)}" for c in rest]
        clauses.append(f"{listed(ratios)} times {baseline}'s {noun}{beside}")
    if equal := [c.row for c in ordered if c.finding == "equivalent"]:
        verb = "is" if len(equal) == 1 else "are"
        clauses.append(f"{listed(equal)} {verb} {WITHIN} of {baseline}'s {noun}")
    if open_ := [c for c in ordered if c.finding == "unresolved"]:
        spans = [f"{c.row} ({format_ratio(c.low)} to {format_ratio(c.high)} times)" for c in open_]
        subject = "the run" if clauses else "The run"
        clauses.append(f"{subject} leaves {listed(spans)} unresolved against {baseline}'s {noun}")
    return "; ".join(clauses) + "."


def _beside(comparison: Comparison | None, columns: dict[str, Column]) -> str:
    """The second metric, if the run resolved it and the generator did not limit both rows."""
    if comparison is None or comparison.finding not in ("better", "worse"):
        return ""
    limited = comparison.generator_bound
    if len(limited) == 2:
        return ""
    bound = "" if not limited else "at least " if comparison.row in limited else "at most "
    noun = columns[comparison.metric].in_words
    return f", and {bound}{format_ratio(comparison.ratio)} times its {noun}"


def _limit(names: Sequence[str]) -> str:
    ending = "its rate is a lower bound" if len(names) == 1 else "their rates are lower bounds"
    return f"The load generator was as busy as {listed(names)}, so {ending}."


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
