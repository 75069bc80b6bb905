"""The one shape that every refusal has."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from ringside.api.bodies import body_refusal
from ringside.errors import Refusal
from ringside.storage.faults import DatabaseError, StoreError

STORE_RETRY_AFTER_S = 30


class Reason(BaseModel):
    code: str
    message: str
    field: str | None
    # Only where one of the caller's own runs is in the way.
    run_id: str | None = None


class RefusalBody(BaseModel):
    error: Reason


def refusal_response(refusal: Refusal) -> JSONResponse:
    reason = Reason(code=refusal.code, message=refusal.message, field=refusal.field)
    if refusal.run_id:
        reason.run_id = refusal.run_id
    response = JSONResponse(
        RefusalBody(error=reason).model_dump(exclude_unset=True), refusal.status
    )
    if refusal.retry_after_s is not None:
        response.headers["Retry-After"] = str(refusal.retry_after_s)
    if refusal.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def handle_refusals(api: FastAPI) -> None:
    @api.exception_handler(Refusal)
    async def refused(_: Request, refusal: Refusal) -> JSONResponse:
        return refusal_response(refusal)

    @api.exception_handler(RequestValidationError)
    async def bad_body(request: Request, error: RequestValidationError) -> JSONResponse:
        return refusal_response(body_refusal(request.scope, error.errors()[0]))

    @api.exception_handler(StoreError)
    @api.exception_handler(DatabaseError)
    async def cannot_store(request: Request, error: StoreError | DatabaseError) -> JSONResponse:
        message = str(request.app.state.service.store.explain(error))
        return refusal_response(Refusal(503, "storage", message, retry_after_s=STORE_RETRY_AFTER_S))

    @api.exception_handler(HTTPException)
    async def not_routed(_: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == 405:
            refusal = Refusal(405, "wrong_method", "This route does not take that method.")
        else:
            refusal = Refusal(error.status_code, "unknown_route", "The API has no such route.")
        response = refusal_response(refusal)
        response.headers.update(error.headers or {})
        return response

    @api.exception_handler(Exception)
    async def crashed(_: Request, __: Exception) -> JSONResponse:
        message = "Ringside failed on this request. Its log has the details."
        return refusal_response(Refusal(500, "internal", message))
