"""What a test could have shown: the gain that it would detect, and how long it must be to settle a lead."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from leaderboard.scoring.comparisons import PairwiseTests
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.standard_errors import MAX_DEGREES, MIN_DEGREES, OUTCOMES_PER_DEGREE
from leaderboard.scoring.verdict import SCOPE_SIZE

POWER = 0.8
_SIGNAL_SIZES = np.geomspace(0.01, 10, 13)  # in mean absolute errors
_BLUR = 0.25  # likewise
_MIN_DATES = 21  # for `MIN_DEGREES`, where outcomes do not overlap
_LONGER = np.geomspace(1.25, 1000, 60)


def detectable_gain(panel: Panel, losses: Losses, baseline: str, tries: float) -> float:
    """The smallest gain over `baseline` that would be called `better` four times in five, among so many tries.

    Slow signals of growing size are added to the baseline's own errors, and tested as a model that knew them
    would be. The rivals' own standard errors would mislead: a model that hugs the baseline has nearly none.
    """
    task = panel.task
    # A steady gain shows first at the first horizon, which shares its false alarms with the others.
    first, chance = losses.at_horizon(task.horizons[0]), SCOPE_SIZE / tries / len(task.horizons)
    if losses.few_origins:  # where no horizon has more outcomes than another
        first, chance = losses, SCOPE_SIZE / tries
    width = len(first.horizons)
    errors = [task.scored(part.forecasts[baseline] - part.actual)[0, :, :width] for part in panel.parts]
    sizes = [np.abs(error).mean() for error in errors]
    if not first.testable:
        return np.nan
    random = np.random.default_rng(0)
    if first.scales is not None:
        # One error says little of a series' size. The signal has a sign of its own in each, so no shock mimics it.
        units = first.scales ** (1 / (first.loss.degree or 1))
        usual = np.mean([size / unit for size, unit in zip(sizes, units, strict=True) if unit])
        sizes = list(usual * units * random.choice([-1, 1], len(units)))
    # Where a series often stands still, any shift of its errors of exactly 0 costs loss with no variance at all.
    errors = [one + random.normal(0, _BLUR * abs(size), one.shape) for one, size in zip(errors, sizes, strict=True)]
    sizes = sizes if first.few_origins else [np.abs(error).mean() for error in errors]
    loss, gains, shares = task.loss_definition.function, [], []
    actuals = [task.scored(part.actual)[:, :width] for part in panel.parts]
    for size in _SIGNAL_SIZES:
        signs = np.array([0, size, -size])[:, None, None]
        parts = (
            replace(part, values=loss(actual + error + signs * unit, actual))
            for part, error, unit, actual in zip(first.parts, errors, sizes, actuals, strict=True)
        )
        gaps = PairwiseTests(replace(first, models=("informed", "low", "high"), parts=tuple(parts), shocks=None))
        # Averaging both signs cancels whatever bias the baseline happens to have.
        gains.append(max(gaps.gap[0, 1:].mean(), 0))
        shares.append(gains[-1] / max((gaps.margin(chance) + gaps.margin(1 - POWER))[0, 1:].mean(), 1e-12))
        if shares[-1] >= 1:
            return float(-np.expm1(-(np.interp(1, shares[-2:], np.sqrt(gains[-2:])) ** 2)))
    return np.nan


def origins_to_settle(losses: Losses, margin: float, wanted: float, tries: float) -> int | None:
    """About how many origins would narrow an interval's `margin` to `wanted`, or allow a test at all.

    None if a thousand times as many would not.
    """
    long_run = losses.long_run
    dates = len(long_run.dates)
    if not losses.testable:
        least = MIN_DEGREES * OUTCOMES_PER_DEGREE * losses.overlap
        return max(least, _MIN_DATES, int(np.ceil(dates * _LONGER[0])))
    degrees = max(long_run.degrees, losses.across.degrees if losses.across else 0)
    later = (long_run.degrees * _LONGER ** (2 / 3)).clip(degrees, max(degrees, MAX_DEGREES))
    margins = margin * stdtrit(later, SCOPE_SIZE / tries) / stdtrit(degrees, SCOPE_SIZE / tries) / np.sqrt(_LONGER)
    enough = _LONGER[margins <= wanted]
    return int(float(f"{dates * enough[0]:.2g}")) if len(enough) else None
