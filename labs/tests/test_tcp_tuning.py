"""The tcp-tuning lab, in network namespaces of its own."""

import subprocess

import pytest

from bench import lab
from harness import in_namespace, needs_namespaces, verdicts

pytestmark = needs_namespaces


def experiment(name, *args, sysctls=None, **params):
    under = in_namespace(sysctls or {})
    return lab.run(
        "run", "tcp-tuning", *args, under=under, variant="sanitize", experiment=name, **params
    )


def test_nagle_stalls_a_request_in_two_writes_and_each_cure_works():
    run = experiment("nagle")
    rows = run.rows
    assert rows["nagle"]["stalled_percent"] > 90
    for cure in ("nodelay", "one-write", "quickack"):
        assert rows[cure]["stalled_percent"] < 5
    # A machine that stalls for 200 ms makes the kernel send a segment again.
    assert 2 <= rows["nagle"]["segments_per_req"] < 2.1
    assert 1 <= rows["one-write"]["segments_per_req"] < 1.1
    assert run.comparison("nagle", "nodelay", "mean_us")["verdict"] == "worse"
    assert verdicts(run)["nagle-stalls"] == "held"


def test_set_buffers_are_doubled_and_stay_while_automatic_ones_grow():
    run = experiment("buffers")
    small, automatic = run.rows["16-kib"], run.rows["automatic"]
    assert (small["sndbuf_kib"], small["rcvbuf_kib"]) == (32, 32)
    assert min(automatic["sndbuf_kib"], automatic["rcvbuf_kib"]) > 64
    assert all(row["mib_per_s"] > 0 for row in run.rows.values())
    assert verdicts(run).keys() == {
        "small-buffers-throttle",
        "large-buffers-buy-little",
        "kernel-doubles",
    }


def churn(container, ports, reuse):
    sysctls = {
        "net.ipv4.ip_local_port_range": f"40000 {39999 + ports}",
        "net.ipv4.tcp_tw_reuse": reuse,
    }
    run = experiment("churn", f"--container={container}", sysctls=sysctls, ports=ports)
    return run.rows[container], verdicts(run)


def test_time_wait_takes_every_port_but_the_listeners():
    row, judged = churn("narrow", 1000, reuse=0)
    assert (row["connected"], row["time_wait"], row["no_port"]) == (999, 999, 501)
    assert judged == {"ports-run-out": "held"}


@pytest.mark.parametrize(
    ("container", "reuse", "claim"),
    [("reuse", 1, "reuse-rescues"), ("server-closes", 0, "closer-pays")],
)
def test_the_same_ports_suffice_with_reuse_or_if_the_server_closes_first(container, reuse, claim):
    row, judged = churn(container, 1000, reuse)
    assert (row["connected"], row["no_port"], judged) == (1500, 0, {claim: "held"})


def test_no_cure_is_claimed_where_the_ports_cannot_run_out():
    assert churn("server-closes", 2000, reuse=0)[1] == {}


def test_the_probe_calls_a_sysctl_the_namespaces_only_if_the_namespace_can_set_it():
    """The namespace belongs to a new user namespace, so no write here could reach the host."""
    rows = experiment("scope", sysctls={"net.core.somaxconn": 1234}).rows
    assert rows["net.core.somaxconn"]["value"] == "1234"
    assert rows["net.core.netdev_max_backlog"]["owner"] == "host"
    for name, row in rows.items():
        path = "/proc/sys/" + name.replace(".", "/")
        # It opens the file for writing, and writes nothing.
        opened = subprocess.run(
            [*in_namespace({}), "dd", f"of={path}", "count=0", "conv=nocreat,notrunc"],
            capture_output=True,
        )
        assert (opened.returncode == 0) == (row["owner"] == "namespace"), name


def test_an_early_return_leaves_close_wait_unless_the_socket_has_an_owner():
    run = experiment("leak")
    assert [row["close_wait"] for row in run.rows.values()] == [50, 0]
    assert verdicts(run) == {"early-return-leaks": "held"}
