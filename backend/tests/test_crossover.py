"""The headline of a run over several values never says more than its points do."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import trial
from ringside.catalogue.manifest import Manifest
from ringside.output.crossover import write_crossover
from ringside.runs import Comparison, RunError, Vary, VaryPoint

# Better, worse, equivalent and unresolved. In capitals, the generator limited the row's rate.
INTERVALS = {"b": (1.2, 1.4), "w": (0.5, 0.7), "e": (0.98, 1.02), "u": (0.8, 1.2)}
VERDICTS = {"b": "better", "w": "worse"}
RULE = {"rows": ["fast"], "baseline": "slow", "metric": "req_per_s", "cost": "cpu_us"}


def compared(metric: str, letter: str) -> list[Comparison]:
    if letter.lower() not in INTERVALS:
        return []
    low, high = INTERVALS[letter.lower()]
    fields = {"row": "fast", "baseline": "slow", "metric": metric, "low": low, "high": high}
    fields |= {"ratio": (low + high) / 2, "verdict": VERDICTS.get(letter.lower(), "too_close")}
    return [Comparison(**fields, pairs=9, generator_bound=["fast"] * letter.isupper())]


def headline(rates: str, costs: str = "", rules=(RULE,)) -> str | None:
    """A letter for each of the values 1, 10, 100 and so on. At a "!" the lab failed."""
    lab = Manifest.model_validate(trial.manifest(headline=list(rules)))
    points = [
        VaryPoint(
            value=10**n,
            comparisons=compared("req_per_s", rate) + compared("cpu_us", costs[n : n + 1]),
            error=RunError(kind="lab_failed", code="", message="") if rate == "!" else None,
        )
        for n, rate in enumerate(rates)
    ]
    vary = Vary(param="samples", values=[point.value for point in points], points=points)
    return write_crossover(lab, lab.with_defaults({}), vary)


STEADY = "the winner does not change."
DOUBT = "this run shows no change of winner, but does not rule one out."
CHANGES = "the winner in req/s changes from"


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ("bbww", f"{CHANGES} fast to slow between 10 and 100."),
        ("wueb", f"{CHANGES} slow to fast between 1 and 1,000."),
        (
            "bwbw",
            f"{CHANGES} fast to slow between 1 and 10, and back between 10 and 100, "
            "and again between 100 and 1,000.",
        ),
        ("b!ww", f"{CHANGES} fast to slow between 1 and 100. The lab failed at 10."),
        ("wwww", f"{STEADY} slow beats fast in req/s at every value."),
        ("eeee", f"{STEADY} fast is within 5% of slow's req/s at every value."),
        ("ebBb", f"{STEADY} fast beats slow in req/s at 10, 100 and 1,000, and is within 5% at 1."),
        (
            "beuW",
            f"{DOUBT} fast beats slow in req/s at 1, is within 5% at 10, "
            "and is unresolved at 100 and 1,000.",
        ),
        ("bbb-", f"{DOUBT} fast beats slow in req/s at 1, 10 and 100."),
    ],
)
@pytest.mark.parametrize("rules", [[RULE], []])
def test_it_names_the_range_or_says_that_there_is_none(rates, expected, rules):
    assert headline(rates, rules=rules) == f"With Samples from 1 to 1,000, {expected}"


def test_a_limited_rate_gives_way_to_the_cost_along_the_whole_curve():
    assert "CPU changes from slow to fast between 1 and 10." in headline("bEb", costs="wbb")
    assert headline("bBb", costs="wbb").endswith("fast beats slow in req/s at every value.")
    assert headline("--") is None


@given(st.text("bweuBWEU-!", min_size=2, max_size=8))
def test_a_change_is_named_exactly_where_clear_winners_differ(rates):
    said = headline(rates) or ""
    winners = [(10**n, letter.lower()) for n, letter in enumerate(rates) if letter in "bBw"]
    spans = [(a[0], b[0]) for a, b in zip(winners, winners[1:], strict=False) if a[1] != b[1]]  # noqa: RUF007
    named = re.findall(r"between ([\d,]*\d) and ([\d,]*\d)", said)
    assert [tuple(int(end.replace(",", "")) for end in span) for span in named] == spans
    assert ("does not change" in said) == (not spans and set(rates) <= set("bBwe"))
    assert len(re.findall(r"\.( |$)", said)) <= 3
