"""Writes container/dashboards/run.json: `npm run -s env -- python deploy/grafana/dashboard.py`."""

import json
from collections.abc import Sequence
from pathlib import Path

from grafana_foundation_sdk.builders import (
    common,
    dashboard,
    heatmap,
    logs,
    loki,
    prometheus,
    table,
    tempo,
    timeseries,
)
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat
from grafana_foundation_sdk.models.tempo import SearchTableType

from expressions import RUN, TRACE, current, per_second, quantile, ratio, series, total
from ringside.telemetry.links import (
    DASHBOARD_UID,
    LOGS_PANEL_ID,
    RUN_VARIABLE,
    TRACE_PANEL_ID,
    TRACE_VARIABLE,
)

type Panels = Sequence[Builder[model.Panel]]

OUTPUT = Path(__file__).parent / "container" / "dashboards" / "run.json"

PROMETHEUS = style.DataSourceRef(type_val="prometheus", uid="prometheus")
TEMPO = style.DataSourceRef(type_val="tempo", uid="tempo")
LOKI = style.DataSourceRef(type_val="loki", uid="loki")

# Without it, the image's data source would take steps of 60 s.
STEP = "1s"

MEASURED = 'ringside_phase="measure"'
CLIENT = "ringside_client_request_duration_seconds"
LOAD_TIME = "ringside_client_load_time_seconds_total"
RPC = "rpc_server_call_duration_seconds"
BATCH = "ringside_server_batch_size"
ROW, SERVER = "ringside_row", "service_name"

TAKING_TURNS = (
    "By the clock, warm-up included. Servers take turns under load, so this is a fraction of "
    "their throughput."
)


def over_time(expression: str, legend: str) -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(PROMETHEUS).expr(expression).interval(STEP)
    return query.range().legend_format(legend)


def at_the_end(expression: str, name: str) -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(PROMETHEUS).expr(expression).interval(STEP)
    return query.instant().format(PromQueryFormat.TABLE).ref_id(name)


def transformation(name: str, **options: object) -> model.DataTransformerConfig:
    return model.DataTransformerConfig(id_val=name, options=options)


def setting(name: str, value: object) -> model.DynamicConfigValue:
    return model.DynamicConfigValue(id_val=name, value=value)


def graph(title: str, about: str, unit: str, lines: dict[str, str]) -> timeseries.Panel:
    """`lines` maps each legend to its query."""
    legend = common.VizLegendOptions().show_legend(True)
    tooltip = common.VizTooltipOptions().mode(style.TooltipDisplayMode.MULTI)
    panel = timeseries.Panel().title(title).description(about).datasource(PROMETHEUS)
    for name, (text, expression) in zip("ABCD", lines.items(), strict=False):
        panel.with_target(over_time(expression, text).ref_id(name))
    panel.legend(legend.display_mode(style.LegendDisplayMode.LIST)).tooltip(tooltip)
    return panel.unit(unit).min(0).show_points(style.VisibilityMode.ALWAYS).height(8).span(12)


def figures(title: str, about: str) -> table.Panel:
    panel = table.Panel().title(title).description(about).datasource(PROMETHEUS)
    return panel.unit("locale").height(8).span(12)


def headings(names: dict[str, str]) -> model.DataTransformerConfig:
    """Names the columns and puts them in this order."""
    order = {name: place for place, name in enumerate(names)}
    return transformation(
        "organize", excludeByName={"Time": True}, renameByName=names, indexByName=order
    )


def results() -> table.Panel:
    about = "Each number in the run's table. They arrive when the run ends."
    expression = total(f"{ROW}, ringside_column", series("ringside_lab_result"))
    matrix = transformation(
        "groupingToMatrix", rowField=ROW, columnField="ringside_column", valueField="Value"
    )
    panel = figures("Results", about).with_target(at_the_end(expression, "A"))
    corner = f"{ROW}\\ringside_column"
    return panel.with_transformation(matrix).with_transformation(headings({corner: "Row"})).span(24)


def totals() -> table.Panel:
    requests = total(ROW, series(f"{CLIENT}_count", MEASURED))
    waited_s = total(ROW, series(f"{CLIENT}_sum", MEASURED))
    columns = {
        "requests": ("Requests", requests),
        "errors": ("Errors", total(ROW, series("ringside_client_errors_total", MEASURED))),
        "req_per_s": ("Requests/s", ratio(requests, total(ROW, series(LOAD_TIME, MEASURED)))),
        "mean_us": ("Mean latency (µs)", ratio(f"1e6 * {waited_s}", requests)),
    }
    panel = figures("Totals", "From the generator's counters, over the measured time so far.")
    for name, (_, expression) in columns.items():
        panel.with_target(at_the_end(expression, name))
    names = {f"Value #{name}": heading for name, (heading, _) in columns.items()}
    panel.with_transformation(transformation("merge"))
    return panel.with_transformation(headings({ROW: "Row", **names})).span(24)


def generator_panels() -> Panels:
    throughput = ratio(
        per_second(ROW, series(f"{CLIENT}_count", MEASURED)),
        per_second(ROW, series(LOAD_TIME, MEASURED)),
    )
    buckets = series(f"{CLIENT}_bucket", MEASURED)
    return [
        graph(
            "Throughput",
            "Requests for each second that the server was under load, since servers take turns.",
            "reqps",
            {"{{ringside_row}}": throughput},
        ),
        graph(
            "Latency",
            "As the client sees it, estimated from buckets. Results has the finer figures.",
            "s",
            {
                "{{ringside_row}} p50": quantile(0.5, ROW, buckets),
                "{{ringside_row}} p99": quantile(0.99, ROW, buckets),
            },
        ),
        totals(),
    ]


def grpc_panels() -> Panels:
    buckets, method = series(f"{RPC}_bucket"), f"{SERVER}, rpc_method"
    status = f"{method}, rpc_response_status_code"
    calls = series("ringside_server_calls_total")
    spread = over_time(per_second("le", buckets), "{{le}}").format(PromQueryFormat.HEATMAP)
    columns = ["Server", "Method", "Status", "Calls"]
    return [
        graph(
            "Call duration by method",
            "Inside the server, so without the transport and its queues. Estimated from buckets.",
            "s",
            {
                "{{service_name}} {{rpc_method}} p50": quantile(0.5, method, buckets),
                "{{service_name}} {{rpc_method}} p99": quantile(0.99, method, buckets),
            },
        ),
        heatmap.Panel()
        .title("Call duration histogram")
        .description("Calls a second in each bucket, for all of the run's gRPC servers together.")
        .datasource(PROMETHEUS)
        .with_target(spread.ref_id("A"))
        .calculate(False)
        .y_axis(heatmap.YAxisConfig().unit("s"))
        .height(8)
        .span(12),
        graph(
            "Calls a second by status",
            TAKING_TURNS,
            "reqps",
            {
                "{{service_name}} {{rpc_response_status_code}}": per_second(
                    f"{SERVER}, rpc_response_status_code", calls
                )
            },
        ),
        figures("Calls by status", "As the servers counted them, warm-up included.")
        .with_target(at_the_end(total(status, calls), "A"))
        .with_transformation(
            headings(dict(zip([*status.split(", "), "Value"], columns, strict=True)))
        ),
    ]


def tcp_panels() -> Panels:
    server = "{{service_name}}"
    requests = per_second(SERVER, series("ringside_server_requests_total"))
    received = per_second(SERVER, series("ringside_server_received_bytes_total"))
    accepted = current("last_over_time", SERVER, series("ringside_server_connections_total"))
    batch = ratio(
        per_second(SERVER, series(f"{BATCH}_sum")), per_second(SERVER, series(f"{BATCH}_count"))
    )
    return [
        graph("Receives echoed", TAKING_TURNS, "reqps", {server: requests}),
        graph("Bytes received", TAKING_TURNS, "binBps", {server: received}),
        graph("Connections accepted", "Since the server started.", "none", {server: accepted}),
        graph(
            "Mean batch size",
            "Completions, or ready sockets, for each time that the server woke.",
            "none",
            {server: batch},
        ),
    ]


def tempo_query(text: str) -> tempo.Dataquery:
    return tempo.Dataquery().datasource(TEMPO).query_type("traceql").query(text).ref_id("A")


def traces_panel() -> table.Panel:
    search = tempo_query(
        f'{{ resource.service.instance.id = "{RUN}" }} | select(span.ringside.row)'
    )
    # The id's own link leads to Explore, so this one is on the name.
    show = {
        "title": "Show this trace",
        "url": f"/d/{DASHBOARD_UID}?${{__url_time_range}}&var-{RUN_VARIABLE}={RUN}"
        f"&var-{TRACE_VARIABLE}=${{__data.fields.traceID}}&viewPanel={TRACE_PANEL_ID}",
    }
    return (
        table.Panel()
        .title("Traces")
        .description("The run's own span, and its sampled gRPC calls. Choose a name to see one.")
        .datasource(TEMPO)
        .with_target(search.limit(100).table_type(SearchTableType.TRACES))
        .override_by_name("traceName", [setting("links", [show])])
        .height(12)
        .span(24)
    )


def one_trace_row() -> dashboard.Row:
    """Collapsed, so that it asks nothing until it is opened: with no id, Tempo gives an error."""
    trace = (
        dashboard.Panel()
        .type("traces")
        .id(TRACE_PANEL_ID)
        .title("Trace")
        .description("The trace whose id is in the Trace box.")
        .datasource(TEMPO)
        .with_target(tempo_query(TRACE))
        .height(12)
        .span(24)
    )
    return (
        dashboard.Row("One trace: choose it under Traces first").collapsed(True).with_panel(trace)
    )


def logs_panel() -> logs.Panel:
    # After the selector, the filter works whether or not Loki indexes the instance.
    lines = f'{{service_namespace="ringside"}} | service_instance_id="{RUN}"'
    return (
        logs.Panel()
        .id(LOGS_PANEL_ID)
        .title("Logs")
        .description("Unfold a line for its trace id, which the Trace box takes.")
        .datasource(LOKI)
        .with_target(loki.Dataquery().datasource(LOKI).expr(lines).query_type("range").ref_id("A"))
        .show_time(True)
        .wrap_log_message(True)
        .enable_log_details(True)
        .sort_order(style.LogsSortOrder.ASCENDING)
        .height(12)
        .span(24)
    )


def text_box(name: str, label: str) -> dashboard.TextBoxVariable:
    return dashboard.TextBoxVariable(name).label(label).default_value("")


def render() -> str:
    board = (
        dashboard.Dashboard("Ringside run")
        .uid(DASHBOARD_UID)
        .description("One run of a lab. Open it by a link from the run's page.")
        .readonly()
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .time("now-5m", "now")
        .with_variable(text_box(RUN_VARIABLE, "Run"))
        .with_variable(text_box(TRACE_VARIABLE, "Trace"))
    )
    sections: dict[str, Panels] = {
        "Load generator": generator_panels(),
        "The lab's table": [results()],
        "gRPC servers": grpc_panels(),
        "TCP servers": tcp_panels(),
        "Traces and logs": [traces_panel(), logs_panel()],
    }
    for title, panels in sections.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel)
    built = board.with_row(one_trace_row()).build()
    for number, each in enumerate(built.panels or (), start=1):
        each.id_val = each.id_val or number
    return json.dumps(built, cls=JSONEncoder, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    OUTPUT.write_text(render(), encoding="utf-8")
