from . import programs


def test_doctor_tells_a_real_collector_from_another_server(instance, prometheus, tmp_path):
    with programs.collector(tmp_path, prometheus.url) as endpoint:
        result = instance.with_settings(otlp_endpoint=endpoint).ringside("doctor")
    assert f"ok   OTLP      {endpoint} takes metrics, traces, logs\n" in result.stdout
    assert result.returncode == 0, result.stdout

    result = instance.with_settings(otlp_endpoint=prometheus.url).ringside("doctor")
    [line] = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    assert "404" in line
    assert "RINGSIDE_OTLP_ENDPOINT" in line
    assert result.returncode == 4
