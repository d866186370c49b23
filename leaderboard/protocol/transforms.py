"""What kind of values a series holds, and so how it is transformed. No row of the test decides."""

from collections.abc import Sequence

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.suite import Suite
from leaderboard.protocol.target import Transform


def with_transform(series: Sequence[Series], suite: Suite, cutoff: np.datetime64) -> tuple[Transform, list[Series]]:
    """The suite's transform or else the default, and the series as it needs them."""
    transform = suite.transform or default_transform(series, cutoff)
    for one in series:
        if transform == "log" and (bad := np.flatnonzero(one.values <= 0)).size:
            raise InputError(
                f"{one.name} is {one.values[bad[0]]:g} at {one.when(bad[0])}, which has no logarithm. "
                "Use --transform identity, or signed-log for counts."
            )
    return transform, list(series)


def default_transform(all_series: Sequence[Series], cutoff: np.datetime64) -> Transform:
    """`log` for prices, `signed-log` for counts and what may touch zero, and `identity` for signed values."""
    pasts = (one.view(0, one.rows_before(cutoff)) for one in all_series)
    kinds = {_transform(past.values, "high" in past.channels) for past in pasts if len(past)}
    return "identity" if "identity" in kinds else "log" if kinds == {"log"} else "signed-log"


def _transform(values: Floats, has_bars: bool) -> Transform:
    positive = bool((values > 0).all())
    if positive and has_bars:
        return "log"
    if (values == values.round()).all():
        return "signed-log" if (values < 0).mean() < 0.05 else "identity"  # counts have negative corrections
    if not positive:
        return "identity"
    # What often moves by a third in one step, as an electricity price does, may well reach zero later.
    return "log" if (np.abs(np.diff(np.log(values))) > 0.3).sum() <= 0.01 * len(values) else "signed-log"
