"""Seven technical indicators, from TA-Lib."""

from collections.abc import Mapping

import numpy as np
import talib

from leaderboard.arrays import Floats

NAMES = ("rsi", "stochastic", "cci", "obv", "atr", "williams", "roc")
_NEUTRAL = np.array([50.0, 50.0, 0.0, 0.0, 0.0, -50.0, 0.0])
_SPAN = 14


def indicators(bars: Mapping[str, Floats]) -> Floats:
    """RSI-10, fast %K-14, CCI-14, OBV, ATR-14, Williams %R-14 and ROC-12 of raw bars: rows × 7.

    Without a high or a low the close stands in, and without volume every row weighs the same. An indicator
    holds its neutral value until it has enough rows.
    """
    close = np.ascontiguousarray(bars["close"])
    high, low = np.maximum(bars.get("high", close), close), np.minimum(bars.get("low", close), close)
    table = np.column_stack(
        [
            talib.RSI(close, 10),
            talib.STOCHF(high, low, close, _SPAN, 1)[0],
            talib.CCI(high, low, close, _SPAN),
            talib.OBV(close, np.ascontiguousarray(bars.get("volume", np.ones_like(close)))),
            talib.ATR(high, low, close, _SPAN),
            talib.WILLR(high, low, close, _SPAN),
            talib.ROC(close, 12),
        ]
    )
    return np.where(np.isfinite(table), table, _NEUTRAL)


def level_free_indicators(levels: Mapping[str, Floats]) -> Floats:
    """The same from `bar_levels`, in forms that neither trend nor depend on where the series starts.

    On log prices, ATR is a share of the price and ROC a log return. OBV is its 14-row change over the
    14-row volume.
    """
    close = levels["close"]
    volume = np.exp(levels.get("volume", np.zeros_like(close)))
    table = indicators({**levels, "volume": volume})
    signed = np.sign(np.diff(close, prepend=close[0])) * volume
    flow, total = (np.convolve(column, np.ones(_SPAN))[: len(close)] for column in (signed, volume))
    table[:, NAMES.index("obv")] = flow / total
    table[:, NAMES.index("roc")] = np.nan_to_num(talib.MOM(np.ascontiguousarray(close), 12))
    return table
