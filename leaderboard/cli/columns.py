"""Scores as text: narrow columns for people, and every digit for programs."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.cli.text import markdown_table, markdown_text, print_sentences, print_table
from leaderboard.results import spreadsheet_safe

UNDEFINED = "-"
WORDS = ("model", "against", "series", "verdict", "result", "quantiles")


def number(value: float) -> str:
    """Four significant digits, in eight characters or fewer."""
    if 1000 <= abs(value) < 1e7:
        return f"{value:.0f}"
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.3e}" if 0 < abs(value) < 0.001 else f"{value:#.4g}").rstrip(".")


def percent(value: float, sign: str = "") -> str:
    """In hundredths, to about three digits, without the percent sign."""
    size = abs(100 * value)
    if size >= 9999.5:
        return f"{100 * value:{sign}.0e}".replace("e+0", "e")
    return f"{100 * value:{sign}z.{2 if size < 9.995 else 1 if size < 99.95 else 0}f}"


def signed_percent(value: float) -> str:
    return percent(value, "+")


def duration(seconds: float) -> str:
    if seconds < 999.5:
        return f"{seconds:.{1 if seconds < 9.95 else 0}f}s"
    return f"{seconds / 60:.0f}m" if seconds < 36_000 else f"{seconds / 3600:.0f}h"


def chance(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else "<0.001"


_STYLES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "rank": ("#", str),
    "skill": ("skill%", signed_percent),
    "margin": ("±", percent),
    "gain": ("gain%", signed_percent),
    "seed_sd": ("seed", percent),
    "mae": ("MAE", number),
    "rmse": ("RMSE", number),
    "direction": ("dir%", percent),
    "always_up": ("up%", percent),
    "correlation": ("corr", "{:+z.2f}".format),
    "time_s": ("time", duration),
    "p_value": ("p", chance),
    "horizon": ("h", str),
    "mape": ("MAPE%", percent),
    "mdape": ("MdAPE%", percent),
    "mse_skill": ("MSE skill%", signed_percent),
    "r2_oos": ("R² oos%", signed_percent),
    "validation_skill": ("val. skill%", signed_percent),
    "validation_rank": ("val. #", str),
    "seed_min": ("lowest%", signed_percent),
    "seed_max": ("highest%", signed_percent),
    "cells_won": ("won", str),
    "cells_won_all_seeds": ("by all", str),
    "coverage_80": ("in 80%", percent),
    "coverage_95": ("in 95%", percent),
    "width_80": ("width 80", number),
    "width_95": ("width 95", number),
    "crps": ("CRPS", number),
}


def formatted(table: pd.DataFrame, labels: Iterable[str]) -> pd.DataFrame:
    """These columns as text, under their headings."""
    columns = {}
    for label in labels:
        heading, style = _STYLES.get(label, (label, number if table[label].dtype.kind == "f" else str))
        columns[heading] = [UNDEFINED if pd.isna(value) else style(value) for value in table[label]]
    return pd.DataFrame(columns)


def print_text(table: pd.DataFrame, sentences: Iterable[str], form: str) -> None:
    """A formatted table and the sentences under it, for a terminal or as Markdown."""
    figures = set(table.columns) - set(WORDS)
    if form == "markdown":
        print(markdown_table(table, figures), *map(markdown_text, filter(None, sentences)), sep="\n\n")
    else:
        print_table(table, figures)
        print_sentences(["", *sentences])


def print_csv(table: pd.DataFrame) -> None:
    spreadsheet_safe(table).to_csv(sys.stdout, index=False)


def print_json(fields: Mapping[str, Any]) -> None:
    print(json.dumps(fields, indent=1, allow_nan=False, default=pd.Timestamp.isoformat))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for JSON, which has only null for a figure that is undefined or infinite."""
    return [
        {label: None if pd.isna(value) or value in (np.inf, -np.inf) else value for label, value in row.items()}
        for row in table.to_dict("records")
    ]
