"""A dashboard's queries, filled in from a link as Grafana's front end fills them in."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl, quote, urlsplit

from ringside.runs import JsonObject

# Tempo's data source keeps the text under another key than the other two.
TEXT_KEYS = {"prometheus": "expr", "loki": "expr", "tempo": "query"}
VARIABLE = re.compile(r"\$\{(\w+):percentencode\}")


@dataclass(frozen=True)
class View:
    """What a link with fixed times selects."""

    variables: dict[str, str]
    from_ms: int
    to_ms: int

    @classmethod
    def of(cls, url: str) -> Self:
        fields = dict(parse_qsl(urlsplit(url).query))
        variables = {name[4:]: value for name, value in fields.items() if name.startswith("var-")}
        return cls(variables, int(fields["from"]), int(fields["to"]))

    def fill(self, text: str) -> str:
        text = text.replace("$__range", f"{round((self.to_ms - self.from_ms) / 1000)}s")
        return VARIABLE.sub(lambda found: quote(self.variables.get(found[1], ""), safe=""), text)


@dataclass(frozen=True)
class Query:
    """One query of one panel."""

    panel: str
    store: str
    text: str
    target: JsonObject

    @property
    def is_trace_id(self) -> bool:
        """Grafana takes any hexadecimal text for an id, and does not search."""
        return self.store == "tempo" and re.fullmatch("[0-9a-fA-F]*", self.text) is not None


def panels(dashboard: JsonObject) -> list[JsonObject]:
    """All of them. A collapsed row holds its own."""
    return [each for panel in dashboard["panels"] for each in (panel, *panel.get("panels", ()))]


def queries(dashboard: JsonObject, view: View) -> list[Query]:
    found = []
    for panel in panels(dashboard):
        for target in panel.get("targets", ()):
            store = target["datasource"]["type"]
            text = view.fill(target[TEXT_KEYS[store]])
            found.append(Query(panel["title"], store, text, target | {TEXT_KEYS[store]: text}))
    return found
