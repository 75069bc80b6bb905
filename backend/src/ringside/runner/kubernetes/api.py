"""Every request that Ringside makes of an API server, with the client library's errors translated.

Readers see these errors, so none names the server's address.
"""

import asyncio
import json
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

import aiohttp
from kubernetes_asyncio import client, config

from ringside.errors import clip
from ringside.runner.base import RunnerFault
from ringside.runs import JsonObject

REQUEST_TIMEOUT_S = 10
# Long enough for an API server to restart, and shorter than a run's grace.
OUTAGE_TIMEOUT_S = 20
RETRY_PAUSE_S = 0.5
MAX_MESSAGE_CHARS = 400


class Unreachable(RunnerFault):
    """The API server did not answer. The same request may work later."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"The Kubernetes API server is not answering ({why}): check the cluster, and the "
            "network between it and Ringside."
        )


class Refused(RunnerFault):
    """The API server answered with an error that a retry will not mend."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"Kubernetes refused a request ({message}). Run `ringside doctor`.")
        self.status = status


def quoted(message: str) -> str:
    """The cluster's own words, for the inside of a sentence."""
    return clip(" ".join(message.split()).rstrip("."), MAX_MESSAGE_CHARS)


class RetryWindow:
    """Paces the retries of one activity, and ends them once an outage has lasted too long."""

    def __init__(self) -> None:
        self._since_s: float | None = None

    def reset(self) -> None:
        self._since_s = None

    async def wait_or_raise(self, outage: Unreachable) -> None:
        self._since_s = self._since_s or time.monotonic()
        if time.monotonic() - self._since_s > OUTAGE_TIMEOUT_S:
            raise outage
        await asyncio.sleep(RETRY_PAUSE_S)


class Api:
    """One namespace of a cluster. Objects are plain JSON both ways."""

    def __init__(self, session: client.ApiClient, namespace: str) -> None:
        self.namespace = namespace
        self._session: Any = session
        self._core: Any = client.CoreV1Api(session)
        self._batch: Any = client.BatchV1Api(session)

    async def version(self) -> str:
        found = await _json(client.VersionApi(self._session).get_code(**_raw()))
        return str(found["gitVersion"]).removeprefix("v")

    async def create_job(self, job: JsonObject) -> None:
        create = self._batch.create_namespaced_job
        await _json(create(self.namespace, job, field_validation="Strict", **_raw()))

    async def delete_jobs(self, selector: str) -> None:
        """Their pods go afterwards. By default a Job's would stay."""
        options = {"label_selector": selector, "propagation_policy": "Background", **_raw()}
        await _json(self._batch.delete_collection_namespaced_job(self.namespace, **options))

    async def pods(self, selector: str) -> tuple[list[JsonObject], str]:
        """The pods, and the version from which a watch sees every later change."""
        listing = self._core.list_namespaced_pod(self.namespace, label_selector=selector, **_raw())
        found = await _json(listing)
        return found["items"], found["metadata"]["resourceVersion"]

    async def pod_changes(
        self, selector: str, version: str, for_s: int
    ) -> AsyncGenerator[JsonObject]:
        """Each pod as it changes, a deleted one as it last stood."""
        options = {"label_selector": selector, "resource_version": version, "watch": True}
        options |= {"timeout_seconds": for_s, **_raw(for_s + REQUEST_TIMEOUT_S)}
        async with _answer(self._core.list_namespaced_pod(self.namespace, **options)) as response:
            async for line in response.content:
                change = json.loads(line)
                if change["type"] == "ERROR":
                    raise Unreachable(quoted(change["object"].get("message", "a watch failed")))
                yield change["object"]

    async def log(self, pod: str, *, follow: bool) -> AsyncGenerator[bytes]:
        """From its first byte. A silence counts as an outage: a dead connection looks the same."""
        options = {"container": "lab", "follow": follow, **_raw()}
        request = self._core.read_namespaced_pod_log(pod, self.namespace, **options)
        async with _answer(request) as response:
            async for chunk in response.content.iter_any():
                yield chunk

    async def last_warning(self, name: str) -> str | None:
        """The latest warning event about a Job or a pod."""
        about = f"involvedObject.name={name},type=Warning"
        listing = self._core.list_namespaced_event(self.namespace, field_selector=about, **_raw())
        events = (await _json(listing))["items"]
        events.sort(key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "")
        return quoted(events[-1].get("message", "")) if events else None

    async def namespace_labels(self) -> dict[str, str]:
        found = await _json(self._core.read_namespace(self.namespace, **_raw()))
        return dict(found["metadata"].get("labels", {}))

    async def network_policies(self) -> list[JsonObject]:
        networking: Any = client.NetworkingV1Api(self._session)
        listing = networking.list_namespaced_network_policy(self.namespace, **_raw())
        return list((await _json(listing))["items"])

    async def quotas(self) -> list[JsonObject]:
        listing = self._core.list_namespaced_resource_quota(self.namespace, **_raw())
        return list((await _json(listing))["items"])

    async def may(self, attributes: dict[str, str]) -> bool:
        review = {"spec": {"resourceAttributes": {"namespace": self.namespace, **attributes}}}
        authorization: Any = client.AuthorizationV1Api(self._session)
        found = await _json(authorization.create_self_subject_access_review(review, **_raw()))
        return bool(found["status"]["allowed"])


@asynccontextmanager
async def connect(namespace: str) -> AsyncIterator[Api]:
    """Reads the credentials each time, as they may have been renewed."""
    settings = client.Configuration()
    # Python alone insists on extensions that the certificates of older clusters lack.
    settings.disable_strict_ssl_verification = True
    try:
        await _load_credentials(settings)
        session = client.ApiClient(settings)
    except Exception as error:  # The library lets through whatever a malformed file causes.
        raise RunnerFault(
            f"Ringside has no usable credentials for a cluster ({_blame(error)}): "
            "point KUBECONFIG at a valid kubeconfig, or run Ringside in a pod."
        ) from None
    async with session:
        yield Api(session, namespace)


async def _load_credentials(settings: client.Configuration) -> None:
    named = os.environ.get("KUBECONFIG")
    if not named and "KUBERNETES_SERVICE_HOST" in os.environ:
        config.load_incluster_config(settings)
        return
    files = named or str(Path.home() / ".kube/config")
    if not any(os.path.exists(path) for path in files.split(os.pathsep)):  # noqa: ASYNC240
        raise config.ConfigException("there is no kubeconfig")
    await config.load_kube_config(files, client_configuration=settings, persist_config=False)


def _blame(error: Exception) -> str:
    """A parser's message may quote the file, and so a token."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    plain = isinstance(error, config.ConfigException) and ":" not in str(error)
    return quoted(str(error)) if plain else "the kubeconfig is malformed or incomplete"


def _raw(silence_s: float = REQUEST_TIMEOUT_S) -> dict[str, Any]:
    return {"_preload_content": False, "_request_timeout": (REQUEST_TIMEOUT_S, silence_s)}


async def _json(request: Awaitable[Any]) -> JsonObject:
    async with _answer(request) as response:
        found: JsonObject = json.loads(await response.read())
        return found


@asynccontextmanager
async def _answer(request: Awaitable[Any]) -> AsyncIterator[aiohttp.ClientResponse]:
    try:
        async with await request as response:
            if not response.ok:
                raise _refusal(response.status, await response.read())
            yield response
    except aiohttp.ClientSSLError:
        raise RunnerFault(
            "The Kubernetes API server's certificate was not accepted: check the kubeconfig's "
            "server and certificate authority."
        ) from None
    except TimeoutError:
        raise Unreachable("it timed out") from None
    except aiohttp.ClientConnectorError:
        raise Unreachable("no connection could be made") from None
    except aiohttp.ClientError:
        raise Unreachable("the connection broke") from None
    except json.JSONDecodeError:
        raise Unreachable("its answer was not JSON") from None


def _refusal(status: int, body: bytes) -> RunnerFault:
    if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return Unreachable(f"it gave status {status}")
    try:
        return Refused(status, quoted(json.loads(body)["message"]))
    except (ValueError, LookupError, TypeError):
        return Refused(status, f"status {status}")
