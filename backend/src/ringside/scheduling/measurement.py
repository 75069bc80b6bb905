"""What a lab's containers find at one set of parameters. A run that varies one has several."""

from dataclasses import dataclass, field

from ringside.catalogue.manifest import Container, Manifest, Params
from ringside.catalogue.vary import Variation
from ringside.output.controls import check_controls
from ringside.output.crossover import write_crossover
from ringside.output.headline import listed, write_headline
from ringside.output.lines import Summary, check_summary
from ringside.output.longer import longer_run
from ringside.output.merge import join_summaries
from ringside.runs import Fact, RunError, RunSummary, RunWarning, Vary, VaryPoint


@dataclass
class Measurement:
    """Collects the summaries, facts and warnings of one pass through a lab's containers."""

    lab: Manifest
    params: Params
    facts: dict[str, Fact] = field(default_factory=dict)
    warnings: list[RunWarning] = field(default_factory=list)
    summary: Summary | None = None
    error: RunError | None = None

    @property
    def containers(self) -> list[Container]:
        return self.lab.containers_at(self.params)

    def add_summary(self, summary: Summary) -> None:
        columns = self.lab.columns_at(self.params)
        check_summary(summary, columns)
        self.summary = join_summaries(self.summary, summary, columns) if self.summary else summary

    def conclude(self) -> tuple[RunSummary, list[RunWarning]]:
        """The result, once every container has succeeded, and why any claim has no verdict."""
        assert self.summary
        claims, warnings = check_controls(self.lab, self.summary.claims)
        parts = dict(self.summary) | {
            "headline": write_headline(self.lab, self.params, self.summary),
            "longer": longer_run(self.lab, self.params, self.summary.comparisons),
            "claims": claims,
            "traces": [],
            "vary": None,
        }
        return RunSummary(**parts), warnings


def conclude_varied(
    variation: Variation, measurements: list[Measurement], environment: dict[str, Fact]
) -> RunSummary:
    """The results are in the points. The run has no table, and no verdicts, of its own."""
    points = []
    for value, each in zip(variation.values, measurements, strict=True):
        own = {key: fact for key, fact in each.facts.items() if environment.get(key) != fact}
        found = {}
        if each.error is None:
            summary, warnings = each.conclude()
            each.warnings += warnings
            found = {key: part for key, part in summary if key in VaryPoint.model_fields}
        points.append(VaryPoint(value=value, environment=own, error=each.error, **found))
    vary = Vary(param=variation.param, values=variation.values, points=points)
    headline = write_crossover(measurements[0].lab, measurements[0].params, vary)
    return RunSummary(
        headline=headline, vary=vary, rows=[], comparisons=[], claims=[], plots=[], traces=[]
    )


def warnings_by_value(variation: Variation, measurements: list[Measurement]) -> list[RunWarning]:
    """Each warning once. One that did not come at every value names those at which it did."""
    values: dict[tuple[str, str], list[str]] = {}
    for value, each in zip(variation.values, measurements, strict=True):
        for warning in each.warnings:
            values.setdefault((warning.code, warning.message), []).append(f"{value:,}")
    label = measurements[0].lab.params[variation.param].label
    return [
        RunWarning(
            code=code,
            message=text
            if len(at) == len(measurements)
            else f"With {label} at {listed(at)}: {text}",
        )
        for (code, text), at in values.items()
    ]
