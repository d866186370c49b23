"""The pieces that pages are made of. Every name enters as a text node, never as markup."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from dash import dcc, html

from leaderboard.scoring.metrics import METRICS
from leaderboard.web.url_state import View

Node = Any  # a component, text, None, or a list of them
GRAPH_CONFIG: Any = {"displayModeBar": False, "responsive": True, "showTips": False}
METRIC_NAMES = {name: metric.title for name, metric in METRICS.items()}


@dataclass(frozen=True)
class Card:
    """A titled part of a page, with one line on how to read it. Its `table` downloads as `key`.csv."""

    key: str
    title: str
    explanation: Node
    body: Node = None
    table: pd.DataFrame | None = None
    half: bool = False

    def render(self, view: View) -> Node:
        download = None
        if self.table is not None:
            href = view.href("table.csv", of=view.page, table=self.key)
            download = html.A("CSV", href=href, download="", className="quiet live", title="Download this table")
        head = html.Header([html.H2(self.title), download, html.P(self.explanation)])
        return html.Section([head, self.body], id=self.key, className="card half" if self.half else "card")


def graph(figure: go.Figure, zoom: bool = False) -> Node:
    """Only a time axis is worth a drag, which otherwise stops a phone from scrolling."""
    figure.layout.dragmode = "zoom" if zoom else False
    size = {"height": f"{figure.layout.height}px", "minWidth": f"{(figure.layout.meta or {}).get('min_width', 0)}px"}
    return html.Div(dcc.Graph(figure=figure, config=GRAPH_CONFIG, style=size), className="scroll")


def table(headings: Sequence[Node], rows: Iterable[Sequence[Node]], style: str = "plain") -> Node:
    """A heading or a cell may be given as a whole `Th` or `Td`."""
    head = html.Tr([cell if isinstance(cell, html.Th) else html.Th(cell) for cell in headings])
    body = [html.Tr([cell if isinstance(cell, html.Td) else html.Td(cell) for cell in row]) for row in rows]
    return html.Div(html.Table([html.Thead(head), html.Tbody(body)], className=style), className="scroll")


def facts(values: Mapping[str, Node], style: str = "facts") -> Node:
    return html.Dl([html.Div([html.Dt(label), html.Dd(value)]) for label, value in values.items()], className=style)


def bullets(sentences: Iterable[Node]) -> Node:
    return html.Ul([html.Li(sentence) for sentence in sentences])


def pill(text: str, hint: str | None = None) -> Node:
    """For one of the product's own words, which also picks its colour."""
    return html.Span(text, className=f"pill {text}", title=hint)


def command(*words: object) -> Node:
    return html.Pre(shlex.join(["leaderboard", *map(str, words)]))


def picker(key: str, label: str, options: Mapping[str, str], chosen: str) -> Node:
    """A menu of addresses and their labels. The page's script goes to the one that is picked."""
    entries = [html.Option(text, value=href, selected=href == chosen) for href, text in options.items()]
    return html.Label([html.Span(label), html.Select(entries, id=f"pick-{key}")], className="picker")
