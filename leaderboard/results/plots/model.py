"""Figures of one model, and of one series."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from leaderboard.data.series import Series
from leaderboard.data.steps import shown_times
from leaderboard.protocol.task import Task
from leaderboard.results.plots.style import BLUE, GREY, ORANGE, add_band, blank, downsample, faded, plain, rows, ticks
from leaderboard.suites.plan import Phase

MAX_FOLDS, MAX_ORIGINS = 40, 4000
_DOTS = {"mode": "lines+markers", "line": {"color": BLUE, "width": 2}, "marker": {"size": 6}}


def forecast_figure(table: pd.DataFrame, task: Task) -> go.Figure:
    """Forecasts and outcomes of one series at one horizon, with the 80% and 95% intervals."""
    table = table[:: -(-len(table) // MAX_ORIGINS)]  # evenly: the extremes alone would make the bands look narrow
    transform = task.transform
    title = {"identity": "Change", "returns": "Summed return"}.get(transform, f"{transform.capitalize()} change")
    yaxis = {"title": title, "tickformat": ".2~%" if transform == "log" else None}
    if not task.forecasts_change:
        yaxis = {"title": f"{task.target.capitalize()}, less its naive forecast"}
    figure, times = blank(380, yaxis=yaxis), pd.Series(shown_times(table["issue_time"]))
    add_band(figure, times, table["q0.025"], table["q0.975"], 0.14, name="95%")
    add_band(figure, times, table["q0.1"], table["q0.9"], 0.22, name="80%")
    figure.add_scatter(x=times, y=table["actual"], mode="markers", marker={"color": GREY, "size": 3}, name="outcome")
    figure.add_scatter(x=times, y=table["forecast"], mode="lines", line={"color": BLUE, "width": 1.5}, name="forecast")
    return figure


def window_figure(window: pd.DataFrame) -> go.Figure:
    """The values around one origin, and the path that was forecast from it."""
    figure, path = blank(220, xaxis={"title": "Rows from the origin"}, showlegend=False), window.dropna()
    add_band(figure, path["step"], path["low"], path["high"], 0.2)
    figure.add_scatter(x=window["step"], y=window["observed"], mode="lines", line={"color": GREY}, name="observed")
    return figure.add_scatter(x=path["step"], y=path["forecast"], mode="lines", line={"color": BLUE}, name="forecast")


def calibration_figure(table: pd.DataFrame) -> go.Figure:
    share = {"tickformat": ".0%", "range": [0, 1], "zeroline": False}
    xaxis, yaxis = share | {"title": "Quantile"}, share | {"title": "Outcomes below it"}
    figure = blank(300, xaxis=xaxis, yaxis=yaxis, showlegend=False)
    figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line={"color": GREY, "dash": "dot"}, hoverinfo="skip")
    hover = "%{y:.1%} fell below the %{x:.1%} quantile<extra></extra>"
    return figure.add_scatter(x=table["level"], y=table["observed"], hovertemplate=hover, **_DOTS)


def trials_figure(trials: pd.DataFrame) -> go.Figure:
    xaxis = {"title": "Trial", "dtick": -(-len(trials) // 12), "zeroline": False}
    figure = blank(300, xaxis=xaxis, yaxis={"title": "Validation skill", "tickformat": ".2~%"})
    line = {"color": faded(BLUE, 0.5), "shape": "hv"}
    figure.add_scatter(x=trials["trial"], y=trials["best_so_far"], mode="lines", line=line, name="best so far")
    for pruned, group in trials.groupby("pruned"):
        drawn = group.filter(like="param_").rename(columns=lambda label: label.removeprefix("param_"))
        figure.add_scatter(
            x=group["trial"],
            y=group["validation_skill"],
            text=["<br>".join(map(plain, row.to_string().splitlines())) for _, row in drawn.iterrows()],
            hovertemplate="%{y:+.2%}<br>%{text}",
            mode="markers",
            marker={"color": GREY, "symbol": "x", "size": 8} if pruned else {"color": BLUE, "size": 9},
            name="pruned" if pruned else "finished",
        )
    return figure


def bar_figure(names: pd.Series, shares: pd.Series, title: str, spread: pd.Series | None = None) -> go.Figure:
    figure = blank(90 + 34 * len(names), xaxis={"title": title, "tickformat": ".3~%"}, yaxis=rows(names))
    errors = None if spread is None else {"array": spread, "color": GREY, "width": 0}
    return figure.add_bar(x=shares, orientation="h", width=0.55, marker_color=BLUE, error_x=errors, hoverinfo="x")


def gate_figure(table: pd.DataFrame) -> go.Figure:
    yaxis = {"title": "Weight of the spectral branch", "tickformat": ".1~%"}
    figure = blank(300, xaxis={"title": "Volatility at the origin"}, yaxis=yaxis, showlegend=False)
    add_band(figure, table["volatility"], table["gate_low"], table["gate_high"], 0.2)
    return figure.add_scatter(x=table["volatility"], y=table["gate"], name="mean", **_DOTS)


def lookback_figure(table: pd.DataFrame) -> go.Figure:
    names = [f"{row.lookback}{' (chosen)' * row.chosen}" for row in table.itertuples()]
    xaxis = ticks(names) | {"title": "Lookback, in rows"}
    figure = blank(300, xaxis=xaxis, yaxis={"title": "Skill", "tickformat": ".2~%"})
    for phase, colour, dash in [("validation", ORANGE, "dot"), ("test", BLUE, "solid")]:
        line = {"color": colour, "dash": dash}
        figure.add_scatter(y=table[f"{phase}_skill"], mode="lines+markers", line=line, name=phase)
    return figure


def series_figure(series: Series, folds: Mapping[Phase, Sequence[tuple[int, int, int, int]]]) -> go.Figure:
    """The values, above a line for each fold: the rows that it fits, then the origins that it forecasts."""
    listed = [(phase, *fold) for phase, some in folds.items() for fold in some]
    drawn = [listed[at] for at in np.unique(np.linspace(0, len(listed) - 1, MAX_FOLDS).round().astype(int))]
    strip = max(40, 5 * len(drawn))
    share = strip / (220 + strip)
    figure = blank(
        280 + strip,
        xaxis={"anchor": "y2"},
        yaxis={"domain": [share + 0.03, 1], "zeroline": False},
        yaxis2={"domain": [0, share], "range": [len(drawn), -1], "visible": False, "fixedrange": True},
    )
    line = downsample(pd.DataFrame({"time": series.times, "value": series.values}), "value", 1500)
    times = shown_times(line["time"])
    figure.add_scatter(x=times, y=line["value"], line={"color": GREY, "width": 1.2}, showlegend=False, hoverinfo="x+y")
    spans = [("fitted on", row, start, stop) for row, (_, start, stop, _, _) in enumerate(drawn)]
    spans += [(phase, row, start, stop) for row, (phase, _, _, start, stop) in enumerate(drawn)]
    for name, colour in {"fitted on": faded(GREY, 0.35), "validation": ORANGE, "test": BLUE}.items():
        own = [span for span in spans if span[0] == name]
        figure.add_scatter(
            x=[
                time
                for *_, start, stop in own
                for time in (*shown_times(series.times[[start, stop - 1]]).tolist(), None)
            ],
            y=[row for _, row, *_ in own for _ in range(3)],
            yaxis="y2",
            mode="lines",
            line={"color": colour, "width": 3.5},
            hoverinfo="x+name",
            name=name,
        )
    return figure
