import numpy as np
import pandas as pd
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.stability import best_periods, lead_table, regimes, stability_table


def test_skill_by_year_is_the_skill_of_that_years_origins(panel_of, knowing):
    panel = panel_of({"model": knowing(0.3)}, horizons=(5,))
    (part,), table = panel.parts, stability_table(panel, Losses.of(panel), "year").query("model == 'model'")
    errors = pd.DataFrame({"model": (part.forecasts["model"][0] - part.actual)[:, 0], "zero": part.actual[:, 0]})
    years = errors.abs().groupby(pd.DatetimeIndex(part.issue_times).year)
    assert table["year"].tolist() == [2001, 2002, 2003]
    assert table["n"].tolist() == years.size().tolist()
    assert table["skill"].tolist() == pytest.approx((1 - years.mean()["model"] / years.mean()["zero"]).tolist())


def test_skill_shows_in_the_series_and_at_the_horizon_that_hold_it(panel_of):
    shares = iter([[0.5, 0], [0, 0]])
    panel = panel_of({"model": lambda actual, _: actual * next(shares)}, [simulate(name, 500).series for name in "ab"])
    for by in ("series", "horizon"):
        table = stability_table(panel, Losses.of(panel), by).query("model == 'model'")
        assert table["skill"].tolist() == pytest.approx([1 - np.sqrt(0.5), 0])


def test_a_regime_is_known_at_the_origin(panel_of, series_of):
    changes = np.random.default_rng(0).normal(0, 0.01, 800)
    calm, stormy = (
        panel_of({}, [series_of(np.exp(np.cumsum(changes * np.where(np.arange(800) > 500, size, 1))))])
        for size in (0.1, 10)
    )
    low, high = (regimes(panel.parts[0], panel.task) for panel in (calm, stormy))
    assert np.array_equal(low[:201], high[:201])
    assert (set(low[:201]), set(low[250:]), set(high[250:])) == ({0, 1, 2}, {0}, {2})


def test_the_cumulative_lead_is_the_running_loss_difference(panel_of, knowing):
    panel = panel_of({"model": knowing(0.3)}, horizons=(1,))
    (part,), lead = panel.parts, lead_table(Losses.of(panel), "zero").query("model == 'model'")
    saved = np.abs(part.actual) - np.abs(part.forecasts["model"][0] - part.actual)
    assert lead["lead"].to_numpy() == pytest.approx(saved.cumsum() / np.abs(part.actual).sum())


def test_a_lead_from_one_episode_is_traced_to_it(panel_of, knowing):
    def episode(actual, random):
        return actual * (np.arange(len(actual)) // 50 == 3)[:, None]

    panel = panel_of({"episode": episode, "steady": knowing(0.5)})
    table = best_periods(Losses.of(panel), "zero").set_index("model")
    assert table.loc["episode"].tolist() == [pytest.approx(1), *panel.parts[0].issue_times[[150, 199]]]
    assert table.loc["steady", "lead_share"] < 0.25
    assert table.loc["zero"].isna().all()
