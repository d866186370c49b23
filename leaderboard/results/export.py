"""Tables as files for other programs."""

from pathlib import Path

import pandas as pd

from leaderboard.engine.cache import replacing
from leaderboard.errors import InputError

_FORMULA_START = r"^(?=[=+\-@\t\r])"


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a .csv or .parquet file, whole or not at all."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Cannot export to {path}: the name must end in .csv or .parquet.")
    try:
        with replacing(path) as file:
            if path.suffix.lower() == ".csv":
                spreadsheet_safe(table).to_csv(file, index=False)
            else:
                table.to_parquet(file, index=False)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    safe = {}
    for label in table.select_dtypes(["object", "string"]):
        texts = pd.Series(table[label].dropna().unique(), dtype=str)
        safe[label] = table[label].map(
            dict(zip(texts, texts.str.replace(_FORMULA_START, "'", regex=True), strict=True))
        )
    return table.assign(**safe)
