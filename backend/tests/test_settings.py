import os
from pathlib import Path

import pytest

from ringside.errors import StartError
from ringside.settings import load_settings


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
        ("RUNNER", "lxc", "'auto', 'podman' or 'docker'"),
        ("MAX_QUEUED", "0", "greater than or equal to 1"),
        ("DEADLINE_GRACE_S", "nan", "it should be"),
    ],
)
def test_a_bad_value_is_one_line_that_names_the_variable(monkeypatch, name, value, words):
    monkeypatch.setenv(f"RINGSIDE_{name}", value)
    with pytest.raises(StartError, match=f"^RINGSIDE_{name} is .*$") as raised:
        load_settings()
    assert words in str(raised.value)
