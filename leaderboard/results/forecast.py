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
    """One model's forecast from the last row of each series. `forecast` returns one.

    Attributes
    ----------
    issue : LoggedForecast
        All that the log holds of it, such as the `model`, its `params` and the time at which it was `made`.
    record : LiveRecord
        The run's live record, with this forecast and the outcomes that its data brought.
    repeated : frozenset of str
        The series for which an earlier forecast from the same origin counts instead.
    logged : bool
        False if the run's folder could not be written to.

    Examples
    --------
    >>> import leaderboard
    >>> run = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
    >>> made = leaderboard.forecast(run, "ridge", jobs=1)
    >>> print(made.verdict)
    ridge beat every naive baseline in the test...
    >>> len(made.table()), len(made.seeds())  # three series at four horizons, under one seed
    (12, 12)
    >>> figure = made.plot("planted-2")
    """

    issue: LoggedForecast
    record: LiveRecord
    repeated: frozenset[str]
    logged: bool

    def __repr__(self) -> str:
        return f"<Forecast of {some([outlook.series for outlook in self.issue.outlooks])} by {self.issue.model}>"

    @property
    def verdict(self) -> str:
        """What the test showed of this model, in a sentence."""
        return self.issue.verdict_text

    @property
    def notes(self) -> list[str]:
        """Sentences about the data, the dates and the code that the forecast rests on."""
        return self.issue.notes

    def table(self) -> pd.DataFrame:
        """Give the forecasts and their intervals, as the mean over seeds.

        Returns
        -------
        DataFrame
            One row for each `series` and `horizon`, with its `target_time`. `level` is the forecast in the data's own
            units, and `level_low_80` to `level_high_95` bound its 80% and 95% intervals. `change` and `low_80` to
            `high_95` are the same as changes of the transformed value. docs/methods/forecast.md defines the rest.
        """
        return pd.concat([forecast_table(self.issue, outlook) for outlook in self.issue.outlooks], ignore_index=True)

    def seeds(self) -> pd.DataFrame:
        """Give each seed's own forecasts.

        Returns
        -------
        DataFrame
            One row for each `series`, `seed` and `horizon`, with the `change` of the transformed value.
        """
        return seed_table(self.issue)

    def plot(self, series: str | None = None) -> "Figure":
        """Draw the recent rows of one series, and its forecast with a fan of intervals.

        Parameters
        ----------
        series : str, optional
            Its name. By default, the first.

        Returns
        -------
        plotly.graph_objects.Figure
            Call its `show` to see it.
        """
        from leaderboard.results.plots.fan import fan_figure

        outlooks = {outlook.series: outlook for outlook in self.issue.outlooks}
        if series is not None and series not in outlooks:
            raise unknown("series", series, outlooks)
        return fan_figure(self.issue, outlooks[series or next(iter(outlooks))])
