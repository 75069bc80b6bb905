"""Schemathesis on our OpenAPI: no 5xx, and every answer is one that the schema describes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
EXAMPLES = 10
SEED = 1
# Made-up values would never get past the first refusal.
REAL_VALUES = """
[[operations]]
include-path-regex = "/runs/"
parameters = {{ "path.id" = "{run_id}" }}

[[operations]]
include-path-regex = "/labs/"
parameters = {{ "path.id" = "trial" }}

[[operations]]
include-name = "POST /api/v1/runs"
parameters = {{ "body.lab" = "trial" }}

[[operations]]
include-name = "POST /api/v1/class/join"
parameters = {{ "body.code" = "{code}" }}
"""


@pytest.fixture(scope="module")
def backend(scripted_instance, tmp_path_factory):
    instance = scripted_instance.with_settings(
        data_dir=tmp_path_factory.mktemp("data"), class_code=CODE
    )
    with InProcessBackend(instance) as backend:
        yield backend


@pytest.fixture(scope="module")
def ended_run(backend):
    """Its stream closes by itself, and it has traces, plots and warnings to check."""
    return backend.wait_for(Instructor(backend).submit(act="traced"), "end")


# The slow phase, which walks every boundary, is for the one who gets furthest.
@pytest.mark.parametrize(
    ("who", "phases", "reached"),
    [
        (Person, "fuzzing", "GET /api/v1/runs/{id}/events"),
        (join, "fuzzing", "POST /api/v1/class/predictions"),
        (Instructor, "coverage,fuzzing", "POST /api/v1/runs"),
    ],
    ids=["nobody", "student", "instructor"],
)
def test_no_request_gets_a_5xx_or_an_answer_outside_the_schema(
    backend, ended_run, who, phases, reached, tmp_path
):
    (tmp_path / "schemathesis.toml").write_text(
        REAL_VALUES.format(run_id=ended_run["id"], code=CODE)
    )
    headers = [f"--header={name}:{value}" for name, value in who(backend).headers.items()]
    result = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", "--no-color"),
            *(f"{backend.url}api/v1/openapi.json", *headers, f"--checks={CHECKS}"),
            *(f"--phases={phases}", f"--max-examples={EXAMPLES}", f"--seed={SEED}"),
            *("--generation-database=none", "--suppress-health-check=all", "--request-timeout=45"),
            "--report-json-path=report.json",
        ],
        cwd=tmp_path,
        env={"NO_PROXY": "*"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    answers = json.loads((tmp_path / "report.json").read_text())["valid_rates"][reached]
    assert any(phase["accepted"] for phase in answers.values()), answers
