"""Seven technical indicators, from TA-Lib."""

from collections.abc import Mapping

import numpy as np
import talib

from leaderboard.arrays import Floats

NAMES = ("rsi", "stochastic", "cci", "obv", "atr", "williams", "roc")
_NEUTRAL = np.array([50.0, 50.0, 0.0, 0.0, 0.0, -50.0, 0.0])
_SPAN = 14


def indicators(bars: Mapping[str, Floats]) -> Floats:
    """Seven technical indicators of raw bars. Each holds its neutral value until it has enough rows.

    Parameters
    ----------
    bars : mapping of str to ndarray
        `close`, and any of `high`, `low` and `volume`, such as `series.columns`. Without a high or a low the close
        stands in, and without volume every row weighs the same.

    Returns
    -------
    ndarray
        Rows × 7, in the order of `NAMES`: RSI-10 and fast %K-14 (0 to 100), CCI-14, on-balance volume (in units of
        volume), ATR-14 (in units of price), Williams %R-14 (−100 to 0) and ROC-12 (percent).

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.indicators import NAMES, indicators
    >>> table = indicators({"close": np.arange(100.0, 130.0)})
    >>> table.shape, round(table[-1, NAMES.index("rsi")])
    ((30, 7), 100)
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
    """The seven `indicators`, in forms that neither trend nor depend on where the series starts.

    Parameters
    ----------
    levels : mapping of str to ndarray
        As `bar_levels` gives them.

    Returns
    -------
    ndarray
        Rows × 7, in the order of `NAMES`. On-balance volume is its 14-row change over the 14-row volume, from −1 to 1.
        ATR and ROC are on the scale of `levels`: on log prices, a share of the price and a log return.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.indicators import NAMES, level_free_indicators
    >>> table = level_free_indicators({"close": 0.01 * np.arange(30)})  # a log price that gains 1% a row
    >>> round(float(table[-1, NAMES.index("roc")]), 2)
    0.12
    """
    close = levels["close"]
    volume = np.exp(levels.get("volume", np.zeros_like(close)))
    table = indicators({**levels, "volume": volume})
    signed = np.sign(np.diff(close, prepend=close[0])) * volume
    flow, total = (np.convolve(column, np.ones(_SPAN))[: len(close)] for column in (signed, volume))
    table[:, NAMES.index("obv")] = flow / total
    table[:, NAMES.index("roc")] = np.nan_to_num(talib.MOM(np.ascontiguousarray(close), 12))
    return table
