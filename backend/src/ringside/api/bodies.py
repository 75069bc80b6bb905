"""Request bodies. They are bounded in size and time before they are parsed."""

import asyncio
from typing import Annotated, Any

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect

from ringside.errors import Refusal, clip

MAX_BODY_BYTES = 16 * 1024
BODY_TIMEOUT_S = 10
EXPECTED = {"string_type": "a string", "bool_type": "true or false", "dict_type": "an object"}


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    @classmethod
    def openapi(cls) -> dict[str, Any]:
        content = {"application/json": {"schema": cls.model_json_schema()}}
        return {"requestBody": {"required": True, "content": content}}


class RunRequest(Body):
    lab: str
    params: dict[str, Any] = {}
    fresh: bool = False
    priority: bool = False


class CancelRequest(Body):
    """Only the instructor may leave the token out."""

    cancel_token: str | None = None


class JoinRequest(Body):
    code: str
    name: str


class QuestionRequest(Body):
    question: str = Field(
        pattern=r"^[a-z0-9][a-z0-9-]{0,63}$",
        description="up to 64 small letters, digits and hyphens",
    )


class PredictionRequest(QuestionRequest):
    choice: int = Field(ge=0, le=15, description="a whole number from 0 to 15")


class PauseRequest(Body):
    paused: bool


class RemovalRequest(Body):
    ids: list[Annotated[int, Field(ge=0, lt=2**53)]] = Field(
        max_length=1000, description="a list of up to 1000 students' ids"
    )


async def read_body[T: Body](request: Request, shape: type[T]) -> T:
    # A page on another site can send text or a form unasked, but not this type.
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json":
        raise Refusal(415, "wrong_content_type", "Send the body as application/json.")
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            raw = await _receive(request)
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "body_incomplete", "The body did not arrive in time.") from None
    return parse_body(raw, shape)


async def _receive(request: Request) -> bytes:
    # Counted as it arrives, since a chunked body declares no length.
    raw = b""
    async for chunk in request.stream():
        raw += chunk
        if len(raw) > MAX_BODY_BYTES:
            message = f"The body is larger than {MAX_BODY_BYTES // 1024} KiB."
            raise Refusal(413, "body_too_large", message)
    return raw


def parse_body[T: Body](raw: bytes, shape: type[T]) -> T:
    try:
        return shape.model_validate_json(raw)
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        detail = fault["msg"].removeprefix("Invalid JSON: ")
        if "recursion limit" in detail:
            raise Refusal(400, "body_too_deep", "The body is nested too deeply.")
        raise Refusal(400, "invalid_json", f"The body is not valid JSON: {detail}.")
    if not fault["loc"]:
        raise Refusal(422, "wrong_type", "The body must be a JSON object.")
    field = clip(str(fault["loc"][0]))
    if fault["type"] == "missing":
        raise Refusal(422, "missing_field", f"The body needs {field}.", field=field)
    if fault["type"] == "extra_forbidden":
        message = f'The body has no field "{field}". It takes {", ".join(shape.model_fields)}.'
        raise Refusal(422, "unknown_field", message, field=field)
    expected = shape.model_fields[field].description or EXPECTED.get(fault["type"], "another type")
    code = "wrong_type" if fault["type"].endswith("_type") else "out_of_range"
    raise Refusal(422, code, f"{field} must be {expected}.", field=field)
