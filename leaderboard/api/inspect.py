"""`inspect`: how data is read."""

from typing import Unpack

from leaderboard.suites.inspection import Inspection, inspection
from leaderboard.suites.loading import Subject
from leaderboard.suites.settings import Settings


def inspect(data: Subject, **settings: Unpack[Settings]) -> Inspection:
    """Show how data is read, what is odd in it, and what `evaluate` would choose for it. No model is fitted.

    Parameters
    ----------
    data : DataFrame, str, Path, Suite, list or dict
        Anything that `evaluate` takes: a table, a file, a source, several of those, or a suite.
    **settings
        The settings of `evaluate` for the data and its split, such as `value_column`, `date_order` or `horizons`.

    Returns
    -------
    Inspection
        A table of the `series` that were found, and `notes` on them.

    Examples
    --------
    >>> import pandas as pd
    >>> import leaderboard
    >>> table = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=400), "sales": range(100, 500)})
    >>> leaderboard.inspect(table).series[["rows", "frequency", "last_value"]]
       rows frequency  last_value
    0   400     daily       499.0
    """
    return inspection(data, settings)
