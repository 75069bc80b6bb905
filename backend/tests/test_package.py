"""The backend as a package: its dependencies, and where its SQL is."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement

from ringside import checkout

BACKEND = checkout.ROOT / "backend"
METADATA = tomllib.loads((BACKEND / "pyproject.toml").read_text())
RUNTIME = METADATA["project"]["dependencies"]


@pytest.mark.parametrize(
    ("lock", "wanted"),
    [
        ("requirements.txt", RUNTIME),
        ("requirements-dev.txt", RUNTIME + METADATA["dependency-groups"]["dev"]),
    ],
)
def test_the_lock_file_pins_every_dependency_within_its_range(lock, wanted):
    pinned = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (BACKEND / lock).read_text()))
    for requirement in map(Requirement, wanted):
        assert pinned[requirement.name] in requirement.specifier


def test_only_the_storage_package_runs_sql():
    package = BACKEND / "src" / "ringside"
    running = re.compile(r"\.execute(many|script)?\(")
    found = [path for path in package.rglob("*.py") if running.search(path.read_text())]
    assert {path.parent for path in found} == {package / "storage"}
