"""The studies' suites against figures that were computed from the same data without this project."""

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.features.windows import spread
from leaderboard_adapters.tabular.ridge import Ridge
from support import real_data

BASIS_POINT = 1e-4


def evaluate(suite, models, folder, **settings):
    run = leaderboard.evaluate(
        suite, models, data_dir=real_data(""), out=folder, budget="quick", jobs=1, progress=False, **settings
    )
    assert not run.failures
    return run


def with_levels(run, restore):
    """The forecast table, with the value that each row forecast and the one that came."""
    observed = pd.concat({name: series.to_frame()["close"] for name, series in run.series.items()})
    table = run.forecasts()
    issued, came = (
        observed[zip(table["series"], table[time], strict=True)].to_numpy() for time in ("issue_time", "target_time")
    )
    return table.assign(level=restore(issued, table["forecast"]), came=came)


@pytest.mark.parametrize(
    ("path", "windows", "zero", "last", "ridge", "correlation", "direction"),
    [
        (30, 6411, 13.877, 20.027, 13.961, 0.0331, 0.5134),
        (60, 6381, 13.891, 20.110, 13.982, 0.0260, 0.5114),
        (128, 6313, 13.911, 20.267, 14.021, 0.0188, 0.5062),
    ],
)
def test_the_btc_study_s_baselines_and_ridge(tmp_path, path, windows, zero, last, ridge, correlation, direction):
    class Published(Ridge):
        """A penalty of 100 on returns in basis points."""

        def suggest(self, trial, task):
            return {}

        def fit(self, past, task, params, seed):
            rows, size = len(past) - 256 - path, spread(task.changes(past)[1:])
            return super().fit(past, task, {"lookback": 256, "penalty": 100 * (BASIS_POINT / size) ** 2 / rows}, seed)

    run = evaluate(f"btc-minute-{path}", ["mean", "last", Published], tmp_path)
    steps = {}
    for model, rows in run.forecasts().groupby("model"):
        paths = rows.sort_values(["issue_time", "horizon"])[["forecast", "actual"]].to_numpy().T.reshape(2, -1, path)
        steps[model] = np.diff(paths, prepend=0) / BASIS_POINT
    errors = {model: np.abs(forecast - actual).mean() for model, (forecast, actual) in steps.items()}
    forecast, actual = steps["Published"]

    assert len(forecast) == windows
    assert [errors[model] for model in ("zero", "mean", "last", "Published")] == pytest.approx(
        [zero, zero, last, ridge], abs=0.001
    )
    assert np.corrcoef(forecast.ravel(), actual.ravel())[0, 1] == pytest.approx(correlation, abs=0.0001)
    assert (np.sign(forecast) == np.sign(actual)).mean() == pytest.approx(direction, abs=0.0001)


def test_drift_alone_on_dstnet_s_hold_out(tmp_path):
    table = with_levels(evaluate("dstnet", "zero", tmp_path), lambda issued, change: issued * np.exp(change))
    errors = (table["level"] - table["came"]).abs().groupby([table["model"], table["series"], table["horizon"]])
    mae = errors.mean()

    origins = dict.fromkeys(["sp500", "dji", "nasdaq", "nyse", "gold"], 242) | {
        "dax": 246,
        "nikkei225": 236,
        "kospi": 235,
    }
    assert errors.size()["zero", :, 10].to_dict() == origins
    assert mae["zero", "sp500"].tolist() == pytest.approx([26.69, 49.24, 63.76, 99.94], abs=0.005)
    for model, percents in [
        ("historical-mean", [0.45, 1.05, 1.70, 2.80, 1.50]),
        ("historical-median", [0.69, 1.59, 2.60, 4.18, 2.26]),
    ]:
        gains = 100 * (1 - mae[model] / mae["zero"])
        assert [*gains.groupby("horizon").mean(), gains.mean()] == pytest.approx(percents, abs=0.005)
        assert (gains > 0).sum() == 29


def test_persistence_in_the_epidemic_study(tmp_path):
    def persistence(**settings):
        run = evaluate("epidemic", "zero", tmp_path, **settings)
        table = with_levels(run, lambda issued, change: (1 + issued) * np.exp(change) - 1)
        return table[(table["model"] == "zero") & (table["horizon"] == table["horizon"].max())]

    # The figure for one day uses every origin with a next day, six more than have a next week.
    day, week = persistence(horizons=[1]), persistence()
    percents = [100 * (rows["level"] / rows["came"] - 1).abs().mean() for rows in (day, week)]
    assert percents == pytest.approx([4.74, 31.43], abs=0.005)
    explained = 1 - ((day["level"] - day["came"]) ** 2).mean() / day["came"].var(ddof=0)
    assert explained == pytest.approx(0.9945, abs=0.00005)
