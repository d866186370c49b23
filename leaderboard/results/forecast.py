"""A forecast of the real future, as tables and a chart."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from leaderboard.errors import unknown
from leaderboard.live.log import LoggedForecast
from leaderboard.live.record import LiveRecord
from leaderboard.live.tables import forecast_table, seed_table
from leaderboard.words import some

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Forecast:
    """One model's forecast from the last row of each series. docs/how-to/forecast.md defines every column."""

    issue: LoggedForecast
    record: LiveRecord  # the run's live record, with this forecast and the outcomes that its data brought
    repeated: frozenset[str]  # the series for which an earlier forecast from the same origin counts instead
    logged: bool

    def __repr__(self) -> str:
        return f"<Forecast of {some([outlook.series for outlook in self.issue.outlooks])} by {self.issue.model}>"

    @property
    def verdict(self) -> str:
        """What the test showed of this model, in a sentence."""
        return self.issue.verdict_text

    @property
    def notes(self) -> list[str]:
        return self.issue.notes

    def table(self) -> pd.DataFrame:
        """One row for each series and horizon: the mean over seeds, as a change and a level, with intervals."""
        return pd.concat([forecast_table(self.issue, outlook) for outlook in self.issue.outlooks], ignore_index=True)

    def seeds(self) -> pd.DataFrame:
        """One row for each series, seed and horizon."""
        return seed_table(self.issue)

    def plot(self, series: str | None = None) -> "Figure":
        """The fan chart of one series: by default the first."""
        from leaderboard.results.plots.fan import fan_figure

        outlooks = {outlook.series: outlook for outlook in self.issue.outlooks}
        if series is not None and series not in outlooks:
            raise unknown("series", series, outlooks)
        return fan_figure(self.issue, outlooks[series or next(iter(outlooks))])
