"""Does any rule on the ETFs beat buy-and-hold at the same exposure, after costs?"""

from typing import TYPE_CHECKING, Any

import pandas as pd

import leaderboard
from leaderboard.protocol.task import BUDGETS
from leaderboard.results.formats import chance
from leaderboard.trading.strategies import KEYS

from .lab import Lab, Stored, Tables
from .showing import interval, share, shown, signed, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUITE = "etfs"
LEARNED = ("dstnet", "wavefuse", "ridge", "lightgbm", "nbeats", "tcn-raw")
COMBINED = ("ensemble", "auto")
BUDGET = BUDGETS["standard"]
# The first answers the question. The others show what costs and an honest fill take away.
TERMS: dict[str, dict[str, Any]] = {
    "next open, 10 bp": {"fill": "next-open", "cost_bp": 10},
    "next open, no costs": {"fill": "next-open", "cost_bp": 0},
    "same close (idealised), 10 bp": {"fill": "same-close", "cost_bp": 10},
}
REVIEWED = {"dstnet": "threshold", "wavefuse": "long-cash"}  # each paper's rule, on its one-day forecast
STRONGEST = 5


def measure(lab: Lab) -> Tables:
    run = lab.evaluate(SUITE, {name: {} for name in ("mean", "last", *lab.first_in_smoke(LEARNED), *COMBINED)}, BUDGET)
    tests = {label: leaderboard.backtest(run, **terms) for label, terms in TERMS.items()}
    honest = next(iter(tests.values()))
    matched = honest.benchmarks.dropna(subset="model")[[*KEYS, "sharpe"]]
    # Thresholds and biases are in units of the vendor's returns, and answer nothing.
    books = honest.books.drop(columns=["bias", "threshold"]).merge(matched, "left", KEYS, suffixes=("", "_matched"))
    verdicts = [{"terms": label, "verdict": test.verdict, **_counts(test.books)} for label, test in tests.items()]
    return {"books": books, "terms": pd.DataFrame(verdicts)}


def blocks(stored: Stored) -> dict[str, str]:
    books, terms = stored.tables["books"], stored.tables["terms"]
    rules = pd.DataFrame({"rule": rule, **_counts(rows)} for rule, rows in books.groupby("rule"))
    reviewed = books[(books["rule"] == books["model"].map(REVIEWED)) & (books["horizon"] == "1")]
    return {
        "verdict": terms["verdict"].iloc[0],
        "terms": _count_table(terms, "terms"),
        "rules": _count_table(rules, "rule"),
        "strongest": _strategy_table(books.head(STRONGEST)),
        "reviewed": _strategy_table(reviewed.sort_values(["model", "series"])),
    }


def draw(figure: "Figure", stored: Stored) -> None:
    """Each strategy's edge over buy-and-hold at the same exposure, against its turnover"""
    axes = figure.subplots()
    for rule, rows in stored.tables["books"].groupby("rule"):
        axes.plot(rows["turnover"], 100 * rows["edge"], "o", markersize=3, alpha=0.6, label=rule)
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set_xscale("symlog", linthresh=1)
    axes.set(xlabel="turnover a year", ylabel="edge after costs, % a year", xlim=(-0.05, None))
    axes.legend(frameon=False)


def _counts(books: pd.DataFrame) -> dict[str, float]:
    """A static strategy is its own benchmark, so only the others can be ahead of it."""
    trading = books[books["verdict"] != "static"]
    return {
        "books": len(books),
        "trading": len(trading),
        "ahead": int((trading["edge"] > 0).sum()),
        "ahead_alone": int((trading["edge_low"] > 0).sum()),
        "better": int((trading["verdict"] == "better").sum()),
        "worse": int((trading["verdict"] == "worse").sum()),
        "median_edge": trading["edge"].median(),
    }


def _count_table(rows: pd.DataFrame, label: str) -> str:
    headings = {
        label: label.capitalize(),
        "books": "Strategies",
        "trading": "That trade",
        "ahead": "Of those, edge above 0",
        "ahead_alone": "Interval above 0",
        "better": "Better",
        "worse": "Worse",
    }
    columns = {heading: rows[name] for name, heading in headings.items()}
    return table(columns | {"Their median edge": shown(rows["median_edge"], signed)})


def _strategy_table(books: pd.DataFrame) -> str:
    return table(
        {
            "Fund": books["series"],
            "Strategy": books["model"] + " h" + books["horizon"] + " " + books["rule"],
            "Verdict": books["verdict"],
            "Edge a year": interval(books, "edge"),
            "p, allowing for all strategies": shown(books["p_value"], chance),
            "Sharpe": interval(books, "sharpe", "{:z.2f}".format),
            "At the same exposure": shown(books["sharpe_matched"], "{:z.2f}".format),
            "Exposure": shown(books["exposure"], share),
            "Break-even, bp": shown(books["break_even_bp"], "{:.0f}".format),
        },
        names=3,
    )
