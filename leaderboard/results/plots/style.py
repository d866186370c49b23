"""The look that every figure shares. Its colours are Okabe and Ito's, and read on light and dark alike."""

from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

BLUE, ORANGE, RED, GREY = "#1f86c9", "#e69f00", "#d55e00", "#858d99"
LINES = (BLUE, ORANGE, "#009e73", "#cc79a7", RED, "#56b4e9")
VERDICTS = {  # a colour and a shape, so that neither has to be told apart alone
    "better": (BLUE, "star"),
    "tied": (ORANGE, "diamond"),
    "worse": (RED, "x"),
    "baseline": (GREY, "square"),
    "unverified": (GREY, "circle-open"),
}
_HEAD, _TAIL = 14, 9  # the characters that a tick keeps of a long name
_AXIS = {
    "automargin": True,
    "ticks": "",
    "ticklabelstandoff": 6,
    "gridcolor": "rgba(133,141,153,0.18)",
    "zerolinecolor": GREY,
    "title": {"standoff": 10, "font": {"size": 12}},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12, "color": "#4a5361"},
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"},
        "hoverlabel": {"bgcolor": "#1c2330", "bordercolor": "#1c2330", "font": {"color": "#ffffff"}, "namelength": -1},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def blank(height: int, **layout: Any) -> go.Figure:
    return go.Figure(layout={"template": _TEMPLATE, "height": height, **layout})


def plain(name: object) -> str:
    """Plotly reads tags in any text."""
    return escape(str(name), quote=False)


def ticks(names: Iterable[object], every: int = 1) -> dict[str, Any]:
    """An axis with a name at each whole number. As categories, names that look like dates would be taken for them."""
    # Long names tend to differ at their ends, as in a version or a horizon.
    short = [text if len(text) <= _HEAD + 1 + _TAIL else f"{text[:_HEAD]}…{text[-_TAIL:]}" for text in map(str, names)]
    places = {"tickvals": list(range(0, len(short), every)), "ticktext": list(map(plain, short[::every]))}
    return places | {"zeroline": False, "fixedrange": True}


def rows(names: Iterable[object]) -> dict[str, Any]:
    """The same, from the top down."""
    axis = ticks(names)
    return axis | {"range": [len(axis["tickvals"]) - 0.5, -0.5]}


def faded(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def add_band(figure: go.Figure, x: pd.Series, low: pd.Series, high: pd.Series, opacity: float, **trace: Any) -> None:
    figure.add_scatter(
        x=np.concatenate([x, x[::-1]]),
        y=np.concatenate([low, high[::-1]]),
        mode="none",
        fill="toself",
        fillcolor=faded(BLUE, opacity),
        hoverinfo="skip",
        **trace,
    )


def downsample(table: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    """About `most` rows to draw: the ends, and the lowest and highest of each stretch, so that no spike is lost."""
    if len(table) <= most:
        return table
    stretches = pd.Series(table[column].fillna(0).to_numpy()).groupby(np.arange(len(table)) * (most // 2) // len(table))
    return table.iloc[np.unique([0, *stretches.idxmin(), *stretches.idxmax(), len(table) - 1])]
