"""The figures that the studies compute themselves, on cases whose answer is known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard import Series
from leaderboard.data.sources.synthetic import simulate
from leaderboard.features.wavelet_inputs import WaveletInputs, WaveletSettings
from leaderboard_adapters.neural.wavefuse import Offline
from leaderboard_benchmarks.findings import levels, pairing
from leaderboard_benchmarks.findings.crossing import INPUTS, LevelTask, log_closes
from support import bars

SERIES = {name: simulate(name, 700).series for name in ("a", "b")}
ORIGINS = np.arange(400, 699)


def forecasts(inputs, forecast, gate=lambda series, seed: 0.5):
    """A cell in the form of `crossed`, with two seeds and a refit every 100 origins."""
    frames = []
    for name, series in SERIES.items():
        closes = {"raw": series.values, "denoised": np.exp(log_closes(series, "offline", 400))}
        known = {
            f"{label}_{when}": one[ORIGINS + step]
            for label, one in closes.items()
            for step, when in enumerate(["now", "next"])
        }
        for seed in (0, 1):
            keys = {"inputs": inputs, "target": "raw", "series": name, "seed": seed, "fold": ORIGINS // 100}
            frame = pd.DataFrame(keys | known | {"origin": ORIGINS, "gate": gate(series, seed)})
            frames.append(frame.assign(forecast=forecast))
    return pd.concat(frames, ignore_index=True)


def persistence(rows):
    return rows["raw_now"]


def volatility(series):
    changes = np.diff(np.log(series.values))
    return np.array([changes[origin - 20 : origin].std() for origin in ORIGINS])


@pytest.mark.parametrize("inputs", INPUTS)
def test_a_level_starts_from_the_very_closes_that_the_network_reads(inputs):
    series = SERIES["a"]
    read = WaveletInputs(series.view(0, 400), WaveletSettings("log", (), inputs), 1)(series)[1:, 0]
    unclipped = np.abs(read) < 10
    changes = np.diff(log_closes(series, inputs, 400))
    assert np.count_nonzero(~unclipped) <= 2  # of 699
    assert np.corrcoef(read[unclipped], changes[unclipped])[0, 1] > 1 - 1e-9
    scale = read[unclipped].std() / changes[unclipped].std()
    np.testing.assert_allclose(read, (scale * changes).clip(-10, 10), atol=1e-5)


def test_only_the_offline_closes_depend_on_later_rows():
    series = SERIES["a"]
    other = Series(series.name, series.times, series.values * np.where(np.arange(700) > 500, 1.01, 1))
    same = {one: np.array_equal(*(log_closes(s, one, 400)[:501] for s in (series, other))) for one in INPUTS}
    assert same == {"offline": False, "endpoint": True, "none": True}


def test_the_network_learns_the_way_from_its_inputs_close_to_the_targets():
    series, params = SERIES["a"], {"lookback": 20, "width": 8}
    seen = log_closes(series, "offline", 700)
    for target, wanted in [("raw", np.log(series.values)), ("denoised", seen)]:
        member, network = Offline().prepared(series, LevelTask((1,), inputs="offline", learns=target), params, 0)
        np.testing.assert_allclose(seen[:-1] + (member.labels * network.scale)[:, 0], wanted[1:], atol=1e-7)


def test_a_forecast_that_goes_half_way_has_half_the_error_and_every_direction():
    half = forecasts("endpoint", lambda rows: (rows["raw_now"] + rows["raw_next"]) / 2)
    table = pd.concat([half, forecasts("none", persistence)], ignore_index=True)
    scores = levels.accuracy(table, SERIES).query("series == 'all' and scored_on == 'raw'").set_index("inputs")
    assert scores["direction"].to_dict() == pytest.approx({"endpoint": 1, "none": 0.5})
    moves = np.mean([np.abs(np.diff(one.values))[ORIGINS].mean() for one in SERIES.values()])
    assert scores["mae_level"].to_dict() == pytest.approx({"endpoint": moves / 2, "none": moves})
    tests = pairing.as_penalty(levels.level_pairs(table, SERIES)).set_index(["model", "against"])
    assert tests.loc[("endpoint/raw/raw", "none/raw/raw"), ["gain", "penalty"]].tolist() == pytest.approx([0.5, 1])
    assert tests.loc[("none/raw/raw", "persistence/raw"), "result"] == "identical"


def test_a_gate_that_follows_volatility_is_told_from_noise_and_from_one_that_moves_only_at_refits():
    random = np.random.default_rng(0)
    gates = {
        "follows": lambda series, seed: volatility(series) + seed,
        "noise": lambda series, seed: random.random(len(ORIGINS)),
        "refits": lambda series, seed: pd.Series(volatility(series)).groupby(ORIGINS // 100).transform("mean").rank(),
    }
    table = pd.concat([forecasts(name, persistence, gate) for name, gate in gates.items()], ignore_index=True)
    found, fifths = levels.gates(table, SERIES)
    found = found.set_index("inputs")
    assert found.loc["follows", ["correlation", "within"]].tolist() == pytest.approx([1, 1])
    assert found.loc["follows", ["fits", "fits_rising"]].tolist() == [12, 12]
    assert found.loc["noise", "correlation_low"] < 0 < found.loc["noise", "correlation_high"]
    assert found.loc["refits", "correlation"] > 0.2
    assert found.loc["refits", "within"] == 0
    assert fifths.query("inputs == 'follows'")["gate"].is_monotonic_increasing


def test_the_seed_test_pairs_seeds_so_that_what_they_share_is_no_noise():
    luck, noise = np.array([0.8, 1.0, 1.2]), np.exp([-0.01, 0, 0.01])
    skills = {"full": 1 - 0.9 * luck * noise, "variant": 1 - luck}
    table = pd.DataFrame(skills).rename_axis("seed").reset_index().melt("seed", var_name="model", value_name="skill")
    found = pairing.over_seeds(SimpleNamespace(seeds=lambda: table), "full", "variant")
    stretch = np.exp(4.3027 * 0.01 / np.sqrt(3))  # Student's t with two degrees
    expected = {"gain": 0.1, "gain_low": 1 - 0.9 * stretch, "gain_high": 1 - 0.9 / stretch, "seeds_ahead": 3}
    assert {label: found[label] for label in expected} == pytest.approx(expected, abs=1e-5)


def test_a_test_across_runs_is_the_boards_own_and_needs_the_same_rows(tmp_path):
    def run(name, rows):
        return leaderboard.evaluate(bars(rows=rows), "last", out=tmp_path / name, jobs=1, progress=False)

    first, shorter = run("first", 600), run("shorter", 590)
    found = pairing.pairs_of(pairing.across({"last": (first, "last"), "zero": (first, "zero")}))
    expected = pairing.pairs(first).query("model == 'last' and against == 'zero'")
    np.testing.assert_allclose(found.query("model == 'last'")[["gain", "p_value"]], expected[["gain", "p_value"]])
    with pytest.raises(ValueError, match="same outcomes"):
        pairing.across({"one": (first, "last"), "other": (shorter, "last")})
