"""Figures of a board."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from leaderboard.arrays import Floats
from leaderboard.results.facts import RESCORED
from leaderboard.results.formats import percent
from leaderboard.results.plots.style import GREY, VERDICTS, blank, plain, rows

_INSTANT = 0.001  # seconds: a log scale has no zero
_FAR = 3  # times the reach of the median model
_LABEL_ROOM = (0.12, 0.06)  # the shares of the width and the height that a name takes


def axis_range(board: pd.DataFrame, figure: str = "skill") -> tuple[float, float]:
    """An axis for skill or gain. A model that is far behind falls off it, or the rest would be one blot at zero."""
    ends = board[[figure, f"{figure}_low", f"{figure}_high"]].dropna(subset=figure)
    reach = ends.abs().max(axis=1)
    typical = reach[reach > 0].quantile(0.5, interpolation="lower")
    near = ends[~(ends[figure] < -max(_FAR * typical, ends[figure].max()))].to_numpy()
    low, high = np.nanmin(near, initial=0), np.nanmax(near, initial=0)
    room = 0.06 * (high - low) or 0.01
    return float(low - room), float(high + room)


def skill_figure(board: pd.DataFrame, seeds: pd.DataFrame) -> go.Figure:
    """Each model's skill with its 95% interval, and a dot for each seed."""
    board = board[board["status"] == "ok"].reset_index(drop=True)
    low, high = axis_range(board)
    axis = {"title": "Skill over zero, with its 95% interval", "tickformat": ".2~%", "range": [low, high]}
    figure = blank(110 + 28 * len(board), xaxis=axis, yaxis=rows(board["model"]))
    # A browser cannot place a point that is very far off the axis.
    seen = board[~(board[["skill", "skill_high"]].max(axis=1) < low)]
    for verdict, group in seen.groupby(seen["verdict"].mask(seen["trust"] == RESCORED, "unverified"), sort=False):
        colour, symbol = VERDICTS[verdict]
        above, below = group["skill_high"] - group["skill"], group["skill"] - group["skill_low"]
        figure.add_scatter(
            x=group["skill"].tolist(),
            y=group.index.tolist(),
            error_x={"array": above.tolist(), "arrayminus": below.tolist(), "width": 0, "thickness": 2},
            text=list(map(plain, group["model"])),
            hovertemplate="%{text}: %{x:+.2%}",
            mode="markers",
            marker={"color": colour, "size": 10, "symbol": symbol},
            name=verdict,
        )
    dots = seeds.merge(seen.loc[seen["stochastic"], ["model"]].reset_index(names="row"), on="model")
    figure.add_scatter(
        x=dots["skill"].tolist(),
        y=(dots["row"] + 0.3).tolist(),
        text=[f"{plain(model)}, seed {seed}" for model, seed in zip(dots["model"], dots["seed"], strict=True)],
        hovertemplate="%{text}: %{x:+.2%}",
        mode="markers",
        marker={"color": GREY, "size": 5},
        name="seed",
    )
    if pd.notna(to_beat := board["skill"][board["verdict"] == "baseline"].max()):
        line = {"color": GREY, "dash": "dot", "width": 1.5}
        figure.add_shape(type="line", x0=to_beat, x1=to_beat, y0=0, y1=1, yref="paper", line=line, layer="below")
    edge = {"x": 0, "xref": "paper", "xanchor": "left", "showarrow": False}
    far = board["skill"][board["skill"] < low]
    labels = [edge | {"y": row, "text": f"◀ {percent(skill)}%"} for row, skill in far.items()]
    return figure.update_layout(annotations=labels)


def cost_figure(board: pd.DataFrame) -> go.Figure:
    """Skill against the time spent tuning and testing."""
    board = board.assign(time_s=board["time_s"].clip(lower=_INSTANT)).dropna(subset="time_s")
    low, high = axis_range(board.assign(skill_low=board["skill"], skill_high=board["skill"]))
    high += 0.1 * (high - low)
    across = np.log(board["time_s"].to_numpy())
    named = _uncrowded(across / (np.ptp(across) or 1), board["skill"].clip(lower=low).to_numpy() / (high - low))
    board = board.assign(named=named)
    xaxis = {"title": "Seconds of compute, on a log scale", "type": "log", "dtick": 1}
    figure = blank(400, xaxis=xaxis, yaxis={"title": "Skill", "tickformat": ".2~%", "range": [low, high]})
    for verdict, group in board.groupby("verdict", sort=False):
        colour, symbol = VERDICTS[verdict]
        names, far = group["model"].map(plain), group["skill"] < low
        figure.add_scatter(
            x=group["time_s"],
            y=group["skill"].clip(lower=low),
            customdata=group["skill"],
            hovertext=names,
            text=names.where(group["named"], ""),
            textposition="top center",
            hovertemplate="%{hovertext}: %{customdata:+.2%} in %{x:.3~r} s",
            mode="markers+text",
            marker={"color": colour, "size": 10, "symbol": np.where(far, "triangle-down", symbol)},
            cliponaxis=False,
            name=verdict,
        )
    return figure.update_layout(meta={"min_width": 480})


def _uncrowded(x: Floats, y: Floats) -> list[bool]:
    """Which points have room for a name, the earlier ones having first choice."""
    named: list[bool] = []
    for at in range(len(x)):
        near = (np.abs(x[:at] - x[at]) < _LABEL_ROOM[0]) & (np.abs(y[:at] - y[at]) < _LABEL_ROOM[1])
        named.append(not any(near[named]))
    return named
