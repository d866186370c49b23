"""Feature functions, one that leaks in every column and one that leaks in none."""

import numpy as np
import pandas as pd
import pywt
import talib
from scipy import signal


def denoised(values):
    """Symlet-4 over all of `values` at once."""
    coefficients = pywt.wavedec(np.array(values), "sym4", level=2)
    limit = np.median(np.abs(coefficients[-1])) / 0.6745 * np.sqrt(2 * np.log(len(values)))
    details = [np.sign(detail) * np.maximum(np.abs(detail) - limit, 0) for detail in coefficients[1:]]
    return pywt.waverec([coefficients[0], *details], "sym4")[: len(values)]


def leaky(frame):
    close = frame["close"]
    weeks = frame.index.to_period("W")
    splits = np.split(close.to_numpy(), [int(0.7 * len(close)), int(0.85 * len(close))])
    weekly = close.resample("W-MON", label="left", closed="left").last()
    # Three rows in all, which nothing in the data sets apart.
    gaps = np.isin(np.arange(len(close)), [333, 334, 777])
    return pd.DataFrame(
        {
            "reversed_lag": close.shift(-5),
            "peek": np.sign(close.diff().shift(-1)),
            "scaler": (close - close.mean()) / close.std(),
            "maximum": close / close.max(),
            "centred": close.rolling(21, center=True).mean(),
            "denoised": denoised(close),
            "denoised_by_split": np.concatenate([denoised(split) if len(split) else split for split in splits]),
            "back_fill": close.mask(gaps).bfill().ewm(span=50).mean(),
            "warm_up_fill": close.rolling(10).mean().bfill(),
            "week_start": weekly.reindex(frame.index, method="ffill"),
            "week_rank": close.groupby(weeks).rank(),
            "tercile": pd.qcut(close, 3, duplicates="drop"),
        }
    )


def honest(frame):
    high, low, close, volume = (frame[label] for label in ("high", "low", "close", "volume"))
    change, rows, kernel = np.log(close).diff(), len(frame), np.ones(16) / 16
    smooth = signal.fftconvolve(close, kernel)[:rows]
    single = signal.fftconvolve(close.to_numpy(np.float32), kernel.astype(np.float32))[:rows]
    return pd.DataFrame(
        {
            "lag": close.shift(120),
            "z": (close - close.rolling(20).mean()) / close.rolling(20).std(),
            "skew": change.rolling(30).skew(),
            "correlation": change.rolling(20).corr(volume),
            "ewm": change.ewm(span=30).std(),
            "drawdown": close / close.cummax(),
            "per_volume": change / volume,
            "forward_fill": volume.mask(volume == 0).ffill(),
            "last_week": close.resample("W").last().reindex(frame.index, method="ffill"),
            "rsi": talib.RSI(close, 10),
            "cci": talib.CCI(high, low, close, 14),
            "obv": talib.OBV(close, volume),
            "fft": smooth,
            "fft_residue": smooth - close.rolling(16).mean(),
            "fft_of_volume": signal.fftconvolve(volume, kernel)[:rows],
            "fft_single": close - single,
            "fft_sign": np.sign(signal.fftconvolve(change.fillna(0), [1.0, 0.0, 0.0])[:rows]),
            "rose": change > 0,
            "weekday": frame.index.day_name(),
            "regime": pd.cut(change, [-np.inf, 0, np.inf], labels=["down", "up"]),
        }
    )
