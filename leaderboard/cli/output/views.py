"""The closer looks of `show --view`. Each lists the models in the board's order."""

import pandas as pd

from leaderboard.cli.output.board import with_margin
from leaderboard.cli.output.columns import UNDEFINED, format_columns, print_csv, print_json, print_text, records
from leaderboard.errors import unknown
from leaderboard.results import Run
from leaderboard.results.formats import percent
from leaderboard.scoring.ranking import metric_named

_Shown = tuple[pd.DataFrame, pd.DataFrame, str]  # every column, the text of a few, and how to read them


def print_view(run: Run, view: str, form: str, metric: str, by: str | None, against: str | None) -> None:
    board = run.board(metric).query("status == 'ok'")
    table, text, legend = {
        "cells": lambda: _cells(run, board, metric_named(metric)),
        "pairs": lambda: _pairs(run, board, by or "all", against),
        "seeds": lambda: _seeds(run, board),
        "stability": lambda: _stability(run, board, by or ("regime" if run.has_steps else "year")),
        "intervals": lambda: _intervals(board),
    }[view]()
    if form == "json":
        print_json({view: records(table)})
    elif form == "csv":
        print_csv(table)
    else:
        print_text(text, [legend], form)


def _in_order(table: pd.DataFrame, board: pd.DataFrame) -> pd.DataFrame:
    return board[["model"]].merge(table, on="model")


def _cells(run: Run, board: pd.DataFrame, metric: str) -> _Shown:
    table = _in_order(run.cells(), board)
    third = metric if metric in table and metric not in ("skill", "mae", "direction", "correlation") else "rmse"
    labels = ["model", "series", "horizon", "n", "skill", "mae", third, "direction", "always_up", "correlation"]
    return table, format_columns(table, labels), "up: the direction score of always calling a rise."


def _pairs(run: Run, board: pd.DataFrame, by: str, against: str | None) -> _Shown:
    if against and against not in board["model"].tolist():
        raise unknown("scored model", against, board["model"])
    pairs = run.pairs(by)
    table = _in_order(pairs[pairs["against"].isin([against] if against else run.manifest.suite.baselines)], board)
    labels = ["model", "against", *(label for label in ("series", "horizon") if label in table)]
    return (
        table,
        format_columns(with_margin(table, "gain"), [*labels, "gain", "margin", "p_value", "result"]),
        "Each test stands alone, so one in twenty can show a gap by luck. The board's verdict allows for that.",
    )


def _seeds(run: Run, board: pd.DataFrame) -> _Shown:
    table = _in_order(run.seeds(), board)
    ranks = table.groupby("model")["rank"].agg(
        lambda all: "-".join(map(str, sorted({*all.dropna().agg(["min", "max"])})))
    )
    labels = ["model", "seeds", "skill", "seed_min", "seed_max", "ranks", "validation_rank", "cells_won"]
    return (
        table,
        format_columns(board.assign(ranks=board["model"].map(ranks)), [*labels, "cells_won_all_seeds"]),
        "ranks: the best and worst rank under any seed. val. #: the rank on the validation folds. "
        f"won: in how many of {run.summary['counted_cells']} cells (a series at a horizon) the mean of the seeds is "
        "ahead of every baseline. by all: in how many every seed is.",
    )


def _stability(run: Run, board: pd.DataFrame, by: str) -> _Shown:
    table = _in_order(run.stability(by), board)
    text = format_columns(with_margin(table), ["model", by, "n", "skill", "margin"])
    return table, text, "n: origins. Skill is over zero, ± its 95% interval."


def _intervals(board: pd.DataFrame) -> _Shown:
    table = board.filter(regex="^(model|own_quantiles|pinball|crps|coverage_.*|width_.*)$")
    shown = table.assign(quantiles=table["own_quantiles"].map({True: "own", False: "errors"}))
    text = format_columns(shown, ["model", "crps", "coverage_80", "coverage_95", "width_80", "width_95", "quantiles"])
    for level in (80, 95):
        margins = with_margin(table, f"coverage_{level}")["margin"]
        text[f"in {level}%"] += [f" ±{UNDEFINED if pd.isna(half) else percent(half)}" for half in margins]
    return table, text, "in: the share of outcomes inside the interval, ± its 95% sampling interval."
