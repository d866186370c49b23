"""The fan chart of a forecast."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from leaderboard.data.steps import shown_times
from leaderboard.live.log import LoggedForecast, SeriesForecast
from leaderboard.live.tables import forecast_table, time_texts
from leaderboard.results.plots.style import BLUE, GREY, add_band, blank

_MIN_ROWS = 20


def fan_figure(issue: LoggedForecast, outlook: SeriesForecast) -> go.Figure:
    """The recent values, then each horizon's level with its 80% and 95% intervals."""
    table, shown = forecast_table(issue, outlook), max(_MIN_ROWS, 4 * max(issue.horizons))
    moments = [*outlook.times[-shown:], *outlook.targets]
    times = shown_times(np.array(moments)).tolist() if outlook.has_steps else time_texts(moments)
    past, ahead = times[: -len(table)], pd.Series(times[-len(table) - 1 :])
    observed = [outlook.quote_scale * value for value in outlook.values[-shown:]]
    if is_returns := issue.transform == "returns":  # their running sum, which is 0 at the origin
        observed = (np.cumsum(observed) - np.cumsum(observed)[-1]).tolist()

    def path(label: str) -> pd.Series:
        return pd.Series([observed[-1] if is_returns else outlook.quoted, *table[label]])

    figure = blank(320, yaxis={"zeroline": False}, legend={"traceorder": "reversed"})
    for percent, opacity in [(95, 0.14), (80, 0.22)]:
        add_band(
            figure, ahead, path(f"level_low_{percent}"), path(f"level_high_{percent}"), opacity, name=f"{percent}%"
        )
    sizes = [0, *[6 if len(table) < 15 else 3] * len(table)]
    marker = {"size": sizes, "opacity": 1, "line": {"width": 0}}
    line = {"color": BLUE, "width": 2}
    figure.add_scatter(x=ahead, y=path("level"), mode="lines+markers", line=line, marker=marker, name="forecast")
    line = {"color": GREY, "width": 1.5}
    return figure.add_scatter(x=past, y=observed, mode="lines", line=line, name="observed")
