"""Settings, from `RINGSIDE_*` variables and the file that `RINGSIDE_CONFIG` names."""

import os
import re
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network, ip_address
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from ringside import checkout
from ringside.config import values
from ringside.config.course import Course
from ringside.config.file import ConfigFile, dotted, read_config
from ringside.config.keys import ENVIRONMENT_ONLY, fix_for, stray_key
from ringside.config.mistakes import FileMistakes, Mistake, mistakes_in
from ringside.config.values import is_ip_address as is_ip_address
from ringside.errors import StartError, clip

PREFIX = "RINGSIDE_"
type ClassMode = Literal["open", "code", "proxy", "roster"]
PATH_SETTINGS = ("data_dir", "labs_dir", "site_dir", "engine_socket")


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _each(check: Callable[[str], object]) -> BeforeValidator:
    return BeforeValidator(lambda given: tuple(map(check, values.listed(given))))


Folder = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)).resolve())]
Network = IPv4Network | IPv6Network


def _xdg_folder(variable: str, default: str) -> Path:
    # The XDG specification says to ignore a relative path.
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "ringside"


class FileSource(PydanticBaseSettingsSource):
    """The values in the file that the sources before this one name."""

    def get_field_value(self, field: FieldInfo, field_name: str) -> tuple[Any, str, bool]:
        return self().get(field_name), field_name, False

    def __call__(self) -> dict[str, Any]:
        if not self.current_state.get("config"):
            return {}
        file = read_config(_absolute(self.current_state["config"]))
        # What a failed copy leaves must not start a class with no code.
        if not file.values:
            raise StartError(f"{file.path} sets nothing. Fill it in, or unset {PREFIX}CONFIG.")
        found = dict(file.values)
        for name, value in file.values.items():
            if _why_misplaced(name, value) or (
                value == "" and name not in ("class_code", "user_header")
            ):
                del found[name]
            elif name in PATH_SETTINGS and isinstance(value, str):
                found[name] = file.path.parent / os.path.expanduser(value)
        return found


class Settings(BaseSettings):
    """Every setting, checked. docs/settings.md describes each one."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    config: Annotated[Path, AfterValidator(_absolute)] | None = None

    host: Annotated[str, AfterValidator(values.host_name)] = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    # No URL ends in a slash. A field is checked against those above it, so their order matters.
    public_url: Annotated[str, AfterValidator(values.public_url)] | None = None
    base_path: str = ""
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, _each(values.host_name)] = ()
    allowed_origins: Annotated[tuple[str, ...], NoDecode, _each(values.origin)] = ()
    runner: Literal["auto", "podman", "docker", "kubernetes"] = "auto"
    engine_socket: Path | None = None
    kubernetes_image: Annotated[str, AfterValidator(values.image)] | None = None
    kubernetes_namespace: Annotated[str, AfterValidator(values.namespace)] = "ringside-labs"
    kubernetes_node_label: Annotated[str, AfterValidator(values.node_label)] | None = None
    kubernetes_slots: int = Field(default=4, ge=1, le=1000)
    kubernetes_cpus: int = Field(default=2, ge=1, le=16)
    kubernetes_start_timeout_s: int = Field(default=120, ge=1, le=3600)
    allow_host_network: bool = False
    enable_bpf: bool = False
    reader_code: Literal["off", "owner", "class"] | None = None
    max_queued: int = Field(default=100, ge=1, le=10_000)
    deadline_grace_s: float = Field(default=30, ge=1, le=3600)
    engine_wait_s: float = Field(default=300, ge=0, le=86_400)
    keepalive_s: float = Field(default=15, ge=0.1, le=3600)

    trusted_proxies: Annotated[tuple[Network, ...], NoDecode, _each(values.proxy_network)] = ()
    class_code: Annotated[str, AfterValidator(values.class_code)] | None = Field(None, repr=False)
    user_header: Annotated[str, AfterValidator(values.user_header)] | None = None
    roster_only: bool = False
    log_format: Literal["text", "json"] = "text"
    course: Course = Course()

    otlp_endpoint: Annotated[str, AfterValidator(values.otlp_endpoint)] | None = Field(
        None, repr=False
    )
    grafana_url: Annotated[str, AfterValidator(values.grafana_url)] | None = None
    grafana_retention_days: int = Field(default=7, ge=1, le=3650)

    data_dir: Folder = Field(default_factory=lambda: _xdg_folder("XDG_DATA_HOME", ".local/share"))
    cache_dir: Folder = Field(default_factory=lambda: _xdg_folder("XDG_CACHE_HOME", ".cache"))
    labs_dir: Folder = checkout.ROOT / "labs"
    site_dir: Folder = checkout.ROOT / "site" / "dist"
    toolchain_dir: Folder | None = None
    build_dir: Folder | None = None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, FileSource(settings_cls)

    @field_validator("base_path")
    @classmethod
    def _agree_with_public_url(cls, value: str, info: ValidationInfo) -> str:
        path = values.base_path(value)
        if not (url := info.data.get("public_url")):
            return path
        public: str = urlsplit(url).path
        if value and path != public:
            raise ValueError(
                f"it should be the path of public_url, {public or '/'}. "
                "Change one of them, or set only public_url"
            )
        return public

    @field_validator("user_header")
    @classmethod
    def _be_the_one_way_in(cls, value: str | None, info: ValidationInfo) -> str | None:
        if value and info.data.get("class_code"):
            raise ValueError("it cannot go with class_code. Students get in one way, so remove one")
        if value and not info.data.get("trusted_proxies"):
            raise ValueError(
                "it needs trusted_proxies, or anybody could send that header. "
                "Set that to your proxy's address, such as 127.0.0.1"
            )
        return value

    @field_validator("roster_only")
    @classmethod
    def _admit_nobody_by_code(cls, value: bool, info: ValidationInfo) -> bool:
        if value and info.data.get("class_code"):
            raise ValueError("it cannot go with class_code, which admits anyone. Remove one")
        return value

    @property
    def class_mode(self) -> ClassMode:
        if self.user_header:
            return "proxy"
        return "code" if self.class_code else "roster" if self.roster_only else "open"

    @property
    def is_private(self) -> bool:
        """Nothing says that anyone else is let in. A proxy's visitors may come from loopback."""
        return not (self.public_url or self.trusted_proxies)

    @property
    def is_own_machine(self) -> bool:
        """It listens on loopback, and nothing says that it is hosted for others."""
        is_address = is_ip_address(self.host)
        loopback = ip_address(self.host).is_loopback if is_address else self.host == "localhost"
        return loopback and self.is_private and self.class_mode == "open" and not self.allowed_hosts

    @property
    def code_from(self) -> Literal["off", "owner", "class"]:
        return self.reader_code or ("owner" if self.is_own_machine else "off")

    @property
    def site_url(self) -> str:
        """For a link that a command prints, whether or not a backend is running."""
        return self.public_url or f"http://localhost:{self.port}{self.base_path}"

    @property
    def seccomp_profile(self) -> Path:
        return self.labs_dir / "image" / "seccomp.json"


def _why_misplaced(name: str, value: object) -> str | None:
    fields = Settings.model_fields
    if name not in fields or name in ENVIRONMENT_ONLY:
        return stray_key((name,), fields)
    # Pydantic would read true as 1.
    is_number = fields[name].annotation in (int, float)
    return "it should be a number." if is_number and isinstance(value, bool) else None


def misplaced_in(file: ConfigFile) -> list[Mistake]:
    """The keys at the top of the file that `FileSource` leaves out."""
    found = ((name, _why_misplaced(name, value)) for name, value in file.values.items())
    return [Mistake((name,), why) for name, why in found if why]


def load_settings() -> Settings:
    given = {name.upper(): value for name, value in os.environ.items() if value}
    file = read_config(_absolute(path)) if (path := given.get(f"{PREFIX}CONFIG")) else None
    mistakes = misplaced_in(file) if file else []
    try:
        settings = Settings()
    except SettingsError:
        raise StartError(f"Unset {PREFIX}COURSE: a course goes in {PREFIX}CONFIG's file.") from None
    except ValidationError as error:
        for fault in error.errors():
            if file is None or PREFIX + str(fault["loc"][0]).upper() in given:
                raise _blame_variable(fault) from None
        mistakes += mistakes_in(error.errors(), Settings.model_fields)
    if mistakes:
        raise FileMistakes(file, mistakes)
    if settings.runner == "kubernetes" and not settings.kubernetes_image:
        raise StartError(
            f"The runner is kubernetes, so set {PREFIX}KUBERNETES_IMAGE to the lab's image in a "
            "registry that the nodes can reach."
        )
    return settings


def _blame_variable(fault: ErrorDetails) -> StartError:
    where = fault["loc"]
    variable, fix = PREFIX + str(where[0]).upper(), fix_for(fault, Settings.model_fields)
    if where[0] == "course":
        return StartError(f"{variable}: {dotted(where)}: {fix}")
    value = "set" if where[0] == "class_code" else f'"{_quotable(fault["input"])}"'
    return StartError(f"{variable} is {value}, but {fix}")


def _quotable(value: object) -> str:
    """Leaves out the parts of a URL that may be secret."""
    text = re.sub(r"(?s)^(\w+://)?.*@", r"\1…@", str(value))
    return clip(re.sub(r"(?s)([?#]).+", r"\1…", text))
