"""Figures that set the models side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from leaderboard.data.steps import shown_times
from leaderboard.results.formats import chance, signed_percent
from leaderboard.results.plots.style import BLUE, GREY, LINES, RED, blank, downsample, faded, plain, rows, ticks

_SCALE = [
    [0, faded(RED, 0.7)],
    [0.499, faded(RED, 0.04)],
    [0.5, faded(GREY, 0.1)],
    [0.501, faded(BLUE, 0.04)],
    [1, faded(BLUE, 0.7)],
]
_MAX_LABELLED_COLUMNS, _MAX_TICKS = 24, 48


def pairs_figure(pairs: pd.DataFrame, models: Sequence[str]) -> go.Figure:
    """Whether each row's model is ahead of each column's."""
    hover = [
        f"{plain(row.model)} against {plain(row.against)}<br>{row.result}: {signed_percent(row.gain)}%"
        + (f", p {chance(row.p_value)}" if pd.notna(row.p_value) else "")
        for row in pairs.itertuples()
    ]
    shade = pairs["result"].map({"better": 1, "worse": -1}).fillna(0)
    mark = pairs["result"].map({"better": "▲", "worse": "▼", "identical": "=", "not testable": "?"}).fillna("")
    cells = pairs.assign(column=pairs["against"], shade=shade, mark=mark, hover=hover)
    figure = _heat_map(cells, models, models, 1, 22)
    return figure.update_layout(xaxis={"tickangle": -45}, height=figure.layout.height + 70)


def skill_map(table: pd.DataFrame, by: Sequence[str], models: Sequence[str]) -> go.Figure:
    """Each model's skill in each group. The shade stops deepening where only the far behind remain."""
    parts = [table[label].map("h{}".format if label == "horizon" else str) for label in by]
    column = parts[0].str.cat(parts[1:], sep=" ") if parts[1:] else parts[0]
    if "n" in table:  # a group may be a handful of origins
        column += table["n"].map(" ({:,})".format)
    columns, figures = column.unique(), table["skill"].map(signed_percent, na_action="ignore").fillna("")
    hover = table["model"].map(plain) + ", " + column.map(plain) + ": " + figures + "%"
    if "skill_low" in table:
        margin = (table["skill_high"] - table["skill_low"]) / 2
        hover += margin.map(" ± {:.2%}".format, na_action="ignore").fillna("")
    labelled = len(columns) <= _MAX_LABELLED_COLUMNS
    cells = table.assign(column=column, shade=table["skill"], mark=figures if labelled else "", hover=hover)
    size = table["skill"].abs()
    limit = np.nanmax([2 * size[size > 0].median(), table["skill"].max(), 1e-6])
    figure = _heat_map(cells, models, columns, limit, 42 if labelled else 8)
    return figure.update_layout(xaxis={"autotickangles": [0, -45, -90]}, height=figure.layout.height + 30 * len(by[1:]))


def lead_figure(leads: pd.DataFrame, models: Sequence[str], near: Sequence[str]) -> go.Figure:
    """The running loss saved against one model. The first few of `near` are drawn; the legend has the rest."""
    legend = {"y": -0.14, "yanchor": "top", "maxheight": 0.25}
    figure = blank(420, yaxis={"title": "Loss saved so far", "tickformat": ".2~%"}, legend=legend, showlegend=True)
    groups = leads.groupby("model")
    for index, model in enumerate(models):
        line = downsample(groups.get_group(model), "lead", 400)
        figure.add_scatter(
            x=shown_times(line["time"]),
            y=line["lead"],
            mode="lines",
            line={"color": LINES[index % len(LINES)], "width": 1.6, "dash": "solid" if index < len(LINES) else "dot"},
            visible=model in (near or models)[: len(LINES)] or "legendonly",
            hovertemplate="%{x}: %{y:+.2%}",
            name=plain(model),
        )
    return figure


def _heat_map(
    cells: pd.DataFrame, models: Sequence[str], columns: Sequence[str], limit: float, width: int
) -> go.Figure:
    """`width` is the fewest pixels that a column needs."""
    shade, mark, hover = (
        cells.pivot(index="model", columns="column", values=label).reindex(index=models, columns=columns)
        for label in ("shade", "mark", "hover")
    )
    bare = {"showgrid": False, "ticks": ""}
    xaxis = ticks(columns, every=-(-len(columns) // _MAX_TICKS)) | bare | {"side": "top"}
    yaxis = rows(models) | bare
    figure = blank(60 + 26 * len(models), xaxis=xaxis, yaxis=yaxis, meta={"min_width": 130 + width * len(columns)})
    return figure.add_heatmap(
        z=shade.to_numpy(),
        text=mark.fillna("").to_numpy().tolist(),
        hovertext=hover.fillna("").to_numpy().tolist(),
        texttemplate="%{text}" if mark.fillna("").ne("").any(axis=None) else None,
        textfont={"size": 11, "color": "#1c2330"},
        hoverinfo="text",
        hoverongaps=False,
        colorscale=_SCALE,
        zmin=-limit,
        zmax=limit,
        showscale=False,
        xgap=2,
        ygap=2,
    )
