"""An instance of Ringside under test: its environment, its engine, and its commands."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path
from typing import Self

from rig.waiting import TIMEOUT_S
from ringside.config.settings import PREFIX, Settings
from ringside.installation import Installation
from ringside.runner.engine.client import Engine
from ringside.runner.engine.hardening import INSTALLATION_LABEL


@dataclasses.dataclass(frozen=True)
class Instance:
    """`launcher` goes before each command, and `module` is the program that Python runs."""

    engine: Engine | None
    environment: dict[str, str]
    launcher: tuple[str, ...] = ()
    module: str = "ringside"

    @property
    def kind(self) -> str:
        return self.engine.kind

    def with_settings(self, **settings: object) -> Self:
        """A setting of None is not given."""
        given = {PREFIX + k.upper(): v for k, v in settings.items() if v is not None}
        return self.with_environment(**given)

    def with_environment(self, **variables: object) -> Self:
        added = {name: str(value) for name, value in variables.items()}
        return dataclasses.replace(self, environment=self.environment | added)

    def with_launcher(self, *launcher: str) -> Self:
        return dataclasses.replace(self, launcher=launcher)

    @property
    def settings(self) -> Settings:
        ours = {k: v for k, v in self.environment.items() if k.startswith(PREFIX)}
        return Settings(**{name.removeprefix(PREFIX).lower(): v for name, v in ours.items()})

    @property
    def installation(self) -> Installation:
        return Installation(Path(self.environment["RINGSIDE_DATA_DIR"]).resolve())

    def spawn(self, *arguments: str, **streams) -> subprocess.Popen:
        """Starts `ringside ARGUMENTS` as the leader of a process group, as a shell would."""
        return subprocess.Popen(
            [*self.launcher, sys.executable, "-m", self.module, *arguments],
            env=self.environment,
            cwd="/",
            text=True,
            process_group=0,
            stdin=subprocess.DEVNULL,
            **({"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams),
        )

    def ringside(self, *arguments: str) -> subprocess.CompletedProcess:
        with self.spawn(*arguments) as process:
            try:
                stdout, stderr = process.communicate(timeout=2 * TIMEOUT_S)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def ask_engine(self, *arguments: str) -> str:
        result = subprocess.run(
            [self.engine.program, *arguments],
            env={**os.environ, **self.engine.environment},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    def containers(self, *, running: bool = False) -> list[str]:
        """This installation's, by id."""
        label = f"--filter=label={INSTALLATION_LABEL}={self.installation.id}"
        return self.ask_engine("ps", "--quiet", label, *([] if running else ["--all"])).split()

    def kill_containers(self) -> None:
        self.ask_engine("kill", *self.containers())

    def image_ids(self) -> str:
        return self.ask_engine("images", "--no-trunc")
