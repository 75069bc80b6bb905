"""A run's answer: its findings, its headline, and how much longer it would have to measure."""

import json

import pytest

from ringside import checkout
from ringside.catalogue.loading import load_catalogue
from ringside.output.headline import write_headline
from ringside.output.lines import Summary
from ringside.output.longer import longer_run
from ringside.runs import Comparison, Longer

CATALOGUE = load_catalogue(checkout.ROOT / "labs")
THREE = CATALOGUE.find("three-servers")
RECORDINGS = sorted((checkout.ROOT / "site/src/recordings").glob("*/*.json"))
RATE, CPU = "req_per_s", "cpu_us_per_req"


def against_epoll(row, metric, ratio, margin=0.01, bound=()):
    low, high = ratio / (1 + margin), ratio * (1 + margin)
    verdict = "too_close"
    if low > 1 or high < 1:
        verdict = "better" if (ratio > 1) == (metric == RATE) else "worse"
    return Comparison(
        row=row,
        baseline="epoll",
        metric=metric,
        pairs=96,
        verdict=verdict,
        ratio=ratio,
        low=low,
        high=high,
        generator_bound=list(bound),
    )


def headline(*comparisons):
    summary = Summary(rows=[{"name": "uring"}, {"name": "epoll"}], comparisons=list(comparisons))
    return write_headline(THREE, THREE.with_defaults({}), summary)


@pytest.mark.parametrize(
    ("ratio", "margin", "finding"),
    [
        (1.0, 0.05, "equivalent"),
        (1.035, 0.005, "equivalent"),
        (1.0, 0.06, "unresolved"),
        (1.06, 0.07, "unresolved"),
        (1.05, 0.01, "better"),
        (0.95, 0.01, "worse"),
    ],
)
def test_a_finding_tells_a_tie_from_no_evidence(ratio, margin, finding):
    assert against_epoll("uring", RATE, ratio, margin).finding == finding


def test_a_lab_cannot_call_a_wide_interval_a_tie():
    wide = against_epoll("uring", RATE, 1, 0.3).model_dump() | {"finding": "equivalent"}
    assert Comparison.model_validate(wide).finding == "unresolved"


def test_equivalent_rows_share_a_clause_and_a_loser_has_its_cost():
    assert headline(
        against_epoll("uring", RATE, 1.02),
        against_epoll("asio", RATE, 0.99),
        against_epoll("grpc", RATE, 0.27),
        against_epoll("grpc", CPU, 3.8),
    ) == (
        "uring and asio are within 5% of epoll's rate. "
        "grpc has 0.27 times epoll's rate, and 3.80 times its CPU time per request."
    )


def test_rows_that_differ_in_one_metric_alone_share_a_clause():
    said = headline(against_epoll("uring", RATE, 1.2), against_epoll("asio", RATE, 1.1))
    assert said == "uring has 1.20 and asio 1.10 times epoll's rate."


def test_an_unresolved_ratio_is_given_as_its_interval_and_never_as_a_tie():
    assert headline(
        against_epoll("uring", RATE, 1.2),
        against_epoll("uring", CPU, 0.9, 0.2),
        against_epoll("asio", RATE, 1, 0.1),
    ) == (
        "uring has 1.20 times epoll's rate; "
        "the run leaves asio (0.91 to 1.10 times) unresolved against epoll's rate."
    )


@pytest.mark.parametrize(
    ("bound", "ending"),
    [
        (
            ["uring"],
            ", and at least 1.10 times its rate. "
            "The load generator was as busy as uring, so its rate is a lower bound.",
        ),
        (
            ["epoll"],
            ", and at most 1.10 times its rate. "
            "The load generator was as busy as epoll, so its rate is a lower bound.",
        ),
        (
            ["uring", "epoll"],
            ". The load generator was as busy as uring and epoll, so their rates are lower bounds.",
        ),
    ],
)
def test_where_the_generator_set_a_rate_cpu_time_leads(bound, ending):
    said = headline(
        against_epoll("uring", RATE, 1.1, bound=bound), against_epoll("uring", CPU, 0.8)
    )
    assert said == "uring has 0.80 times epoll's CPU time per request" + ending


def test_an_open_loop_speaks_of_cpu_time_and_a_run_with_no_ratio_says_nothing():
    said = headline(against_epoll("grpc", CPU, 12.34))
    assert said == "grpc has 12.3 times epoll's CPU time per request."
    assert headline() is None


def test_a_sentence_takes_its_cells_and_is_left_out_without_them():
    lab = CATALOGUE.find("accept-backlog")
    rows = [
        {"name": "chosen", "unavailable": "The kernel hides it."},
        {"name": "by-backlog", "limit": 64, "overflows": 1467, "retried": 335},
        {"name": "roomy", "limit": 4096, "overflows": None},
    ]
    assert write_headline(lab, lab.with_defaults({}), Summary(rows=rows)) == (
        "A queue of 64 overflowed 1,467 times, and 335 clients waited about a second or more to "
        "connect."
    )


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_recording_has_the_headline_that_its_labs_rules_give(path):
    run = json.loads(path.read_text())
    summary = Summary(rows=run["rows"], comparisons=run["comparisons"])
    said = write_headline(CATALOGUE.find(run["lab"]), run["params"], summary)
    assert said == run["headline"]
    assert 1 <= said.count(". ") + 1 <= 3


def longer(*comparisons, **params):
    return longer_run(THREE, THREE.with_defaults(params), list(comparisons))


def test_the_time_goes_with_the_square_of_the_width():
    # Less the 2% that stays, the half-width must go from 8.9% to 4.45%.
    assert longer(against_epoll("uring", RATE, 1, 0.0955)).value == 12
    assert longer(against_epoll("uring", RATE, 1, 0.21)) == Longer(
        param="duration_s", value=30, enough=False
    )


def test_the_headlines_metrics_set_the_time_and_the_tail_does_only_by_itself():
    tail = against_epoll("uring", "p99_us", 1, 0.21)
    assert longer(against_epoll("uring", RATE, 1, 0.06), tail).value == 6
    assert longer(against_epoll("uring", RATE, 1), tail).value == 30


def test_nothing_longer_is_offered_if_all_is_resolved_or_no_more_is_allowed():
    assert longer(against_epoll("uring", RATE, 1), against_epoll("grpc", RATE, 0.3)) is None
    assert longer(against_epoll("uring", RATE, 1, 0.1), duration_s=30) is None
