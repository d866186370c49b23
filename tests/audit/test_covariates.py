import numpy as np
import pandas as pd
import pytest

from leaderboard.audit.covariates import screen_covariates
from leaderboard.data.series import Series
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.plan import make_plan
from leaderboard.suites.suite import parse_suite
from support import bars, real_data

CLOSE = bars(rows=1000)["close"]


def screened(values, columns, named=None, **fields):
    fields = {"name": "one", "series": [{"name": "one"}], "covariates": named or list(columns), **fields}
    series = Series.checked("one", values.index, values, columns)
    return screen_covariates(make_plan(parse_suite(fields, "test"), [series], BUDGETS["quick"]))


def flagged(*args, **fields):
    return ["is suspicious" in sentence for sentence in screened(*args, **fields)]


def test_columns_made_from_later_prices_are_flagged_and_trailing_ones_are_not():
    columns = {
        "next": CLOSE.shift(-1),
        "centred": CLOSE.rolling(11, center=True).mean(),
        "week": CLOSE.groupby(CLOSE.index.to_period("W")).transform("last"),
        "trailing": CLOSE.rolling(11).mean(),
        "volatility": CLOSE.diff().rolling(20).std(),
    }
    assert flagged(CLOSE, columns) == [True, True, True, False, False]


@pytest.mark.parametrize("integrations", [0, 1, 2])
def test_useless_columns_are_rarely_flagged_however_persistent(integrations):
    columns = np.random.default_rng(integrations).normal(size=(100, len(CLOSE)))
    for _ in range(integrations):
        columns = columns.cumsum(axis=1)
    assert sum(flagged(CLOSE, {f"c{number}": column for number, column in enumerate(columns)})) <= 3


def test_a_column_is_screened_as_the_models_get_it():
    assert flagged(CLOSE, {"next": CLOSE.shift(-1)}, ["next@1"]) == [False]
    assert flagged(CLOSE, {"same": CLOSE}, ["same@ahead"]) == [True]


def test_the_test_rows_play_no_part():
    leaked = CLOSE.shift(-1)
    spoiled = leaked.where(np.arange(len(CLOSE)) < 800, 1.0)
    assert screened(CLOSE.where(np.arange(len(CLOSE)) < 800, 5.0), {"x": spoiled}) == screened(CLOSE, {"x": leaked})


def test_a_constant_or_mostly_unknown_column_is_said_to_be_unscreened():
    sentences = screened(CLOSE, {"flat": np.ones(len(CLOSE)), "late": CLOSE.where(np.arange(len(CLOSE)) > 750)})
    assert ["not screened" in sentence for sentence in sentences] == [True, True]


def test_a_flat_series_flags_nothing():
    assert flagged(CLOSE * 0 + 7, {"other": CLOSE}) == [False]


def test_the_published_reproduction_rate_is_flagged():
    usa = pd.read_csv(real_data("epidemic/usa.csv"), index_col="date", parse_dates=True)
    columns = {label: usa[label] for label in ("reproduction_rate", "stringency_index")}
    found = flagged(usa["new_cases"].fillna(0), columns, trailing_mean=7, transform="signed-log", horizons=[1, 7])
    assert found == [True, False]
