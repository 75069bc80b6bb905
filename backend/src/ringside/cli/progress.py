"""A run's progress on stderr: a bar in a terminal, and a few plain lines anywhere else."""

from typing import Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ringside.catalogue.manifest import Manifest
from ringside.cli.terminal import open_console, plain
from ringside.runs import JsonObject

PLAIN_STEPS = 10


class RunProgress:
    """Shows a run's events as they arrive."""

    def __init__(self, lab: Manifest) -> None:
        self._lab = lab
        self._console = open_console(stderr=True)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            # Drawn on events alone: a refresh thread would take CPU time from the lab.
            auto_refresh=False,
        )
        self._task = self._bar.add_task("", total=1)
        self._last_step = -1
        self._has_shown_links = False

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_interactive:
            self._bar.stop()

    def show(self, event: str, data: JsonObject) -> None:
        if event == "queued" and data.get("paused"):
            self._console.print(f"Waiting at position {data['position']}: the queue is paused.")
        elif event == "queued" and data["estimate_s"] > 0:
            wait = f"about {data['estimate_s']:.0f} s"
            self._console.print(f"Waiting at position {data['position']}: {wait}.")
        elif event == "started":
            self._console.print(f"Running {self._lab.id}: about {data['estimate_s']:.0f} s.")
        elif event == "waiting":
            self._console.print(plain(data["message"]))
        elif event == "links" and not self._has_shown_links:
            # The fixed ones that follow are part of the report.
            self._has_shown_links = True
            for link in data["links"]:
                self._console.print(plain(f"{link['title']}: {link['url']}"), soft_wrap=True)
        elif event == "sample":
            self._show_sample(data)

    def _show_sample(self, sample: JsonObject) -> None:
        text = f"{sample['phase']} {plain(sample['name'])}"
        if "vary_value" in sample:
            text += f" at {plain(sample['vary_value'])}"
        chart = self._lab.chart
        if chart and isinstance(value := sample.get(chart.key), int | float):
            text += f": {value:,.0f} ({chart.label})"
        step = int(sample["progress"] * PLAIN_STEPS)
        if self._console.is_interactive:
            self._bar.update(
                self._task, completed=sample["progress"], description=text, refresh=True
            )
        elif step > self._last_step:
            self._last_step = step
            self._console.print(f"{sample['progress']:4.0%} {text}")
