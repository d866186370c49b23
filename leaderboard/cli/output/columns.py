"""Scores as text: narrow columns for people, and every digit for programs."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.cli.output.text import (
    latex_table,
    latex_text,
    markdown_table,
    markdown_text,
    print_sentences,
    print_table,
)
from leaderboard.results import spreadsheet_safe
from leaderboard.results.formats import FORMATS, chance, number, percent, signed_percent
from leaderboard.scoring.metrics import METRICS

UNDEFINED = "-"
WORDS = ("model", "strategy", "against", "series", "verdict", "result", "quantiles")


_STYLES: dict[str, tuple[str, Callable[[Any], str]]] = {
    **{name: (metric.heading, FORMATS[metric.format]) for name, metric in METRICS.items()},
    "rank": ("#", str),
    "margin": ("±", percent),
    "gain_low": ("from", signed_percent),
    "gain_high": ("to", signed_percent),
    "p_value": ("p", chance),
    "horizon": ("h", str),
    "validation_rank": ("val. #", str),
    "seed_min": ("lowest%", signed_percent),
    "seed_max": ("highest%", signed_percent),
    "cells_won": ("won", str),
    "cells_won_all_seeds": ("by all", str),
    "total_return": ("total%", signed_percent),
    "cagr": ("CAGR%", signed_percent),
    "sharpe": ("Sharpe", "{:+z.2f}".format),
    "sharpe_margin": (" ±", "{:.2f}".format),  # the space tells it from the heading of `margin`
    "max_drawdown": ("DD%", percent),
    "net_exposure": ("held%", percent),
    "edge": ("edge%", signed_percent),
}


def format_columns(table: pd.DataFrame, labels: Iterable[str]) -> pd.DataFrame:
    """These columns as text, under their headings."""
    columns = {}
    for label in labels:
        heading, style = _STYLES.get(label, (label, number if table[label].dtype.kind == "f" else str))
        columns[heading] = [UNDEFINED if pd.isna(value) else style(value) for value in table[label]]
    return pd.DataFrame(columns)


def print_text(table: pd.DataFrame, sentences: Iterable[str], form: str) -> None:
    """A formatted table and the sentences under it, for a terminal or as Markdown or LaTeX."""
    figures = set(table.columns) - set(WORDS)
    if form == "markdown":
        print(markdown_table(table, figures), *map(markdown_text, filter(None, sentences)), sep="\n\n")
    elif form == "latex":
        print(latex_table(table, figures), *map(latex_text, filter(None, sentences)), sep="\n\n")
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
        {label: None if _is_undefined(value) else value for label, value in row.items()}
        for row in table.to_dict("records")
    ]


def _is_undefined(value: Any) -> bool:
    return not isinstance(value, tuple) and (pd.isna(value) or value in (np.inf, -np.inf))
