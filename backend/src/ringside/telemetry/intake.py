"""What becomes of one run's OTLP lines. They are never stored."""

from collections.abc import Callable, Sequence

from ringside.output.lines import Otlp
from ringside.runs import RunWarning, Trace
from ringside.telemetry.batches import check_batch
from ringside.telemetry.forwarder import Delivery, Forwarder
from ringside.telemetry.traces import TracePicker


class Intake:
    """Checks one run's batches, forwards them, and keeps spans for its sample traces."""

    def __init__(self, run_id: str, warn: Callable[[RunWarning], None]) -> None:
        self.forwarder: Forwarder | None = None
        self._run_id = run_id
        self._delivery = Delivery(warn)
        self._picker = TracePicker()

    def take(self, line: Otlp) -> None:
        batch = check_batch(line, self._run_id)
        if batch.signal == "traces":
            self._picker.add(batch.body)
        if self.forwarder:
            self.forwarder.add(self._delivery, batch)

    async def close(self) -> None:
        """On return, the collector has taken every batch, or the run has been warned."""
        try:
            if self.forwarder:
                await self.forwarder.settle(self._delivery)
        finally:
            self._delivery.close()

    def traces(self, row_order: Sequence[str]) -> tuple[list[Trace], str | None]:
        """The sample traces, and the id of the trace that is most worth opening."""
        traces = self._picker.pick(row_order)
        return traces, traces[0].trace_id if traces else self._picker.root_trace_id
