"""Checks one setting's value, and gives it its usual form. Each error is a clause about "it"."""

import ipaddress
import re
from urllib.parse import SplitResult, urlsplit

from ringside.errors import clip

HOST_NAME = re.compile(r"[a-z0-9_]([a-z0-9_-]{0,62})(\.[a-z0-9_][a-z0-9_-]{0,62})*")
PATH_SEGMENT = re.compile(r"[A-Za-z0-9_~-][A-Za-z0-9._~-]*")
URL_CHARACTERS = re.compile(r"[A-Za-z0-9._~:/@!$&'()*+,;=%\[\]-]+")
DEFAULT_PORTS = {"http": 80, "https": 443}
HEADER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
# A proxy passes these on as the browser sent them, or fills them with something other than a user.
NOT_USER_HEADERS = {"authorization", "cookie", "host", "origin", "user-agent", "x-forwarded-for"}
MAX_CLASS_CODE_CHARS = 100
IMAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:/@-]*")
NAMESPACE = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
LABEL_PART = r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
NODE_LABEL = re.compile(rf"([a-z0-9]([a-z0-9.-]{{0,251}}[a-z0-9])?/)?{LABEL_PART}={LABEL_PART}")


def is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def host_name(value: str) -> str:
    host = value.strip().lower()
    if not is_ip_address(host) and not HOST_NAME.fullmatch(host):
        raise ValueError("it should be a host name or an address, with no scheme or port")
    return host


def _split_url(value: str, example: str) -> SplitResult:
    """The error never quotes the value, which may hold a password."""
    wrong = ValueError(f"it should be an http or https URL with no query, such as {example}")
    try:
        url = urlsplit(value.strip())
        port = url.port
        host_name(url.hostname or "")
    except ValueError:
        raise wrong from None
    if url.scheme not in DEFAULT_PORTS or port == 0 or not URL_CHARACTERS.fullmatch(value.strip()):
        raise wrong
    return url._replace(path=url.path.rstrip("/"))


def otlp_endpoint(value: str) -> str:
    url = _split_url(value, "http://127.0.0.1:4318")
    if "@" in url.path:
        raise ValueError("it should have %2F for each slash in a user name or password")
    if url.path.endswith(("/v1/metrics", "/v1/traces", "/v1/logs")):
        raise ValueError("it should stop before /v1, which Ringside adds for each signal")
    return url.geturl()


def _readers_url(value: str, example: str) -> str:
    url = _split_url(value, example)
    if "@" in value:
        raise ValueError("it should hold no user name or password, since every reader sees it")
    return url.geturl()


def grafana_url(value: str) -> str:
    return _readers_url(value, "https://example.org/grafana")


def public_url(value: str) -> str:
    example = "https://example.org/ringside"
    url = urlsplit(_readers_url(value, example))
    try:
        return url._replace(path=base_path(url.path)).geturl()
    except ValueError:
        raise ValueError(f"it should end in a plain path or none, such as {example}") from None


def base_path(value: str) -> str:
    segments = [segment for segment in value.split("/") if segment]
    if not all(PATH_SEGMENT.fullmatch(segment) for segment in segments):
        raise ValueError("it should be a plain path, such as /ringside")
    return "".join(f"/{segment}" for segment in segments)


def origin(value: str) -> str:
    """As a browser writes it in `Origin`: in lower case, and without a default port."""
    wrong = ValueError(
        "each origin should be a scheme, a host and maybe a port, such as https://example.org, "
        "with no path or wildcard"
    )
    try:
        url = _split_url(value, "")
    except ValueError:
        raise wrong from None
    if url.path or "@" in url.netloc:
        raise wrong
    host = str(url.hostname)
    if ":" in host:
        host = f"[{ipaddress.ip_address(host)}]"
    port = "" if url.port in (None, DEFAULT_PORTS[url.scheme]) else f":{url.port}"
    return f"{url.scheme}://{host}{port}"


def listed(value: object) -> tuple[str, ...]:
    """A variable separates items with commas, and the file may also have a list."""
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError('it should be a list of texts, such as ["one", "two"]')
    return tuple(item.strip() for item in items if item.strip())


def proxy_network(value: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    try:
        given = ipaddress.ip_interface(value)
    except ValueError:
        raise ValueError(
            "each proxy should be an address such as 127.0.0.1 or a network such as 10.0.0.0/24, "
            "with no name or port, and with commas between them"
        ) from None
    if given.network.prefixlen == 0:
        raise ValueError("it should name only your proxies: /0 lets anybody pose as anybody")
    if given.ip != given.network.network_address:
        raise ValueError(
            f"{clip(value, 60)} should be either the address {given.ip} "
            f"or the network {given.network}"
        )
    return given.network


def class_code(value: str) -> str:
    code = value.strip()
    if not code:
        raise ValueError("it should not be blank: choose a code, or remove it to let anybody in")
    if len(code) > MAX_CLASS_CODE_CHARS or not code.isprintable():
        raise ValueError(
            f"it should be one line of at most {MAX_CLASS_CODE_CHARS} characters "
            "that students can type"
        )
    return code


def user_header(value: str) -> str:
    name = value.strip()
    if not HEADER_NAME.fullmatch(name) or name.lower() in NOT_USER_HEADERS:
        raise ValueError(
            "it should be the name of the header in which your proxy puts the user, "
            "such as X-Remote-User"
        )
    return name


def _matching(pattern: re.Pattern[str], value: str, what: str) -> str:
    if not pattern.fullmatch(value.strip()):
        raise ValueError(f"it should be {what}")
    return value.strip()


def image(value: str) -> str:
    url = "://" in value
    what = "the name of an image, such as registry.example.edu/ringside-lab:1"
    return _matching(IMAGE, "" if url else value, what)


def namespace(value: str) -> str:
    return _matching(NAMESPACE, value, "lower-case letters, digits and hyphens, such as my-labs")


def node_label(value: str) -> str:
    return _matching(NODE_LABEL, value, "one label and its value, such as ringside=labs")
