"""The studies' suites against figures that were computed without this project.

Errors on the vendors' data need that data. The counts of origins need only its times, so every clone checks those on
generated values, and checks the errors there against a few lines of NumPy and scikit-learn. The wavelet leak's
figures come from `arch.data`, and are checked with their page in tests/test_docs.py.
"""

import exchange_calendars
import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn import linear_model

import leaderboard
from leaderboard.features.windows import spread
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan
from leaderboard.suites.suite import load_suite
from leaderboard_adapters.tabular.ridge import Ridge
from support import real_data

BASIS_POINT = 1e-4
BTC_WINDOWS = {30: 6411, 60: 6381, 128: 6313}
DSTNET_ORIGINS = dict.fromkeys(["sp500", "dji", "nasdaq", "nyse", "gold"], 242) | {
    "dax": 246,
    "nikkei225": 236,
    "kospi": 235,
}


def evaluate(suite, models, data, folder, **settings):
    run = leaderboard.evaluate(
        suite, models, data_dir=data, out=folder, budget="quick", jobs=1, progress=False, **settings
    )
    assert not run.failures
    return run


def write_walk(folder, name, times, seed=0):
    """Store a generated price in place of a vendor's, and give it."""
    steps = np.random.default_rng(seed).normal(0, 0.002, len(times))
    close = pd.Series(100 * np.exp(steps.cumsum()), pd.DatetimeIndex(times, name="time"), name="close")
    close.reset_index().to_parquet(folder / f"{name}.parquet")
    return close


def write_minutes(folder, days):
    return write_walk(folder, "btcusdt", pd.date_range("2021-01-01", periods=days * 24 * 60, freq="min"))


def with_levels(run, restore):
    """The forecast table, with the value that each row forecast and the one that came."""
    observed = pd.concat({name: series.to_frame()["close"] for name, series in run.series.items()})
    table = run.forecasts()
    issued, came = (
        observed[zip(table["series"], table[time], strict=True)].to_numpy() for time in ("issue_time", "target_time")
    )
    return table.assign(level=restore(issued, table["forecast"]), came=came)


def btc_steps(path, data, folder):
    """For each model, its forecast and the actual step returns in basis points, as windows × steps."""

    class Published(Ridge):
        """A penalty of 100 on returns in basis points."""

        def suggest(self, trial, task):
            return {}

        def fit(self, past, task, params, seed):
            rows, size = len(past) - 256 - path, spread(task.changes(past)[1:])
            return super().fit(past, task, {"lookback": 256, "penalty": 100 * (BASIS_POINT / size) ** 2 / rows}, seed)

    run = evaluate(f"btc-minute-{path}", ["mean", "last", Published], data, folder)
    steps = {}
    for model, rows in run.forecasts().groupby("model"):
        paths = rows.sort_values(["issue_time", "horizon"])[["forecast", "actual"]].to_numpy().T.reshape(2, -1, path)
        steps[model] = np.diff(paths, prepend=0) / BASIS_POINT
    return steps


@pytest.mark.parametrize(("path", "windows"), BTC_WINDOWS.items())
def test_a_month_of_minutes_has_the_btc_study_s_test_windows(tmp_path, path, windows):
    write_minutes(tmp_path, days=31)
    problem = load_problem(f"btc-minute-{path}", {"data_dir": tmp_path})
    (part,) = make_plan(problem.suite, problem.series, BUDGETS["quick"]).parts
    assert len(part.origins("test")) == windows


def test_the_btc_study_s_forecasts_are_scikit_learn_s_on_generated_minutes(tmp_path):
    returns = np.diff(np.log(write_minutes(tmp_path, days=3).to_numpy())) / BASIS_POINT
    parts = returns[: int(0.7 * len(returns))], returns[int(0.85 * len(returns)) :]
    train, test = (sliding_window_view(part, 256 + 30) for part in parts)
    ridge = linear_model.Ridge(alpha=100).fit(train[:, :256], train[:, 256:])
    expected = {"zero": 0 * test[:, 256:], "last": test[:, [255] * 30], "Published": ridge.predict(test[:, :256])}

    steps = btc_steps(30, tmp_path, tmp_path / "run")
    for model, forecast in expected.items():
        np.testing.assert_allclose(steps[model], [forecast, test[:, 256:]], atol=1e-6, err_msg=model)


@pytest.mark.parametrize(
    ("path", "zero", "last", "ridge", "correlation", "direction"),
    [
        (30, 13.877, 20.027, 13.961, 0.0331, 0.5134),
        (60, 13.891, 20.110, 13.982, 0.0260, 0.5114),
        (128, 13.911, 20.267, 14.021, 0.0188, 0.5062),
    ],
)
def test_the_btc_study_s_baselines_and_ridge(tmp_path, path, zero, last, ridge, correlation, direction):
    steps = btc_steps(path, real_data(""), tmp_path)
    errors = {model: np.abs(forecast - actual).mean() for model, (forecast, actual) in steps.items()}
    forecast, actual = steps["Published"]

    assert len(forecast) == BTC_WINDOWS[path]
    assert [errors[model] for model in ("zero", "mean", "last", "Published")] == pytest.approx(
        [zero, zero, last, ridge], abs=0.001
    )
    assert np.corrcoef(forecast.ravel(), actual.ravel())[0, 1] == pytest.approx(correlation, abs=0.0001)
    assert (np.sign(forecast) == np.sign(actual)).mean() == pytest.approx(direction, abs=0.0001)


def dstnet_errors(data, folder):
    """The absolute errors of the price, by model, series and horizon."""
    table = with_levels(evaluate("dstnet", "zero", data, folder), lambda issued, change: issued * np.exp(change))
    return (table["level"] - table["came"]).abs().groupby([table["model"], table["series"], table["horizon"]])


def test_the_exchanges_sessions_give_dstnet_s_origins_and_numpy_gives_its_errors(tmp_path):
    exchanges, closes = load_suite("dstnet").calendars | {"gold": "XNYS"}, {}
    for seed, (name, exchange) in enumerate(exchanges.items()):
        sessions = exchange_calendars.get_calendar(exchange, start="2016-01-01", end="2024-05-31").sessions
        closes[name] = write_walk(tmp_path, name, sessions, seed)
    errors = dstnet_errors(tmp_path, tmp_path / "run")
    mae = errors.mean()

    assert errors.size()["zero", :, 10].to_dict() == DSTNET_ORIGINS
    for name, close in closes.items():
        values, origins = close.to_numpy(), np.flatnonzero(close.index >= "2023-06-01")[:-10]
        for horizon in (1, 3, 5, 10):
            changes = np.log(close / close.shift(horizon))
            drifts = {
                "zero": 0,
                "historical-mean": horizon * np.log(values[origins] / values[0]) / origins,
                "historical-median": changes.expanding().median().to_numpy()[origins],
            }
            for model, drift in drifts.items():
                expected = np.abs(values[origins] * np.exp(drift) - values[origins + horizon]).mean()
                assert mae[model, name, horizon] == pytest.approx(expected), (model, name, horizon)


def test_drift_alone_on_dstnet_s_hold_out(tmp_path):
    errors = dstnet_errors(real_data(""), tmp_path)
    mae = errors.mean()

    assert errors.size()["zero", :, 10].to_dict() == DSTNET_ORIGINS
    assert mae["zero", "sp500"].tolist() == pytest.approx([26.69, 49.24, 63.76, 99.94], abs=0.005)
    for model, percents in [
        ("historical-mean", [0.45, 1.05, 1.70, 2.80, 1.50]),
        ("historical-median", [0.69, 1.59, 2.60, 4.18, 2.26]),
    ]:
        gains = 100 * (1 - mae[model] / mae["zero"])
        assert [*gains.groupby("horizon").mean(), gains.mean()] == pytest.approx(percents, abs=0.005)
        assert (gains > 0).sum() == 29


def epidemic_persistence(data, folder):
    """The forecasts of persistence, one day ahead and seven."""

    def persistence(**settings):
        run = evaluate("epidemic", "zero", data, folder, **settings)
        table = with_levels(run, lambda issued, change: (1 + issued) * np.exp(change) - 1)
        return table[(table["model"] == "zero") & (table["horizon"] == table["horizon"].max())]

    # The figure for one day uses every origin with a next day, six more than have a next week.
    return persistence(horizons=[1]), persistence()


def test_the_epidemic_study_scores_the_last_fifth_of_the_weekly_mean_of_generated_cases(tmp_path):
    days, random = pd.date_range("2020-03-01", "2022-04-30", name="date"), np.random.default_rng(0)
    columns = ["new_cases", *(one.name for one in load_suite("epidemic").covariates)]
    counts = (1e4 * np.exp(random.normal(0, 0.05, (len(days), len(columns))).cumsum(axis=0))).round()
    table = pd.DataFrame(counts, days, columns)
    table.to_csv(tmp_path / "usa.csv")
    mean = table["new_cases"].rolling(7).mean()["2020-03-15":"2022-03-31"].to_numpy()
    test = mean[int(0.8 * len(mean)) :]

    for horizon, rows in zip((1, 7), epidemic_persistence(tmp_path, tmp_path / "run"), strict=True):
        np.testing.assert_allclose(rows[["level", "came"]].T, [test[:-horizon], test[horizon:]])


def test_persistence_in_the_epidemic_study(tmp_path):
    day, week = epidemic_persistence(real_data(""), tmp_path)
    percents = [100 * (rows["level"] / rows["came"] - 1).abs().mean() for rows in (day, week)]
    assert percents == pytest.approx([4.74, 31.43], abs=0.005)
    explained = 1 - ((day["level"] - day["came"]) ** 2).mean() / day["came"].var(ddof=0)
    assert explained == pytest.approx(0.9945, abs=0.00005)
