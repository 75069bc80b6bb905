"""`ringside doctor --json`, which people paste into public bug reports."""

import json
import platform
import socket


def test_it_has_the_lines_of_the_text_and_the_facts_behind_them(instance):
    text, result = instance.ringside("doctor"), instance.ringside("doctor", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["exit_code"]) == (0, 0)
    lines = [line.split()[:2] for line in text.stdout.splitlines()]
    assert [[check["verdict"], check["subject"]] for check in report["checks"]] == lines
    assert report["host"]["kernel"] == report["engine"]["kernel"] == platform.release()
    assert report["engine"]["runtime"].startswith("runc version ")
    assert report["settings"]["runner"] == "podman"


def test_it_holds_no_secret_and_no_home_folder_even_when_checks_fail(instance, tmp_path):
    home = instance.environment["HOME"]
    (tmp_path / "podman").write_text("#!/bin/sh\necho 'Error: ssh://me:hunter3@far' >&2; exit 1\n")
    (tmp_path / "podman").chmod(0o755)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        collector = f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}"
        instance = instance.with_settings(class_code="open sesame", otlp_endpoint=collector)
        instance = instance.with_environment(PATH=f"{tmp_path}:{instance.environment['PATH']}")
        secret = instance.installation.new_instructor_secret()
        result = instance.ringside("doctor", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["exit_code"], report["engine"]) == (3, 3, None)
    assert [c["subject"] for c in report["checks"] if c["verdict"] == "FAIL"] == ["Engine", "OTLP"]
    assert report["settings"]["class_code"] == report["settings"]["otlp_endpoint"] == "(set)"
    assert report["settings"]["cache_dir"] == "~/cache"
    for private in ("hunter2", "hunter3", "open sesame", secret, home):
        assert private not in result.stdout
