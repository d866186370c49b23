from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.diagnostic import pesaran_timmermann

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.accuracy import Accuracy
from leaderboard.scoring.metric_inputs import Observed


def figures(panel, model):
    return Accuracy(Observed(panel.parts[:1], panel.task)).of(model)


def obvious(forecast, actual, mean, origin, outcome, training):
    level = origin * np.exp(forecast)
    return {
        "mae": sk.mean_absolute_error(actual, forecast),
        "rmse": sk.root_mean_squared_error(actual, forecast),
        "direction": sk.accuracy_score(actual > 0, forecast > 0),
        "always_up": np.mean(actual > 0),
        "correlation": stats.pearsonr(forecast, actual).statistic,
        "rank_correlation": stats.spearmanr(forecast, actual).statistic,
        "slope": stats.linregress(forecast, actual).slope,
        "youden_j": sk.balanced_accuracy_score(actual > 0, forecast > 0, adjusted=True),
        "pt": pesaran_timmermann(actual, forecast).statistic,
        "mse_skill": 1 - sk.mean_squared_error(actual, forecast) / np.mean(actual**2),
        "r2_oos": 1 - sk.mean_squared_error(actual, forecast) / sk.mean_squared_error(actual, mean),
        "mae_level": sk.mean_absolute_error(outcome, level),
        "rmse_level": sk.root_mean_squared_error(outcome, level),
        "mape": sk.mean_absolute_percentage_error(outcome, level),
        "mdape": np.median(np.abs(level / outcome - 1)),
        "mase": sk.mean_absolute_error(outcome, level) / sk.mean_absolute_error(training[1:], training[:-1]),
        "mse_skill_level": 1 - sk.mean_squared_error(outcome, level) / sk.mean_squared_error(outcome, origin),
        "r2_level": sk.r2_score(outcome, level),
        "r2_level_zero": sk.r2_score(outcome, origin),
    }


@pytest.mark.parametrize("seed", range(3))
def test_each_metric_is_the_mean_over_seeds_of_what_the_libraries_give(panel_of, knowing, seed):
    def tied(actual, random):
        return np.round(knowing(0.2, seeds=2)(actual, random), 3) + 1e-4

    panel = panel_of({"model": tied, "historical-mean": knowing(0, 0.01)}, seed=seed)
    (part,), found = panel.parts, figures(panel, "model")
    values, rows = part.series.values, part.origins
    for column, horizon in enumerate(panel.task.horizons):
        mean, actual = part.forecasts["historical-mean"][0, :, column], part.actual[:, column]
        by_seed = [
            obvious(forecast[:, column], actual, mean, values[rows], values[rows + horizon], values[: rows[0] + 1])
            for forecast in part.forecasts["model"]
        ]
        for name in by_seed[0]:
            assert found[name][column] == pytest.approx(np.mean([one[name] for one in by_seed])), name


def test_a_stepwise_suite_is_scored_on_single_steps_and_keeps_the_cumulative_figures(panel_of, knowing):
    panel = panel_of({"model": knowing(0.3)}, horizons=(1, 2, 3), stepwise=True)
    (part,), found = panel.parts, figures(panel, "model")
    forecast = part.forecasts["model"][0]
    step = forecast[:, 2] - forecast[:, 1]
    move = np.log(part.series.values[part.origins + 3] / part.series.values[part.origins + 2])
    assert found["mae"][2] == found["mae_step"][2] == pytest.approx(np.abs(step - move).mean())
    assert found["correlation"][2] == pytest.approx(np.corrcoef(step, move)[0, 1])
    assert found["direction"][2] == pytest.approx(np.mean(step * move > 0))
    assert found["direction_cumulative"][2] == pytest.approx(np.mean(forecast[:, 2] * part.actual[:, 2] > 0))


def test_what_a_constant_forecast_cannot_have_is_undefined(panel_of):
    panel = panel_of({"up": lambda actual, random: 0 * actual + 0.001})
    zero, up = figures(panel, "zero"), figures(panel, "up")
    for name in ("correlation", "rank_correlation", "slope", "pt", "direction_p"):
        assert np.isnan([zero[name], up[name]]).all(), name
    assert np.isnan([zero["direction"], zero["youden_j"]]).all()
    assert up["direction"] == pytest.approx(up["always_up"])
    assert up["youden_j"] == pytest.approx(0)


def test_a_level_of_zero_leaves_mape_undefined_but_not_its_median(panel_of, series_of):
    counts = np.random.default_rng(0).poisson(2, 500)
    found = figures(panel_of({}, [series_of(counts)], transform="signed-log"), "zero")
    assert np.isnan(found["mape"]).all()
    assert np.isfinite(found["mdape"]).all()


def test_rows_without_a_move_do_not_count_towards_direction(panel_of, series_of):
    stairs = series_of(1.0 + np.arange(500) // 3)
    found = figures(panel_of({"up": lambda actual, random: 0 * actual + 1}, [stairs], horizons=(1,)), "up")
    assert found["direction"] == 1


def test_the_direction_test_finds_real_calls_and_not_a_lucky_constant_sign(panel_of, series_of, knowing):
    rising = series_of(np.exp(np.cumsum(np.random.default_rng(1).normal(0.005, 0.01, 900))))
    mostly_up = lambda actual, random: random.normal(1, 1, actual.shape)  # noqa: E731
    panel = panel_of({"real": knowing(0.3), "up": mostly_up}, [rising])
    assert (figures(panel, "real")["direction_p"] < 0.01).all()
    assert (figures(panel, "up")["direction"] > 0.6).all()
    assert (figures(panel, "up")["direction_p"] > 0.05).all()


@pytest.mark.parametrize("settings", [{"stepwise": True}, {"transform": "signed-log"}, {"origin_every": 2}], ids=str)
def test_series_side_by_side_get_the_figures_that_each_gets_alone(panel_of, knowing, settings):
    series = [replace(simulate(f"walk {n}", 400).series, unit=n + 1.0) for n in range(3)]
    panel = panel_of({"model": knowing(0.3, seeds=2)}, series, horizons=(1, 2, 3), **settings)
    alone = [Accuracy(Observed([part], panel.task)).of("model") for part in panel.parts]
    for name, together in Accuracy(Observed(panel.parts, panel.task)).of("model").items():
        assert together == pytest.approx(np.concatenate([one[name] for one in alone]), nan_ok=True), name
