"""The board's table, whose order lives in the URL."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from leaderboard.results.facts import RESCORED
from leaderboard.results.formats import FORMATS, number, verdict_label
from leaderboard.results.plots.board import axis_range
from leaderboard.scoring.metrics import HIGH, METRICS
from leaderboard.scoring.ranking import BEST
from leaderboard.web.components import Node, pill, table
from leaderboard.web.url_state import Selection
from leaderboard.words import named_horizons

TRUST = {
    "audited": "Run here, and its whole pipeline passed the look-ahead audit.",
    "checked": "Run here, and its forecasts passed the look-ahead probes.",
    RESCORED: "Submitted forecasts, scored here. Nothing shows that they were made without the outcomes.",
}
_VERDICTS = {
    "better": "Significantly ahead of every naive baseline, over the whole run.",
    "tied": "Not shown to be better or worse than the naive baselines, over the whole run.",
    "worse": "Significantly behind a naive baseline, over the whole run.",
    "baseline": "A naive guess, which the others must beat.",
}
_SIGNAL = " Its forecasts do carry information that the baselines lack."
_COLUMNS = (
    *("rank", "model", "gain", "verdict", "gain_low", "skill", "tie_group"),
    *("seed_sd", "direction", "time_s", "reads", "trust"),
)
_HEADINGS = {  # of the columns that are not metrics, each with its hint
    "rank": ("#", "Rank by the chosen metric"),
    "model": ("Model", None),
    "verdict": ("Verdict", "Against the naive baselines, always over the whole run"),
    "gain_low": ("95% interval", "Of the gain. The upright line is the best baseline"),
    "tie_group": ("Tie group", "Models in one group cannot be told apart"),
    "reads": ("Inputs", None),
    "trust": ("Trust", "How far the forecasts are known to be free of look-ahead"),
}
_WORDS = ("model", "verdict", "gain_low", "reads", "trust")


def figure_text(label: str, value: float) -> str:
    if pd.isna(value):
        return "–"
    if label not in METRICS:  # a rank or a tie group
        return str(value)
    style = METRICS[label].format
    if style in ("percent", "signed_percent"):
        return f"{FORMATS[style](value)}%".replace("-", "−", value < 0)
    return number(value) if style == "correlation" else FORMATS[style](value)  # a page has room for more digits


def interval_text(row: Any) -> str:
    low, high = (figure_text("gain", end) for end in (row.gain_low, row.gain_high))
    return f"{low} to {high}" if row.gain_low < row.gain_high else "–"


def marks(row: Any) -> list[Node]:
    """How far to believe a row."""
    found = [pill(row.trust, TRUST[row.trust])]
    if row.pretrained:
        found.append(pill("pretrained", "It learned from outside data, which may hold the test period."))
    return found


def verdict_pill(row: Any) -> Node:
    if pd.notna(row.flags):
        return pill("flagged", row.flags)
    if row.trust == RESCORED:
        hint = "Unverified: it would be so if these forecasts were made honestly."
        return html.Span(f"{verdict_label(row)}?", className="pill unverified", title=hint)
    hint = _VERDICTS[row.verdict] + _SIGNAL * bool(row.signal and row.verdict != "better")
    if row.verdict == "better" and not row.better_overall:
        hint = f"Significantly ahead of every naive baseline at {named_horizons(row.better_at)}, but not over all."
    return html.Span(verdict_label(row), className=f"pill {row.verdict}", title=hint)


def in_order(chosen: Selection) -> pd.DataFrame:
    """`sort=LABEL` rises and `sort=-LABEL` falls. An order by a column that this view lacks is dropped."""
    order = chosen.view.query.get("sort", "rank")
    if (label := order.removeprefix("-")) not in chosen.board:
        return chosen.board
    return chosen.board.sort_values(label, ascending=order == label, kind="stable")


def grid(chosen: Selection) -> Node:
    board, labels = in_order(chosen), [label for label in _COLUMNS if label in chosen.board]
    if chosen.metric not in labels:
        labels.remove("direction")  # so that the table still fits a laptop
        labels.insert(2, chosen.metric)
    span = axis_range(board, "gain")
    rows = ([_cell(chosen, row, label, span) for label in labels] for row in board.itertuples())
    return table([_heading(chosen, label) for label in labels], rows, "grid")


def _heading(chosen: Selection, label: str) -> Node:
    text, hint = _HEADINGS.get(label) or (METRICS[label].title, METRICS[label].hint)
    order = chosen.view.query.get("sort", "rank")
    first, second = (f"-{label}", label) if BEST.get(label.removesuffix("_low")) == HIGH else (label, f"-{label}")
    state: dict[str, Any] = {"aria-sort": {label: "ascending", f"-{label}": "descending"}.get(order)}
    link = html.A(text, href=chosen.view.href(sort=second if order == first else first), title=hint)
    return html.Th(link, className=label if label in _WORDS else "figure", **state)


def _cell(chosen: Selection, row: Any, label: str, span: tuple[float, float]) -> Node:
    if label == "model":
        return html.Td(
            html.A(row.model, href=chosen.view.href("model", model=row.model)), className="model", title=row.model
        )
    if label == "verdict":
        return verdict_pill(row)
    if label == "trust":
        return marks(row)
    if label == "reads":
        inputs = row.reads.replace(" ", ", ")
        return html.Td(inputs.replace("close, open, high, low", "bars") or "–", title=inputs, className="reads")
    if label == "gain_low":
        places = np.interp(np.nan_to_num([0, row.gain_low, row.gain, row.gain_high], nan=row.gain), span, [0, 1])
        style = {f"--{name}": f"{place:.3f}" for name, place in zip(["zero", "low", "at", "high"], places, strict=True)}
        tone = "unverified" if row.trust == RESCORED else row.verdict
        return html.Td(interval_text(row), className=f"interval {tone}{' far' * (row.gain < span[0])}", style=style)
    deterministic = label == "seed_sd" and not row.stochastic and row.trust != RESCORED
    text = "deterministic" if deterministic else figure_text(label, getattr(row, label))
    return html.Td(text, className="figure key" if label == chosen.metric else "figure")
