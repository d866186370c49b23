from dataclasses import replace

import numpy as np
import pytest
import scoringrules
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mean_pinball_loss

from leaderboard.data.sources.synthetic import simulate
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.scoring import conformal
from leaderboard.scoring.quantile_scores import quantile_scores, uncertainty_tables

LEVELS = np.array(QUANTILE_LEVELS)


def quantiles(panel, model="zero", validation=None):
    return np.stack(
        list(conformal.ConformalQuantiles(panel.parts[0], validation and validation.parts[0], panel.task).of(model))
    )


def test_the_quantiles_are_those_of_a_slow_loop_over_matured_errors():
    origins = np.concatenate([np.arange(100), np.arange(130, 1400)])
    errors, horizons = np.random.default_rng(0).standard_t(4, (1, 2, len(origins))), np.array([1, 7])
    found, refresh = conformal.error_quantiles(errors, origins, horizons, 100)
    starts = 100 + np.flatnonzero(np.diff(refresh, prepend=-1))
    for column, horizon in enumerate(horizons):
        aims, waiting = LEVELS, {}
        for number, start in enumerate(starts):
            matured = [index for index in range(start) if origins[index] + horizon <= origins[start]]
            misses = sum(LEVELS - waiting.pop(index) for index in matured if index in waiting)
            aims = np.clip(aims + conformal.LEARNING_RATE / np.sqrt(horizon) * misses, 0, 1)
            pool = [errors[0, column, index] for index in matured if index >= start - 7 - conformal.WINDOW]
            expected = np.quantile(pool, np.sort(aims), method="weibull")
            assert found[number, 0, column] == pytest.approx(expected)
            waiting |= {index: errors[0, column, index] < expected for index in 100 + np.flatnonzero(refresh == number)}


@settings(max_examples=20, derandomize=True, deadline=None)
@given(cut=st.integers(300, 590), rows=st.integers(600, 700), validated=st.booleans())
def test_rewriting_or_adding_later_rows_changes_no_earlier_interval(panel_of, series_of, cut, rows, validated):
    first = simulate("first", 600).series.values
    second = np.concatenate([first[: cut + 1], 3 * simulate("second", rows).series.values[cut + 1 :]])
    validation = panel_of({}, [series_of(first[:300])], start=200) if validated else None
    before, after = (quantiles(panel_of({}, [series_of(values)]), "zero", validation) for values in (first, second))
    known = cut - 300 + 1
    assert np.array_equal(before[:, :, :known], after[:, :, :known])
    assert not np.array_equal(before[:, :, known], after[:, :, known])


def test_intervals_follow_volatility_and_a_models_own_errors(panel_of, series_of, knowing):
    changes = np.random.default_rng(0).normal(0, np.repeat([0.01, 0.05], [1200, 600]))
    panel = panel_of({"sharp": knowing(1, 0.1)}, [series_of(np.exp(changes.cumsum()))])
    zero, sharp = (quantiles(panel, model)[:, 0, :, 0] for model in ("zero", "sharp"))
    assert (np.diff(zero, axis=0) >= 0).all()
    assert np.mean((zero[-1] - zero[0])[-400:]) == pytest.approx(2 * 1.96 * 0.05, rel=0.2)
    assert np.mean((zero[-1] - zero[0])[:800]) == pytest.approx(2 * 1.96 * 0.01, rel=0.2)
    assert np.mean((sharp[-1] - sharp[0])[-400:]) < 0.3 * np.mean((zero[-1] - zero[0])[-400:])


def test_the_scores_agree_with_sklearn_and_the_exact_crps():
    actual = np.random.default_rng(0).normal(size=(20_000, 1))
    given = [np.full((1, *actual.shape), value) for value in stats.norm.ppf(LEVELS)]
    scores, _ = quantile_scores(given, actual)
    pinball = [mean_pinball_loss(actual, values[0], alpha=level) for level, values in zip(LEVELS, given, strict=True)]
    assert scores["pinball"] == pytest.approx(np.mean(pinball))
    assert scores["crps"] == pytest.approx(scoringrules.crps_normal(actual, 0.0, 1.0).mean(), rel=0.01)
    assert scores["coverage_80"] == pytest.approx(np.mean(np.abs(actual) <= stats.norm.ppf(0.9)))
    assert scores["width_95"] == pytest.approx(2 * stats.norm.ppf(0.975))


def test_a_models_own_quantiles_are_scored_as_given(panel_of, knowing):
    panel = panel_of({"narrow": knowing(0, 0)})
    (part,) = panel.parts
    own = 1e-4 * stats.norm.ppf(LEVELS)[:, None, None, None] + part.forecasts["narrow"]
    cells, models = uncertainty_tables(replace(panel, parts=(replace(part, quantiles={"narrow": own}),)), None)
    assert models["own_quantiles"].tolist() == [False, True]
    assert cells.query("model == 'narrow'")["coverage_95"].max() < 0.05
    assert models["coverage_80_low"][0] < 0.8 < models["coverage_80_high"][0]


def test_no_quantile_of_counts_is_negative_even_a_models_own(panel_of, series_of):
    counts = np.random.default_rng(0).poisson(1, 500)
    panel = panel_of({"own": lambda actual, _: 0 * actual}, [series_of(counts)], transform="identity")
    (part,) = panel.parts
    own = 3 * stats.norm.ppf(LEVELS)[:, None, None, None] + part.forecasts["own"]
    panel = replace(panel, parts=(replace(part, quantiles={"own": own}),))
    for model in ("zero", "own"):
        assert (quantiles(panel, model) + counts[part.origins, None]).min() == 0


@pytest.mark.parametrize(("rows", "horizons"), [(240, (1, 3)), (72, (1,)), (40, (1,))])
def test_a_seasonal_models_band_is_as_wide_as_its_own_errors(panel_of, series_of, rows, horizons):
    season, start, held, widths = np.resize([0, 0, 1, 1, 0, 0, 0, 1, 1, 2, 2, 3.0], rows), rows * 4 // 5, [], []
    for seed in range(40):
        values = season + np.random.default_rng(seed).normal(0, 0.1, rows)

        def phase(first, stop, values=values):
            origins = np.arange(first, stop - max(horizons))
            forecast = season[origins[:, None] + horizons] - values[origins, None]
            models = {"seasonal": lambda *_: forecast}
            return panel_of(models, [series_of(values[:stop])], first, horizons, transform="identity")

        test = phase(start, rows)
        low, *_, high = quantiles(test, "seasonal", phase(start - start // 4, start))
        held.append(((low <= test.parts[0].actual) & (test.parts[0].actual <= high)).mean())
        widths.append((high - low).mean())
    assert np.mean(held) == pytest.approx(0.95, abs=0.03)
    assert np.mean(widths) < 1.4 * 2 * 1.96 * 0.1
