"""One container's part in a run."""

import signal
from dataclasses import dataclass

from ringside.catalogue.manifest import Container
from ringside.output.lines import LabError, Sample
from ringside.runner.base import Exit
from ringside.runs import Fact, Outcome, failure

EXIT_UNSUPPORTED_HOST = 3
EXIT_SIGNAL_BASE = 128


@dataclass
class ContainerStep:
    """The progress of one of a run's containers. `container` is None if the lab declares none."""

    container: Container | None = None
    # Its part of the whole run's progress.
    starts_at: float = 0
    share: float = 1
    starts_at_s: float = 0
    has_output: bool = False
    has_summary: bool = False
    lab_error: LabError | None = None

    def place(self, sample: Sample) -> Sample:
        """The sample, with its time and progress counted over the whole run."""
        t_s = round(self.starts_at_s + sample.t_s, 6)
        progress = min(1.0, round(self.starts_at + self.share * sample.progress, 9))
        return sample.model_copy(update={"t_s": t_s, "progress": progress})

    def name_facts(self, facts: dict[str, Fact], earlier: dict[str, Fact]) -> dict[str, Fact]:
        """A fact that an earlier container gave another value is kept beside that one."""
        return {
            key if earlier.get(key, value) == value else fact_name(key, self.container): value
            for key, value in facts.items()
        }

    def failure(self, ending: Exit, memory_mib: int, last_fault: str | None) -> Outcome | None:
        outcome = self._exit_failure(ending, memory_mib)
        if outcome is None and not self.has_summary:
            detail = f" ({last_fault})" if last_fault else ""
            message = f"The lab ended without a valid summary{detail}."
            outcome = failure("lab_failed", "bad_output", message)
        if outcome and outcome.error and self.container:
            outcome.error.message += f' This was in the container "{self.container.name}".'
        return outcome

    def _exit_failure(self, ending: Exit, memory_mib: int) -> Outcome | None:
        # First, since the kernel may have killed only a child, which the lab then complains about.
        if ending.out_of_memory:
            message = f"The lab ran out of its {memory_mib} MiB of memory. Try smaller values."
            return failure("lab_failed", "out_of_memory", message)
        if self.lab_error:
            return failure(self.lab_error.kind, "reported", self.lab_error.message)
        if ending.code == EXIT_UNSUPPORTED_HOST:
            message = "This host cannot run the lab. Run `ringside doctor` to see why."
            return failure("unsupported_host", "exit_code", message)
        if ending.code - EXIT_SIGNAL_BASE in set(signal.Signals):
            name = signal.Signals(ending.code - EXIT_SIGNAL_BASE).name
            return failure("lab_failed", "signal", f"The lab was killed by {name}.")
        if ending.code != 0:
            return failure("lab_failed", "exit_code", f"The lab exited with code {ending.code}.")
        return None


def fact_name(key: str, container: Container | None) -> str:
    return f"{key} ({container.name})" if container else key


def container_fact(container: Container, sysctls: dict[str, str]) -> dict[str, Fact]:
    chosen = {"seccomp": container.seccomp, **sysctls}
    text = ", ".join(f"{name}={value}" for name, value in chosen.items())
    return {fact_name("container", container): text}
