"""Returns, units and ranges, from the file to the forecast."""

import shutil
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard import submitting
from leaderboard.data.sources import downloads
from leaderboard.errors import InputError
from leaderboard.live.tables import format_forecast
from leaderboard.scoring.diagnostics import windows

RUN_ROWS, HORIZONS = 600, np.array([1, 3])
DAYS = pd.date_range("2020-01-01", periods=RUN_ROWS + 10, name="date")
RETURNS = pd.DataFrame({"return": np.random.default_rng(0).normal(0, 0.01, len(DAYS))}, DAYS)
COUNTS = pd.DataFrame({"units": np.random.default_rng(0).poisson(1.5, len(DAYS))}, DAYS)


def evaluate(frame, folder):
    options = {"horizons": HORIZONS.tolist(), "budget": "quick", "jobs": 1, "progress": False}
    return leaderboard.evaluate(frame[:RUN_ROWS], ["ridge", "last"], out=folder, **options)


@pytest.fixture(scope="module")
def returns(tmp_path_factory):
    return evaluate(RETURNS, tmp_path_factory.mktemp("returns"))


@pytest.fixture(scope="module")
def thousands(tmp_path_factory):
    return evaluate(COUNTS / 1000, tmp_path_factory.mktemp("thousands"))


@pytest.fixture
def on_the_day(monkeypatch):
    def forecast(run, frame, rows, model="last"):
        monkeypatch.setattr(downloads, "now", lambda: DAYS[rows - 1].to_pydatetime() + timedelta(hours=22))
        return leaderboard.forecast(run, model, data=frame[: DAYS[rows - 1]], jobs=1)

    return forecast


def test_independent_returns_have_no_winner_and_the_board_says_how_they_were_read(returns):
    board = returns.board().set_index("model")
    assert "better" not in set(board["verdict"])
    assert board.loc["ridge", "direction"] == pytest.approx(0.5, abs=0.1)
    assert any("--transform identity" in note for note in returns.manifest.notes)
    with pytest.raises(InputError, match="Compound them into prices"):
        leaderboard.backtest(returns)


def test_the_levels_and_figures_of_returns_are_their_sums(returns):
    metrics = returns.cells()
    assert metrics["mae_level"].tolist() == pytest.approx(metrics["mae"].tolist())
    (series,) = returns.series.values()
    drawn = (
        windows(returns.intervals("zero"), series, returns.manifest.task).query("window == 'best'").set_index("step")
    )
    assert drawn["observed"].diff()[1:].tolist() == pytest.approx(RETURNS["return"][drawn["time"][1:]].tolist())
    assert not drawn["forecast"].dropna().any()


def test_a_live_forecast_of_returns_is_scored_against_their_sum(returns, on_the_day):
    made, values = on_the_day(returns, RETURNS, 601), RETURNS["return"].to_numpy()
    assert made.table()["level"].tolist() == pytest.approx(values[600] * HORIZONS)
    assert "return" in format_forecast(made.issue, made.issue.outlooks[0])
    assert made.plot().data[-1].y[-1] == made.plot().data[-2].y[0] == 0
    scored = on_the_day(returns, RETURNS, 606, "zero").record.forecasts.query("model == 'last'")
    assert scored["actual"].tolist() == pytest.approx([values[601], values[601:604].sum()])


def test_returns_are_submitted_as_sums_and_have_no_level(returns):
    rows = submitting.submission_template(returns).assign(forecast=0.0)
    assert submitting.create_submission(returns, "flat", rows)
    with pytest.raises(InputError, match="--values steps"):
        submitting.create_submission(returns, "flat", rows, values="levels")


def test_counts_in_thousands_have_the_same_scores_and_no_forecast_under_zero(thousands, on_the_day, tmp_path):
    whole = evaluate(COUNTS, tmp_path)
    scores = ["model", "skill", "skill_low", "verdict", "direction", "coverage_80", "width_95"]
    pd.testing.assert_frame_equal(thousands.board()[scores], whole.board()[scores])
    fall = 601 + np.argmax((COUNTS["units"].to_numpy()[600:] == 0) & (COUNTS["units"].to_numpy()[599:-1] > 0))
    levels = on_the_day(whole, COUNTS, fall).table().filter(like="level")
    assert not levels["level"].any()
    assert levels.min(axis=None) == 0
    np.testing.assert_allclose(1000 * on_the_day(thousands, COUNTS / 1000, fall).table().filter(like="level"), levels)


def test_newer_rows_may_come_in_another_unit(thousands, on_the_day, tmp_path):
    same, other = (leaderboard.load(shutil.copytree(thousands.folder, tmp_path / name)) for name in ("same", "other"))
    for first, rows in [(0, 608), (602, 610)]:  # the second table continues only the first
        expected = on_the_day(same, COUNTS / 1000, rows, "ridge").table().filter(like="level")
        found = on_the_day(other, COUNTS[first:], rows, "ridge").table().filter(like="level")
        np.testing.assert_allclose(found, 1000 * expected)


def test_a_template_states_the_unit_from_which_the_target_follows(thousands):
    rows, units = submitting.submission_template(thousands), COUNTS["units"] / 1000
    issued, came = (units[rows[time]].to_numpy() for time in ("issue_time", "target_time"))
    target = np.log1p(came / rows["unit"]) - np.log1p(issued / rows["unit"])
    np.testing.assert_allclose(target, thousands.forecasts().query("model == 'zero'")["actual"], atol=1e-12)
    given = submitting.create_submission(thousands, "known", rows.assign(forecast=came), values="levels")
    (part,) = submitting.parse(given).series
    assert part.unit == 0.001
    np.testing.assert_allclose(np.ravel(part.forecasts), target, atol=1e-12)
