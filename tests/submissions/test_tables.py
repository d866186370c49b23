import json

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard import InputError
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.submitting import create_submission, submission_template
from support import bars


def forecasts(run, table=None, **options):
    series = json.loads(create_submission(run, "mine", table, **options))["series"]
    return np.concatenate([np.ravel(part["forecasts"]) for part in series])


@pytest.fixture(scope="module")
def ridge(run):
    return forecasts(run, model="ridge")


def as_levels(run, table):
    closes = pd.concat({name: series.to_frame()["close"] for name, series in run.series.items()})
    return closes.loc[list(zip(table["series"], table["issue_time"], strict=True))].to_numpy() * np.exp(
        table["forecast"]
    )


def nixtla(run, scale, start=None):
    """A frame in which `Drift` adds 0.001 a step to the logarithm, from five rows before the test."""
    frames = []
    for name, series in run.series.items():
        origins = run.grid.origins[name]
        issued = np.arange(origins[0] - 5, origins[-1] + 1).repeat(3)
        steps, logs = np.resize([1, 2, 3], len(issued)), np.log(series.values)
        y, drift = {
            "levels": (series.values[issued + steps], series.values[issued] * np.exp(steps / 1000)),
            "transformed": (logs[issued + steps], logs[issued] + steps / 1000),
            "steps": (logs[issued + steps] - logs[issued + steps - 1], 0.001),
        }[scale]
        times = series.times if start is None else start + np.arange(len(series))
        columns = {"unique_id": name, "ds": times[issued + steps], "cutoff": times[issued], "y": y.astype("float32")}
        frames.append(pd.DataFrame(columns | {"Drift": drift}))
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_filled_template_gives_the_forecasts(run, export, ridge, tmp_path, suffix):
    submission_template(run, path := tmp_path / f"rows.{suffix}")
    table = getattr(pd, f"read_{suffix}")(path)
    assert list(table) == ["series", "issue_time", "target_time", "horizon", "forecast"]
    assert table["forecast"].isna().all()
    getattr(table.assign(forecast=export["forecast"]), f"to_{suffix}")(path)
    assert np.array_equal(forecasts(run, path), ridge)
    with pytest.raises(InputError, match="may hold your forecasts"):
        submission_template(run, path)
    with pytest.raises(InputError, match=r"must end in \.csv, \.parquet or \.json"):
        submission_template(run, tmp_path / "rows.xlsx")


def test_the_json_template_holds_no_number_of_the_data(run, tmp_path):
    submission_template(run, tmp_path / "rows.json")
    floats = []
    fields = json.loads((tmp_path / "rows.json").read_text(), parse_float=floats.append)
    assert (floats, fields["series"][0]["forecasts"][0][0]) == ([], [None, None])


@pytest.mark.parametrize("dropped", [[], ["horizon"], ["target_time", "seed", "actual", "model"]])
def test_rows_may_come_in_any_order_and_with_few_columns(run, export, ridge, dropped):
    assert np.array_equal(forecasts(run, export.drop(columns=dropped).sample(frac=1, random_state=0)), ridge)


def test_a_file_from_a_german_spreadsheet_is_the_same(run, export, ridge, tmp_path):
    export.to_csv(tmp_path / "x.csv", sep=";", decimal=",", date_format="%d.%m.%Y", encoding="utf-8-sig", index=False)
    assert np.array_equal(forecasts(run, tmp_path / "x.csv"), ridge)


def test_levels_become_changes(run, export, ridge):
    levels = as_levels(run, export)
    assert forecasts(run, export.assign(forecast=None, level=levels)) == pytest.approx(ridge, abs=1e-12)
    assert forecasts(run, export.assign(forecast=levels), values="levels") == pytest.approx(ridge, abs=1e-12)


def test_quoted_levels_of_a_series_with_dividends_are_refused(tmp_path):
    frame = bars("fund", 400)
    frame["adj close"] = frame["close"] * np.where(np.arange(400) < 100, 0.99, 1)
    run = leaderboard.evaluate(frame, "zero", horizons=[1], out=tmp_path, jobs=1, progress=False)
    rows = submission_template(run).drop(columns="forecast")
    with pytest.raises(InputError, match="dividends"):
        create_submission(run, "quoted", rows.assign(level=frame["close"][rows["issue_time"]].to_numpy()))
    own = run.series["series"].to_frame()["close"]
    level, actual = (own[rows[label]].to_numpy() for label in ("issue_time", "target_time"))
    content = create_submission(run, "own", rows.assign(level=level, actual=actual))
    assert not np.any(json.loads(content)["series"][0]["forecasts"])


@pytest.mark.parametrize("scale", [np.asarray, np.log])
@pytest.mark.parametrize("dropped", [[], ["actual"]])
def test_levels_are_never_taken_for_changes(run, export, scale, dropped):
    with pytest.raises(InputError, match="--values"):
        forecasts(run, export.assign(forecast=scale(as_levels(run, export))).drop(columns=dropped))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t[1:], "Missing rows: 'long' at 2004-01-01, horizon 1"),
        (lambda t: pd.concat([t, t[:1]]), r"Duplicate rows: row \d+ \(2004-01-01 to 2004-01-02"),
        (lambda t: t.assign(target_time=t["issue_time"] + pd.to_timedelta(t["horizon"], "D")), "Misdated.*row 2 "),
        (
            lambda t: t.drop(columns="target_time").replace({"horizon": {3: 2}}).drop(columns="actual"),
            "other than 1, 3",
        ),
        (lambda t: t.drop(columns="target_time").assign(issue_time=t["issue_time"] - pd.Timedelta("1D")), "Extra rows"),
        (lambda t: t.assign(forecast=t["forecast"].mask(t.index == 2)), "empty.*'long' at 2004-01-02, horizon 1"),
        (lambda t: t.assign(actual=t["actual"].shift(2, fill_value=0)), "Outcomes that are not the suite's"),
        (lambda t: t.assign(forecast=None, level=-1.0), "not finite"),
        (lambda t: t.assign(level=1.0), "not in both"),
        (lambda t: t.assign(horizon=1.5), "not a whole number"),
        (lambda t: t.assign(**{"q0.1": -1.0}), "some quantiles but not q0.025"),
        (lambda t: t.replace({"series": {"long": "lung"}}), "Missing series: 'long'. Extra series: 'lung'"),
        (lambda t: t.drop(columns="series"), "names each row's series"),
        (lambda t: t.drop(columns="issue_time"), "needs the columns"),
        (lambda t: pd.concat([t, t.assign(model="other")]), "Choose one with --model"),
        (lambda t: t[:0], "no rows"),
    ],
)
def test_a_faulty_table_is_refused_with_its_offenders(run, export, spoil, message):
    with pytest.raises(InputError, match=message):
        forecasts(run, spoil(export))


@pytest.mark.parametrize("start", [None, 0, 1, 5000])
@pytest.mark.parametrize("scale", ["levels", "transformed", "steps"])
def test_a_nixtla_frame_shows_its_scale_and_its_rows_by_its_outcomes(run, tmp_path, scale, start):
    nixtla(run, scale, start).to_csv(tmp_path / "cv.csv")
    found = forecasts(run, tmp_path / "cv.csv")
    assert found == pytest.approx(np.resize([0.001, 0.003], len(found)))


def test_a_nixtla_frame_that_went_through_a_spreadsheet_is_the_same(run, tmp_path):
    frame = nixtla(run, "levels", 0)
    text = frame.rename(columns=str.upper).assign(Remarks="none").to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "cv.csv").write_text(f"My forecasts\n\n{text}\n")
    assert np.array_equal(forecasts(run, tmp_path / "cv.csv"), forecasts(run, frame))


def test_a_nixtla_frame_without_dates_is_read_as_any_file_is(run, tmp_path):
    frame, path = nixtla(run, "levels", 0).assign(Café="none"), tmp_path / "cv.csv"
    frame.to_csv(path, sep="|", encoding="cp1252")
    with pytest.raises(InputError, match=r"is not UTF-8 text.*--encoding cp1252"):
        forecasts(run, path)
    frame.replace("=short", "'=short").to_excel(tmp_path / "cv.xlsx", startrow=2)
    for found in (forecasts(run, path, encoding="cp1252"), forecasts(run, tmp_path / "cv.xlsx")):
        assert found == pytest.approx(forecasts(run, frame))

    frame.assign(ds=frame["ds"].mask(frame.index == 900, 0.5)).to_csv(path)
    with pytest.raises(InputError, match="line 902, column ds"):
        forecasts(run, path)
    frame[:0].to_csv(path)
    with pytest.raises(InputError, match="no rows of data"):
        forecasts(run, path)


def test_a_submission_replaces_only_its_own_earlier_version(run, tmp_path):
    path = tmp_path / "mine.json"
    create_submission(run, "mine", model="last", to=path)
    assert create_submission(run, "mine", model="ridge", to=path) == path.read_bytes()
    for content in (path.read_bytes(), b'{"my": "settings"}'):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not an earlier submission named 'other'"):
            create_submission(run, "other", model="last", to=path)
        assert path.read_bytes() == content


def test_a_nixtla_frame_of_other_data_or_several_models_is_refused(run):
    with pytest.raises(InputError, match="y fits no stretch of 'long'"):
        forecasts(run, nixtla(run, "levels", 0).eval("y = y * 1.01"))
    with pytest.raises(InputError, match="Outcomes that are not"):
        forecasts(run, nixtla(run, "levels").eval("y = y * 1.01"))
    with pytest.raises(InputError, match=r"'Drift', 'Other'\. Choose one"):
        forecasts(run, nixtla(run, "levels").assign(Other=1.0))


def test_a_nixtla_frames_intervals_become_quantiles(run):
    frame = nixtla(run, "transformed").rename(columns={"Drift": "Drift-median"})
    for level in (20, 40, 60, 80, 90, 95):
        for side, sign in (("lo", -1), ("hi", 1)):
            frame[f"Drift-{side}-{level}"] = frame["Drift-median"] + sign * level / 200
    quantiles = json.loads(create_submission(run, "mine", frame))["series"][0]["quantiles"][0][0][0]
    assert quantiles == pytest.approx([0.001 + float(label[1:]) - 0.5 for label in QUANTILE_COLUMNS])


def test_mlforecasts_own_frame_of_persistence_is_zero(run):
    mlforecast = pytest.importorskip("mlforecast")
    from sklearn.dummy import DummyRegressor

    class Persistence(DummyRegressor):
        def predict(self, X):
            return X["lag1"].to_numpy()

    frame = pd.concat(
        pd.DataFrame({"unique_id": name, "ds": np.arange(len(series)), "y": np.log(series.values)})
        for name, series in run.series.items()
    )
    tail = {name: rows[-20:] for name, rows in run.grid.origins.items()}
    short = type(run)(run.folder)
    short.grid = type(run.grid)("tail", run.grid.task, run.series, tail)
    model = mlforecast.MLForecast([Persistence()], freq=1, lags=[1])
    found = forecasts(short, model.cross_validation(frame, n_windows=22, h=3, step_size=1, refit=False))
    assert found.tolist() == [0] * 80
