"""The accept-backlog lab, in network namespaces of its own."""

from bench import lab
from harness import in_namespace, needs_namespaces, verdicts

pytestmark = needs_namespaces


def burst(somaxconn, *args, **params):
    under = in_namespace({"net.core.somaxconn": somaxconn})
    return lab.run(
        "run",
        "accept-backlog",
        *args,
        under=under,
        variant="sanitize",
        conns=40,
        burst_ms=0,
        pause_ms=0,
        **params,
    )


def test_a_low_somaxconn_overflows_in_silence_and_clients_wait_for_a_retransmission():
    run = burst(24, backlog=1024, accept_ms=10)
    row = run.rows["chosen"]
    assert (row["limit"], row["errors"], row["connected"], row["waiting"]) == (24, 0, 40, 0)
    assert row["overflows"] >= row["retried"] > 0
    assert row["syn_retransmits"] >= row["retried"]
    (steps,) = run.summary["plots"][0]["series"]
    assert sum(ms > 900 for _, ms in steps["points"]) == row["retried"]
    assert verdicts(run)["lower-limit-wins"] == verdicts(run)["overflow-is-silent"] == "held"


def test_a_low_backlog_does_the_same_under_a_high_somaxconn():
    row = burst(4096, backlog=24, accept_ms=10).rows["chosen"]
    assert row["limit"] == 24
    assert row["overflows"] > 0


def test_with_room_for_the_burst_nothing_overflows_and_no_claim_on_overflow_is_judged():
    run = burst(1024, backlog=1024, accept_ms=10)
    row = run.rows["chosen"]
    assert (row["overflows"], row["retried"], row["syn_retransmits"]) == (0, 0, 0)
    assert row["answer_max_ms"] > 300, "the acceptor is still slow"
    assert verdicts(run) == {"lower-limit-wins": "held"}


def test_the_control_reports_a_somaxconn_that_leaked_into_it():
    run = burst(32, "--container=roomy", "--set=somaxconn=32", accept_ms=10)
    assert set(verdicts(run).values()) == {"did_not_hold"}
