"""Which series of a panel are scored, and on which rows. No model, and no value of the test, has a say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from leaderboard.arrays import format_time
from leaderboard.data.frequency import describe_frequency
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.fold import Cutoff, Fold, rows_before
from leaderboard.protocol.lookbacks import fitting_lookbacks, rows_for_every_model
from leaderboard.suites import holdout, splitting
from leaderboard.suites.defaults import frequency_defaults
from leaderboard.suites.preparing import prepare_series
from leaderboard.suites.suite import Split, Suite
from leaderboard.suites.transforms import with_transform
from leaderboard.suites.typical import median_index, of_main_frequency, typical_rows, weights
from leaderboard.words import counted

_VERDICT_OUTCOMES = 9  # that do not overlap
_AMPLE_ORIGINS = 250
_SAME_END = 0.02  # of a series' span: ends that lie closer differ by holidays or late reports


@dataclass(frozen=True)
class Selection:
    """The prepared series that are scored, with their folds by name, and why each of the others is not."""

    split: Split
    series: Sequence[Series]
    validation: Mapping[str, tuple[Fold, ...]]
    test: Mapping[str, tuple[Fold, ...]]
    lookbacks: tuple[int, ...]
    cutoff: Cutoff  # every choice is made from the rows before it
    left_out: Mapping[str, str]


def select_series(observed: Sequence[Series], suite: Suite) -> Selection:
    """Leave series out until the rest can be scored, which they then are as if the others had never been there."""
    series, left_out = within_dates(observed, suite)
    while True:
        chosen = (_attempt_holdout if suite.split.holdout else _attempt)(series, suite)
        if isinstance(chosen, Selection):
            return replace(chosen, left_out={one.name: left_out[one.name] for one in observed if one.name in left_out})
        left_out |= chosen
        series = [one for one in series if one.name not in chosen]


def within_dates(observed: Sequence[Series], suite: Suite) -> tuple[list[Series], dict[str, str]]:
    """The prepared series that have rows in the suite's dates, and the reason for leaving out the others."""
    series, errors, only_dates = [], {}, suite.model_copy(update={"covariates": ()})
    for one in observed:
        try:
            series.append(prepare_series(one, suite))
        except InputError:
            try:
                prepare_series(one, only_dates)
            except InputError as error:
                errors[one.name] = error
            else:
                raise  # a covariate is at fault
    if not series:
        raise next(iter(errors.values()))
    return series, dict.fromkeys(errors, "no rows lie in the suite's dates")


def varying_series(all_series: Sequence[Series], cutoff: Cutoff) -> list[Series]:
    """The series that change before `cutoff`, or all if none does. A constant shows no kind of value and no season."""
    return [one for one in all_series if not _is_constant(one, cutoff)] or list(all_series)


def _attempt(series: Sequence[Series], suite: Suite) -> Selection | dict[str, str]:
    """The selection of all these series, or else some that must go, with the reasons."""
    split, longest, main = suite.split, max(suite.horizons), of_main_frequency(series)
    origins = [splitting.count_test_origins(one, split, longest) for one in main]
    typical = main[median_index(origins, weights(origins))]
    if not max(origins):
        splitting.test_folds(max(main, key=len), split, longest)  # raises, and says how many rows it takes
    min_origins = _min_origins(typical_rows(origins), longest)

    def lacking(split: Split, fit_rows: int) -> list[Series]:
        return [one for one in series if splitting.count_test_origins(one, split, longest, fit_rows) < min_origins]

    def reasons(odd: Sequence[Series], fit_rows: int = 0) -> dict[str, str]:
        start = typical.times[splitting.first_test_row(typical, split)]
        needs = f"{counted(fit_rows, 'row')} to learn from and then " if fit_rows else ""
        needs += f"{counted(min_origins, 'test origin')}, in a test that starts at {format_time(start)}"
        return {one.name: _reason(one, typical, start, needs) for one in odd}

    if odd := lacking(split, 0):
        return reasons(odd)
    if early := _tested_early(series, main, split):
        # Where one date says the same for all the others, it lets these be tested beside them.
        starts = {_test_time(one, split) for one in series if one.name not in early}
        dated = split.model_copy(update={"test_start": min(starts).astype("datetime64[us]").item()})
        if odd := [one for one in lacking(dated, 0) if one.name in early]:
            return reasons(odd)
        if len(starts) > 1:
            reason = "a test start that is no date would come earlier here, and cut the others' validation short"
            return dict.fromkeys(early, reason)
        split = dated

    cutoff = splitting.earliest_test_time(series, split)
    validation = {one.name: splitting.validation_folds(one, split, longest, cutoff) for one in series}
    seen = [one for one in series if validation[one.name] and one.name not in suite.held_out]
    if not seen:
        splitting.test_folds(typical, split, longest)
        if {one.name for one in series} <= set(suite.held_out):
            raise InputError("Every series is held out or left out, which leaves none to learn from.")
        raise splitting.too_few_to_validate(series, split, longest)
    seen = of_main_frequency(seen)
    first_fit = typical_rows([validation[one.name][0].fit_stop - validation[one.name][0].fit_start for one in seen])
    lookbacks = fitting_lookbacks(suite.lookbacks or frequency_defaults(series, split).lookbacks, first_fit, longest)
    fit_rows = rows_for_every_model(lookbacks, first_fit, longest)
    if (odd := lacking(split, fit_rows)) and len(odd) < len(series):
        return reasons(odd, fit_rows)
    if odd := _without_logarithm(series, suite, cutoff):
        return {
            one.name: "values that stand at zero or below before the test have no logarithm, which the others take"
            for one in odd
        }

    validation = {name: splitting.delay_folds(folds, split, fit_rows) for name, folds in validation.items()}
    min_validated = _min_origins(typical_rows([_count(validation[one.name]) for one in seen]), 1)
    validation = {name: folds if _count(folds) >= min_validated else () for name, folds in validation.items()}
    test = {one.name: splitting.test_folds(one, split, longest, fit_rows) for one in series}
    return Selection(split, series, validation, test, lookbacks, cutoff, {})


def _attempt_holdout(series: Sequence[Series], suite: Suite) -> Selection | dict[str, str]:
    """The same where each series is tested on its own last rows."""
    split, rows = suite.split, suite.split.holdout or 0
    if odd := holdout.too_short(series, rows):
        return odd
    validation = {one.name: holdout.validation_folds(one, split) for one in series}
    usable = [one for one in series if one.name not in suite.held_out]
    if not (seen := [validation[one.name] for one in usable if validation[one.name]]):
        raise holdout.too_few_to_validate(usable, rows)
    first_fit = typical_rows([folds[0].fit_stop - folds[0].fit_start for folds in seen])
    lookbacks = suite.lookbacks or frequency_defaults(series, split).lookbacks
    test = {one.name: (holdout.fold(one, split),) for one in series}
    return Selection(split, series, validation, test, fitting_lookbacks(lookbacks, first_fit, rows), rows, {})


def _min_origins(typical: int, longest: int) -> int:
    """Every series counts alike, so one with few origins would blur the others' result, or deny them a verdict."""
    return max(1, min(typical // 4, _AMPLE_ORIGINS), min(_VERDICT_OUTCOMES * longest, 3 * typical // 4))


def _tested_early(series: Sequence[Series], main: Sequence[Series], split: Split) -> set[str]:
    """Under a share or a count of rows: the ended or slower series whose test would start before the others'.

    Unless most of a panel ends together, it is a collection of separate periods, and each keeps its own test.
    """
    if isinstance(split.test_start, datetime):
        return set()
    ends, shares = np.array([one.times[-1] for one in main]), weights([len(one) for one in main])
    usual = main[median_index(ends, shares)]
    slack = _SAME_END * (usual.times[-1] - usual.times[0])
    if 2 * shares[np.abs(ends - usual.times[-1]) <= slack].sum() <= shares.sum():
        return set()
    start = min(_test_time(one, split) for one in main if one.times[-1] >= usual.times[-1] - slack)
    return {one.name for one in series if _test_time(one, split) < start}


def _without_logarithm(series: Sequence[Series], suite: Suite, cutoff: Cutoff) -> list[Series]:
    """The series that stand at zero or below until `cutoff`, if the others take logarithms."""
    stuck = [one for one in series if one.values[0] <= 0 and rows_before(one, cutoff) and _is_constant(one, cutoff)]
    others = [one for one in series if not _is_constant(one, cutoff)] if stuck else []
    return stuck if others and with_transform(others, suite, cutoff)[0] == "log" else []


def _reason(series: Series, typical: Series, start: np.datetime64, needs: str) -> str:
    if series.times[-1] < start:
        return f"the rows end before the test, which starts at {format_time(start)}"
    if len(series) > 2 and len(of_main_frequency([series, typical])) < 2:
        own, others = (describe_frequency(one.times) for one in (series, typical))
        needs += f". The rows here are {own}, and the others' {others}"
    return f"too few rows, where a series needs {needs}"


def _is_constant(series: Series, cutoff: Cutoff) -> bool:
    past = series.values[: rows_before(series, cutoff)]
    return bool((past == series.values[0]).all())


def _test_time(series: Series, split: Split) -> np.datetime64:
    return np.datetime64(series.times[splitting.first_test_row(series, split)])


def _count(folds: Sequence[Fold]) -> int:
    return folds[-1].stop - folds[0].start if folds else 0
