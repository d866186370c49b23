"""Numbers as people write them: either decimal mark, grouped digits, currency signs and K, M or B."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaderboard.arrays import Floats
from leaderboard.data.notes import Note
from leaderboard.data.readers.table import Column, Table

Mark = Literal["point", "comma"]

_DIGITS = "[.,]?[0-9](?:[0-9.,'\u2019 ]*[0-9])?[.]?(?:[eE][+-]?[0-9]+)?"
_PARTS = rf"^(?P<before>[^0-9.,]*)(?P<digits>{_DIGITS})(?P<after>[^0-9]*)$"
_POWERS = {"K": 3, "k": 3, "Tsd": 3, "千": 3, "万": 4, "萬": 4, "M": 6, "Mio": 6, "mn": 6, "亿": 8, "億": 8}
_POWERS |= {"B": 9, "bn": 9, "Mrd": 9, "T": 12}
_LONG = 50_000  # rows
_MINUS = "-−–"
_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def _form(decimal: str, thousands: str) -> str:
    group = f"[{thousands}'\u2019 ]"
    # Groups of three, or the Indian twos before a last three.
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
    return rf"^(?:{whole}(?:[{decimal}][0-9]*)?|[0-9]*(?:[.,][0-9]*)?[eE][+-]?[0-9]+)$"


_FORMS: dict[Mark, str] = {"point": _form(".", ","), "comma": _form(",", ".")}


def is_number(text: str) -> bool:
    """Whether a cell is a number, with at most a short unit or currency code around it."""
    parts = re.match(_PARTS, text)
    if not parts or not _marks(parts["digits"]):
        return False
    return len(_affix(parts["before"], "")[2]) in (0, 3) and len(_affix("", parts["after"])[2]) <= 4


def holds_numbers(column: Column) -> bool:
    return column.mostly(is_number)


def holds_truths(column: Column) -> bool:
    return bool(column.sample) and {text.lower() for text in column.sample} <= _TRUTHS.keys()


def is_ordered(column: Column) -> bool:
    """Whether the first cells mostly rise or mostly fall, as times and row numbers do."""
    steps = np.diff(pd.to_numeric(column.sample, errors="coerce").astype(float))
    return bool(5 * min((steps > 0).sum(), (steps < 0).sum()) <= np.isfinite(steps).sum())


def parse_columns(
    table: Table, columns: Sequence[Column], stated: Mark | None, notes: list[Note]
) -> dict[Column, Floats]:
    """`parse_numbers` of each column. Arrow's kernels free the interpreter, so long columns go side by side."""
    own_notes: dict[Column, list[Note]] = {column: [] for column in columns}
    with ThreadPoolExecutor(min(4, pa.cpu_count()) if len(table.lines) > _LONG else 1) as pool:
        parsed = list(pool.map(lambda column: parse_numbers(table, column, stated, own_notes[column]), columns))
    notes.extend(note for column in columns for note in own_notes[column])
    return dict(zip(columns, parsed, strict=True))


def parse_numbers(table: Table, column: Column, stated: Mark | None, notes: list[Note]) -> Floats:
    """A column's numbers, NaN where a cell is missing. Any other cell that is not a number is an error."""
    if pa.types.is_timestamp(column.cells.type):
        raise table.fault(column, 0, "is a time, not a number.")
    numbers = _from_text(table, column, stated, notes) if column.is_text else _floats(column.cells)
    if (endless := np.isinf(numbers)).any():
        raise table.fault(column, endless.argmax(), "is not a finite number.")
    return numbers


def _floats(cells: pa.Array) -> Floats:
    return np.asarray(cells.cast(pa.float64(), safe=False), dtype=np.float64)


def _from_text(table: Table, column: Column, stated: Mark | None, notes: list[Note]) -> Floats:
    cells = column.values
    if holds_truths(column):
        cells = pc.ascii_lower(cells)
        for word, digit in _TRUTHS.items():
            cells = pc.replace_substring_regex(cells, f"^{word}$", digit)
    known = stated or _shown_mark(column.sample)
    if known == "point" or not _matching(cells, "[.,]").any():
        try:
            return _floats(cells)
        except pa.ArrowInvalid:
            pass  # not every cell is a bare number
    digits, signs, powers = _without_affixes(table, column, cells)
    mark = known or _mark(table, column, digits, notes)
    if not (fits := _matching(digits, _FORMS[mark]) | ~column.present).all():
        raise table.fault(column, fits.argmin(), f"is not a number with a decimal {mark}, as the others are.")
    bare = pc.replace_substring(digits, "," if mark == "point" else ".", "")
    for grouping in (" ", "'", "\u2019") if _matching(bare, "[ '\u2019]").any() else ():
        bare = pc.replace_substring(bare, grouping, "")
    scientific = _matching(digits, "[eE]")
    bare = pc.replace_substring(pc.if_else(pa.array(scientific), digits, bare), ",", ".")
    if powers.any():
        if (both := scientific & (powers > 0)).any():
            raise table.fault(column, both.argmax(), "is not a number.")
        # As an exponent, 59.03K is exactly 59030.
        scaled = pc.binary_join_element_wise(bare, pa.array(powers).cast(pa.string()), "e")
        bare = pc.if_else(pa.array(powers > 0), scaled, bare)
    return np.asarray(_floats(bare) * signs)


def _matching(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


def _without_affixes(table: Table, column: Column, cells: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The digits of each cell, its sign, and its power of ten."""
    present = column.present
    signs, powers = np.ones(len(cells)), np.zeros(len(cells), int)
    rows = np.flatnonzero(present & ~_matching(cells, f"^{_DIGITS}$"))
    if not rows.size:
        return cells, signs, powers
    parts = pc.extract_regex(cells.take(rows), _PARTS)
    if parts.null_count:
        raise table.fault(column, rows[np.asarray(parts.is_null()).argmax()], "is not a number.")
    if (percent := _matching(cells, "%")).any() and (bare := ~percent & _matching(cells, "[1-9]")).any():
        raise table.fault(column, bare.argmax(), "has no % sign, as other cells have, and may be a fraction.")
    affixes = pc.binary_join_element_wise(parts.field("before"), parts.field("after"), "0").dictionary_encode()
    codes = np.asarray(affixes.indices)
    read = zip(*(_affix(*text.split("0")) for text in affixes.dictionary.to_pylist()), strict=True)
    signs[rows], powers[rows], units, currencies = (np.array(field)[codes] for field in read)
    # A unit is one only if every cell has it: "about 12" or "<5" is not a number.
    if (units != "").any() and (len(rows) < present.sum() or (units != units[0]).any() or not signs.all()):
        odd = units != (units[0] if 2 * (units == units[0]).sum() > present.sum() else "")
        raise table.fault(column, rows[odd.argmax()], "is not a number, or not in the other cells' unit.")
    if not signs.all():
        raise table.fault(column, np.argmin(signs != 0), "is not a number.")
    if (signed := currencies != "").any() and (other := signed & (currencies != currencies[signed][0])).any():
        raise table.fault(column, rows[other.argmax()], "is in another currency than the cells above it.")
    mask = np.zeros(len(cells), bool)
    mask[rows] = True
    return pc.replace_with_mask(cells, pa.array(mask), parts.field("digits")), signs, powers


def _affix(before: str, after: str) -> tuple[int, int, str, str]:
    """What stands around a number: its sign (0 if it has two), power of ten, unit and currency."""
    minuses = sum(char in _MINUS for char in before + after) + ("(" in before and ")" in after)
    currency = "".join(char for char in before + after if unicodedata.category(char) == "Sc")
    dropped = dict.fromkeys(map(ord, f"{_MINUS}+()%{currency}"), " ")
    lead, tail = before.translate(dropped).split(), after.translate(dropped).split()
    power = _POWERS[tail.pop(0).rstrip(".")] if tail and tail[0].rstrip(".") in _POWERS else 0
    unit = "".join(lead + tail)
    if currency and unit.isupper():  # US$, R$
        unit, currency = "", unit + currency
    return {0: 1, 1: -1}.get(minuses, 0), power, unit, currency


def _marks(digits: str) -> list[Mark]:
    return [mark for mark, form in _FORMS.items() if re.match(form, digits)]


def _shown_mark(texts: Iterable[str]) -> Mark | None:
    """The decimal mark that most of the cells prove, if any does."""
    fitting = (_marks(parts["digits"]) for text in texts if (parts := re.match(_PARTS, text)))
    votes = Counter(marks[0] for marks in fitting if len(marks) == 1)
    return votes.most_common(1)[0][0] if votes else None


def _mark(table: Table, column: Column, digits: pa.Array, notes: list[Note]) -> Mark:
    """The decimal mark of a column: by its own cells, or else by the table's other columns."""
    fitting = {mark: int(_matching(digits, form).sum()) for mark, form in _FORMS.items()}
    if fitting["point"] != fitting["comma"]:
        return max(fitting, key=fitting.__getitem__)
    # What is left are whole numbers, and cells like 1.234 or 1,234 that can be read in two ways.
    marked = _matching(digits, "^[0-9]+[.,][0-9]{3}$")
    if not marked.any():
        return "point"
    row = marked.argmax()
    written: Mark = "point" if "." in digits[int(row)].as_py() else "comma"
    whole = _matching(digits, "^[0-9]+$").any()
    if _matching(digits, "^[0-9]{4,}$").any():
        return written  # the column does not group its thousands
    if whole and _matching(digits, "[.,][0-9]{2}0$").any():
        return "comma" if written == "point" else "point"  # what writes 5 for 5.000 would not write 1.230
    others = [text for other in table.columns[:40] if other.is_text and holds_numbers(other) for text in other.sample]
    if shown := _shown_mark(others):
        notes.append(Note(f"{column.label} was read with a decimal {shown}, as other columns have; see --decimal."))
        return shown
    ungrouped = any(re.fullmatch("[0-9]{4,}", text) for text in others)
    # Semicolons, and dates like 25.03.2024, come from the places where a point groups thousands.
    dotted = any(re.match(r"\d\d?\.\d\d?\.\d\d", text) for other in table.columns[:40] for text in other.sample[:1])
    if written == "point" and not whole and (ungrouped or not (dotted or table.separator == ";")):
        notes.append(Note("Numbers like 1.234 were read with a decimal point; --decimal comma reads them as 1234."))
        return "point"
    raise table.fault(
        column, row, "could have a decimal mark or a thousands mark. Say which: --decimal point or --decimal comma."
    )
