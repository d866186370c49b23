"""The columns of a table of forecasts: ours, or those of a Nixtla library's frame, with or without a cutoff."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from leaderboard.data.readers.files import file_table
from leaderboard.data.readers.numbers import holds_numbers
from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.synonyms import key
from leaderboard.data.readers.table import Column, Table, as_text, frame_table
from leaderboard.errors import InputError
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.submissions.document import quoted
from leaderboard.words import some

_NIXTLA = ("unique_id", "cutoff", "ds", "y")
_BOUND = r"-(lo|hi)-([0-9.]+)$"


@dataclass(frozen=True)
class Layout:
    """One model's rows, and the part that each column plays. `values` are the forecast, then any quantiles."""

    table: Table
    series: Column | None
    issued: Column | None  # None where each target has one origin
    target: Column | None
    actual: Column | None
    values: list[Column]
    horizon: Column | None = None
    seed: Column | None = None
    is_nixtla: bool = False


def read(source: pd.DataFrame | Path, options: ReadOptions) -> Table:
    """The cells of a DataFrame or a file."""
    if isinstance(source, pd.DataFrame):
        return frame_table(source, "The table")
    # A Nixtla frame on an integer index has no dates to be found by.
    return file_table(source, options, labels=("ds",))


def layout(table: Table, model: str | None) -> Layout:
    """`model` chooses among several: by the `model` column, or by a Nixtla frame's headings."""
    is_nixtla = _column(table, "cutoff") or (_column(table, "ds") and not _column(table, "issue_time"))
    return _nixtla(table, model) if is_nixtla else _ours(table, model)


def names(column: Column) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's place among the column's distinct texts. A name such as `NA` is not a missing cell."""
    codes, distinct = pd.factorize(column.cells.to_pandas(), use_na_sentinel=False)
    merged, texts = pd.factorize(np.array([as_text(cell).strip() for cell in distinct], dtype=object))
    return merged[codes], list(texts)


def spellings(name: str) -> tuple[str, str]:
    """A name in a cell: as it is, or after the apostrophe that keeps a spreadsheet from running it."""
    return name, f"'{name}"


def _column(table: Table, label: str) -> Column | None:
    found = [column for column in table.columns if key(column.label) == key(label)]
    if found[1:]:
        raise InputError(f"{table.name} has more than one column {label}.")
    return found[0] if found else None


def _filled(table: Table, label: str) -> Table:
    """Without empty lines and repeated headings."""
    if not (issued := _column(table, label)):
        raise InputError(
            f"{table.name} needs the columns of `leaderboard submission template` (series, issue_time, horizon, "
            f"forecast) or of a Nixtla frame (unique_id, ds, cutoff, y). It has {quoted(table.labels)}."
        )
    kept = np.logical_or.reduce([column.present for column in table.columns])
    if pa.types.is_string(issued.cells.type):
        kept &= issued.cells.to_numpy(zero_copy_only=False) != issued.label
    if not kept.any():
        raise InputError(f"{table.name} has no rows of data.")
    return table.kept(kept)


def _chosen(table: Table, models: list[str], model: str | None) -> str:
    found = [text for text in models if model is None or text in spellings(model)]
    if len(found) != 1:
        raise InputError(f"{table.name} has the models: {some(list(map(quoted, models)))}. Choose one with --model.")
    return found[0]


def _ours(table: Table, model: str | None) -> Layout:
    table = _filled(table, "issue_time")
    if column := _column(table, "model"):
        codes, models = names(column)
        table = table.kept(codes == models.index(_chosen(table, models, model)))
    series, issued, target, actual, horizon, seed = (
        _column(table, label) for label in ("series", "issue_time", "target_time", "actual", "horizon", "seed")
    )
    if not (issued and (horizon or target)):
        raise InputError(f"{table.name} needs a column horizon or target_time.")
    values = [one for label in ("forecast", "level") if (one := _column(table, label)) and one.present.any()]
    if len(values) != 1:
        raise InputError(f"{table.name} needs numbers in one column, forecast (changes) or level, and not in both.")
    # An export has these columns for every model, and they are empty for one that gave no quantiles.
    quantiles = {label: one for label in QUANTILE_COLUMNS if (one := _column(table, label)) and one.present.any()}
    if quantiles and (absent := [label for label in QUANTILE_COLUMNS if label not in quantiles]):
        raise InputError(f"{table.name} has some quantiles but not {', '.join(absent)}. Give all of them or none.")
    return Layout(table, series, issued, target, actual, [*values, *quantiles.values()], horizon, seed)


def _nixtla(table: Table, model: str | None) -> Layout:
    table = _filled(table, "cutoff" if _column(table, "cutoff") else "ds")
    series, issued, target, actual = fixed = [_column(table, label) for label in _NIXTLA]
    if issued and not (target and actual):
        raise InputError(f"{table.name} has a cutoff, so it needs the ds and y of a cross-validation frame too.")
    others = {
        column.label: column
        for column in table.columns
        if column not in fixed and holds_numbers(column) and not re.fullmatch(r"index|Unnamed: \d+|\d+", column.label)
    }
    points = [label for label in others if not re.search(_BOUND, label)]
    if not points:
        raise InputError(f"{table.name} has no column of a model's forecasts.")
    name = _chosen(table, list(dict.fromkeys(label.removesuffix("-median") for label in points)), model)
    point = others.get(name) or others[f"{name}-median"]
    by_level = {0.5: others.get(f"{name}-median", point)}
    for label, column in others.items():
        if bound := re.fullmatch(re.escape(name) + r"-(lo|hi)-([0-9]+(?:\.[0-9]+)?)", label):
            by_level[round(0.5 + float(bound[2]) / (200 if bound[1] == "hi" else -200), 6)] = column
    quantiles = [by_level[level] for level in QUANTILE_LEVELS] if by_level.keys() >= set(QUANTILE_LEVELS) else []
    return Layout(table, series, issued, target, actual, [point, *quantiles], is_nixtla=True)
