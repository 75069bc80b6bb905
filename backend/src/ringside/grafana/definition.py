"""The LGTM container, from the Compose fragment that compose.yml extends."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from ringside import checkout
from ringside.errors import StartError, first_fault
from ringside.runner.engine.hardening import INSTALLATION_LABEL

FRAGMENT = checkout.ROOT / "deploy" / "grafana" / "lgtm.json"

LOOPBACK = "127.0.0.1"
GRAFANA_PORT = 3000
OTLP_PORT = 4318
# Time for the stores to write out what they hold.
STOP_TIMEOUT_S = 10


class HealthCheck(BaseModel):
    test: list[str]


class Definition(BaseModel):
    """The container's image and options, as the Compose fragment gives them."""

    # A key that only Compose obeyed would let the two ways of starting it drift apart.
    model_config = ConfigDict(extra="forbid")

    image: str
    command: list[str]
    environment: dict[str, str]
    volumes: list[str]
    cap_drop: list[str]
    cap_add: list[str]
    security_opt: list[str]
    healthcheck: HealthCheck

    @property
    def health_command(self) -> list[str]:
        return self.healthcheck.test[1:]


class Fragment(BaseModel):
    services: dict[str, Definition]


@dataclass(frozen=True)
class Placement:
    """What differs between installations. The password is in `secrets`, as `ps` shows arguments."""

    installation_id: str
    grafana_port: int
    otlp_port: int
    public_url: str
    retention_days: int
    secrets: Path

    @property
    def name(self) -> str:
        """Of the container, and of its volume."""
        return f"ringside-grafana-{self.installation_id}"


def load_definition() -> Definition:
    try:
        return Fragment.model_validate_json(FRAGMENT.read_bytes()).services["lgtm"]
    except OSError as error:
        raise StartError(f"--grafana needs {FRAGMENT} ({error.strerror}).") from None
    except ValidationError as error:
        raise StartError(f"--grafana cannot use {FRAGMENT} ({first_fault(error)}).") from None


def create_flags(definition: Definition, placement: Placement) -> list[str]:
    environment = definition.environment | {
        "GF_SERVER_ROOT_URL": f"{placement.public_url}/",
        "RETENTION_DAYS": str(placement.retention_days),
    }
    return [
        f"--name={placement.name}",
        f"--label={INSTALLATION_LABEL}={placement.installation_id}",
        "--pull=never",
        "--no-healthcheck",
        f"--stop-timeout={STOP_TIMEOUT_S}",
        f"--publish={LOOPBACK}:{placement.grafana_port}:{GRAFANA_PORT}",
        f"--publish={LOOPBACK}:{placement.otlp_port}:{OTLP_PORT}",
        f"--volume={placement.name}:/data",
        *(f"--volume={FRAGMENT.parent}/{mount.removeprefix('./')}" for mount in definition.volumes),
        f"--env-file={placement.secrets}",
        *(f"--env={name}={value}" for name, value in environment.items()),
        *(f"--cap-drop={name}" for name in definition.cap_drop),
        *(f"--cap-add={name}" for name in definition.cap_add),
        *(f"--security-opt={option}" for option in definition.security_opt),
    ]
