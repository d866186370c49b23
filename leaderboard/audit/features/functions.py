"""A user's feature function, called so that its answers can be compared."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.engine.discovery.entry import user_module
from leaderboard.engine.jobs import as_model_error
from leaderboard.errors import InputError, ModelError

Function = Callable[[pd.DataFrame], Any]
_NUMBERS = ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty")


class UnusableError(ModelError):
    """The function cannot be loaded, or does not return features."""


class ForeignRowsError(UnusableError):
    """The function returned rows that it was not given."""


@dataclass(frozen=True)
class FileFunction:
    """A function in a user's file."""

    path: Path
    name: str

    @classmethod
    def parsed(cls, text: str) -> Self:
        file, _, name = text.rpartition(":")
        if not (file.endswith(".py") and name.isidentifier()):
            raise InputError(f"Name the features as FILE.py:FUNCTION, not {text!r}.")
        path = Path(file).expanduser().resolve()
        if not path.is_file():
            raise InputError(f"The features file {file} does not exist.")
        return cls(path, name)


@contextmanager
def loaded(source: Function | FileFunction) -> Iterator[Function]:
    """The function, silenced, since it is called hundreds of times. A file runs afresh."""
    with (
        Path(os.devnull).open("w") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
        warnings.catch_warnings(action="ignore"),
        ExitStack() as stack,
    ):
        if not isinstance(source, FileFunction):
            yield source
            return
        try:
            with as_model_error():
                module = stack.enter_context(user_module(source.path))
        except ModelError as error:
            raise UnusableError(f"its file does not run: {error}") from error
        if not callable(function := getattr(module, source.name, None)):
            raise UnusableError(f"{source.path.name} has no function {source.name!r}")
        yield function


def features_of(function: Function, frame: pd.DataFrame) -> dict[str, Floats]:
    """Each column that the function gives, as a number for each row of `frame`; NaN where it gives none."""
    given = frame.copy()
    given.index = frame.index.copy(deep=True)
    with as_model_error():
        answer = function(given)
    if isinstance(answer, pd.Series):
        answer = answer.to_frame("feature" if answer.name is None else answer.name)
    if not isinstance(answer, pd.DataFrame):
        raise UnusableError(f"it must return a DataFrame or a Series, but returned {type(answer).__name__}")
    if not answer.index.equals(frame.index):
        if not answer.index.isin(frame.index).all() or answer.index.has_duplicates:
            raise ForeignRowsError("its rows must be on the time index that it is given, each at most once")
        answer = answer.reindex(frame.index)
    return dict(zip(_labels(answer.columns), (_numbers(column) for _, column in answer.items()), strict=True))


def _labels(columns: Iterable[Hashable]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for label in map(str, columns):
        seen[label] += 1
        yield label if seen[label] == 1 else f"{label} ({seen[label]})"


def _numbers(column: pd.Series) -> Floats:
    """Numbers as they are. Anything else becomes a number that changes when it does."""
    kind = pd.api.types.infer_dtype(column)
    if kind in _NUMBERS:
        return np.asarray(column.to_numpy(np.float64, copy=True, na_value=np.nan))
    if kind == "complex":
        values = column.to_numpy(np.complex128)
        return np.asarray(values.real + np.pi * values.imag)
    codes, distinct = pd.factorize(column if kind != "mixed" else column.map(str, na_action="ignore"))
    hashes = pd.util.hash_array(np.asarray(pd.Index(distinct).astype(str), dtype=object))
    return np.asarray(np.append(hashes, np.nan)[codes], np.float64)
