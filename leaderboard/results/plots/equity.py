"""A strategy's equity beside that of its benchmarks."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from leaderboard.results.plots.style import BLUE, GREY, LINES, ORANGE, blank, downsample, faded, plain
from leaderboard.trading.strategies import BUY_AND_HOLD, SAME_EXPOSURE, VOL_TARGETED

_BENCHMARKS = {  # a colour and a dash, so that neither has to be told apart alone
    SAME_EXPOSURE: (ORANGE, "solid"),
    BUY_AND_HOLD: (GREY, "solid"),
    VOL_TARGETED: (LINES[2], "dot"),
}
_MAX_POINTS = 1200


def equity_figure(ledger: pd.DataFrame, name: str) -> go.Figure:
    """Each line is the mean over the seeds, as the figures are. The faint ones are the strategy's single seeds."""
    figure = blank(
        460,
        xaxis={"anchor": "y2"},
        yaxis={"title": "Value of 1 invested", "domain": [0.26, 1], "tickformat": ".3~g"},
        yaxis2={"title": "Position", "domain": [0, 0.18], "tickformat": ".0%", "rangemode": "tozero", "nticks": 3},
    )

    def draw(table: pd.DataFrame, column: str, shown: str = ".3f", /, **trace: object) -> None:
        line = downsample(table, column, _MAX_POINTS)
        times = np.datetime_as_string(line["time"].to_numpy(), "auto")
        figure.add_scatter(x=times, y=line[column], mode="lines", hovertemplate=f"%{{x}}: %{{y:{shown}}}", **trace)

    mean, seeds = ledger.groupby("time", as_index=False).mean(numeric_only=True), ledger.groupby("seed")
    for label, (colour, dash) in _BENCHMARKS.items():
        draw(mean, equity_column(label), name=label, line={"color": colour, "width": 1.3, "dash": dash})
    strategy = {"name": plain(name), "legendgroup": "strategy", "legendrank": 1}
    for _, table in seeds if len(seeds) > 1 else ():
        draw(table, "equity", line={"color": faded(BLUE, 0.45), "width": 1}, showlegend=False, **strategy)
    draw(mean, "equity", line={"color": BLUE, "width": 2}, **strategy)
    steps = {"color": BLUE, "width": 0.6, "shape": "hv"}
    area = {"fill": "tozeroy", "fillcolor": faded(BLUE, 0.2), "yaxis": "y2", "showlegend": False}
    draw(mean, "position", ".0%", name="position", line=steps, **area)
    return figure


def equity_column(benchmark: str) -> str:
    """The name of a benchmark's column in a ledger."""
    return benchmark.replace(" ", "_").replace("-", "_")
