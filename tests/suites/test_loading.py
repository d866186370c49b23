import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leaderboard
from leaderboard.errors import InputError
from leaderboard.protocol.task import BUDGETS
from leaderboard.scoring.standard_errors import LongRunVariance
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan
from leaderboard.suites.suite import BASELINES, builtin_suites, load_suite
from support import bars, cli, real_data, write_csv

NOISE = np.random.default_rng(0).normal(size=600)
PRICE = 50 * np.exp(np.cumsum(NOISE) / 100)


def spaced(values, step="D", start="1990-01-01"):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq=step))


def plan(subject, **given):
    problem = load_problem(subject, given)
    return make_plan(problem.suite, problem.series, BUDGETS["quick"])


@pytest.mark.parametrize(
    ("step", "horizons"),
    [
        ("min", (1, 5, 15, 30)),
        ("h", (1, 6, 12, 24)),
        ("B", (1, 3, 5, 10)),
        ("D", (1, 3, 7, 14)),
        ("W", (1, 2, 4, 13)),
        ("ME", (1, 3, 6, 12)),
    ],
)
def test_horizons_suit_the_frequency(step, horizons):
    assert plan(spaced(np.tile(PRICE, 3), step)).task.horizons == horizons


def test_a_short_series_gets_only_the_horizons_that_it_can_test():
    assert plan(spaced(PRICE[:149], "MS")).task.horizons == (1, 3)
    assert plan(spaced(PRICE[:145], "MS")).task.horizons == (1,)
    assert plan(spaced(PRICE[:72], "MS"), horizons=[6]).task.horizons == (6,)


@pytest.mark.parametrize(
    ("values", "transform"),
    [
        (PRICE, "log"),
        (np.round(3 * np.abs(NOISE)), "signed-log"),
        (30 * np.exp(NOISE / 2), "signed-log"),
        (NOISE, "returns"),
        (NOISE + 1, "identity"),
        (np.round(10 * NOISE + 10), "identity"),
    ],
)
def test_the_transform_suits_the_kind_of_value(values, transform):
    assert plan(spaced(values)).task.transform == transform


def test_a_seasonal_series_gets_the_seasonal_baseline():
    weekly = PRICE + 3 * np.sin(np.arange(600) * 2 * np.pi / 7)
    assert "seasonal-naive" in plan(spaced(weekly)).suite.baselines
    assert "seasonal-naive" not in plan(spaced(PRICE)).suite.baselines


@pytest.mark.parametrize(("line", "expected"), [("", True), (f"baselines = {list(BASELINES)}", False)])
def test_a_suite_file_gets_the_seasonal_baseline_unless_it_names_its_own(tmp_path, line, expected):
    spaced(100 + 10 * (np.arange(600) % 7) + NOISE[:600]).to_csv(tmp_path / "shop.csv")
    (tmp_path / "s.toml").write_text(f'series = [{{name = "shop", file = "shop.csv"}}]\n{line}')
    assert ("seasonal-naive" in plan(tmp_path / "s.toml").suite.baselines) is expected


def test_a_lasting_trend_is_not_taken_for_a_season():
    assert "seasonal-naive" not in plan(bars("trend", 2000, strength=1.5)).suite.baselines


@pytest.mark.parametrize(("step", "season", "rows"), [("h", 24, 600), ("W", 52, 300), ("MS", 12, 60)])
def test_a_season_is_found_under_noise_that_hides_it_from_single_steps(step, season, rows):
    values = 100 + 3 * np.sin(np.arange(rows) * 2 * np.pi / season) + NOISE[:rows]
    assert "seasonal-naive" in plan(spaced(values, step)).suite.baselines
    assert "seasonal-naive" not in plan(spaced(100 + NOISE[:rows], step)).suite.baselines


@pytest.mark.parametrize(("step", "rows"), [("MS", 120), ("W", 260), ("B", 250), ("D", 365)])
def test_the_default_horizons_leave_enough_outcomes_for_a_verdict(step, rows):
    made = plan(spaced(PRICE[:rows], step))
    times, origins = made.parts[0].series.times, made.parts[0].origins("test")
    assert LongRunVariance([times[origins]], [times[origins + max(made.task.horizons)]]).testable


def test_a_series_too_short_to_validate_is_named_with_the_rows_that_it_needs():
    with pytest.raises(InputError, match=r"of short, 1990-01-13\. It has 9 to learn from .* needs 11 and 2"):
        plan({"short": spaced(PRICE[:15])})


def test_series_of_one_period_share_their_test_start_and_others_keep_their_own():
    def starts(second):
        parts = plan({"a": spaced(PRICE), "b": second}).parts
        return [part.series.when(part.folds["test"][0].start) for part in parts]

    assert starts(spaced(PRICE[:500], start="1990-04-11")) == ["1991-05-16"] * 2
    assert starts(spaced(PRICE, start="2000-01-01")) == ["1991-04-26", "2001-04-25"]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(["whole", "wild", "seasonal", "empty bars"]),
    st.sampled_from([None, "2000-11-01"]),
    st.sampled_from([["close", "rain"], ["open", "high", "low", "close", "Adj Close", "volume", "rain"]]),
    st.integers(0, 40),
)
def test_rewriting_test_rows_changes_no_choice_and_no_earlier_row(kind, test_start, columns, offset):
    frame = bars().assign(rain=np.where(NOISE > 0, NOISE, np.nan))
    frame = frame.assign(**{"Adj Close": frame["close"] * np.linspace(0.9, 1, 600)})[columns]
    honest = plan(frame, test_start=test_start, covariates="rain@1")
    row = honest.parts[0].folds["test"][0].start + offset
    later = frame.iloc[row:]
    rewritten = {
        "whole": later.round(),
        "wild": later.mul(np.exp(NOISE[row:]), axis=0),
        "seasonal": later.add(90 * (np.arange(len(later)) % 5), axis=0),
        "empty bars": later[["close"]],
    }[kind]
    other = plan(pd.concat([frame.iloc[:row], rewritten]), test_start=test_start, covariates="rain@1")
    assert (other.suite, other.task, other.parts[0].folds) == (honest.suite, honest.task, honest.parts[0].folds)
    assert other.parts[0].history(row).fingerprint == honest.parts[0].history(row).fingerprint


def test_a_suite_s_files_are_found_in_a_data_folder_and_the_folders_in_it(tmp_path):
    (tmp_path / "funds").mkdir()
    write_csv(bars("a"), tmp_path / "spy.csv")
    bars("b").to_parquet(tmp_path / "funds" / "GLD.parquet")
    series = load_problem("etfs", {"data_dir": tmp_path, "series": ["spy", "gld"]}).series
    assert {one.name: one.values[0] for one in series} == {"spy": bars("a").iloc[0, 0], "gld": bars("b").iloc[0, 0]}
    with pytest.raises(InputError, match=r"no qqq\.csv"):
        load_problem("etfs", {"data_dir": tmp_path})


@pytest.mark.parametrize(
    ("subject", "given", "message"),
    [
        ([bars(), bars()], {}, "two series are named"),
        ([], {}, "No data"),
        ([3], {}, "got a int"),
        (bars(), {"horizon": [1]}, "Did you mean 'horizons'"),
        (bars(), {"date_order": "american"}, "date_order"),
        (bars(), {"data_dir": "."}, "data folder"),
        (bars(), {"start": "2030-01-01"}, "no rows in"),
    ],
)
def test_a_wrong_subject_or_setting_is_named(subject, given, message):
    with pytest.raises(InputError, match=message):
        load_problem(subject, given)


def test_the_suite_file_of_a_run_repeats_that_run_from_another_folder(tmp_path):
    frame = bars().assign(rain=NOISE).round(3).rename(columns={"close": 'Bid "mid"'})
    frame.to_csv(tmp_path / "my prices.csv", sep=";", decimal=",")
    flags = ["--value-column", 'Bid "mid"', "--covariates", "rain@2", "--end", "2002-01-31"]
    first = cli("evaluate", "--data", "my prices.csv", *flags, "--models", "zero", "--jobs", 1, cwd=tmp_path)
    assert "log changes at horizons 1, 3, 5, 10" in first.stderr
    assert "leaderboard suite results/runs/my-prices" in first.stderr
    run = leaderboard.load(tmp_path / "results/runs/my-prices")
    target = tmp_path / "results" / "edited.toml"
    assert cli("suite", run.folder, "--to", target).returncode == 0
    again = plan(target)
    assert (again.suite, again.task) == (run.manifest.suite, run.manifest.task)
    assert again.parts[0].series.fingerprint == run.manifest.series[0].fingerprint
    target.write_text("edits")
    assert (cli("suite", run.folder, "--to", target).returncode, target.read_text()) == (2, "edits")


def test_a_board_carries_cautions_but_not_details(tmp_path):
    frame = bars()[::-1]
    frame.iloc[:100] /= 2
    run = leaderboard.evaluate(frame, "zero", out=tmp_path, jobs=1, progress=False)
    assert [note.partition(":")[0] for note in run.manifest.notes] == ["Split-like jumps"]


@pytest.mark.parametrize("name", builtin_suites())
def test_every_suite_can_be_planned_on_the_real_data(name):
    installed = all(spec.source.startswith(("arch:", "generated:")) for spec in load_suite(name).series)
    planned = plan(name, data_dir=None if installed else real_data(""))
    panels = {"epidemic-states": 50, "m3-monthly": 1428, "tourism-monthly": 366, "m4-hourly": 414}
    panels |= {"car-parts": 2509, "etth1": 7}
    assert len(planned.parts) == panels.get(name, len(planned.suite.series))
    assert all(part.folds["validation"] for part in planned.parts)
