"""Whole runs on a competition's splits."""

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.errors import InputError
from leaderboard_benchmarks import competitions
from support import ROOT


def items(count, seed=0):
    random, parts = np.random.default_rng(seed), []
    for number in range(count):
        steps = np.arange(1, 50 + number % 20 if number else 10)
        season = (1 + steps / 20) * 10 * np.sin(steps * np.pi / 2 + number)
        sales = 10 ** (number % 3) * (100 + steps + season + random.normal(size=len(steps)))
        parts.append(pd.DataFrame({"unique_id": f"item-{number}", "ds": steps, "y": sales}))
    return pd.concat(parts)


def evaluate(data, models, out, **options):
    return leaderboard.evaluate(data, models, out=out, progress=False, **{"budget": "quick", "jobs": 1} | options)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return evaluate(items(80), "ridge,ridge-pooled,auto", tmp_path_factory.mktemp("items"), holdout=4, season=4)


def test_many_series_give_a_verdict_from_one_origin(run):
    assert {"ridge-pooled", "auto"} <= set(run.answer.winners)


def test_the_boards_mase_is_that_of_the_exported_levels(run):
    table = run.forecasts().query("model == 'auto'")
    errors = (table["forecast_level"] - table["actual_level"]).abs().groupby(table["series"], observed=True).mean()
    scales = items(80).groupby("unique_id")["y"].agg(lambda y: y[:-4].diff(4).abs().mean())
    assert run.board().set_index("model").loc["auto", "mase"] == pytest.approx((errors / scales).dropna().mean(), 1e-2)


def test_a_series_too_short_to_fit_on_is_scored_and_named(run):
    assert len(run.series) == 80
    assert "ridge has too few rows to fit on in item-0, and forecasts no change there." in run.manifest.notes
    assert not run.forecasts().query("model == 'ridge' and series == 'item-0'")["forecast"].any()


def test_the_cache_has_far_fewer_files_than_jobs_and_answers_them_all(run):
    files = sorted((run.folder / "cache").iterdir())
    evaluate(items(80), "ridge,ridge-pooled,auto", run.folder, holdout=4, season=4)
    assert sorted((run.folder / "cache").iterdir()) == files
    assert len(files) < 80 * 4 * len(run.manifest.models) / 4


class Peeking(leaderboard.Adapter):
    """Looks one row ahead wherever it can, at one origin that a run's own check passes over."""

    def fit(self, past, task, params, seed):
        self.task = task
        return self

    def predict(self, history, origins):
        steps = np.append(self.task.changes(history)[1:], 0)[origins] * (origins == 495)
        return np.outer(steps, np.ones(len(self.task.horizons)))


@pytest.mark.parametrize(
    ("data", "split"),
    [(items(6), {"holdout": 4}), (items(2).query("unique_id == 'item-1'"), {"origin_every": 2, "horizons": [1, 2]})],
    ids=["holdout", "every other origin"],
)
def test_honest_models_pass_the_audit_on_these_splits(data, split, tmp_path):
    run = evaluate(data, "ridge-pooled", tmp_path, audit=True, season=4, **split)
    assert {record.audit for record in run.manifest.models.values()} == {"clean"}


def test_the_audit_finds_a_rare_leak_among_spaced_origins(tmp_path):
    walk = pd.Series(np.random.default_rng(0).normal(size=600).cumsum(), pd.date_range("2020-01-01", periods=600))
    options = {"origin_every": 3, "horizons": [1], "test_start": -120}
    assert not evaluate(walk, Peeking, tmp_path / "plain", **options).failures
    assert "ahead" in evaluate(walk, Peeking, tmp_path / "audited", audit=True, **options).failures["Peeking"]


def test_a_pooled_form_is_a_model_of_its_own_that_can_forecast(tmp_path):
    run = evaluate(items(6), "mlp-pooled", tmp_path, holdout=4, season=4)
    assert run.manifest.models["mlp-pooled"].pooled
    assert leaderboard.forecast(run, model="mlp-pooled", jobs=1) is not None
    with pytest.raises(InputError, match="theta-pooled: it has no form that is fitted across series"):
        evaluate(items(6), "theta-pooled", tmp_path, holdout=4)


def test_the_page_of_scores_shows_the_stored_boards():
    text = (ROOT / competitions.PAGE).read_text()
    assert competitions.filled(text, ROOT / competitions.PUBLISHED) == text
    assert all(f"| `{name}` |" in text for name in [*competitions.BENCHMARKS, *competitions.PAPER_SCORES])
