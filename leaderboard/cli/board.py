"""The board, as a table, JSON, CSV or Markdown."""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.cli.text import console, markdown_table, markdown_text, print_table, printable
from leaderboard.results import Run, spreadsheet_safe


def print_board(run: Run, metric: str = "skill", form: str = "table") -> None:
    board = run.board(metric)
    if form == "json":
        print(json.dumps({"models": _records(board), "cells": _records(run.cells())}, indent=1))
    elif form == "csv":
        spreadsheet_safe(board).to_csv(sys.stdout, index=False)
    else:
        table = _formatted(board[board["status"] == "ok"])
        figures = set(table.columns) - {"model"}
        if form == "markdown":
            print(markdown_table(table, figures), *map(markdown_text, _notes(run, board)), sep="\n\n")
        else:
            print_table(table, figures)
            console().print("", *map(printable, _notes(run, board)), sep="\n")


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    defined = table.replace([np.inf, -np.inf], np.nan)
    records: list[dict[str, Any]] = defined.astype(object).where(defined.notna(), None).to_dict("records")
    return records


def _formatted(board: pd.DataFrame) -> pd.DataFrame:
    def column(label: str, form: Callable[[float], str]) -> list[str]:
        return ["-" if pd.isna(value) else form(value) for value in board[label]]

    return pd.DataFrame(
        {
            "#": column("rank", str),
            "model": board["model"].tolist(),
            "skill": column("skill", "{:+.2%}".format),
            "seed±": np.where(board["stochastic"], column("seed_sd", "{:.2%}".format), "once"),
            "MAE": column("mae", "{:#.4g}".format),
            "RMSE": column("rmse", "{:#.4g}".format),
            "dir": column("direction", "{:.1%}".format),
            "corr": column("correlation", "{:+.3f}".format),
            "time": column("time_s", "{:.1f}s".format),
        }
    )


def _notes(run: Run, board: pd.DataFrame) -> Iterator[str]:
    for row in board[board["status"] != "ok"].itertuples():
        yield f"{row.model} {row.status}: {row.reason}"
    if run.manifest.unfinished:
        yield f"Not finished: {', '.join(run.manifest.unfinished)}. Run the evaluation again to resume it."
    scored = board[board["status"] == "ok"]
    for reads, group in scored[scored["reads"] != "close"].groupby("reads"):
        yield f"Reading {reads.replace(' ', ', ')}: {', '.join(group['model'])}."
    yield from run.manifest.notes
    yield f"Stored in {run.folder}"
