"""The documented routes as one application. Run as a module, it prints their OpenAPI."""

import json
from typing import Any

from fastapi import FastAPI

from ringside import checkout
from ringside.api import (
    class_routes,
    coursework_routes,
    event_routes,
    exercise_routes,
    instructor_routes,
    marking_routes,
    reader_routes,
    roster_routes,
    routes,
)
from ringside.api.routers import API_PATH


class Api(FastAPI):
    """FastAPI, with the OpenAPI document in its released form."""

    def openapi(self) -> dict[str, Any]:
        """Each request's schema stands in its route too, where released clients read it."""
        document = super().openapi()
        for path in document["paths"].values():
            if body := path.get("post", {}).get("requestBody"):
                schema = body["content"]["application/json"]["schema"]
                schema |= document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        return document


def documented_api() -> FastAPI:
    api = Api(
        title="Ringside",
        version=checkout.version(),
        openapi_url=f"{API_PATH}/openapi.json",
        # FastAPI's documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    modules = [routes, reader_routes, event_routes, exercise_routes, class_routes]
    for module in [*modules, coursework_routes, instructor_routes, marking_routes, roster_routes]:
        api.include_router(module.router)
    return api


if __name__ == "__main__":
    print(json.dumps(documented_api().openapi()))
