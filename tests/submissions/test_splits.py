"""Submissions, forecasts and backtests where not every row is an origin."""

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.errors import InputError
from leaderboard.submitting import add_submission, create_submission, submission_template
from support import real_data

QUICK = {"budget": "quick", "jobs": 1, "progress": False}
SPLITS = {"origin_every": {"origin_every": 6, "horizons": "1-6", "test_start": -121}, "holdout": {"holdout": 6}}


def frame(rows=600):
    random, hours = np.random.default_rng(0), pd.date_range("2021-01-01", periods=rows, freq="4h")
    wave = 100 + 20 * np.sin(2 * np.pi * np.arange(rows) / 6)
    parts = (pd.DataFrame({"unique_id": name, "ds": hours, "y": wave + random.normal(size=rows)}) for name in "ab")
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="module", params=SPLITS)
def run(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("split") / "run"
    return leaderboard.evaluate(frame(), "ridge", transform="log", out=out, **SPLITS[request.param], **QUICK)


def mae(run, name, table, **options):
    add_submission(run, create_submission(run, name, table, **options))
    return leaderboard.load(run.folder).board().set_index("model")["mae"][name]


@pytest.mark.parametrize("dropped", [[], ["cutoff"], ["cutoff", "y"]], ids=str)
def test_a_frame_needs_no_cutoff_where_each_row_has_one_origin(run, dropped, tmp_path):
    names = {"series": "unique_id", "issue_time": "cutoff", "target_time": "ds"}
    names |= {"actual_level": "y", "forecast_level": "mine"}
    table = run.forecasts().query("model == 'ridge'").rename(columns=names)[list(names.values())]
    table.drop(columns=dropped).to_csv(tmp_path / "mine.csv", index=False)
    assert mae(run, f"without {dropped}", tmp_path / "mine.csv") == pytest.approx(
        run.board().set_index("model")["mae"]["ridge"]
    )


def test_a_template_has_only_the_origins_of_the_split(run):
    table = submission_template(run).assign(forecast=0.0)
    assert mae(run, "still", table) == pytest.approx(run.board().set_index("model")["mae"]["zero"])


def test_a_missing_row_is_named(run):
    table = frame().assign(mine=100.0)
    last = submission_template(run)["target_time"].max()
    with pytest.raises(InputError, match=r"Missing rows: 'a' at .*, horizon 6"):
        create_submission(run, "short", table[table["ds"] < last])


def test_a_frame_needs_its_cutoff_where_origins_overlap(tmp_path):
    run = leaderboard.evaluate(frame(), "zero", horizons=[1, 2], out=tmp_path / "run", **QUICK)
    with pytest.raises(InputError, match="Add a column cutoff"):
        create_submission(run, "mine", frame().assign(mine=100.0))


def test_a_backtest_is_refused(run):
    with pytest.raises(InputError, match=r"Evaluate without --(holdout|origin-every)"):
        leaderboard.backtest(run)


@pytest.mark.parametrize("rows", [600, 602])
def test_a_forecast_is_right_from_any_last_row(run, rows):
    newer = frame().pipe(lambda old: pd.concat([old, frame(rows)[lambda new: new["ds"] > old["ds"].max()]]))
    made = leaderboard.forecast(run, "ridge", data=newer, jobs=1)
    table, notes = made.table().query("series == 'a'"), " ".join(made.notes)
    np.testing.assert_allclose(table["level"], 100 + 20 * np.sin(2 * np.pi * (rows + np.arange(6)) / 6), atol=4)
    if run.manifest.suite.split.holdout:
        assert "intervals rest on few" in notes
    else:
        assert (table["level_high_80"] - table["level_low_80"]).between(0.5, 20).all()
        assert ("is not such a row" in notes) == (rows == 602)


@pytest.mark.parametrize(
    ("suite", "name", "published"), [("epf-np", "NP", (1.738, 1.683)), ("epf-de", "DE", (3.609, 3.413))]
)
def test_the_published_price_forecasts_get_their_published_errors(suite, name, published, tmp_path):
    file = real_data(f"benchmarks/{suite}-published.parquet")
    run = leaderboard.evaluate(suite, "zero", data_dir=file.parent, out=tmp_path / "run", **QUICK)
    assert list(run.series) == [name]
    for model in ("LEAR", "DNN"):
        add_submission(run, create_submission(run, model, file, model=f"{model}_Ensemble"))
    errors = leaderboard.load(run.folder).board().set_index("model")["mae"]
    assert (errors["LEAR"], errors["DNN"]) == pytest.approx(published, abs=5e-4)
