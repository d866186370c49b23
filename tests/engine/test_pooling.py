import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard import InputError
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan
from support import bars, cli, write_csv

SETTINGS = {"horizons": [1], "test_start": "2001-10-01", "refit_every": "quarter", "progress": False, "jobs": 1}


@pytest.fixture
def markets():
    return {name: bars(name) for name in ("a", "b", "c")}


def test_one_fit_serves_all_series_and_sees_each_one_row_late(markets, custom, fits, tmp_path):
    run = leaderboard.evaluate(markets, custom("Pooled"), out=tmp_path / "run", **SETTINGS)
    assert run.manifest.models["Pooled"].pooled
    assert len(fits()) == sum(map(len, run.manifest.series[0].folds.values())) + 1  # for the placebo check
    assert ["a@2001-09-28", "b@2001-09-28", "c@2001-09-28"] in fits()


def test_a_held_out_series_is_scored_but_bears_on_no_fit_and_no_study(markets, custom, fits, tmp_path):
    models = f"ridge,{custom('Pooled')}"
    first = leaderboard.evaluate(markets, models, out=tmp_path / "first", held_out="b", trials=3, **SETTINGS)
    other = {**markets, "b": bars("another")}
    second = leaderboard.evaluate(other, models, out=tmp_path / "second", held_out="b", trials=3, **SETTINGS)
    assert not any(past.startswith("b@") for fit in fits() for past in fit)
    assert first.manifest.models["ridge"].study == second.manifest.models["ridge"].study
    pd.testing.assert_series_equal(*(run.forecasts().query("model == 'Pooled'")["forecast"] for run in (first, second)))
    held, alone = (first.stability(by).set_index([by, "model"])["skill"] for by in ("held-out", "series"))
    pd.testing.assert_series_equal(held["yes"], alone["b"])
    assert "on the 1 series held out" in " ".join(cli("show", first.folder).stdout.split())


def test_a_pooled_forecaster_cannot_pass_one_series_future_to_another(custom, tmp_path):
    run = leaderboard.evaluate({"a": bars(), "twin": bars()}, custom("Gossip"), out=tmp_path, **SETTINGS)
    assert not run.forecasts().query("model == 'Gossip'")["forecast"].any()


def test_no_series_later_rows_reach_a_pooled_forecast_when_calendars_differ(markets, custom, fits, tmp_path):
    markets["b"] = markets["b"].iloc[np.random.default_rng(0).random(600) > 0.2]
    audit = leaderboard.audit_models(markets, custom("Pooled"), origins=12, **SETTINGS)
    assert audit.status == "clean"


def test_a_pooled_adapter_passes_the_conformance_suite(custom, fits):
    assert leaderboard.check_adapter(custom("Pooled"), jobs=1)["passed"].all()
    assert all(len(fit) == 3 for fit in fits())


@pytest.mark.parametrize(("names", "message"), [("bb", "no series 'bb'"), (["a", "b", "c"], "Every series is held")])
def test_holding_out_a_stranger_or_everything_is_refused(markets, tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        leaderboard.evaluate(markets, "zero", out=tmp_path, held_out=names, **SETTINGS)


def test_leaving_a_series_out_drops_what_the_suite_says_of_it(markets, tmp_path):
    for name, frame in markets.items():
        write_csv(frame, tmp_path / f"{name}.csv")
    (tmp_path / "suite.toml").write_text(
        'held_out = ["c"]\ntradable = ["a", "c"]\nseries = [{name="a"}, {name="b"}, {name="c"}]'
    )
    settings = {"data_dir": tmp_path, "series": ["a", "b"], "out": tmp_path / "run", **SETTINGS}
    suite = leaderboard.evaluate(tmp_path / "suite.toml", "zero", **settings).manifest.suite
    assert (suite.held_out, suite.tradable) == ((), ("a",))


def test_many_series_that_start_on_different_days_share_their_validation_fits():
    markets = {f"s{at:02}": bars().iloc[4 * at :] for at in range(40)}
    problem = load_problem(markets, {"horizons": [1], "test_start": "2001-10-01"})
    plan = make_plan(problem.suite, problem.series, BUDGETS["quick"])
    fits = [(part, fold, plan.pooled_data(part, fold)) for part in plan.parts for fold in part.folds["validation"]]
    assert len({pooled_data.when for _, _, pooled_data in fits}) <= 31
    for part, fold, pooled_data in fits:
        origin = part.series.times[fold.start]
        assert all(past.times[-1] < origin for past in pooled_data.pasts)
    on_time = {part.series.name for part, fold, data in fits if data.when == part.series.when(fold.start)}
    assert len(on_time) >= 10
