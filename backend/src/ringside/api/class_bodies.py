"""The request bodies of the roster, of coursework and of marking."""

from typing import Annotated

from pydantic import Field

from ringside.api.bodies import Body
from ringside.classroom.roster_file import MAX_FILE_BYTES
from ringside.config.assignments import MAX_CITED_RUNS

MAX_ANSWER_CHARS = 20_000
MAX_COMMENT_CHARS = 2000

Number = Annotated[int, Field(ge=0, lt=2**53, description="a whole number, 0 or more")]


class RosterRequest(Body):
    max_bytes = 2 * MAX_FILE_BYTES

    file: str = Field(description="the file's bytes, in base64")


class LinkRequest(Body):
    student: Number
    replace: bool = False


class MergeRequest(Body):
    keep: Number
    drop: Number


class AssistantRequest(Body):
    name: str


class RevokeRequest(Body):
    id: Number


class DraftRequest(Body):
    max_bytes = 8 * MAX_ANSWER_CHARS

    task: str
    text: str = Field(
        max_length=MAX_ANSWER_CHARS, description=f"text of up to {MAX_ANSWER_CHARS:,} characters"
    )
    runs: list[str] = Field(
        default=[], max_length=MAX_CITED_RUNS, description=f"up to {MAX_CITED_RUNS} runs' ids"
    )
    version: Number


class HandInRequest(Body):
    versions: dict[str, Number] = Field(default={}, description="each draft's version, by task")


class MarkRequest(Body):
    student: Number
    assignment: str
    task: str
    points: float | None = Field(
        ge=0, allow_inf_nan=False, description="0 or more, or null to take the mark back"
    )
    comment: str = Field(
        default="",
        max_length=MAX_COMMENT_CHARS,
        description=f"up to {MAX_COMMENT_CHARS:,} characters",
    )
    # The `seen` of the submission that the marker has in front of them.
    seen: str
