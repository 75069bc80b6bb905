"""The reuseport lab, in network namespaces of its own."""

import pytest

from bench import lab
from harness import in_namespace, needs_namespaces, verdicts

pytestmark = needs_namespaces


def with_migration(value, variant="release", **params):
    under = in_namespace({"net.ipv4.tcp_migrate_req": value})
    return lab.run("run", "reuseport", under=under, variant=variant, **params)


def bars(run, plot_id):
    (plot,) = (plot for plot in run.summary["plots"] if plot["id"] == plot_id)
    return [count for _, count in plot["series"][0]["points"]]


@pytest.mark.parametrize(("listeners", "conns"), [(2, 2000), (16, 400)])
def test_without_migration_exactly_the_closed_queue_is_reset(listeners, conns):
    run = with_migration(0, "sanitize", listeners=listeners, conns=conns)
    row, queued = run.rows["migrate-off"], bars(run, "queued")
    assert (len(queued), sum(queued)) == (listeners, conns)
    assert row["reset"] == row["queued"] == max(queued)
    assert row["served"] == sum(bars(run, "accepted")) == conns - row["reset"]
    assert verdicts(run)["closing-resets"] == "held"
    # Half of them move, for any number of listeners. This is six standard deviations wide.
    assert 35 < row["moved_percent"] < 65


def test_with_migration_the_others_accept_them_all():
    run = with_migration(1, conns=400)
    row, accepted = run.rows["migrate-on"], bars(run, "accepted")
    assert row["queued"] >= 100
    assert (row["reset"], row["served"], sum(accepted), accepted.count(0)) == (0, 400, 400, 1)
    assert verdicts(run) == {"migration-saves": "held"}
