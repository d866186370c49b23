"""Asking a forecaster for a fold, with the look-ahead check that every run makes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import LookAheadError, ModelError
from leaderboard.protocol.adapter import QUANTILE_LEVELS, Forecaster
from leaderboard.protocol.task import Task

TOLERANCE = 1e-4  # of the target's standard deviation: batching changes float32 rounding
QUANTILE_COLUMNS = tuple(f"q{level:g}" for level in QUANTILE_LEVELS)
LARGEST = 1e100  # beyond this a squared error overflows


def checked_forecasts(
    forecaster: Forecaster, series: Series, origins: Rows, task: Task, probe: bool = True
) -> dict[str, Floats]:
    """The forecast-table columns for `origins`, each origins × horizons.

    A few origins are first forecast alone, with later rows cut off. They go oldest first, so that a
    forecaster that remembers what it is shown has still seen nothing later. The full call must agree.
    """
    probes = _probes(len(origins)) if probe else []
    alone = [_ask_alone(forecaster, series, origins, index, task) for index in probes]
    history = series.cut(0, origins[-1] + 1)
    together = _ask(forecaster, history, origins, task)
    for index, answer in zip(probes, alone, strict=True):
        usual = tolerance(series.view(0, origins[index] + 1), task)[:, None]
        # A faint forecast gets a fainter tolerance: direction and correlation would reward a peek of any size.
        allowed = np.clip(together.std(axis=0) / 100, usual / 1000, usual)
        if beyond_rounding(answer[0], together[index], allowed).any():
            if beyond_rounding(_ask(forecaster, history, origins, task), together, allowed).any():
                raise ModelError("predict gives different answers to the same call; draw at random in fit")
            raise LookAheadError(f"its forecast at {series.when(origins[index])} changes when later rows are cut off")
    columns = dict(zip(("forecast", *QUANTILE_COLUMNS), np.moveaxis(together, -1, 0), strict=False))
    if hasattr(forecaster, "details"):
        for label, column in forecaster.details(history, origins.copy()).items():
            columns[f"detail_{label}"] = _numbers(column, together.shape[:2], "details", history, origins)
    return columns


def tolerance(past: Series, task: Task) -> Floats:
    """How far two forecasts may lie apart by rounding alone, for each horizon."""
    recent = past.view(max(0, len(past) - 2000 - max(task.horizons)), len(past))
    labels = task.labels(recent)
    # A constant target has no spread, so the spread of its level's rounding stands in.
    floor = 1e-6 * (float(np.abs(task.levels(recent)).max()) or 1.0)
    return TOLERANCE * np.maximum(labels.std(axis=0) if len(labels) else np.zeros(labels.shape[1]), floor)


def _probes(count: int) -> list[int]:
    """The first origin, two neighbours mid-fold, and the last one that has a later row."""
    return sorted({0, count // 2 - 1, count // 2, count - 2} & set(range(count - 1)))


def beyond_rounding(first: Floats, second: Floats, allowed: Floats) -> NDArray[np.bool_]:
    """Where two answers differ by more than `allowed`, and than float32 rounds numbers of their size."""
    return ~np.isclose(first, second, rtol=1e-5, atol=allowed)


def _ask_alone(forecaster: Forecaster, series: Series, origins: Rows, probe: int, task: Task) -> Floats:
    origin = origins[probe : probe + 1]
    try:
        return _ask(forecaster, series.cut(0, origin[0] + 1), origin, task)
    except Exception as error:
        try:
            _ask(forecaster, series.cut(0, origins[-1] + 1), origin, task)
        except Exception:  # noqa: BLE001 - it fails either way, so the first failure is the one to report
            raise error from None
        raise LookAheadError(f"it can forecast at {series.when(origin[0])} only with later rows") from error


def _ask(forecaster: Forecaster, history: Series, origins: Rows, task: Task) -> Floats:
    """Origins × horizons × (the forecast, then any quantiles)."""
    shape = (len(origins), len(task.horizons))
    answer = _numbers(forecaster.predict(history, origins.copy()), shape, "predict", history, origins)[..., None]
    if hasattr(forecaster, "quantiles"):
        given = forecaster.quantiles(history, origins.copy(), np.array(QUANTILE_LEVELS))
        quantiles = _numbers(given, (*shape, len(QUANTILE_LEVELS)), "quantiles", history, origins)
        if (np.diff(quantiles) < 0).any():
            raise ModelError("quantiles returned values that fall as the level rises")
        return np.concatenate([answer, quantiles], axis=-1)
    return answer


def _numbers(answer: Any, shape: tuple[int, ...], method: str, history: Series, origins: Rows) -> Floats:
    array = np.array(answer, dtype=np.float64)
    if array.shape != shape:
        raise ModelError(f"{method} returned shape {array.shape}, not origins × horizons {shape}")
    if len(bad := np.argwhere(~(np.abs(array) < LARGEST))):
        value = array[tuple(bad[0])]
        shown = "NaN" if np.isnan(value) else f"{value:g}"
        raise ModelError(f"{method} returned {shown} at {history.when(origins[bad[0][0]])}")
    return array
