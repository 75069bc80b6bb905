"""Request bodies. They are bounded in size and time before they are parsed."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import pydantic_core
from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import ErrorDetails
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ringside.catalogue.exercises import MAX_SOURCE_BYTES
from ringside.errors import Refusal, clip

MAX_BODY_BYTES = 16 * 1024
BODY_TIMEOUT_S = 10
REFUSED = "ringside.refused_body"
EXPECTED = {"string_type": "a string", "bool_type": "true or false", "dict_type": "an object"}


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    max_bytes: ClassVar[int] = MAX_BODY_BYTES


class VaryRequest(Body):
    param: str
    values: list[Any]


class RunRequest(Body):
    lab: str
    params: dict[str, Any] = {}
    vary: VaryRequest | None = Field(
        default=None, description='an object such as {"param": "conns", "values": [1, 8, 64]}'
    )
    fresh: bool = False
    priority: bool = False


class SourceRequest(Body):
    # JSON may take several bytes for each of the source's.
    max_bytes = 4 * MAX_SOURCE_BYTES

    source: str
    race: bool = False


class CancelRequest(Body):
    """With no token, the request's headers say who is cancelling."""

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


class MoveRequest(Body):
    front: bool


class RemovalRequest(Body):
    ids: list[Annotated[int, Field(ge=0, lt=2**53)]] = Field(
        max_length=1000, description="a list of up to 1000 students' ids"
    )


@dataclass(frozen=True)
class BoundedBodies:
    """Middleware that hands FastAPI only JSON that is small, prompt and shallow.

    In place of any other body it hands on none, and keeps the refusal for `body_refusal`. So a
    route's dependencies, such as the instructor's check, still refuse first.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = [Request(scope, receive)] if scope.get("method") == "POST" else []

        async def receive_bounded() -> Message:
            if not unread:
                return await receive()
            try:
                return {"type": "http.request", "body": await _read_json(unread.pop())}
            except Refusal as refusal:
                scope[REFUSED] = refusal
                return {"type": "http.request"}

        await self.app(scope, receive_bounded, send)


def _model_of(scope: Scope) -> type[Body]:
    field = getattr(scope.get("route"), "body_field", None)
    return field.field_info.annotation if field else Body


async def _read_json(request: Request) -> bytes:
    # A page on another site can send text or a form unasked, but not this type.
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json":
        raise Refusal(415, "wrong_content_type", "Send the body as application/json.")
    raw, max_bytes = b"", _model_of(request.scope).max_bytes
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            # Counted as it arrives, since a chunked body declares no length.
            async for chunk in request.stream():
                if len(raw := raw + chunk) > max_bytes:
                    message = f"The body is larger than {max_bytes // 1024} KiB."
                    raise Refusal(413, "body_too_large", message)
        # FastAPI's own parser would take any depth, UTF-16 and half a surrogate pair.
        pydantic_core.from_json(raw)
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "body_incomplete", "The body did not arrive in time.") from None
    except ValueError as error:
        if "recursion limit" in str(error):
            raise Refusal(400, "body_too_deep", "The body is nested too deeply.") from None
        raise Refusal(400, "invalid_json", f"The body is not valid JSON: {error}.") from None
    return raw


def body_refusal(scope: Scope, fault: ErrorDetails) -> Refusal:
    """FastAPI's complaint about a body, in the API's words."""
    refused: Refusal | None = scope.get(REFUSED)
    if refused or len(fault["loc"]) == 1:
        return refused or Refusal(422, "wrong_type", "The body must be a JSON object.")
    field = clip(str(fault["loc"][1]))
    fields = _model_of(scope).model_fields
    is_inner = len(fault["loc"]) > 2
    if fault["type"] == "missing" and not is_inner:
        return Refusal(422, "missing_field", f"The body needs {field}.", field=field)
    if fault["type"] == "extra_forbidden" and not is_inner:
        message = f'The body has no field "{field}". It takes {", ".join(fields)}.'
        return Refusal(422, "unknown_field", message, field=field)
    expected = fields[field].description or EXPECTED.get(fault["type"], "another type")
    is_misshapen = fault["type"].endswith(("_type", "missing", "extra_forbidden"))
    code = "wrong_type" if is_misshapen else "out_of_range"
    return Refusal(422, code, f"{field} must be {expected}.", field=field)
