"""The Board page: who is ahead, and who is not on it."""

from collections.abc import Iterator

import pandas as pd
from dash import html

from leaderboard.results.facts import facts
from leaderboard.results.plots.board import skill_figure
from leaderboard.web.components import Card, bullets, graph, pill, table
from leaderboard.web.pages.forecast import record_cards
from leaderboard.web.pages.grid import grid, in_order
from leaderboard.web.url_state import Selection


def cards(chosen: Selection) -> Iterator[Card]:
    board, task = chosen.board, chosen.manifest.task
    rises = board["always_up"].iloc[0]
    yield Card(
        "board",
        "Ranking",
        f"Gain is the share of {task.loss} error saved against the best naive baseline, and skill the same against "
        "zero, the naive forecast. A lead is proven only where the verdict says better."
        + (f" Always calling a rise scores a direction of {rises:.1%}." if pd.notna(rises) else ""),
        grid(chosen),
        in_order(chosen),
    )
    if len(held := chosen.run.board()["holds"].dropna()):
        yield Card("holds", "Combinations", "Chosen on the validation folds, never by this ranking.", bullets(held))
    seeds = chosen.explorer.seeds(chosen.subset)
    yield Card(
        "seeds",
        "Skill and its uncertainty",
        "The dotted line is the best baseline, the one to beat. Each small dot is a seed; an arrow is off the scale.",
        graph(skill_figure(board, seeds)),
        seeds,
    )
    if len(flagged := board[board["flags"].notna()]):
        body = table(["Model", "Why"], zip(flagged["model"], flagged["flags"], strict=True))
        yield Card("flagged", "Flagged", "Signs that an entry saw the outcomes: a reason to look, not proof.", body)
    yield from record_cards(chosen.run.live())
    yield from unranked(chosen)
    if warnings := chosen.run.warnings:
        yield Card("warnings", "Before you quote this", "These hold for the whole run.", bullets(warnings))


def unranked(chosen: Selection) -> Iterator[Card]:
    if not (chosen.manifest.models or chosen.run.submissions):
        return
    absent = facts(chosen.manifest, chosen.run.submissions).query("status != 'ok'")[["model", "status", "reason"]]
    if len(absent):
        rows = ([html.Td(row.model, className="model"), pill(row.status), row.reason] for row in absent.itertuples())
        explanation = "A model that failed anywhere, or whose forecasts depended on later rows, gets no score."
        yield Card("unranked", "Not ranked", explanation, table(["Model", "Status", "Reason"], rows), absent)
