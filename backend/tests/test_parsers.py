"""Whatever a client sends or a lab writes, the result is a checked value or a named error."""

import asyncio
import json

import httpx
import pytest
from fastapi import FastAPI
from hypothesis import given
from hypothesis import strategies as st
from starlette.middleware import Middleware

from rig.trial import TRIAL
from ringside.api.bodies import BoundedBodies, RunRequest
from ringside.api.refusals import handle_refusals
from ringside.catalogue.params import check_params
from ringside.output.lines import LINE_TYPES, BadLine, check_summary, parse_line
from ringside.output.reader import MAX_LINE_BYTES, MAX_LINES, LabOutput, OutputLimit

TEXT = st.text(st.characters(exclude_categories=()), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
PARAMS = st.dictionaries(
    st.sampled_from(list(TRIAL.params)) | TEXT, st.integers(0, 9999) | VALUES, max_size=2
)
SAMPLE = {"type": "sample", "name": "fast", "t_s": 1, "progress": 0.5, "phase": "measure"}
ROW = {"name": "fast", "req_per_s": 1, "cpu_us": None}


def encode(value) -> bytes:
    return json.dumps(value).encode()


CHECKER = FastAPI(middleware=[Middleware(BoundedBodies)])
handle_refusals(CHECKER)


@CHECKER.post("/")
async def checked_params(body: RunRequest):
    return check_params(TRIAL, body.params)


@given(st.binary() | VALUES.map(encode) | PARAMS.map(lambda p: encode({"lab": "x", "params": p})))
def test_a_body_is_refused_with_a_4xx_or_gives_values_within_bounds(raw):
    client = httpx.AsyncClient(transport=httpx.ASGITransport(CHECKER), base_url="http://localhost")
    headers = {"Content-Type": "application/json"}
    response = asyncio.run(client.post("/", content=raw, headers=headers))
    if response.is_success:
        params = response.json()
        assert type(params["samples"]) is int
        assert 1 <= params["samples"] <= 5000
        assert 4 * params["samples"] * params["padding_bytes"] < 64 * 2**20
    else:
        assert 400 <= response.status_code < 500
        assert response.json()["error"]["message"].isprintable()


@given(
    st.sampled_from(["sample", *LINE_TYPES]),
    st.dictionaries(st.sampled_from([*SAMPLE, "values", "rows", "extra"]), VALUES, max_size=2),
)
def test_a_line_that_is_taken_can_be_sent_as_strict_json(kind, changes):
    taken = []
    output = LabOutput(taken.append)
    output.stdout(encode(SAMPLE | {"type": kind} | changes) + b"\n")
    assert len(taken) + len(output.diagnostics) == 1
    for line in taken:
        json.dumps(line.model_dump(), allow_nan=False, ensure_ascii=False).encode()


@given(st.lists(st.just(encode(SAMPLE)) | st.binary(max_size=20), max_size=8), st.integers(1, 50))
def test_how_output_is_cut_into_chunks_does_not_matter(lines, size):
    def read(chunks):
        taken = []
        output = LabOutput(taken.append)
        for chunk in chunks:
            output.stdout(chunk)
        output.finish()
        return taken, list(output.diagnostics)

    whole = b"\n".join(lines)
    taken, diagnostics = read(whole[start : start + size] for start in range(0, len(whole), size))
    assert (taken, diagnostics) == read([whole])
    assert len(taken) == lines.count(encode(SAMPLE))
    assert all(line.isprintable() for line in diagnostics)


def test_a_line_may_reach_the_limit_but_not_pass_it():
    output = LabOutput(print)
    output.stdout(b"x" * MAX_LINE_BYTES)
    with pytest.raises(OutputLimit, match="256 KiB"):
        output.stdout(b"x\n")


def test_a_flood_of_tiny_lines_is_bounded_too():
    with pytest.raises(OutputLimit, match="lines"):
        LabOutput(print).stderr(b"\n" * (MAX_LINES + 1))


def comparison(**changes):
    fields = {"row": "fast", "baseline": "fast", "metric": "req_per_s", "verdict": "too_close"}
    return [fields | {"ratio": 1, "low": 1, "high": 1, "pairs": 2} | changes]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"rows": []}, "rows"),
        ({"rows": [{"name": "fast"}]}, "has no req_per_s"),
        ({"rows": [ROW | {"req_per_s": "1"}]}, "req_per_s in row"),
        ({"rows": [ROW | {"req_per_s": True}]}, "req_per_s in row"),
        ({"rows": [ROW | {"req_per_s": 10**400}]}, "too large"),
        ({"rows": [ROW | {"notes": ["why"]}]}, "notes"),
        ({"rows": [{"unavailable": "why"}]}, "needs a name"),
        ({"comparisons": comparison(baseline="nope")}, "not a row"),
        ({"comparisons": comparison(metric="nope")}, "not a number column"),
        ({"comparisons": comparison(verdict="wins")}, "comparisons.0.verdict"),
        ({"claims": [{"id": "x"}]}, "claims.0.text"),
    ],
)
def test_a_summary_must_fit_the_manifest(changes, words):
    good = {"type": "summary", "rows": [ROW], "comparisons": comparison()}
    check_summary(parse_line(encode(good)), TRIAL.columns)
    with pytest.raises(BadLine, match=words):
        check_summary(parse_line(encode(good | changes)), TRIAL.columns)
