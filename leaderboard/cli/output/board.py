"""The board, as a table, JSON, CSV or Markdown."""

from dataclasses import asdict
from shlex import quote

import pandas as pd

from leaderboard.cli.output.board_notes import details, main_notes
from leaderboard.cli.output.columns import format_columns, print_csv, print_json, print_text, records
from leaderboard.cli.output.live import record_fields
from leaderboard.cli.output.text import fit_to_terminal, print_sentences
from leaderboard.results import Run
from leaderboard.results.facts import RESCORED
from leaderboard.results.formats import verdict_label
from leaderboard.scoring.ranking import metric_named

_COLUMNS = ("rank", "model", "gain", "gain_low", "gain_high", "skill", "seed_sd")
_FURTHER = ("mae", "rmse", "direction", "correlation", "time_s")
_OF_FEW_ORIGINS = ("mase", "smape", "wql", "time_s")
# These give way to a long name, in this order.
_SPARE = ("rmse", "correlation", "mae", "wql", "time_s", "direction", "seed_sd", "smape", "skill")


def print_board(run: Run, metric: str = "skill", form: str = "table", with_details: bool = False) -> None:
    """In a terminal, the answer comes first, then the table, and then the notes that bear on the answer."""
    board = run.board(metric)
    if form == "json":
        (summary,) = records(pd.DataFrame([run.summary]))
        notes = {"warnings": run.warnings, "notes": run.manifest.notes, "unfinished": run.manifest.unfinished}
        live = record_fields(run.live())
        summary["answer"] = asdict(run.answer)
        print_json({**summary, **notes, "live": live, "models": records(board), "cells": records(run.cells())})
    elif form == "csv":
        print_csv(board)
    else:
        scored, by = board[board["status"] == "ok"], metric_named(metric)
        further = _OF_FEW_ORIGINS if run.manifest.task.few_origins else _FURTHER
        table, notes_below = _table(scored, by, further), main_notes(run, board)
        if form != "table":  # for publishing, whole and at any width
            print_text(table, [*notes_below, *details(run, board), run.verdict], form)
            return
        print_sentences([run.answer.headline, *filter(None, [run.answer.detail]), *run.answer.cautions, ""])
        spare = [label for label in _SPARE if label != by and label in (*_COLUMNS, *further)]
        table = fit_to_terminal(table, format_columns(scored, spare))
        more = details(run, board) if with_details else [f"More: leaderboard show {quote(str(run.folder))} --details"]
        print_text(table, [*notes_below, *more], form)


def with_margin(table: pd.DataFrame, figure: str = "skill") -> pd.DataFrame:
    """With half the width of a figure's interval, as `margin`."""
    return table.assign(margin=(table[f"{figure}_high"] - table[f"{figure}_low"]) / 2)


def _table(scored: pd.DataFrame, metric: str, further: tuple[str, ...]) -> pd.DataFrame:
    table = format_columns(scored, dict.fromkeys([*_COLUMNS, *[metric] * (metric not in further), *further]))
    table["verdict"] = list(map(verdict_label, scored.itertuples()))
    submitted = (scored["trust"] == RESCORED).to_numpy()
    return table.assign(verdict=table["verdict"].where(~submitted, table["verdict"] + "?"))
