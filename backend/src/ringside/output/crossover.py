"""Writes the answer of a run over several values: where the winner changes, if it does."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ringside.catalogue.manifest import ComparisonRule, IntParam, Manifest, Params
from ringside.output.headline import WITHIN, listed
from ringside.runs import Comparison, Vary

# With no rules to choose among them, a headline speaks of this many pairs of rows.
MAX_UNRULED_PAIRS = 3
TIE, OPEN = "equivalent", "unresolved"


@dataclass(frozen=True)
class Contest:
    """One row against its baseline in one metric, with the finding at each value measured."""

    row: str
    baseline: str
    noun: str
    findings: dict[int, str]

    def at(self, finding: str) -> list[int]:
        return [value for value, found in self.findings.items() if found == finding]

    def changes(self) -> list[tuple[int, int]]:
        """Each two values with different winners, and nothing but ties or doubt between them."""
        decided = sorted(self.at("better") + self.at("worse"))
        return [(a, b) for a, b in pairwise(decided) if self.findings[a] != self.findings[b]]

    def winner_first(self, finding: str) -> tuple[str, str]:
        return (self.row, self.baseline) if finding == "better" else (self.baseline, self.row)


def write_crossover(lab: Manifest, params: Params, vary: Vary) -> str | None:
    """A change of winner is named only between two values at each of which one row clearly won."""
    contests = list(_contests(lab, params, vary))
    failed = [point.value for point in vary.points if point.error]
    caveat = [f"The lab failed at {_values(failed)}."] if failed else []
    if not contests:
        return " ".join(caveat) or None
    param = lab.params[vary.param]
    unit = f" {param.unit}" if isinstance(param, IntParam) and param.unit else ""
    lead = f"With {param.label} from {vary.values[0]:,} to {vary.values[-1]:,}{unit}, "
    if changed := [_change(contest) for contest in contests if contest.changes()]:
        lead += "; ".join(changed)
    elif all(len(c.findings) == len(vary.values) and not c.at(OPEN) for c in contests):
        lead += "the winner does not change"
    else:
        lead += "this run shows no change of winner, but does not rule one out"
    steady = [_steady(c, len(vary.values)) for c in contests if not c.changes()]
    return " ".join([f"{lead}.", *([f"{'; '.join(steady)}."] if steady else []), *caveat])


def _contests(lab: Manifest, params: Params, vary: Vary) -> Iterator[Contest]:
    curves = vary.curves()
    nouns = {column.key: column.in_words for column in lab.columns_at(params)}
    for rule in _rules(lab, params, list(curves)):
        for row in rule.rows:
            main = curves.get((row, rule.baseline, rule.metric), {})
            cost = curves.get((row, rule.baseline, rule.cost or ""), {})
            # One metric along the whole curve, or a change of metric could pass for one of winner.
            is_limited = any(_finding(each) != each.finding for each in main.values())
            if curve := cost if cost and (is_limited or not main) else main:
                findings = {value: _finding(each) for value, each in curve.items()}
                noun = nouns[next(iter(curve.values())).metric]
                yield Contest(row, rule.baseline, noun, findings)


def _rules(lab: Manifest, params: Params, keys: list[tuple[str, str, str]]) -> list[ComparisonRule]:
    if rules := lab.comparison_rules_at(params):
        return rules
    first = [key for key in keys if key[2] == keys[0][2]][:MAX_UNRULED_PAIRS]
    return [ComparisonRule(rows=[row], baseline=base, metric=metric) for row, base, metric in first]


def _finding(comparison: Comparison) -> str:
    """A row whose rate the generator limited can be shown to win, but not to tie or to lose."""
    only_winner = {"better": [comparison.row], "worse": [comparison.baseline]}
    stands = comparison.generator_bound in ([], only_winner.get(comparison.finding))
    return comparison.finding if stands else OPEN


def _change(contest: Contest) -> str:
    first, *later = contest.changes()
    before, after = contest.winner_first(contest.findings[first[0]])
    text = f"the winner in {contest.noun} changes from {before} to {after}"
    text += f" between {_values(list(first))}"
    for index, span in enumerate(later):
        text += f", and {'again' if index % 2 else 'back'} between {_values(list(span))}"
    return text


def _steady(contest: Contest, count: int) -> str:
    def where(values: list[int]) -> str:
        return "at every value" if len(values) == count else f"at {_values(values)}"

    won = "better" if contest.at("better") else "worse"
    first, second = contest.winner_first(won if contest.at(won) else "better")
    against = f"{second}'s {contest.noun}"
    forms = {
        won: (f"beats {second} in {contest.noun}", ""),
        TIE: (f"is {WITHIN} of {against}", f"is {WITHIN}"),
        OPEN: (f"is unresolved against {against}", "is unresolved"),
    }
    found = [
        (words, contest.at(finding)) for finding, words in forms.items() if contest.at(finding)
    ]
    clauses = [f"{words[n > 0]} {where(values)}" for n, (words, values) in enumerate(found)]
    return f"{first} {', '.join(clauses[:-1])}{', and ' if found[1:] else ''}{clauses[-1]}"


def _values(values: list[int]) -> str:
    return listed([f"{value:,}" for value in values])
