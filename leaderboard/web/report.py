"""The pages as one file that needs no server and no network."""

import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from pathlib import Path
from xml.sax.saxutils import quoteattr

from dash import dcc, html
from plotly.offline import get_plotlyjs

from leaderboard.disk import saving
from leaderboard.errors import InputError
from leaderboard.results import Run
from leaderboard.results.explorer import Explorer
from leaderboard.web.components import GRAPH_CONFIG, Node
from leaderboard.web.frame import PAGES, progress, theme_button, verdict_banner
from leaderboard.web.url_state import Selection, View

_OPENING = '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="leaderboard">'
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
_ATTRIBUTES = {"id": "id", "className": "class", "title": "title", "value": "value", "max": "max"}


def write_report(run: Run, path: Path) -> None:
    """Write an .html file, whole or not at all. Its Model part shows the best model that is no baseline."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write a report to {path}: the name must end in .html.")
    if path.is_file() and path.stat().st_size and not path.read_bytes().startswith(_OPENING.encode()):
        raise InputError(f"{path} exists, and is not an earlier report. Choose another name.")
    content = _document(run).encode()
    with saving(path) as file:
        file.write(content)


def _document(run: Run) -> str:
    chosen, assets = Selection(Explorer(run), View()), files(__package__) / "assets"
    links = html.Nav([html.A(name.capitalize(), href=f"#part-{name}") for name in PAGES])
    bar = html.Header(html.Div([html.Span("leaderboard", className="brand"), links, theme_button()]), className="bar")
    parts = [
        html.Div([card.render(chosen.view) for card in cards(chosen)], className="cards", id=f"part-{name}")
        for name, cards in PAGES.items()
    ]
    body = "".join(_markup([bar, html.Main([verdict_banner(run), progress(run), *parts], className="page-board")]))
    styles = "".join((assets / name).read_text("utf-8") for name in ("frame.css", "cards.css", "backtest.css"))
    return f"""{_OPENING}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(run.manifest.suite.name)} · leaderboard</title><link rel="icon" href="data:,">
<style>{styles}</style><script>{(assets / "theme.js").read_text("utf-8")}</script>
</head><body>{body}
<script>{get_plotlyjs()}</script>
<script>for (const box of document.querySelectorAll("[data-figure]")) {{
  Plotly.newPlot(box, {{...JSON.parse(box.dataset.figure), config: {json.dumps(GRAPH_CONFIG)}}});
}}</script>
</body></html>
"""


def _markup(node: Node) -> Iterator[str]:
    """Dash's components as HTML, without what needs a server."""
    if isinstance(node, list):
        for child in node:
            yield from _markup(child)
    elif isinstance(node, str):
        yield escape(node)
    elif node is not None and "live" not in getattr(node, "className", "").split():
        tag = "div" if isinstance(node, dcc.Graph) else type(node).__name__.lower()
        attributes = "".join(f" {name}={quoteattr(str(value))}" for name, value in _attributes(node))
        yield f"<{tag}{attributes}>"
        yield from _markup(getattr(node, "children", None))
        yield f"</{tag}>"


def _attributes(node: Node) -> Iterator[tuple[str, object]]:
    yield from ((name, value) for key, name in _ATTRIBUTES.items() if (value := getattr(node, key, None)))
    if getattr(node, "href", "").startswith("#"):
        yield "href", node.href
    if style := getattr(node, "style", None):
        yield "style", ";".join(f"{name.replace('minWidth', 'min-width')}:{value}" for name, value in style.items())
    if figure := getattr(node, "figure", None):
        yield "data-figure", figure.to_json()
