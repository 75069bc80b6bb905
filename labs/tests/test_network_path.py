"""network-path with no containers. The backend's tests run its other paths, on real engines."""

from bench import lab


def test_loopback_is_measured_and_each_other_path_says_why_it_is_not():
    absent = ["--absent", "pasta", 'None, "today".']
    run = lab.run("run", "network-path", *absent, variant="sanitize")
    loopback, *others = run.rows.values()
    assert (loopback["errors"], loopback["interface"], loopback["added_us"]) == (0, "lo", None)
    assert loopback["counted_mib"] >= 2 * loopback["payload_mib"] > 0
    reasons = {row["name"]: row["unavailable"] for row in others}
    assert reasons.pop("pasta") == absent[-1]
    assert all("needs containers" in reason for reason in reasons.values())
    assert run.summary["comparisons"] == run.summary["claims"] == []
