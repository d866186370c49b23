"""Recognising the true rows that a placebo withholds, in any column of numbers that a model holds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leaderboard.arrays import Floats
from leaderboard.data.series import Series

_RUN_ROWS = (16, 64)  # the longer for a series of few values, in which a short run could recur by chance
_MIN_DISTINCT, _MIN_CHANGES = 6, 16
_MAX_REACH, _MIN_FILTERED, _MAX_FILTERED = 32, 20, 300  # in rows
_EXACT = 1e-3  # of what a column's own past leaves unexplained


@dataclass(frozen=True)
class Withheld:
    """Test rows themselves, and any moving average, lag or difference of the rows from `start` on."""

    runs: tuple[Floats, ...]
    bases: tuple[Floats, ...]  # orthonormal, rows × terms: they span the filters of the values and of their logarithms
    start: int
    ends: tuple[int, ...]  # the rows at which a column may end, if it does not begin at the first

    @classmethod
    def of(cls, true: Series, placebo: Series, last_true: int, first_test: int) -> "Withheld":
        """`placebo` has the rows of `true` up to `last_true`."""
        first = max(last_true, first_test) + 1
        first += (len(true) - first) // 3  # past what a covariate or a peer may know in advance
        reach = min(_MAX_REACH, (len(placebo) - last_true) // 8, last_true)
        stop = min(len(placebo), len(true) - reach)
        start = max(last_true + 1, stop - _MAX_FILTERED)
        forms = _forms(true.values[start - reach : stop + reach])[:2] if stop - start >= _MIN_FILTERED else []
        bases = tuple(_basis(form, reach) for form in forms if np.isfinite(form).all())
        return cls(tuple(_runs(true, placebo, first)), bases, start, (len(true), len(placebo)))

    def is_in(self, column: Floats) -> bool:
        if any(_contains(column, run) for run in self.runs):
            return True
        starts = {self.start, *(self.start + len(column) - end for end in self.ends)}
        return any(_is_filter(column[at : at + len(one)], one) for one in self.bases for at in starts if at >= 0)


def is_noiseless(values: Floats) -> bool:
    """Whether each value follows from those before it, as on a line or a sine: a model can then know them all."""
    values = values[-2000:]
    return bool(_unexplained(values) <= 1e-4 * np.diff(values).std() + 1e-12 * np.abs(values).max())


def _unexplained(values: Floats) -> float:
    """The spread of an autoregression's errors."""
    windows = sliding_window_view(values - values.mean(), min(28, len(values) // 4) + 1)
    inputs = np.column_stack([np.ones(len(windows)), windows[:, :-1] / (values.std() or 1)])
    return float((windows[:, -1] - inputs @ np.linalg.lstsq(inputs, windows[:, -1])[0]).std())


def _forms(values: Floats) -> list[Floats]:
    """The values, their logarithms, the changes of both, and the returns."""
    with np.errstate(all="ignore"):
        logs = np.log(np.where(values > 0, values, np.nan))
        changes, log_changes = np.diff(values, prepend=np.nan), np.diff(logs, prepend=np.nan)
        return [values, logs, changes, log_changes, np.expm1(log_changes)]


def _runs(true: Series, placebo: Series, start: int) -> Iterator[Floats]:
    """A run of rows in each form, unless the model could have come by it honestly."""
    given = [_forms(column) for column in placebo.columns.values()]
    for index, form in enumerate(_forms(true.values)):
        for rows in _RUN_ROWS:
            run = form[start : start + rows]
            irregular = len(np.unique(run)) >= _MIN_DISTINCT or np.count_nonzero(np.diff(run)) >= _MIN_CHANGES
            if irregular and np.isfinite(run).all():
                if not any(_contains(seen, run) for seen in [form[:start], *(forms[index] for forms in given)]):
                    yield run
                break


def _contains(column: Floats, run: Floats) -> bool:
    """Whether the numbers of `run` follow one another in `column`, to single precision, oldest or newest first."""
    slack = 1e-6 * np.abs(run) + 1e-4 * np.abs(np.diff(run)).mean()
    for ordered in (column, column[::-1]):
        starts = np.arange(len(column) - len(run) + 1)
        for offset, value in enumerate(run):
            if not len(starts := starts[np.abs(ordered[starts + offset] - value) <= slack[offset]]):
                break
        else:
            return True
    return False


def _basis(values: Floats, reach: int) -> Floats:
    windows = sliding_window_view((values - values.mean()) / (values.std() or 1), 2 * reach + 1)
    vectors, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(windows)), windows]), full_matrices=False)
    return np.asarray(vectors[:, sizes > 1e-10 * sizes[0]])


def _is_filter(column: Floats, basis: Floats) -> bool:
    # A flag or a cycle can be read off a series that has little noise, and is no copy of it.
    if len(column) < len(basis) or not np.isfinite(column).all() or len(np.unique(column)) < len(column) / 2:
        return False
    left = (column - basis @ (basis.T @ column)).std()
    return bool(left < _EXACT * column.std() and not is_noiseless(column) and left < _EXACT * _unexplained(column))
