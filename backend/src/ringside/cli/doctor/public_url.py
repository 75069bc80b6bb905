"""What `ringside doctor` asks through the public URL: whether events arrive as they are sent."""

import asyncio
import ssl
import time

import httpx
from httpx_sse import EventSource
from pydantic import ValidationError

from ringside.api.refusals import RefusalBody
from ringside.api.routers import API_PATH
from ringside.api.stream_check import HOLD_S, PATH, Arrival
from ringside.cli.doctor.finding import Finding

TIMEOUT_S = 45
MAX_REFUSAL_BYTES = 4096

UNBUFFER = (
    "turn its buffering and compression off for text/event-stream (in nginx, "
    "`proxy_buffering off;`), as the files in deploy/proxy do. Until then, pages poll"
)


async def check_public_url(url: str) -> list[Finding]:
    try:
        async with (
            asyncio.timeout(TIMEOUT_S),
            httpx.AsyncClient(
                timeout=None, trust_env=False, verify=ssl.create_default_context()
            ) as client,
        ):
            return await _listen(client, url)
    except TimeoutError:
        fix = (
            "check that this machine can reach it, and that no proxy on the way holds answers back"
        )
        return [Finding("FAIL", f"{url} sent no event in {TIMEOUT_S} s: {fix}.")]
    except httpx.HTTPError as error:
        reason = str(error) or type(error).__name__
        fix = "start the proxy, or correct RINGSIDE_PUBLIC_URL"
        if "CERTIFICATE_VERIFY_FAILED" in reason:
            fix = "give the proxy a valid certificate, or name its authority in SSL_CERT_FILE"
        return [Finding("FAIL", f"{url} does not answer ({reason}): {fix}.")]


async def _listen(client: httpx.AsyncClient, url: str) -> list[Finding]:
    began = time.monotonic()
    # httpx also accepts gzip, as a browser does. A proxy that compresses often buffers to do so.
    accept = {"Accept": "text/event-stream"}
    async with client.stream("GET", url + API_PATH + PATH, headers=accept) as response:
        is_stream = response.headers.get("content-type", "").startswith("text/event-stream")
        if response.status_code != 200 or not is_stream:
            return [Finding("FAIL", f"{url} {await _why_no_stream(response)}")]
        events = EventSource(response).aiter_sse()
        first = await anext(events, None)
        first_at = time.monotonic()
        buffered = False
        # Late alone may be a slow name server. Late and together with the last is a buffer.
        if first_at - began >= HOLD_S:
            await anext(events, None)
            buffered = time.monotonic() - first_at < HOLD_S / 2
    try:
        arrival = Arrival.model_validate_json(first.data if first else "")
    except ValidationError:
        return [Finding("FAIL", f"{url} does not lead to Ringside: correct RINGSIDE_PUBLIC_URL.")]
    if buffered:
        findings = [Finding("FAIL", f"A proxy at {url} holds events back: {UNBUFFER}.")]
    else:
        findings = [Finding("ok", f"events pass through {url} as they are sent")]
    if arrival.forwarded and not arrival.trusted:
        text = (
            f"The proxy at {arrival.peer} is not trusted, so all its visitors count as one: "
            "add that address to RINGSIDE_TRUSTED_PROXIES."
        )
        findings.append(Finding("warn", text))
    # Ringside speaks no TLS, so behind https there is a proxy, trusted or not.
    elif not arrival.forwarded and (arrival.trusted or url.startswith("https:")):
        text = (
            "The proxy sends no X-Forwarded-For, so all its visitors count as one: in nginx, add "
            "`proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;`."
        )
        findings.append(Finding("warn", text))
    return findings


async def _why_no_stream(response: httpx.Response) -> str:
    status = response.status_code
    body = await anext(response.aiter_bytes(MAX_REFUSAL_BYTES), b"")
    try:
        return f"answers {status}: {RefusalBody.model_validate_json(body).error.message}"
    except ValidationError:
        pass
    if status in (502, 503, 504):
        fix = "start Ringside, or correct its address in the proxy"
    elif status in (401, 403) or response.is_redirect:
        fix = (
            "set RINGSIDE_PUBLIC_URL to the final address, "
            f"and let {API_PATH}{PATH} through the proxy without sign-in"
        )
    else:
        fix = "correct RINGSIDE_PUBLIC_URL, and let the proxy keep the sub-path"
    return f"answers {status}, with no event stream: {fix}."
