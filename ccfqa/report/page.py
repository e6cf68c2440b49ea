"""One HTML file that holds its styles, scripts, charts and data."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ccfqa.errors import CcfqaError
from ccfqa.files import write_atomically
from ccfqa.release.layout import require_outside

Chart = dict[str, Any]
"""A Plotly figure, in its JSON form."""

BLUE, GREEN, AMBER, RED, GREY = "#3b55b5", "#2e8b6a", "#e0a030", "#c4453c", "#c9ccd6"

_templates = Environment(
    loader=PackageLoader("ccfqa.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True,
    lstrip_blocks=True,
)  # fmt: skip
# With no "<" in it, no text can end the script element that holds it.
_templates.filters["data"] = lambda value: Markup(msgspec.json.encode(value).decode().replace("<", r"\u003c"))


def write(path: Path, template: str, **values: object) -> Path:
    require_outside(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise CcfqaError(f"The name of the page {path} has to end in .html.")
    page = _templates.get_template(template).render(plotly=Markup(get_plotlyjs()), **values)
    write_atomically(path, page.encode())
    return path


def labels(names: Sequence[str]) -> list[str]:
    """Plotly reads a label as markup."""
    return [html.escape(name, quote=False) for name in names]


def bars(values: Mapping[str, float | None], name: str = "", color: object = BLUE, **trace: object) -> Chart:
    """A trace of horizontal bars."""
    return {
        "type": "bar", "orientation": "h", "name": name, "y": labels(list(values)),
        "x": list(values.values()), "customdata": list(values), "marker": {"color": color},
        "cliponaxis": False, **trace,
    }  # fmt: skip


def bar_chart(traces: Sequence[Chart], xaxis: Mapping[str, object] | None = None, **layout: object) -> Chart:
    rows = len(traces[0]["y"]) if traces else 0
    axes = {
        "xaxis": dict(xaxis or {}),
        "yaxis": {"range": [rows - 0.5, -0.5], "type": "category", "dtick": 1},
    }
    height = 70 + 24 * rows + 30 * (len(traces) > 1)
    return {"data": traces, "layout": {"height": height, "barmode": "stack", **axes, **layout}}
