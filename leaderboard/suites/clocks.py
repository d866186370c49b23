"""Refusing dates for rows that are numbered, and numbers of steps for rows that are dated."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from leaderboard.arrays import format_time, is_step
from leaderboard.data.series import Series
from leaderboard.data.steps import are_steps
from leaderboard.errors import InputError
from leaderboard.suites.fields import CALENDAR_UNITS
from leaderboard.suites.suite import Suite


def require_one_kind(all_series: Sequence[Series]) -> None:
    kinds = {are_steps(one.times): one for one in all_series}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True].name} has numbered steps, and {kinds[False].name} has dates. Evaluate them apart, or give "
            "--steps if both are numbered."
        )


def require_fitting_times(series: Series, suite: Suite) -> None:
    numbered, split = are_steps(series.times), suite.split
    has = f"{series.name} has {'numbered steps' if numbered else 'dates'}"
    moments = {"--start": suite.start, "--end": suite.end, "--test-start": split.test_start}
    for option, moment in (moments | {"validation_start": split.validation_start}).items():
        if isinstance(moment, datetime) and is_step(time := np.datetime64(moment)) != numbered:
            raise InputError(
                f"{has}, {series.when(0)} to {series.when(-1)}, so {option} cannot be {format_time(time)}. "
                f"Give {'the number of a step' if numbered else 'a date like 2015-01-31'}."
            )
    if numbered and split.refit_every in CALENDAR_UNITS:
        raise InputError(f"{has}, which belong to no {split.refit_every}. Give --refit-every as a number of rows.")
    if numbered and suite.holidays:
        raise InputError(f"{has}, and --holidays needs dates. Mark the holidays in a column, as a covariate@ahead.")
