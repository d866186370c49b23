"""Tests between models: two at a time, and all together as tie groups."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from leaderboard.arrays import Floats, Rows
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.standard_errors import SIZE

_IDENTICAL = 1e-7  # of the loss: about what storing a forecast as float32 does to it


class PairwiseTests:
    """Models × models: how far the row's model is ahead of the column's, in log loss, and whether that is real.

    This is the test of Diebold and Mariano, with the small-sample variance and critical values of `Calendar`.
    A short test of many series is also made across them, and the two tests then share the false-alarm rate.
    With few origins a series it is made only across them, and allows for shocks that they share.
    """

    def __init__(self, losses: Losses, seed_errors: Floats | None = None) -> None:
        """`seed_errors` has each model's standard error over its seeds. Without it, the seeds are taken as given."""
        self.gap = differences(losses.terms.sum(axis=0))
        long_run, across = losses.long_run, losses.across
        samples = [(long_run.gap_error(losses.terms), long_run.degrees)] if losses.by_date else []
        if across:
            error = np.hypot(across.gap_error(losses.by_series, losses.terms), losses.shock_errors[:-1, :-1])
            samples.append((error, across.degrees))
        samples = samples or [(np.full_like(self.gap, np.nan), long_run.degrees)]
        seeds = 0 if seed_errors is None else np.hypot.outer(seed_errors, seed_errors)
        self._errors = np.array([np.hypot(error, seeds) for error, _ in samples])
        self._degrees = np.array([degrees for _, degrees in samples])[:, None, None]
        self.error, self.degrees = self._errors[0], samples[0][1]
        self.identical = (np.abs(self.gap) < _IDENTICAL) & ~(self.error > _IDENTICAL)
        self.statistic = self._statistics(self.gap)[0]
        self.p_ahead = self.p_above(self.gap)

    def p_above(self, gap: Floats) -> Floats:
        """The chance of gaps at least so large, between equal models with these errors."""
        chances = stdtr(self._degrees, -self._statistics(gap)).min(axis=0)
        return np.asarray(np.minimum(len(self._errors) * chances, np.maximum(chances, 0.5)))

    def margin(self, chance: float) -> Floats:
        """The gaps that are exceeded with this chance."""
        return np.asarray((-stdtrit(self._degrees, chance / len(self._errors)) * self._errors).min(axis=0))

    def _statistics(self, gap: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where((self.identical | (gap == 0)) & ~np.isnan(self.error), 0, gap / self._errors)

    @property
    def p_value(self) -> Floats:
        """Two-sided."""
        return np.asarray(2 * np.minimum(self.p_ahead, self.p_ahead.T))


def pair_table(losses: Losses, by: str) -> pd.DataFrame:
    """Every model against every other: over all cells, at each `horizon`, in each `series`, or in each `cell`."""
    names = np.array(losses.models, dtype=object)
    first, second = np.nonzero(names[:, None] != names)
    frames = []
    for labels, scope in _scopes(losses, by):
        gaps = PairwiseTests(scope)
        margin = gaps.margin(SIZE / 2)
        unproven = [gaps.identical, np.isnan(gaps.p_value), gaps.p_value > SIZE]
        columns: dict[str, Any] = {
            "gain": -np.expm1(-gaps.gap),
            "gain_low": -np.expm1(margin - gaps.gap),
            "gain_high": -np.expm1(-margin - gaps.gap),
            "statistic": gaps.statistic,
            "p_value": gaps.p_value,
            "result": np.select([*unproven, gaps.gap > 0], ["identical", "not testable", "tied", "better"], "worse"),
        }
        if by == "cell":
            classic = diebold_mariano(scope.parts[0].values[..., 0].T, scope.overlap)
            columns["dm"] = np.where(gaps.identical | np.isnan(gaps.p_value), np.nan, classic)
        pairs = {"model": names[first], "against": names[second], **labels, "outcomes": scope.long_run.outcomes}
        frames.append(pd.DataFrame(pairs | {label: matrix[first, second] for label, matrix in columns.items()}))
    return pd.concat(frames, ignore_index=True)


def diebold_mariano(losses: Floats, horizon: int) -> Floats:
    """The statistic as papers print it, from origins × models; positive where the row's model is ahead.

    It has Bartlett's weights on at least `horizon − 1` lags, and the correction of Harvey, Leybourne and Newbold.
    """
    count = len(losses)
    width = max(horizon - 1, int(np.ceil(count ** (1 / 3)))) + 1
    running = np.cumsum(np.pad(losses - losses.mean(axis=0), ((width, width), (0, 0))), axis=0)
    sums = running[width:] - running[:-width]  # their squares add up to Bartlett's estimate
    with np.errstate(all="ignore"):
        variance = np.array([np.square(sums - own[:, None]).sum(axis=0) for own in sums.T]) / (width * count**2)
        correction = (count + 1 - 2 * horizon + horizon * (horizon - 1) / count) / count
        return np.asarray(differences(losses.mean(axis=0)) * np.sqrt(correction / variance))


def tie_groups(losses: Losses) -> Rows:
    """1 for the models in the 95% confidence set, 2 for those in the set of the rest, and so on."""
    groups = np.ones(len(losses.models), dtype=np.intp)
    if not (losses.testable and (losses.by_date or losses.few_origins)):
        return groups
    scores, draws = standardised_differences(losses)
    left = np.arange(len(groups))
    while len(left):
        left = left[confidence_set(scores[left[:, None], left], draws[:, left[:, None], left]) <= SIZE]
        groups[left] += 1
    return groups


def standardised_differences(losses: Losses) -> tuple[Floats, Floats]:
    """Each gap as a normal score, which allows for a small sample, and its bootstrap draws at unit variance."""
    gaps = PairwiseTests(losses)
    sample = losses.across if losses.few_origins and losses.across else losses.long_run
    draws = differences(sample.draws(losses.sample))
    spread = np.sqrt(np.square(draws).mean(axis=0))
    return -ndtri(gaps.p_ahead), draws / np.where(gaps.identical | (spread == 0), np.inf, spread)


def confidence_set(scores: Floats, draws: Floats) -> Floats:
    """Each model's p-value in the model confidence set of Hansen, Lunde and Nason, by the range statistic."""
    left, leaving = list(range(len(scores))), []
    while len(left) > 1:
        behind = scores[np.ix_(left, left)].max(axis=0)
        leaving.append((left.pop(int(behind.argmax())), behind.max()))
    p_values, widest = np.ones(len(scores)), np.zeros(len(draws))
    for model, score in reversed(leaving):
        widest = np.maximum(widest, np.abs(draws[:, model, left]).max(axis=1))
        p_values[model] = np.mean(widest >= score)
        left.append(model)
    order = [model for model, _ in leaving]
    p_values[order] = np.maximum.accumulate(p_values[order])
    return p_values


def differences(figures: Floats) -> Floats:
    """The column's figure minus the row's, from a last axis of models."""
    return figures[..., None, :] - figures[..., None]


def _scopes(losses: Losses, by: str) -> Iterator[tuple[dict[str, Any], Losses]]:
    by_series = [({"series": part.name}, replace(losses, parts=(part,))) for part in losses.parts]
    for labels, scope in by_series if by in ("series", "cell") else [({}, losses)]:
        if by in ("horizon", "cell"):
            yield from (({**labels, "horizon": h}, scope.at_horizon(h)) for h in scope.horizons)
        else:
            yield labels, scope
