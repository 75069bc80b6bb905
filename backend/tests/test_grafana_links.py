from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from ringside.telemetry.links import LOGS_PANEL_ID, TRACE_PANEL_ID, final_links, live_links

START = datetime.fromtimestamp(1_800_000_000, UTC)
END = START + timedelta(seconds=15)
RUN, TRACE = "a" * 32, "b" * 32


def query(link):
    return dict(parse_qsl(urlsplit(link.url).query, strict_parsing=True))


def test_the_live_link_follows_the_clock():
    [link] = live_links("http://localhost:3000", RUN, START)
    assert query(link) == {"var-run": RUN, "from": "1799999995000", "to": "now", "refresh": "5s"}


def test_final_links_have_fixed_padded_times():
    links = {link.title: query(link) for link in final_links("http://g", RUN, START, END, TRACE)}
    view = {"var-run": RUN, "var-trace": TRACE, "from": "1799999995000", "to": "1800000020000"}
    assert links == {
        "Dashboard": view,
        "Trace": {**view, "viewPanel": str(TRACE_PANEL_ID)},
        "Logs": {**view, "viewPanel": str(LOGS_PANEL_ID)},
    }


def test_a_run_without_a_trace_has_no_link_to_one():
    links = final_links("http://g", RUN, START, END, None)
    assert [link.title for link in links] == ["Dashboard", "Logs"]
    assert not any("var-trace" in query(link) for link in links)


@pytest.mark.parametrize(
    "base", ["https://example.org/a/grafana", "https://example.org/a/grafana/"]
)
def test_links_stay_under_a_sub_path(base):
    for link in live_links(base, RUN, START) + final_links(base, RUN, START, END, TRACE):
        assert link.url.startswith("https://example.org/a/grafana/d/ringside-run?")


def test_an_id_cannot_add_a_parameter():
    [link] = live_links("http://g", "x&kiosk=1#y", START)
    assert query(link)["var-run"] == "x&kiosk=1#y"
    assert "kiosk" not in query(link)
