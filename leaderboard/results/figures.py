"""Plotly figures of scores."""

from html import escape

import pandas as pd
import plotly.graph_objects as go

_COLOURS = {"better": "#0072b2", "tied": "#e69f00", "worse": "#d55e00", "baseline": "#777777"}  # colour-blind safe


def skill_figure(board: pd.DataFrame, seeds: pd.DataFrame) -> go.Figure:
    """Each model's skill with its 95% interval, and a dot for each seed."""
    board = board[board["status"] == "ok"].reset_index(drop=True)
    labels = [escape(name, quote=False) for name in board["model"]]  # Plotly reads tags in any text
    figure = go.Figure()
    for verdict, group in board.groupby("verdict", sort=False):
        figure.add_scatter(
            x=group["skill"],
            y=group.index,
            error_x={"array": group["skill_high"] - group["skill"], "arrayminus": group["skill"] - group["skill_low"]},
            text=[labels[row] for row in group.index],
            hovertemplate="%{text}: %{x:+.2%}",
            mode="markers",
            marker={"color": _COLOURS[verdict], "size": 10, "symbol": "diamond"},
            name=verdict,
        )
    dots = seeds.merge(board.loc[board["stochastic"], ["model"]].reset_index(names="row"), on="model")
    figure.add_scatter(
        x=dots["skill"],
        y=dots["row"] + 0.2,
        text=[f"{labels[row]}, seed {seed}" for row, seed in zip(dots["row"], dots["seed"], strict=True)],
        hovertemplate="%{text}: %{x:+.2%}",
        mode="markers",
        marker={"color": "#333333", "size": 4},
        name="seed",
    )
    figure.update_layout(
        template="plotly_white",
        height=160 + 28 * len(board),
        xaxis={"title": "Skill over zero, with its 95% interval", "tickformat": ".1%", "zerolinecolor": "#777777"},
        yaxis={"tickvals": list(board.index), "ticktext": labels, "autorange": "reversed", "zeroline": False},
    )
    return figure
