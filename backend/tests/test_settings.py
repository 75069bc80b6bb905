import os
from pathlib import Path

import pytest

from ringside.config.settings import load_settings
from ringside.errors import StartError


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("RINGSIDE_", "XDG_"))]:
        monkeypatch.delenv(name)


def test_the_defaults_are_loopback_and_the_xdg_folders(monkeypatch):
    monkeypatch.setenv("HOME", "/nonexistent/reader")
    monkeypatch.setenv("XDG_CACHE_HOME", "/nonexistent/cache")
    monkeypatch.setenv("XDG_DATA_HOME", "relative")
    monkeypatch.setenv("RINGSIDE_PORT", "")
    settings = load_settings()
    assert (settings.host, settings.port, settings.runner) == ("127.0.0.1", 8080, "auto")
    assert settings.cache_dir == Path("/nonexistent/cache/ringside")
    assert settings.data_dir == Path("/nonexistent/reader/.local/share/ringside")


@pytest.mark.parametrize(("given", "path"), [("/", ""), ("a", "/a"), ("/a/b/", "/a/b")])
def test_slashes_around_the_base_path_do_not_matter(monkeypatch, given, path):
    monkeypatch.setenv("RINGSIDE_BASE_PATH", given)
    assert load_settings().base_path == path


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("PORT", "65536", "65535"),
        ("PORT", "80\n80", "integer"),
        ("HOST", "http://example", "no scheme or port"),
        ("ALLOWED_HOSTS", "a.example,b.example:80", "no scheme or port"),
        ("BASE_PATH", "/a/../b", "plain path"),
        ("RUNNER", "lxc", "'auto', 'podman', 'docker' or 'kubernetes'"),
        ("MAX_QUEUED", "0", "greater than or equal to 1"),
        ("DEADLINE_GRACE_S", "nan", "it should be"),
        ("OTLP_ENDPOINT", "localhost:4318", "http or https URL"),
        ("OTLP_ENDPOINT", "grpc://localhost:4317", "http or https URL"),
        ("OTLP_ENDPOINT", "http://localhost:99999", "http or https URL"),
        ("OTLP_ENDPOINT", "http://local\nhost", "http or https URL"),
        ("OTLP_ENDPOINT", "http://localhost:4318/v1/traces", "stop before /v1"),
        ("GRAFANA_URL", "javascript:alert(1)", "http or https URL"),
        ("GRAFANA_URL", "http://", "http or https URL"),
        ("GRAFANA_URL", "http://a.example/?orgId=1", "no query"),
        ("GRAFANA_URL", "http://admin@a.example", "every reader sees it"),
        ("GRAFANA_RETENTION_DAYS", "0", "greater than or equal to 1"),
        ("ALLOWED_ORIGINS", "*", "no path or wildcard"),
        ("ALLOWED_ORIGINS", "null", "a scheme, a host"),
        ("ALLOWED_ORIGINS", "https://*.example", "no path or wildcard"),
        ("ALLOWED_ORIGINS", "https://a.example,https://b.example/book", "no path or wildcard"),
        ("PUBLIC_URL", "labs.example.org", "https://example.org/ringside"),
        ("PUBLIC_URL", "https://a.example/a%20b", "plain path"),
        ("TRUSTED_PROXIES", "localhost", "no name or port"),
        ("TRUSTED_PROXIES", "10.0.0.1 10.0.0.2", "commas between"),
        ("TRUSTED_PROXIES", "::1,10.0.0.5/24", "address 10.0.0.5 or the network 10.0.0.0/24"),
        ("TRUSTED_PROXIES", "0.0.0.0/0", "only your proxies"),
        ("USER_HEADER", "X-User: name", "such as X-Remote-User"),
        ("USER_HEADER", "Authorization", "such as X-Remote-User"),
        ("USER_HEADER", "X-User", "needs trusted_proxies"),
        ("CLASS_CODE", "  ", "not be blank"),
        ("LOG_FORMAT", "xml", "'text' or 'json'"),
    ],
)
def test_a_bad_value_is_one_line_that_names_the_variable(monkeypatch, name, value, words):
    monkeypatch.setenv(f"RINGSIDE_{name}", value)
    with pytest.raises(StartError, match=f"^RINGSIDE_{name} is .*$") as raised:
        load_settings()
    assert words in str(raised.value)


def test_urls_lose_their_last_slash_and_origins_read_as_a_browser_sends_them(monkeypatch):
    monkeypatch.setenv("RINGSIDE_OTLP_ENDPOINT", "https://me:secret@a.example/otlp/")
    monkeypatch.setenv("RINGSIDE_GRAFANA_URL", "http://[::1]:3000/grafana/")
    monkeypatch.setenv("RINGSIDE_ALLOWED_ORIGINS", "HTTPS://A.example:443/, http://[0::1]:443,")
    settings = load_settings()
    assert settings.otlp_endpoint == "https://me:secret@a.example/otlp"
    assert settings.grafana_url == "http://[::1]:3000/grafana"
    assert settings.allowed_origins == ("https://a.example", "http://[::1]:443")
    assert "secret" not in repr(settings)


@pytest.mark.parametrize("name", ["OTLP_ENDPOINT", "GRAFANA_URL"])
@pytest.mark.parametrize(
    "url",
    [
        "ftp://me:secret@a.example",
        "me:secret@a.example",
        "http://me:secret/1@a.example",
        "http://me:1/secret@a.example",
        "http://me:a@secret#@a.example",
        "http://a.example?key=secret",
    ],
)
def test_a_refused_url_is_quoted_without_its_secret(monkeypatch, name, url):
    monkeypatch.setenv(f"RINGSIDE_{name}", url)
    with pytest.raises(StartError, match=r"a\.example") as raised:
        load_settings()
    assert "secret" not in str(raised.value)


def test_a_refused_class_code_is_not_quoted(monkeypatch):
    monkeypatch.setenv("RINGSIDE_CLASS_CODE", "secret\tcode")
    with pytest.raises(StartError, match="one line") as raised:
        load_settings()
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(("base", "agrees"), [("", True), ("a/b/", True), ("/", False)])
def test_the_public_url_supplies_the_base_path_or_agrees_with_it(monkeypatch, base, agrees):
    monkeypatch.setenv("RINGSIDE_PUBLIC_URL", "https://a.example/a/b/")
    monkeypatch.setenv("RINGSIDE_BASE_PATH", base)
    if agrees:
        settings = load_settings()
        assert (settings.public_url, settings.base_path) == ("https://a.example/a/b", "/a/b")
    else:
        with pytest.raises(StartError, match=r"^RINGSIDE_BASE_PATH .* public_url, /a/b"):
            load_settings()
