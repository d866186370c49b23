import numpy as np
import pandas as pd
import pytest

import leaderboard

QUICK = {"budget": "quick", "jobs": 1, "progress": False, "horizons": [1, 3]}
DAYS = pd.date_range("2020-01-01", periods=200)
VALUES = pd.Series(500 + np.random.default_rng(0).normal(1, 5, 200).cumsum(), DAYS)


@pytest.mark.parametrize("transform", ["identity", "log", "signed-log", "returns"])
def test_an_export_has_levels_in_the_units_of_the_data(transform, tmp_path):
    values = VALUES.diff().dropna() if transform == "returns" else VALUES
    leaderboard.evaluate(values, "zero", transform=transform, out=tmp_path / "run", **QUICK).export(
        tmp_path / "all.csv"
    )
    table = pd.read_csv(tmp_path / "all.csv", parse_dates=["issue_time", "target_time"])
    start, end = (VALUES[table[label]].to_numpy() for label in ("issue_time", "target_time"))
    base = start if transform == "returns" else 0
    np.testing.assert_allclose(table["actual_level"], end - base)
    moved = table["forecast_level"] - (start - base)
    expected = table["forecast"] * (start if "log" in transform else 1)
    np.testing.assert_allclose(moved, expected, rtol=0.05, atol=1e-9)


def test_levels_of_a_series_with_dividends_start_at_the_quote(tmp_path):
    frame = pd.DataFrame({"Close": VALUES, "Adj Close": VALUES * np.where(np.arange(200) < 50, 0.9, 1)})
    table = leaderboard.evaluate(frame, "zero", out=tmp_path / "run", **QUICK).forecasts()
    np.testing.assert_allclose(table["actual_level"], VALUES[table["target_time"]])
