"""Indicators, scaling, windows and the tables that are built from them."""

from dataclasses import replace

import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.errors import ModelError
from leaderboard.features.bars import bar_levels, bar_shapes
from leaderboard.features.indicators import indicators, level_free_indicators
from leaderboard.features.memo import memoised
from leaderboard.features.scaling import Standardiser, ema_normalised
from leaderboard.features.tabular import table_features
from leaderboard.features.wavelet_inputs import WaveletInputs, WaveletSettings
from leaderboard.features.windows import split_for_early_stopping, trailing
from leaderboard.protocol.task import Task

BARS = simulate("bars", 400).series
AWKWARD = {
    "bars": BARS,
    "close only": replace(BARS, channels={}),
    "flat": replace(BARS, values=np.full(400, 5.0), channels=dict.fromkeys(BARS.channels, np.full(400, 5.0))),
    "no volume": replace(BARS, channels={**BARS.channels, "volume": np.zeros(400)}),
    "late volume": replace(
        BARS, channels={**BARS.channels, "volume": BARS.channels["volume"] * (np.arange(400) > 300)}
    ),
    "zero opens": replace(BARS, channels={**BARS.channels, "open": BARS.channels["open"] * (np.arange(400) % 7 > 0)}),
}


def wilder(values, span):
    average = values[:span].mean()
    for value in values[span:]:
        average += (value - average) / span
    return average


@pytest.mark.parametrize("row", [14, 15, 120, 399])
def test_indicators_follow_their_textbook_definitions(row):
    close, high, low, volume = (BARS.columns[label][: row + 1] for label in ("close", "high", "low", "volume"))
    moves, typical = np.diff(close), ((high + low + close) / 3)[-14:]
    top, bottom = high[-14:].max(), low[-14:].min()
    expected = [
        100 * wilder(moves.clip(min=0), 10) / wilder(np.abs(moves), 10),
        100 * (close[-1] - bottom) / (top - bottom),
        (typical[-1] - typical.mean()) / (0.015 * np.abs(typical - typical.mean()).mean()),
        volume[0] + np.sum(np.sign(moves) * volume[1:]),
        wilder(np.maximum(high[1:], close[:-1]) - np.minimum(low[1:], close[:-1]), 14),
        -100 * (top - close[-1]) / (top - bottom),
        100 * (close[-1] / close[-13] - 1),
    ]
    np.testing.assert_allclose(indicators(BARS.columns)[row], expected, rtol=1e-8)


def test_level_free_indicators_forget_the_unit_and_the_first_row():
    scaled = replace(BARS, values=BARS.values * 90, channels={k: v * 90 for k, v in BARS.channels.items()})
    table = level_free_indicators(bar_levels(BARS, "log"))
    np.testing.assert_allclose(level_free_indicators(bar_levels(scaled.view(50, 400), "log"))[-1], table[-1], rtol=1e-6)
    volume = BARS.channels["volume"][-14:]
    assert table[-1, 3] == pytest.approx(np.sum(np.sign(np.diff(BARS.values))[-14:] * volume) / volume.sum())


def wavelet_inputs(**settings):
    return lambda series: WaveletInputs(series.cut(0, 250), WaveletSettings("log", (1, 8, 32), **settings), 192)(series)


@pytest.mark.parametrize("series", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize(
    "features",
    [
        lambda series: bar_shapes(series, "log"),
        lambda series: table_features(series, "log", 32),
        lambda series: ema_normalised(series.values, 10),
        wavelet_inputs(),
        wavelet_inputs(published=True),
    ],
    ids=["shapes", "table", "ema", "wavelet", "published"],
)
def test_features_are_finite_and_ignore_later_rows(features, series):
    whole = features(series.cut(0, 400))
    assert np.isfinite(whole).all()
    for stop in (250, 251, 252, 253, 302):
        np.testing.assert_allclose(features(series.cut(0, stop)), whole[:stop], atol=1e-6)


def test_wavelet_inputs_from_a_later_row_are_the_tail_of_all():
    encode = WaveletInputs(BARS.cut(0, 250), WaveletSettings("log", (1, 8, 32)), 192)
    np.testing.assert_allclose(encode(BARS, 330), encode(BARS)[330:], atol=1e-6)


def test_ema_normalisation_uses_weights_that_halve_each_half_life():
    weights = 0.5 ** (np.arange(99, -1, -1) / 10)
    mean = np.average(BARS.values[:100], weights=weights)
    deviation = np.average((BARS.values[:100] - mean) ** 2, weights=weights) ** 0.5
    assert ema_normalised(BARS.values, 10)[99] == pytest.approx((BARS.values[99] - mean) / deviation)


def test_standardising_uses_training_rows_and_zeroes_what_it_cannot_know():
    scores = Standardiser.fitted(np.array([[1.0, 0.1, np.nan], [np.nan, 0.1, np.nan], [3.0, 0.1, np.nan]]))
    np.testing.assert_allclose(scores(np.array([[4.0, 9.0, 5.0], [np.nan, 0.1, 0.0]])), [[2, 0, 0], [0, 0, 0]])


def test_a_trailing_window_ends_at_its_row():
    np.testing.assert_array_equal(trailing(np.arange(1.0, 5), 3), [[0, 0, 1], [0, 1, 2], [1, 2, 3], [2, 3, 4]])


def test_training_labels_end_before_the_tails_begin_and_the_tails_end_inside_the_past():
    training, stopping = split_for_early_stopping(BARS, Task((1, 10)), first=32)
    assert training[0] == 32
    assert training[-1] + 10 == stopping[0]
    assert stopping[-1] + 10 == len(BARS) - 1


def test_a_short_past_is_told_exactly_how_many_rows_it_needs():
    with pytest.raises(ModelError, match="needs 71 rows to learn from, and this fold has 70"):
        split_for_early_stopping(BARS.cut(0, 70), Task((1, 10)), first=32)
    assert all(map(len, split_for_early_stopping(BARS.cut(0, 71), Task((1, 10)), first=32)))


def test_features_are_remembered_by_content_alone():
    calls = []

    @memoised
    def doubled(series):
        calls.append(len(series))
        return 2 * series.values

    doubled(BARS.cut(0, 50))
    doubled(BARS.cut(0, 50))
    doubled(BARS.cut(0, 49))
    changed = replace(BARS, values=BARS.values + 1).cut(0, 50)
    np.testing.assert_array_equal(doubled(changed), 2 * changed.values)
    assert calls == [50, 49, 50]
