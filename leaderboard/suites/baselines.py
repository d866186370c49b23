"""Which naive forecasts a model must beat, chosen from the rows before the test."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.overlap import rolling_window
from leaderboard.data.seasons import season_places
from leaderboard.data.series import Series
from leaderboard.protocol import naive
from leaderboard.protocol.fold import past_of
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.seasonality import find_seasons, seasonal_pattern
from leaderboard.protocol.targets import CHANGE, target_named
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.suites.preparing import with_seasons
from leaderboard.suites.splitting import earliest_test
from leaderboard.suites.suite import BASELINES, Suite
from leaderboard.suites.transforms import with_transform
from leaderboard.suites.typical import evenly

_AVERAGES = ("running-mean", "running-median", "seasonal-mean", "seasonal-median")
_TRENDS = ("linear-drift", "linear-trend", "exponential-trend")
FURTHER_BASELINES = ("seasonal-naive", *_AVERAGES, "seasonal-drift", *_TRENDS, "smoothed-level", "mean-reversion")

_MAX_SERIES, _MAX_ORIGINS, _MIN_ORIGINS = 300, 5000, 6
_MIN_OUTCOMES = 60  # that do not overlap, at a horizon beyond the first: with fewer, a walk often seems to revert
_MIN_GAIN = 0.01
_NEAR = 0.03  # how far behind the best a baseline may be, beyond sampling error
_FALSE_ALARMS = 0.01  # the most chance of adding a baseline for one series of a panel of walks
_MIN_AGREEING = 5


def default_baselines(all_series: Sequence[Series], suite: Suite) -> tuple[str, ...]:
    """The three that suit a random walk, and each further one that is competitive in some series.

    A model must beat them all, so one that cannot be the best would only cost the test its power.
    """
    if suite.target != CHANGE:  # the further ones are all forecasts of the change
        return target_named(suite.target).baselines
    cutoff = earliest_test(all_series, suite.split)
    transform, series = with_transform(all_series, suite, cutoff)
    series = with_seasons(series, suite.model_copy(update={"transform": transform}), cutoff)
    task = Task(suite.horizons, transform, suite.loss, suite.stepwise)
    pasts = [past_of(one, cutoff) for one in sorted(series, key=lambda one: one.name)]
    pasts = [past for past in pasts if len(_origins(past, task)) >= _MIN_ORIGINS]
    judged = evenly(pasts, _MAX_SERIES)
    if suite.season:
        # A season that was given may not be there. Estimating it must then cost no baseline its place.
        shown = find_seasons(judged, task, cutoff=0)
        judged = [
            one if season else one.with_season(None, one.next_times) for one, season in zip(judged, shown, strict=True)
        ]
    found = [_competitive(past, task) for past in judged]
    count = len(found)
    chosen = {name for name in FURTHER_BASELINES if _is_shown(name, [one[name] for one in found if name in one], count)}
    if any(one.season for one in series):
        chosen.add("seasonal-naive")
    seasonal = sum(bool(one.season) for one in series)
    if (suite.season and seasonal) or 2 * sum(bool(past.season) for past in pasts) < seasonal:
        # The season was given, or most start too late to be judged. Models get its pattern, so a baseline must too.
        chosen |= {"seasonal-drift", "smoothed-level"}
    if suite.split.holdout and 2 * len(pasts) < len(series):
        # Most are too short to be judged, while a pooled model learns from them all whether they have a level.
        chosen |= {"running-mean", "linear-trend", *["seasonal-mean"] * any(one.season for one in series)}
    # Whichever average did better by chance, the one that minimises the loss is the right answer on noise.
    for kind in ("running", "seasonal"):
        if chosen & {f"{kind}-mean", f"{kind}-median"}:
            chosen |= {f"{kind}-{average}" for average in _best_averages(task.loss_definition)}
    if chosen & {"running-mean", "seasonal-mean"}:
        chosen.add("smoothed-level")  # which is the mean too, until the level shifts
    return (*BASELINES, *(name for name in FURTHER_BASELINES if name in chosen))


def _best_averages(loss: Loss) -> list[str]:
    """The average that minimises the loss, or both where neither does."""
    averages = {"mean": np.mean, "median": np.median}
    return [name for name, average in averages.items() if average is loss.best_constant] or list(averages)


def _is_shown(name: str, t_values: Sequence[float], count: int) -> bool:
    """Whether a baseline's gains, in those of `count` series where it is competitive, are more than chance."""
    if not t_values:
        return False
    # On a walk an average of the values loses by far, so it need only win in most series, however short.
    in_most = name in _AVERAGES and 2 * len(t_values) >= count
    in_many = sum(t > 1 for t in t_values) >= max(_MIN_AGREEING, count / 4)
    return in_most or in_many or NormalDist().cdf(-max(t_values)) < _FALSE_ALARMS / count


def _origins(past: Series, task: Task) -> Rows:
    """Those on which the baselines are compared: not the first, at which an average has hardly begun."""
    stop = len(past) - max(task.horizons)
    return np.arange(max(*task.horizons, len(past) // (3 if past.season else 8), stop - _MAX_ORIGINS), stop)


def _competitive(past: Series, task: Task) -> dict[str, float]:
    """The further baselines that beat the usual three and are near the best, each with its gain's t-value."""
    levels, origins, horizons = task.levels(past), _origins(past, task), np.array(task.horizons)
    actual = task.outcomes(past, origins)
    usual = [guess(levels, origins, task.horizons) for guess in (naive.historical_mean, naive.historical_median)]
    usual_losses = [task.naive_losses(actual), *(task.losses(forecast, actual) for forecast in usual)]
    losses = {name: task.losses(forecast, actual) for name, forecast in _forecasts(past, task, origins).items()}
    # Sampling error, and what the seasonal averages lose by having had few cycles to go on.
    margin = _NEAR + 1.5 / np.sqrt(len(origins)) + _place_count(past) / len(origins)
    found: dict[str, float] = {}
    for column in np.flatnonzero((horizons == horizons[0]) | (len(origins) >= _MIN_OUTCOMES * horizons)):
        best_usual = min((loss[:, column] for loss in usual_losses), key=np.sum)
        best_plain = min([best_usual, *(losses[name][:, column] for name in losses if name not in _TRENDS)], key=np.sum)
        near = (1 + margin) * min(loss[:, column].sum() for loss in losses.values())
        for name, loss in losses.items():
            # Without a trend, a line is only a noisier average.
            to_beat = best_plain if name in _TRENDS else best_usual
            # In a few dozen rows of noise, an average may fall just short by chance.
            needed = 1 - _MIN_GAIN + (2 / len(origins) if name in _AVERAGES else 0)
            if loss[:, column].sum() <= min(near, needed * to_beat.sum()):
                # A season or an overlap has passed a test of its own.
                is_tested = name == "mean-reversion" or (past.season and name.startswith(("seasonal", "smoothed")))
                t_value = np.inf if is_tested else _t_value(to_beat - loss[:, column], horizons[column])
                found[name] = max(found.get(name, 0), t_value)
    return found


def _forecasts(past: Series, task: Task, origins: Rows) -> dict[str, Floats]:
    """Of each further baseline that suits the series: origins × horizons."""
    levels, horizons, places = task.levels(past), task.horizons, season_places(past)
    forecasts = {
        "running-mean": naive.running_mean(levels, origins, horizons),
        "running-median": naive.running_median(levels, origins, horizons),
    }
    adjusted, optimism, of_adjusted = levels, 1.0, {}
    if places is not None:
        targets = past.target_places(origins, horizons)
        forecasts["seasonal-mean"] = naive.by_place(naive.means, levels, origins, places, targets)
        forecasts["seasonal-median"] = naive.by_place(naive.medians, levels, origins, places, targets)
        adjusted = levels - seasonal_pattern(levels, places, places.max() + 1)[places]
        of_adjusted["seasonal-drift"] = naive.historical_mean(adjusted, origins, horizons)
        # The pattern was fitted to the rows that judge it, which the seasonal averages were not.
        fitted = min(_place_count(past), len(past) // 2)
        optimism = np.sqrt((len(past) + fitted) / (len(past) - fitted))
    start = max(0, len(past) - naive.SMOOTHED_ROWS)
    of_adjusted["smoothed-level"] = naive.smoothed_level(adjusted[start:], origins - start, task)
    plain = replace(past, values=task.values_from(past, adjusted))
    of_adjusted["linear-trend"] = naive.in_own_units(naive.trend_line, plain, origins, task)
    if task.transform in ("log", "signed-log"):
        of_adjusted["linear-drift"] = naive.in_own_units(naive.historical_mean, plain, origins, task)
        of_adjusted["exponential-trend"] = naive.trend_line(adjusted, origins, horizons)
    if rolling_window(past.values):
        shares = naive.reversion_shares(adjusted, horizons)
        of_adjusted["mean-reversion"] = shares * naive.running_mean(adjusted, origins, horizons)
    actual, adjusted_actual = outcomes(levels, origins, horizons), outcomes(adjusted, origins, horizons)
    return forecasts | {name: actual + optimism * (one - adjusted_actual) for name, one in of_adjusted.items()}


def _place_count(past: Series) -> int:
    places = season_places(past)
    return 0 if places is None else len(np.unique(places))


def _t_value(gains: Floats, horizon: int) -> float:
    """Outcomes overlap, so the gains are summed over blocks as long as the horizon."""
    blocks = np.add.reduceat(gains, np.arange(0, len(gains), horizon))
    return float(blocks.sum() / (np.sqrt(blocks @ blocks) or 1))
