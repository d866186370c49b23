"""A feature function that remembers its earlier calls, and so answers for other rows than it is handed."""

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.audit.features.functions import FileFunction, Function, features_of, loaded
from leaderboard.audit.features.rewriting import noisy_frame
from leaderboard.errors import ModelError

Answer = dict[str, Floats]


def without_memory(source: Function | FileFunction, frame: pd.DataFrame) -> tuple[Function | FileFunction, set[str]]:
    """The function to audit, and its columns that still remember.

    A file that remembers runs afresh for every call. That cannot be done for a callable or an installed package.
    """
    # The very first call is a short one, so that a memory which nothing clears holds too few rows.
    half = len(frame) // 2
    trials = [frame.iloc[:half], noisy_frame(frame, -1, 0), noisy_frame(frame, half, 1)]
    [opening] = _answers(source, trials[:1])
    true, *later = _answers(source, [frame, *trials])
    if isinstance(source, FileFunction):
        fresh = [opening, *(_answers(source, [trial])[0] for trial in trials[1:])]
        if any(_unlike(one, other) for one, other in zip(fresh, later, strict=True)):
            source = _afresh(source)
            true, *later = _answers(source, [frame, *trials])
    deaf = true.keys() - _unlike(true, later[1])
    stopped = {label for label in deaf if np.isnan(true[label][half:]).all()}
    return source, stopped | _unlike(opening, later[0])


def _afresh(source: FileFunction) -> Function:
    def call(frame: pd.DataFrame) -> object:
        with loaded(source) as function:
            return function(frame)

    return call


def _answers(source: Function | FileFunction, frames: list[pd.DataFrame]) -> list[Answer]:
    """The answers of one run of the file, in turn. A call that fails has no columns."""
    answers: list[Answer] = []
    with loaded(source) as function:
        for frame in frames:
            try:
                answers.append(features_of(function, frame))
            except ModelError:
                answers.append({})
    return answers


def _unlike(one: Answer, other: Answer) -> set[str]:
    alike = {label for label in one.keys() & other.keys() if _is_close(one[label], other[label])}
    return (one.keys() | other.keys()) - alike


def _is_close(one: Floats, other: Floats) -> bool:
    sizes = np.abs(one[np.isfinite(one)])
    return np.allclose(one, other, rtol=1e-6, atol=1e-6 * np.median(sizes) if len(sizes) else 0, equal_nan=True)
