"""Tables as files for other programs."""

from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from leaderboard.disk import saving
from leaderboard.errors import InputError
from leaderboard.protocol.table import COLUMNS

_FORMULA_START = r"^(?=[=+\-@\t\r])"


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a .csv or .parquet file, whole or not at all."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Cannot export to {path}: the name must end in .csv or .parquet.")
    with saving(path) as file:
        if path.suffix.lower() == ".csv":
            _write_csv(spreadsheet_safe(table), file)
        else:
            table.to_parquet(file, index=False)


def _write_csv(table: pd.DataFrame, file: BinaryIO) -> None:
    """Arrow writes several times faster than pandas, but would give every time nine decimals."""
    texts = {}
    for label in table.select_dtypes("datetime"):
        codes, times = pd.factorize(table[label])
        texts[label] = pd.Categorical.from_codes(codes, times.astype(str))
    table.head(0).to_csv(file, index=False)
    rows = pa.Table.from_pandas(table.assign(**texts), preserve_index=False)
    arrow_csv.write_csv(rows, file, arrow_csv.WriteOptions(include_header=False))


def is_export(path: Path) -> bool:
    """Whether a file is empty or holds a forecast table, so that replacing it loses nothing else."""
    try:
        labels = pq.read_schema(path).names if path.suffix.lower() == ".parquet" else pd.read_csv(path, nrows=0).columns
    except ValueError:
        return not path.stat().st_size
    return tuple(labels[: len(COLUMNS)]) == COLUMNS


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula, and spaces between a tuple's items."""
    safe = {}
    for label in table.select_dtypes(["object", "string"]):
        cells = table[label].dropna().unique()
        texts = pd.Series([" ".join(map(str, one)) if isinstance(one, tuple) else one for one in cells], dtype=str)
        quoted = dict(zip(cells, texts.str.replace(_FORMULA_START, "'", regex=True), strict=True))
        safe[label] = table[label].map(pd.Series(quoted.values(), pd.Index(quoted, tupleize_cols=False), object))
    return table.assign(**safe)
