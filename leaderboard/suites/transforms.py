"""What kind of values a series holds, and so how it is transformed. No choice depends on the values' unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.fold import Cutoff, past_of, rows_before
from leaderboard.protocol.transform import Transform
from leaderboard.protocol.units import common_step, count_unit
from leaderboard.suites.returns import are_returns
from leaderboard.suites.suite import Suite

_FIRST_ROWS = 10  # of a series: they come before any fit or forecast of it
_MAX_CORRECTIONS = 0.05  # the share of counts that may be negative
_MAX_SMALL_COUNT = 1000
_MAX_LAG = 24


def with_transform(series: Sequence[Series], suite: Suite, cutoff: Cutoff) -> tuple[Transform, list[Series]]:
    """The suite's transform or else the default, and the series with the unit that it needs."""
    transform = suite.transform or default_transform(series, cutoff)
    if transform == "log" and (without_log := [one for one in series if one.values.min() <= 0]):
        # In a bar, a close of zero is an error. Elsewhere `signed-log` is all but the same, and has a value there.
        if refused := [one for one in without_log if suite.transform or "high" in one.channels]:
            raise InputError(f"{_no_logarithm(refused[0])}. Use --transform identity, or signed-log for counts.")
        transform = "signed-log"
    if transform != "signed-log":
        return transform, list(series)
    first_rows = 0 if isinstance(cutoff, int) else _FIRST_ROWS
    units = [count_unit(one.values[: max(rows_before(one, cutoff), first_rows)], suite.trailing_mean) for one in series]
    known = sorted(unit for unit in units if unit) or [1.0]
    return transform, [
        replace(one, unit=unit or known[len(known) // 2]) for one, unit in zip(series, units, strict=True)
    ]


def default_transform(all_series: Sequence[Series], cutoff: Cutoff) -> Transform:
    """`returns`, or `log` for prices, `signed-log` for counts and what may touch zero, and `identity` for the rest."""
    pasts = [past for one in all_series if len(past := past_of(one, cutoff))]
    if are_returns(pasts):
        return "returns"
    if isinstance(cutoff, int):  # competitions are judged in the series' own units
        return "identity"
    if any((past.values < 0).mean() >= _MAX_CORRECTIONS for past in pasts):
        return "identity"
    if touching := [past.values for past in pasts if past.values.min() <= 0]:
        return "signed-log" if _half_or_more([_are_counts(values) for values in touching]) else "identity"
    if any("high" not in past.channels and _jumps(past.values) for past in pasts):
        return "signed-log"
    prices = ["high" in past.channels or _wanders(past.values) or not common_step(past.values) for past in pasts]
    return "log" if _half_or_more(prices) else "signed-log"


def transform_notes(series: Sequence[Series], suite: Suite, used: Transform, cutoff: Cutoff) -> Iterator[str]:
    """What the reader of a board must know of a transform that `suite` left to the default."""
    if suite.transform:
        return
    if used == "returns":
        yield (
            "The values were read as returns: each forecast is of their sum over the horizon, and zero forecasts no "
            "return. If they are levels, use --transform identity."
        )
    without_log = [one for one in series if one.values.min() <= 0] if used == "signed-log" else []
    if without_log and default_transform(series, cutoff) == "log":
        yield f"{_no_logarithm(without_log[0])}, so signed-log replaces log. If it means no value, empty the cell."


def _no_logarithm(series: Series) -> str:
    row = np.argmax(series.values <= 0)
    return f"{series.name} is {series.values[row]:g} at {series.when(row)}, which has no logarithm"


def _half_or_more(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) >= len(votes)


def _are_counts(values: Floats) -> bool:
    """Small multiples of one step, or any multiples with a long upper tail, as an epidemic's are."""
    if not (step := common_step(values)):
        return not values.any()
    counts = np.round(values / step)
    low, middle, high = np.quantile(counts[counts != 0], [0.1, 0.5, 0.9], method="lower")
    return bool((counts.min() >= 0 and middle <= _MAX_SMALL_COUNT) or high - middle > 2 * (middle - low))


def _jumps(values: Floats) -> bool:
    """What often moves by a third in one step, as an electricity price does, may well reach zero later."""
    return bool((np.abs(np.diff(np.log(values))) > 0.3).sum() > 0.01 * len(values))


def _wanders(values: Floats) -> bool:
    """A price's moves grow about as the root of their span. Sales come back to their level, or their season's."""
    logs = np.log(values[-20_000:])
    lags = np.arange(1, min(len(logs) // 4, _MAX_LAG) + 1)
    moves = np.array([np.abs(logs[lag:] - logs[:-lag]).mean() for lag in lags]) / np.sqrt(lags)
    return bool((moves >= 0.4 * moves[:1]).all())
