import json

import numpy as np
import pytest

import leaderboard
from leaderboard import Adapter, InputError
from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.permuting import permute_input
from support import bars, cli


def test_reliance_falls_on_the_input_that_carries_the_forecast(tmp_path):
    class ReadsVolume(Adapter):
        reads = ("close", "high", "volume")

        def fit(self, past, task, params, seed):
            return self

        def predict(self, history, origins):
            return np.log(history.channels["volume"][origins, None] / 1e6)

    frame = bars()
    frame["volume"] = 1e6 * (frame["close"].shift(-1) / frame["close"]).fillna(1) ** 0.5
    run = leaderboard.evaluate(frame, ReadsVolume, horizons=[1], out=tmp_path, progress=False)
    explanation = leaderboard.explain(run, ReadsVolume)
    assert explanation.lookbacks.empty
    reliance = explanation.reliance.set_index("input")
    assert reliance["share"].to_dict() == {"volume": 1, "close": 0, "high": 0}
    assert reliance.loc["volume", "loss_rise"] > 0.8


def test_the_chosen_lookback_scores_as_on_the_board_and_the_others_count_as_attempts(tmp_path):
    run = leaderboard.evaluate(bars(strength=1), "ridge", trials=4, out=tmp_path, progress=False)
    shown = json.loads(cli("explain", tmp_path, "ridge", "--format", "json").stdout)
    (chosen,) = (row for row in shown["lookbacks"] if row["chosen"])
    (hindsight,) = (row for row in shown["lookbacks"] if row["best_in_hindsight"])
    ridge = run.board().set_index("model").loc["ridge"]
    assert (chosen["test_skill"], chosen["validation_skill"]) == pytest.approx(
        tuple(ridge[["skill", "validation_skill"]])
    )
    assert hindsight["test_skill"] == max(row["test_skill"] for row in shown["lookbacks"])
    after = leaderboard.load(tmp_path).manifest
    assert after.configurations_tried == len(shown["lookbacks"]) == 3
    assert after.models["ridge"].explanation["lookbacks"] == shown["lookbacks"]
    assert "not what causes" in " ".join(cli("explain", tmp_path, "ridge").stdout.split())
    with pytest.raises(InputError, match="no scored model in this run named 'last'"):
        leaderboard.explain(run, "last")


def test_displacing_the_close_keeps_its_level_at_the_anchor_and_the_bars_shape():
    series = simulate("displaced", 100).series
    moved = permute_input(series, "close", 30, 80, "log")
    assert moved.values[80] == pytest.approx(series.values[80])
    np.testing.assert_allclose(np.diff(np.log(moved.values))[30:], np.diff(np.log(series.values))[:-30], atol=1e-12)
    np.testing.assert_allclose(moved.channels["high"] / moved.values, series.channels["high"] / series.values)
