"""Giving every series of a problem the same channels for a category, whichever table it came from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.channels import comes_from, own_labels, within_levels
from leaderboard.data.series import Series
from leaderboard.errors import InputError


def with_shared_levels(all_series: Sequence[Series], name: str) -> list[Series]:
    """Each series with a channel for every value that any has. A value on first rows alone holds for the series."""
    labels = sorted({label for one in all_series for label in own_labels(one.channels, name)} - {name})
    if not labels:
        return _with_blank_flags(all_series, name)
    within_levels(name, [label.removeprefix(f"{name}=") for label in labels])
    tables = [levels_of(one, name, labels) for one in all_series]
    if not any(table[:, 1:].any() for table in tables):
        tables = [np.broadcast_to(table[:, :1], table.shape) for table in tables]
    return [with_channels(one, name, labels, table) for one, table in zip(all_series, tables, strict=True)]


def _with_blank_flags(all_series: Sequence[Series], name: str) -> list[Series]:
    """A flag that one table never marks is 0 there, and not unknown."""
    blank = {one.name for one in all_series if name in one.channels and np.isnan(one.channels[name]).all()}
    marks = [one.channels[name] for one in all_series if name in one.channels and one.name not in blank]
    if not (blank and marks and all(np.isin(column, (0, 1)).all() for column in marks) and any(map(np.ptp, marks))):
        return list(all_series)
    return [
        replace(one, channels={**one.channels, name: np.zeros(len(one))}) if one.name in blank else one
        for one in all_series
    ]


def levels_of(series: Series, name: str, labels: Sequence[str]) -> Floats:
    """Labels × rows, with 0 for a value that the series' table does not have."""
    if name in series.channels and not np.isnan(series.channels[name]).all():
        raise InputError(f"The covariate {name} holds numbers in {series.name}, and words elsewhere. Use one kind.")
    return np.array([series.channels.get(label, np.zeros(len(series))) for label in labels])


def with_channels(series: Series, name: str, labels: Sequence[str], table: Floats) -> Series:
    """The series with these channels in place of those of one covariate."""
    others = {label: column for label, column in series.channels.items() if not comes_from(label, name)}
    return replace(series, channels=others | dict(zip(labels, table, strict=True)))
