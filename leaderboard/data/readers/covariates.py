"""A covariate's column: numbers, a flag that is 1 or blank, or a category in words."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leaderboard.arrays import Floats, Rows
from leaderboard.data.channels import level_label, within_levels
from leaderboard.data.notes import Note
from leaderboard.data.readers.numbers import Mark, holds_numbers, holds_truths, parse_numbers
from leaderboard.data.readers.table import Column, Table
from leaderboard.words import some


@dataclass(frozen=True)
class CovariateColumn:
    """Each row's number. Of a category, that is its place among the `levels`, and NaN where the cell is blank."""

    name: str
    numbers: Floats
    levels: tuple[str, ...] = ()

    def channels(self, rows: Rows) -> dict[str, Floats]:
        own = self.numbers[rows]
        if not self.levels:
            return {self.name: own}
        return {level_label(self.name, level): 1.0 * (own == place) for place, level in enumerate(self.levels)}


def parse_covariate(table: Table, name: str, column: Column, mark: Mark | None, notes: list[Note]) -> CovariateColumn:
    if column.is_text and not (holds_numbers(column) or holds_truths(column)):
        # Among numbers, `none` is a gap. Among words it is one of them.
        written = pc.utf8_trim_whitespace(column.cells)
        words = pc.if_else(pc.equal(pc.utf8_lower(written), "none"), written, column.values)
        if levels := sorted(pc.unique(words).drop_null().to_pylist()):
            within_levels(name, levels)
            notes.append(Note(f"{name} is a category, with a 0/1 channel for each of: {some(levels)}."))
            places = pc.index_in(words, pa.array(levels)).cast(pa.float64())
            return CovariateColumn(name, np.asarray(places), tuple(levels))
    numbers = parse_numbers(table, column, mark, notes)
    blank = np.isnan(numbers)
    if blank.any() and not blank.all() and (numbers[~blank] == 1).all():
        notes.append(Note(f"{name} is a flag: 1 where it is marked, and 0 where it is blank."))
        return CovariateColumn(name, 1.0 * ~blank)
    return CovariateColumn(name, numbers)
