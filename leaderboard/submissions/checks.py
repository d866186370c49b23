"""Whether a submission fills a grid: every row once, rightly dated, with usable numbers."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Times, format_time
from leaderboard.data.steps import are_steps, step_times
from leaderboard.errors import InputError
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import LARGEST
from leaderboard.submissions.document import SHOWN, SeriesForecasts, Submission, name_key, quoted
from leaderboard.submissions.grid import Grid, SubmittedForecasts


def offenders(kind: str, found: Any, describe: Callable[[Any], str] = str) -> list[str]:
    """A sentence that names the first few of `found`, if there are any."""
    if not len(found):
        return []
    more = f"; and {len(found) - SHOWN:,} more" if len(found) > SHOWN else ""
    return [f"{kind}: {'; '.join(map(describe, found[:SHOWN]))}{more}."]


def refuse(*faults: list[str]) -> None:
    if sentences := [sentence for fault in faults for sentence in fault]:
        raise InputError(" ".join(sentences))


def check_name(name: str, taken: Iterable[str]) -> None:
    if name_key(name) in map(name_key, taken):
        raise InputError(f"The name {quoted(name)} is taken. Choose another.")


def checked_answers(submission: Submission, grid: Grid) -> SubmittedForecasts:
    """The submission's numbers, if they are exactly those that the grid asks for."""
    _check_subject(submission, grid)
    if submission.quantile_levels not in ([], list(QUANTILE_LEVELS)):
        raise InputError(f"quantile_levels must be empty, or exactly {list(QUANTILE_LEVELS)}.")
    values = {}
    for part in submission.series:
        _check_times(part.name, "issue times", part.issue_times, grid.issue_times(part.name))
        _check_times(part.name, "target times", part.target_times, grid.target_times(part.name))
        values[part.name] = _numbers(part, submission)
    answers = SubmittedForecasts(submission.seeds, values)
    check_numbers(answers, grid)
    return answers


def check_numbers(answers: SubmittedForecasts, grid: Grid) -> None:
    for name, values in answers.values.items():

        def row(place: Sequence[int], name: str = name) -> str:
            return row_text(grid, name, answers.seeds, place)

        unusable = np.argwhere(~(np.abs(values) < LARGEST).all(axis=-1))
        refuse(offenders(f"Values that are empty, not finite or beyond {LARGEST:g}", unusable, row))
        refuse(offenders("Crossed quantiles", np.argwhere((np.diff(values[..., 1:]) < 0).any(axis=-1)), row))


def row_text(grid: Grid, name: str, seeds: Sequence[int], place: Sequence[int]) -> str:
    """One seed, origin and horizon of a series, given by their positions."""
    seed, origin, horizon = place
    text = f"{quoted(name)} at {format_time(grid.issue_times(name)[origin])}, horizon {grid.task.horizons[horizon]}"
    return f"{text}, seed {seeds[seed]}" if len(seeds) > 1 else text


def _check_subject(submission: Submission, grid: Grid) -> None:
    names, given = Counter(part.name for part in submission.series), submission.task.model_dump()
    differing = [
        f"{key} {str(given[key])[:80]}, not {value}" for key, value in grid.scoring.items() if given[key] != value
    ]
    other = (
        f"The submission is for other data or test rows: its fingerprint is {submission.fingerprint}, "
        f"and that of {grid.suite} here is {grid.fingerprint}."
    )
    refuse(
        [other] if submission.fingerprint != grid.fingerprint else [],
        offenders("Another task", differing),
        offenders("Missing series", [name for name in grid.series if name not in names], quoted),
        offenders("Extra series", [name for name in names if name not in grid.series], quoted),
        offenders("Duplicate series", [name for name, count in names.items() if count > 1], quoted),
    )


def _check_times(name: str, kind: str, texts: list[str], wanted: Times) -> None:
    counts = np.array([text.isdecimal() for text in texts], bool)
    if are_steps(wanted):
        times = pd.Index(step_times(np.where(counts, texts, "0").astype(np.int64))).where(counts)
    else:
        times = pd.to_datetime(pd.Index(texts, dtype=object), format="ISO8601", errors="coerce").where(~counts)
    where, written = f"{kind} of {quoted(name)}", texts.__getitem__
    refuse(offenders(f"Impossible {where}", np.flatnonzero(times.isna()), written))
    refuse(
        offenders(f"Missing {where}", wanted[~pd.Index(wanted).isin(times)], format_time),
        offenders(f"Extra {where}", np.flatnonzero(~times.isin(wanted)), written),
        offenders(f"Duplicate {where}", np.flatnonzero(times.duplicated()), written),
    )
    refuse(offenders(f"Misplaced {where}, which must ascend", np.flatnonzero(times != wanted), written))


def _numbers(part: SeriesForecasts, submission: Submission) -> Floats:
    counts = len(submission.seeds), len(part.issue_times), len(submission.task.horizons)
    sizes = list(zip(("seeds", "issue times", "horizons"), counts, strict=True))
    if (part.quantiles is None) == bool(submission.quantile_levels):
        raise InputError(f"{quoted(part.name)} must have quantiles if quantile_levels are given, and only then.")
    columns = [_array(part.forecasts, sizes, part.name, "forecasts")[..., None]]
    if part.quantiles is not None:
        columns.append(_array(part.quantiles, [*sizes, ("levels", len(QUANTILE_LEVELS))], part.name, "quantiles"))
    return np.concatenate(columns, axis=-1)


def _array(nested: list[Any], sizes: list[tuple[str, int]], name: str, field: str) -> Floats:
    """Nested lists, each of which must have its axis's size."""
    items, shape = [nested], [size for _, size in sizes]
    for depth, (label, size) in enumerate(sizes):
        lengths = np.array([len(item) for item in items]).reshape(shape[:depth])

        def place(index: Sequence[int], lengths: Any = lengths) -> str:
            return f"{field}{''.join(f'[{step}]' for step in index)} has {lengths[tuple(index)]:,}"

        kind = f"Missing or extra {field} of {quoted(name)}, for {size:,} {label}"
        refuse(offenders(kind, np.argwhere(lengths != size), place))
        items = [inner for item in items for inner in item]
    return np.array(items, dtype=np.float64).reshape(shape)
