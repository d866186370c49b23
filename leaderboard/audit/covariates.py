"""Screening covariates for knowledge of the coming changes.

A column that arrives with the future already in it passes every cut. All that can be seen is that it knows a
lot, and an honest leading indicator does too. So this warns, and decides nothing.
"""

from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.channels import comes_from
from leaderboard.data.notes import Note
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task
from leaderboard.suites.plan import Plan
from leaderboard.suites.splitting import first_test_row
from leaderboard.suites.suite import Covariate

_SPANS = (1, 2, 4, 8, 16, 32)
_BLOCKS = 8
_MIN_ROWS, _MAX_ROWS = 120, 10_000
_MIN_SHARE = 0.02
_FALSE_ALARMS = 0.05  # for one covariate, over all series and horizons


@dataclass(frozen=True, order=True)
class _Knowledge:
    suspicious: bool
    share: float
    series: str
    horizon: int


def screen_covariates(plan: Plan) -> list[str]:
    """One sentence for each covariate that the suite names, from the rows before the test."""
    return [note.text for note in covariate_notes(plan)]


def covariate_notes(plan: Plan) -> list[Note]:
    """Those sentences as notes. That of a suspicious covariate is a caution for the models that read it."""
    pasts = []
    for part in plan.parts:
        stop = first_test_row(part.series, plan.suite.split)
        pasts.append(part.series.view(max(0, stop - _MAX_ROWS), stop))
    return [_note(covariate, pasts, plan.task) for covariate in plan.suite.covariates]


def _note(covariate: Covariate, pasts: list[Series], task: Task) -> Note:
    from scipy.special import stdtrit  # slow to import, and most runs name no covariate

    critical = -stdtrit(_BLOCKS - 1, _FALSE_ALARMS / (len(pasts) * len(task.horizons)))
    found = [knowledge for past in pasts for knowledge in _knowledge(covariate, past, task, critical)]
    if not found and len(pasts) > 1 and all(_is_constant(covariate, past) for past in pasts):
        return Note(f"Covariate {covariate.name} is a static attribute: only a model of all series can learn from it.")
    if not found:
        return Note(f"Covariate {covariate.name} is not screened: it is constant or has too few rows before the test.")
    most = max(found)
    if not most.suspicious:
        return Note(f"Covariate {covariate.name} shows no steady knowledge of the coming changes before the test.")
    place = f"horizon {most.horizon}" + (f" in {most.series}" if len(pasts) > 1 else "")
    text = (
        f"Covariate {covariate.name} is suspicious: it explains {most.share:.0%} of what the series' own past leaves "
        f"at {place}. An honest leading column can too: check that each value was known at its row."
    )
    return Note(text, "caution", (covariate.name,))


def _is_constant(covariate: Covariate, past: Series) -> bool:
    columns = (column for label, column in past.channels.items() if comes_from(label, covariate.name))
    return all(len(np.unique(column[~np.isnan(column)])) <= 1 for column in columns)


def _knowledge(covariate: Covariate, past: Series, task: Task, critical: float) -> list[_Knowledge]:
    """For each horizon, how much the covariate lowers the held-out error of a regression on the series' past."""
    count = max(0, len(past) - max(task.horizons))
    own = np.hstack([_features(task.levels(past)[:, None]), _seasonal_lags(past, task)])[:count]
    extra = np.column_stack([one for label, one in past.channels.items() if comes_from(label, covariate.name)])[:count]
    if covariate.name in past.channels:  # a category has many channels, and their changes would add little
        extra = _features(extra if (extra <= 0).any() else np.log(extra))
    rows = np.flatnonzero(np.isfinite(own).all(axis=1) & np.isfinite(extra).all(axis=1))
    if len(rows) < _MIN_ROWS or not np.ptp(extra[rows], axis=0).any():
        return []
    labels, own, extra = (_standard(values[rows]) for values in (task.labels(past), own, extra))
    without, aided = _held_out_errors(own, labels), _held_out_errors(np.hstack([own, extra]), labels)
    # Each block has an equal say, so that one wild stretch can neither raise an alarm nor drown one.
    gains = (without - aided) / np.maximum(without + aided, 1e-9)
    steady = gains.mean(axis=0) * _BLOCKS**0.5 > critical * gains.std(axis=0, ddof=1)
    shares = np.median(1 - aided / np.maximum(without, 1e-9), axis=0)
    return [
        _Knowledge(bool(is_steady and share >= _MIN_SHARE), float(share), past.name, horizon)
        for is_steady, share, horizon in zip(steady, shares, task.horizons, strict=True)
    ]


def _seasonal_lags(past: Series, task: Task) -> Floats:
    """The latest level at each target's place in each season, or a covariate would get the credit for the season."""
    lags = sorted({-horizon % cycle for cycle in task.seasons for horizon in task.horizons})
    return np.asarray(task.levels(past)[np.maximum(np.arange(len(past))[:, None] - np.array(lags, np.intp), 0)])


def _features(levels: Floats) -> Floats:
    """Each column, and its changes over spans that double."""
    padded = np.vstack([np.full((_SPANS[-1], levels.shape[1]), np.nan), levels])
    return np.hstack([levels, *(levels - padded[_SPANS[-1] - span : -span] for span in _SPANS)])


def _standard(values: Floats) -> Floats:
    """Centred and of unit size, with the extremes pulled in."""
    low, high = np.quantile(values, [0.01, 0.99], axis=0)
    clipped = np.where(low < high, np.clip(values, low, high), values)
    spread = clipped.std(axis=0)
    return np.asarray((clipped - clipped.mean(axis=0)) / np.where(spread > 1e-12 * np.abs(high), spread, np.inf))


def _held_out_errors(inputs: Floats, labels: Floats) -> Floats:
    """The squared error in each block of a regression fitted on the others: blocks × horizons."""
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    gram, moments = inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ labels
    errors = []
    for x, y in zip(np.array_split(inputs, _BLOCKS), np.array_split(labels, _BLOCKS), strict=True):
        errors.append(np.square(y - x @ np.linalg.solve(gram - x.T @ x, moments - x.T @ y)).sum(axis=0))
    return np.array(errors)
