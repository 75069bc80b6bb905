"""Settings, from `RINGSIDE_*` variables."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ringside import checkout
from ringside.errors import StartError, clip

PREFIX = "RINGSIDE_"
HOST_NAME = re.compile(r"[a-z0-9_]([a-z0-9_-]{0,62})(\.[a-z0-9_][a-z0-9_-]{0,62})*")
PATH_SEGMENT = re.compile(r"[A-Za-z0-9_~-][A-Za-z0-9._~-]*")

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


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    host: Annotated[str, AfterValidator(_host)] = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    base_path: str = ""
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    runner: Literal["auto", "podman", "docker"] = "auto"
    max_queued: int = Field(default=100, ge=1, le=10_000)
    deadline_grace_s: float = Field(default=30, ge=1, le=3600)
    keepalive_s: float = Field(default=15, ge=0.1, le=3600)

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
        raise StartError(f'{name} is "{clip(str(fault["input"]))}", but {reason}.') from None
