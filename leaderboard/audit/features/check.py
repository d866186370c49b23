"""The look-ahead audit of a feature function."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.audit.cuts import chosen_rows
from leaderboard.audit.features.frames import times_of
from leaderboard.audit.features.functions import (
    FileFunction,
    ForeignRowsError,
    Function,
    UnusableError,
    features_of,
    loaded,
)
from leaderboard.audit.features.memory import without_memory
from leaderboard.audit.features.perturbation import SPACING, suspect_rows
from leaderboard.audit.features.rewriting import noisy_frame
from leaderboard.audit.features.rounding import Rounding, plain_rounding
from leaderboard.errors import ModelError
from leaderboard.words import counted

COLUMNS = ("column", "status", "rows_ahead", "whole_sample", "series", "reason")
_LARGE = 1e150  # stands for a change to or from a value that is missing or infinite
_TRIES = 24  # to explain a change by rounding; a try that explains some of it earns as many again

FeatureFinding = dict[str, Any]
Cells = NDArray[np.bool_]


def audit_function(
    source: Function | FileFunction, frame: pd.DataFrame, first: int, most_cuts: int
) -> list[FeatureFinding]:
    """A verdict on each column. No row from `first` on may be read by an earlier one."""
    source, remembered = without_memory(source, frame)
    with loaded(source) as function:
        try:
            probe = _Probe(function, frame)
        except UnusableError:
            raise
        except ModelError as error:
            return [failure(error)]
        return probe.verdicts(first, most_cuts, remembered)


def failure(error: ModelError) -> FeatureFinding:
    """The verdict on a function that gives no columns to judge."""
    return {"column": "(all)", **_inconclusive(f"the function fails: {error}")}


class _Probe:
    """A function's true answer, columns × rows, and where other futures change it."""

    def __init__(self, function: Function, frame: pd.DataFrame) -> None:
        self._function, self._frame = function, frame
        true = features_of(function, frame)
        if not true:
            raise UnusableError("it returned no columns")
        self._labels, self._true = list(true), np.stack(list(true.values()))
        repeats = [self._shift(self._answer(frame)) for _ in range(2)]
        self._random = np.asarray((np.abs(repeats) > plain_rounding(self._true)).any(axis=(0, 2)))
        self._rounding = Rounding(frame, self._true, self._shift_by)
        # Each kind of rewriting has a rounding of its own, which is learned as it shows.
        self._allowed = {kind: self._rounding.allowed.copy() for kind in ("cut", "larger", "smaller")}
        self._proven = np.where(self._random, len(frame), 0)  # each column's longest reach that is no rounding
        self._failures: dict[int, ModelError] = {}
        self._earliest: Callable[[int], NDArray[np.intp]] = cache(self._earliest_changed)

    def verdicts(self, first: int, most_cuts: int, remembered: set[str]) -> list[FeatureFinding]:
        rows, cuts = len(self._frame), np.unique(self._cuts(first, most_cuts))
        # From the last, where a leak of the whole sample shows its longest reach and is proven once.
        earliest = np.array([self._earliest(int(cut)) for cut in cuts[::-1]])[::-1]
        records = []
        for column, label in enumerate(self._labels):
            reaches = cuts + 1 - earliest[:, column]
            if self._random[column]:
                verdict = _inconclusive("it differs between two calls on the same data")
            elif reaches.max() > 0:
                verdict = self._leak(column, int(cuts[reaches.argmax()]))
            elif np.isnan(self._true[column]).all():
                verdict = _inconclusive("it has no value on these rows")
            elif label in remembered:
                verdict = _inconclusive("it answers from what an earlier call left behind, such as a cache")
            elif self._failures:
                cut, error = max(self._failures.items())
                verdict = _inconclusive(f"with the rows after {self._when(cut)} changed, the function fails: {error}")
            else:
                verdict = {"status": "clean", "reason": f"unchanged at {len(cuts):,} cuts of {rows:,} rows"}
            records.append({"column": label, **verdict})
        return records

    def _cuts(self, first: int, most: int) -> list[int]:
        last = len(self._frame) - 1
        # Every row, if that takes no more calls than the search for the right ones.
        if last - first <= most + SPACING // 2:
            return list(range(first, last))
        times = times_of(self._frame)
        columns = {label: column.to_numpy() for label, column in self._frame.items()}
        chosen = chosen_rows(times, columns, [(first, last)], most)
        warm_up = first + 2 ** np.arange((last - first - 1).bit_length())
        suspects = suspect_rows(self._frame, self._shift_by, self._rounding.allowed, first)
        return [int(row) for row in (*chosen, *warm_up, *suspects)]

    def _leak(self, column: int, cut: int) -> FeatureFinding:
        """Follow the row that read furthest, to the last cut that still changes it."""
        row, last = int(self._earliest(cut)[column]), len(self._frame) - 2

        def is_safe(later: int) -> bool:
            return bool(self._earliest(later)[column] > row)

        step = 1
        while cut + step <= last and not is_safe(cut + step):
            cut, step = cut + step, 2 * step
        cut += bisect_left(range(cut + 1, min(cut + step, last + 1)), True, key=is_safe)
        reach = cut + 1 - row
        whole = reach >= len(self._frame) / 2
        far = "the whole sample" if whole else f"{counted(reach, 'row')} ahead"
        reason = f"reads {far}: its value at {self._when(row)} changes with the rows after {self._when(cut)}"
        return {"status": "leaks", "rows_ahead": None if whole else reach, "whole_sample": whole, "reason": reason}

    def _earliest_changed(self, cut: int) -> NDArray[np.intp]:
        """For each column, the first row that depends on the rows after `cut`; `cut + 1` if none does."""
        changed = np.zeros((len(self._labels), cut + 1), bool)
        # A function may give nothing for its last rows or for a short input. That alone is no leak.
        doubtful = True
        try:
            answer = self._answer(short := self._frame.iloc[: cut + 1])
        except ForeignRowsError as error:
            self._failures[cut] = error
            tested = False
        except ModelError:
            tested = False
        else:
            differs, missing = self._differs(short, answer, cut, "cut"), np.isnan(answer)
            changed, doubtful, tested = differs & ~missing, bool((differs & missing).any()), True
        for draw in range(cut % 2, cut % 2 + 1 + doubtful):
            noisy = noisy_frame(self._frame, cut, draw)
            try:
                answer = self._answer(noisy)
            except ModelError as error:
                if doubtful or not tested:
                    self._failures[cut] = error
            else:
                changed |= self._differs(noisy, answer, cut, "smaller" if draw % 2 else "larger")
        return _first_true(changed)

    def _answer(self, frame: pd.DataFrame) -> Floats:
        answer, absent = features_of(self._function, frame), np.full(len(frame), np.nan)
        return np.stack([answer.get(label, absent) for label in self._labels])

    def _shift(self, answer: Floats) -> Floats:
        true = self._true[:, : answer.shape[1]]
        shift = answer - true
        same = (answer == true) | (np.isnan(answer) & np.isnan(true))
        return np.where(same, 0.0, np.where(np.isfinite(shift), shift, _LARGE))

    def _shift_by(self, frame: pd.DataFrame) -> Floats | None:
        try:
            return self._shift(self._answer(frame))
        except ModelError:
            return None

    def _differs(self, frame: pd.DataFrame, answer: Floats, cut: int, kind: str) -> Cells:
        """The values up to `cut` that the rewritten frame moves by more than rounding does."""
        moved, allowed = self._shift(answer), self._allowed[kind][:, : cut + 1]
        sizes, measures = np.abs(moved[:, : cut + 1]), self._rounding.of_rewritten(frame, moved)
        counted = ~np.isnan(answer) if kind == "cut" else np.ones(allowed.shape, bool)
        differs, explained = sizes > allowed, True
        while explained and (cut + 1 - _first_true(differs & counted) > self._proven).any():
            explained = False
            for measure in islice(measures, _TRIES):
                np.maximum(allowed, measure[:, : cut + 1], out=allowed)
                if explained := bool((differs & (sizes <= allowed)).any()):
                    differs = sizes > allowed
                    break
        self._proven = np.maximum(self._proven, cut + 1 - _first_true(differs & counted))
        return np.asarray(differs)

    def _when(self, row: int) -> str:
        return str(self._frame.index[row]).removesuffix(" 00:00:00")


def _first_true(cells: Cells) -> NDArray[np.intp]:
    """For each column, the first marked row, or the number of rows."""
    return np.asarray(np.where(cells.any(axis=1), cells.argmax(axis=1), cells.shape[1]))


def _inconclusive(reason: str) -> FeatureFinding:
    return {"status": "inconclusive", "reason": reason}
