"""The systemd unit, as systemd reads it."""

import subprocess

from ringside.checkout import ROOT

from .proxies import program, replaced

UNIT = (ROOT / "deploy/systemd/ringside.service").read_text()


def test_systemd_has_no_complaint(tmp_path):
    def complaints(text: str) -> list[str]:
        unit = tmp_path / "ringside.service"
        unit.write_text(text)
        result = subprocess.run(
            [program("systemd-analyze"), "--user", "verify", unit],
            env={"HOME": tmp_path, "XDG_RUNTIME_DIR": tmp_path},
            capture_output=True,
            text=True,
        )
        # It also reads the host's units, and exits with 0 after a line that it ignores.
        return [line for line in result.stderr.splitlines() if unit.name in line]

    assert complaints(UNIT) == []
    assert complaints(replaced(UNIT, {"KillMode=mixed": "KillMode=mixd"})) != []


def test_it_starts_a_script_that_exists():
    script = UNIT.partition("%h/ringside/")[2].split()[0]
    assert (ROOT / script).is_file()
