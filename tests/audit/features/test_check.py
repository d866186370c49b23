import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leaderboard.api.audit import audit_features
from leaderboard.errors import InputError
from support import bars, real_data, write_csv

PLANTED = runpy.run_path(str(Path(__file__).parents[1] / "planted_features.py"))
SHORT, LONG = bars(rows=60), bars(rows=900)


def verdicts(function, frame=SHORT, **options):
    return audit_features(frame, function, **options).table.set_index("column")


def statuses(function, frame=SHORT, **options):
    return verdicts(function, frame, **options)["status"].to_dict()


def test_every_planted_leak_is_named_with_its_reach():
    found = verdicts(PLANTED["leaky"], LONG, origins=16)
    assert set(found["status"]) == {"leaks"}
    assert found["rows_ahead"].dropna().to_dict() == {
        "reversed_lag": 5,
        "peek": 1,
        "centred": 10,
        "back_fill": 2,
        "warm_up_fill": 9,
        "week_start": 4,
        "week_rank": 4,
    }
    assert list(found.index[found["whole_sample"]]) == ["scaler", "maximum", "denoised", "denoised_by_split", "tercile"]


def test_honest_features_are_clean_on_generated_bars():
    assert set(statuses(PLANTED["honest"], LONG[:300], origins=16).values()) == {"clean"}


def test_honest_features_are_clean_on_flat_bars_and_zero_volume():
    assert audit_features(real_data("daily/gold.csv"), PLANTED["honest"], origins=32).status == "clean"


@pytest.mark.parametrize("smooth", [lambda x: x, lambda x: x.rolling(200).mean(), lambda x: x.ewm(span=100).mean()])
def test_a_back_fill_of_one_row_that_the_data_does_not_mark_is_found(smooth):
    def filled(frame):
        return smooth(frame["close"].mask(np.arange(len(frame)) == 611).bfill())

    assert verdicts(filled, LONG, origins=4).loc["close", "rows_ahead"] == 1


def test_a_back_fill_is_found_over_gaps_in_the_data_and_over_masked_zeros():
    frame = LONG.assign(Mood=np.arange(900.0))
    frame.iloc[[401, 402, 403], -1] = np.nan
    frame.loc[frame.index[700], "volume"] = 0

    def filled(frame):
        return pd.DataFrame({"mood": frame["mood"].bfill(), "volume": frame["volume"].replace(0, np.nan).bfill()})

    assert verdicts(filled, frame)["rows_ahead"].to_dict() == {"mood": 3, "volume": 1}


@pytest.mark.parametrize("label", ["close", "high", "volume"])
def test_a_back_fill_over_a_file_s_gaps_is_found_although_the_reader_mends_them(tmp_path, label):
    gappy = SHORT.assign(**{label: SHORT[label].mask(np.arange(60) == 20)})

    def filled(frame):
        return pd.DataFrame({"back": frame[label].bfill(), "forward": frame[label].ffill()})

    assert statuses(filled, write_csv(gappy, tmp_path / "gappy.csv")) == {"back": "leaks", "forward": "clean"}
    assert statuses(filled, write_csv(SHORT, tmp_path / "whole.csv")) == {"back": "clean", "forward": "clean"}


def test_a_file_s_named_columns_reach_the_function_with_their_gaps(tmp_path):
    file = write_csv(SHORT.assign(mood=SHORT["open"].mask(np.arange(60) == 20)), tmp_path / "mood.csv")
    assert statuses(lambda frame: frame["mood"].bfill(), file, covariates="Mood") == {"mood": "leaks"}


def test_dropping_the_rows_without_a_label_blames_the_label_alone():
    def labelled(frame):
        return pd.DataFrame({"change": frame["close"].diff(), "label": frame["close"].shift(-2)}).dropna()

    assert statuses(labelled) == {"change": "clean", "label": "leaks"}


def test_choosing_rows_by_their_future_leaks():
    assert statuses(lambda frame: frame["open"][frame["close"].shift(-1) > frame["close"]]) == {"open": "leaks"}


def test_a_peek_at_whether_the_price_stays_the_same_is_not_taken_for_rounding():
    ticks = SHORT.round(0) + 0.25
    assert statuses(lambda frame: frame["close"].shift(-1) == frame["close"], ticks) == {"close": "leaks"}


def test_a_whole_sample_fit_that_amplifies_every_change_is_not_taken_for_rounding():
    def chaotic(frame):
        seed = np.frombuffer(frame["close"].to_numpy().tobytes(), np.uint32)
        return pd.Series(np.random.default_rng(seed).normal(size=len(frame)), frame.index)

    assert statuses(chaotic) == {"feature": "leaks"}


def moments(frame):
    close = frame["close"]
    kurtosis = close.rolling(10).kurt()
    honest = {"kurtosis": kurtosis, "shortest": close.rolling(4).kurt(), "skew": close.rolling(5).skew()}
    leaking = {
        "centred": kurtosis.shift(-5),
        "demeaned": kurtosis - kurtosis.mean(),
        "weak": close + close.mean() / 1e4,
    }
    return pd.DataFrame({**honest, "of_volume": frame["volume"].rolling(10).kurt(), **leaking})


def assert_only_real_leaks(found):
    assert list(found.index[found["status"] != "clean"]) == ["centred", "demeaned", "weak"]
    assert found["rows_ahead"].dropna().to_dict() == {"centred": 5}
    assert list(found.index[found["whole_sample"]]) == ["demeaned", "weak"]


@pytest.mark.parametrize("kind", ["float64", "float32", "int64"])
def test_the_rounding_of_rolling_moments_is_no_leak_and_hides_none(kind):
    assert_only_real_leaks(verdicts(moments, (10 * LONG[:100] + 5000).astype(kind)))


@pytest.mark.parametrize("name", ["arch", "nasdaq", "gold"])
def test_the_rounding_of_rolling_moments_is_no_leak_on_real_prices(name):
    prices = "arch:nasdaq" if name == "arch" else real_data(f"daily/{name}.csv")
    assert_only_real_leaks(verdicts(moments, prices, origins=16))


def test_a_peek_at_codes_or_whole_steps_is_not_taken_for_rounding():
    def peeks(frame):
        step, close = frame["close"].diff(), frame["close"]
        return pd.DataFrame({"same": step.shift(-1) == step, "coded": (close / 7).shift(-1).where(frame["code"] == 1)})

    frame = SHORT.round().assign(code=np.arange(60) % 10)
    assert statuses(peeks, frame) == {"same": "leaks", "coded": "leaks"}


def test_changing_the_input_and_printing_do_no_harm(capsys):
    def messy(frame):
        print("working")
        frame["close"] *= 2
        frame.drop(frame.index[0], inplace=True)
        return frame[["close"]]

    before = SHORT.copy()
    assert statuses(messy) == {"close": "clean"}
    assert SHORT.equals(before)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("refuses", [True, False])
def test_a_function_that_needs_many_rows_is_still_judged(refuses):
    def demanding(frame):
        if len(frame) < 60 and refuses:
            raise ValueError("too short")
        both = pd.DataFrame({"back": frame["close"].shift(1), "ahead": frame["close"].shift(-1)})
        return both if len(frame) == 60 else both[:0]

    assert statuses(demanding) == {"back": "clean", "ahead": "leaks"}


def test_a_random_or_empty_column_is_inconclusive_and_spoils_no_other():
    def mixed(frame):
        noise = np.random.default_rng().random(len(frame))
        return frame[["close"]].assign(random=frame["close"].shift(-1) + noise, empty=np.nan)

    assert statuses(mixed) == {"close": "clean", "random": "inconclusive", "empty": "inconclusive"}


def test_a_function_that_ignores_the_rows_it_is_given_is_inconclusive():
    assert statuses(lambda frame: SHORT["close"].shift(-1)) == {"close": "inconclusive"}


def test_a_function_that_fails_is_inconclusive_with_its_error():
    found = audit_features(SHORT, lambda frame: frame["absent"])
    assert found.status == "inconclusive"
    assert "KeyError: 'absent'" in found.table["reason"][0]


def test_text_dates_dummies_and_repeated_labels_are_compared():
    frame = SHORT.assign(ticker="ABC", volume=SHORT["volume"].astype(int)).tz_localize("America/New_York")

    def various(frame):
        rose, time = frame["close"].diff() > 0, frame.index.to_series(name="time")
        word = rose.map({True: "up", False: "down"}).rename("word")
        month = pd.get_dummies(time.dt.month_name())
        return pd.concat([frame["ticker"], time, word, word.shift(-1), month["January"]], axis=1)

    found = statuses(various, frame)
    assert found.pop("word (2)") == "leaks"
    assert found == dict.fromkeys(["ticker", "time", "word", "January"], "clean")
    assert set(statuses(lambda frame: pd.get_dummies(frame.index.to_series().dt.month)).values()) == {"clean"}


@pytest.mark.parametrize("kind", ["float32", "int64", "Float64", "double[pyarrow]"])
def test_any_kind_of_number_gives_the_same_verdicts(kind):
    def both(frame):
        return pd.DataFrame({"back": frame["close"].rolling(3).mean(), "ahead": frame["close"].shift(-1)})

    assert statuses(both, SHORT.round().astype(kind)) == {"back": "clean", "ahead": "leaks"}


def test_a_scaler_fitted_before_the_test_start_is_clean_only_from_there():
    def scaled(frame):
        return frame["close"] / frame["close"][:"2000-02-01"].mean()

    assert statuses(scaled) == {"close": "leaks"}
    assert statuses(scaled, test_start="2000-02-01") == {"close": "clean"}


def test_a_function_that_keeps_its_first_fit_leaks(tmp_path):
    file = tmp_path / "kept.py"
    file.write_text("KEPT = {}\ndef build(frame):\n    return frame.close / KEPT.setdefault(0, frame.close.mean())\n")
    assert statuses(f"{file}:build") == {"close": "leaks"}


MEMO = """
import pandas as pd
KEPT = {{}}
def build(frame):
    close = frame["close"]
    if {key} not in KEPT:
        centred = close.rolling(5, center=True).mean()
        KEPT[{key}] = pd.DataFrame({{"next": close.shift(-1), "centred": centred, "back": close.shift(1)}})
    return KEPT[{key}].reindex(frame.index)
"""


@pytest.mark.parametrize(("key", "home"), [("0", "memo.py"), ("len(frame)", "memo.py"), ("0", "neighbour.py")])
def test_a_file_that_memoises_its_answer_is_judged_as_if_it_did_not(tmp_path, key, home):
    (tmp_path / "memo.py").write_text("from neighbour import build")
    (tmp_path / home).write_text(MEMO.format(key=key))
    found = verdicts(f"{tmp_path / 'memo.py'}:build", jobs=1)
    assert found["status"].to_dict() == {"next": "leaks", "centred": "leaks", "back": "clean"}
    assert found["rows_ahead"].dropna().to_dict() == {"next": 1, "centred": 2}


@pytest.mark.parametrize("renews", [False, True])
def test_a_callable_that_memoises_its_answer_is_inconclusive(renews):
    kept = []

    def memoised(frame):
        if not kept or (renews and len(frame) > len(kept[-1])):
            kept.append(frame["close"].shift(-1))
        return kept[-1].reindex(frame.index)

    assert statuses(memoised) == {"close": "inconclusive"}


def test_a_column_gets_its_worst_verdict_over_the_series():
    gappy = SHORT.copy()
    gappy.loc[gappy.index[30], "volume"] = 0
    found = verdicts(lambda frame: frame["volume"].replace(0, np.nan).bfill(), {"whole": SHORT, "gappy": gappy})
    assert found[["status", "series"]].to_numpy().tolist() == [["leaks", "gappy"]]


@pytest.mark.parametrize(
    ("function", "frame", "message"),
    [
        (lambda frame: 3, SHORT, "must return a DataFrame or a Series"),
        (lambda frame: frame.reset_index(drop=True), SHORT, "on the time index"),
        (lambda frame: frame[[]], SHORT, "no columns"),
        (lambda frame: frame, SHORT[:5], "has 5 rows"),
        ("features.py", SHORT, "FILE.py:FUNCTION"),
        ("absent.py:build", SHORT, "does not exist"),
        (None, SHORT, "not NoneType"),
    ],
)
def test_bad_input_is_refused_with_its_cause(function, frame, message):
    with pytest.raises(InputError, match=message):
        audit_features(frame, function)
