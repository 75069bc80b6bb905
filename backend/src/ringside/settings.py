"""Settings, from `RINGSIDE_*` variables."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, Field, IPvAnyNetwork, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ringside import checkout
from ringside.course.model import Course
from ringside.errors import StartError, clip

PREFIX = "RINGSIDE_"
HOST_NAME = re.compile(r"[a-z0-9_]([a-z0-9_-]{0,62})(\.[a-z0-9_][a-z0-9_-]{0,62})*")
PATH_SEGMENT = re.compile(r"[A-Za-z0-9_~-][A-Za-z0-9._~-]*")
URL_CHARACTERS = re.compile(r"[A-Za-z0-9._~:/@!$&'()*+,;=%\[\]-]+")
DEFAULT_PORTS = {"http": 80, "https": 443}

Folder = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)).resolve())]


def is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _xdg_folder(variable: str, default: str) -> Path:
    # The XDG specification says to ignore a relative path.
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "ringside"


def _host(value: str) -> str:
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
        _host(url.hostname or "")
    except ValueError:
        raise wrong from None
    if url.scheme not in DEFAULT_PORTS or port == 0 or not URL_CHARACTERS.fullmatch(value.strip()):
        raise wrong
    return url._replace(path=url.path.rstrip("/"))


def _otlp_endpoint(value: str) -> str:
    url = _split_url(value, "http://127.0.0.1:4318")
    if "@" in url.path:
        raise ValueError("it should have %2F for each slash in a user name or password")
    if url.path.endswith(("/v1/metrics", "/v1/traces", "/v1/logs")):
        raise ValueError("it should stop before /v1, which Ringside adds for each signal")
    return url.geturl()


def _grafana_url(value: str) -> str:
    url = _split_url(value, "https://example.org/grafana")
    if "@" in value:
        raise ValueError("it should hold no user name or password, since every reader sees it")
    return url.geturl()


def _origin(value: str) -> str:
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


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    host: Annotated[str, AfterValidator(_host)] = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    base_path: str = ""
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()
    runner: Literal["auto", "podman", "docker"] = "auto"
    engine_socket: Path | None = None
    allow_host_network: bool = False
    max_queued: int = Field(default=100, ge=1, le=10_000)
    deadline_grace_s: float = Field(default=30, ge=1, le=3600)
    keepalive_s: float = Field(default=15, ge=0.1, le=3600)

    class_code: str | None = Field(None, repr=False)
    user_header: str | None = None
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    log_format: Literal["text", "json"] = "text"
    course: Course = Course()

    # No URL ends in a slash.
    public_url: Annotated[str, AfterValidator(_grafana_url)] | None = None
    otlp_endpoint: Annotated[str, AfterValidator(_otlp_endpoint)] | None = Field(None, repr=False)
    grafana_url: Annotated[str, AfterValidator(_grafana_url)] | None = None
    grafana_retention_days: int = Field(default=7, ge=1, le=3650)

    data_dir: Folder = Field(default_factory=lambda: _xdg_folder("XDG_DATA_HOME", ".local/share"))
    cache_dir: Folder = Field(default_factory=lambda: _xdg_folder("XDG_CACHE_HOME", ".cache"))
    labs_dir: Folder = checkout.ROOT / "labs"
    site_dir: Folder = checkout.ROOT / "site" / "dist"
    toolchain_dir: Folder | None = None
    build_dir: Folder | None = None

    @field_validator("base_path")
    @classmethod
    def _normalise_base_path(cls, value: str) -> str:
        segments = [segment for segment in value.split("/") if segment]
        if not all(PATH_SEGMENT.fullmatch(segment) for segment in segments):
            raise ValueError("it should be a plain path, such as /ringside")
        return "".join(f"/{segment}" for segment in segments)

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_hosts(cls, value: object) -> object:
        if isinstance(value, str):
            return tuple(_host(name) for name in value.split(",") if name.strip())
        return value

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _split_origins(cls, value: object) -> object:
        if isinstance(value, str):
            return tuple(_origin(origin) for origin in value.split(",") if origin.strip())
        return value

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def _split_proxies(cls, value: object) -> object:
        if isinstance(value, str):
            return tuple(part.strip() for part in value.split(",") if part.strip())
        return value

    @property
    def class_mode(self) -> Literal["open", "code", "proxy"]:
        return "proxy" if self.user_header else "code" if self.class_code else "open"

    @property
    def seccomp_profile(self) -> Path:
        return self.labs_dir / "image" / "seccomp.json"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        name = PREFIX + str(fault["loc"][0]).upper()
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise StartError(f'{name} is "{_quotable(fault["input"])}", but {reason}.') from None


def _quotable(value: object) -> str:
    """Leaves out the parts of a URL that may be secret."""
    text = re.sub(r"(?s)^(\w+://)?.*@", r"\1…@", str(value))
    return clip(re.sub(r"(?s)([?#]).+", r"\1…", text))
