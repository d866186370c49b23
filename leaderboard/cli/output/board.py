"""The board, as a table, JSON, CSV or Markdown."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby

import pandas as pd

from leaderboard.cli.output.columns import format_columns, print_csv, print_json, print_text, records
from leaderboard.cli.output.live import record_fields, record_sentences
from leaderboard.cli.output.text import fit_to_terminal
from leaderboard.results import Run
from leaderboard.results.facts import RESCORED
from leaderboard.results.formats import percent, signed_percent, verdict_label
from leaderboard.scoring.ranking import metric_named

_COLUMNS = ("rank", "model", "gain", "gain_low", "gain_high", "skill", "seed_sd")
_FURTHER = ("mae", "rmse", "direction", "correlation", "time_s")
# These give way to a long name, in this order.
_SPARE = ("rmse", "correlation", "mae", "time_s", "direction", "seed_sd", "skill")


def print_board(run: Run, metric: str = "skill", form: str = "table") -> None:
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
        scored = board[board["status"] == "ok"]
        sentences = [*_legend(run, scored), *_inputs(scored), *_pooled(run), *_trust(scored), *_absent(run, board)]
        sentences += [*scored["holds"].dropna(), *run.manifest.notes, *run.warnings, *record_sentences(run.live())]
        sentences = [sentence for sentence in sentences if sentence not in run.answer.cautions]
        table = _table(scored, by := metric_named(metric))
        if form == "table":  # Markdown is for publishing, at any width
            table = fit_to_terminal(table, format_columns(scored, [label for label in _SPARE if label != by]))
            sentences.append(f"Stored in {run.folder}")
        print_text(table, [*sentences, "", run.verdict], form)


def with_margin(table: pd.DataFrame, figure: str = "skill") -> pd.DataFrame:
    """With half the width of a figure's interval, as `margin`."""
    return table.assign(margin=(table[f"{figure}_high"] - table[f"{figure}_low"]) / 2)


def _table(scored: pd.DataFrame, metric: str) -> pd.DataFrame:
    table = format_columns(scored, dict.fromkeys([*_COLUMNS, *[metric] * (metric not in _FURTHER), *_FURTHER]))
    table["verdict"] = list(map(verdict_label, scored.itertuples()))
    submitted = (scored["trust"] == RESCORED).to_numpy()
    return table.assign(
        seed=table["seed"].where(scored["stochastic"].to_numpy() | submitted, "once"),
        verdict=table["verdict"].where(~submitted, table["verdict"] + "?"),
    )


def _legend(run: Run, scored: pd.DataFrame) -> Iterator[str]:
    summary, task = run.summary, run.manifest.task
    yield (
        f"gain: {task.loss} error saved{', step by step,' if task.stepwise else ''} against "
        f"{summary['best_baseline'] or 'the first model'}, the best baseline. from, to: its 95% interval, which allows "
        "for all that was tried. skill: the same against zero. seed: its spread over seeds; once: deterministic."
    )
    if (scored["signal"] & (scored["verdict"] != "better")).any():
        yield "signal: the forecasts carry information that the baselines lack, though a lower loss is not shown."
    up = scored["always_up"].iloc[0]
    yield (
        f"Origins: {summary['dates']:,}. Non-overlapping outcomes: {summary['outcomes']:,}."
        + (f" Detectable gain: {percent(gain)}%." if pd.notna(gain := summary["detectable_gain"]) else "")
        + (f" Always up scores dir {percent(up)}%." if pd.notna(up) else "")
    )
    if scored["tie_group"].nunique() > 1 and scored["rank"].notna().all():
        groups = (_ranges(group["rank"]) for _, group in scored.groupby("tie_group"))
        yield f"Tie groups, best first: {' | '.join(groups)}."
    top = with_margin(scored[scored["trust"] != RESCORED], "coverage_80").iloc[0]
    if pd.notna(top["margin"]):
        held = f"{top['coverage_80']:.1%} ± {top['margin']:.1%}"
        yield f"The 80% intervals of {top['model']} held {held} of outcomes."


def _ranges(ranks: pd.Series) -> str:
    """`#1-4, #7`."""
    runs = groupby(enumerate(sorted(ranks)), key=lambda pair: max(pair[1] - pair[0], ranks.min()))
    spans = ([rank for _, rank in pairs] for _, pairs in runs)
    return ", ".join(f"#{span[0]}" if span[0] == span[-1] else f"#{span[0]}-{span[-1]}" for span in spans)


def _inputs(scored: pd.DataFrame) -> Iterator[str]:
    own = scored[scored["trust"] != RESCORED]
    wider = own[own["reads"] != "close"].groupby("reads")["model"].agg(", ".join)
    more = " ".join(f"Reading {reads.replace(' ', ', ')}: {names}." for reads, names in wider.items())
    here = " run here" if len(own) < len(scored) else ""
    if own["reads"].eq("close").any():
        yield f"{more} The others{here} read only the close." if more else f"Every model{here} reads only the close."
    else:
        yield more
    if len(pretrained := scored[scored["pretrained"]]):
        yield f"Pretrained, perhaps on the test period: {', '.join(pretrained['model'])}."


def _pooled(run: Run) -> Iterator[str]:
    pooled, held_out = [one.name for one in run.manifest.models.values() if one.pooled], run.manifest.suite.held_out
    if pooled and held_out:
        skills = run.stability("held-out").set_index(["model", "held-out"])["skill"].map(signed_percent)
        figures = ", ".join(f"{name} {skills[name, 'yes']}% ({skills[name, 'no']}%)" for name in pooled)
        yield f"Skill of pooled fits on the {len(held_out)} series held out of them (and on the others): {figures}."
    elif pooled:
        yield f"Fitted on all series at once: {', '.join(pooled)}."


def _trust(scored: pd.DataFrame) -> Iterator[str]:
    if audited := scored["model"][scored["trust"] == "audited"].tolist():
        yield f"Audited for look-ahead: {', '.join(audited)}."
    if submitted := scored["model"][scored["trust"] == RESCORED].tolist():
        yield f"?: unverified. Submitted and re-scored only, so left out of the verdict below: {', '.join(submitted)}."
    for row in scored[scored["flags"].notna()].itertuples():
        yield f"{row.model} is flagged as {row.flags}."


def _absent(run: Run, board: pd.DataFrame) -> Iterator[str]:
    for row in board[board["status"] != "ok"].itertuples():
        yield f"{row.model} {row.status}: {row.reason}"
    read = {label for record in run.manifest.models.values() for label in record.reads}
    if unread := [covariate.name for covariate in run.manifest.suite.covariates if covariate.name not in read]:
        yield f"No ranked model reads {', '.join(unread)}."
    if run.manifest.unfinished:
        yield f"Not finished: {', '.join(run.manifest.unfinished)}. Run the evaluation again to resume it."
