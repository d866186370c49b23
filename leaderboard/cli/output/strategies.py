"""A backtest, as a table, JSON or CSV."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from leaderboard.cli.output.board import with_margin
from leaderboard.cli.output.columns import format_columns, print_csv, print_json, print_text, records
from leaderboard.results.backtest import Backtest, strategy_name
from leaderboard.trading.strategies import KEYS
from leaderboard.words import counted

MAX_SERIES = 5
_OF_ALL = ["sharpe", "sharpe_margin", "max_drawdown", "net_exposure"]
_OF_STRATEGIES = ["edge", "margin", "verdict"]


def print_strategies(result: Backtest, books: pd.DataFrame, form: str, top: int) -> None:
    if form == "json":
        tables = {"markets": result.markets, "books": books, "benchmarks": result.benchmarks_of(books)}
        answer = {"verdict": result.verdict, "tried": result.tried, **asdict(result.terms), "notes": result.notes}
        print_json(answer | {name: records(table) for name, table in tables.items()})
    elif form == "csv":
        print_csv(result.table(books))
    else:
        names = books["series"].unique()
        parts = [_rows(result, books[books["series"] == name].head(top)) for name in names[:MAX_SERIES]]
        more = [f"{len(names) - MAX_SERIES:,} more series: see --series or --format csv."] * (len(names) > MAX_SERIES)
        sentences = [*_legend(result, books), *more, *result.notes, "", result.verdict]
        print_text(pd.concat(parts).fillna(""), sentences, form)


def _rows(result: Backtest, books: pd.DataFrame) -> pd.DataFrame:
    """One series' name, each of its books above the holding at that exposure, and then the other benchmarks."""
    tables = [result.beside(**keys) for keys in books[KEYS].to_dict("records")]
    table = pd.concat([*(one.head(2) for one in tables), tables[0].tail(2)], ignore_index=True)
    table = with_margin(table.assign(sharpe_margin=with_margin(table, "sharpe")["margin"]), "edge")
    growth = "total_return" if result.brief else "cagr"  # a few days compounded to a year say nothing
    text, is_book = format_columns(table, ["book", growth, *_OF_ALL, *_OF_STRATEGIES]), table["verdict"].notna()
    text["book"] = is_book.map({True: " ", False: "   "}) + text["book"]
    text["verdict"] = _verdicts(table)
    text.loc[~is_book, text.columns[-len(_OF_STRATEGIES) :]] = ""
    first = books.iloc[0]
    return pd.concat([pd.DataFrame({"book": [f"{first['series']}, {first['fill'].replace('-', ' ')}"]}), text])


def _verdicts(books: pd.DataFrame) -> pd.Series:
    """A submission's has a question mark."""
    return books["verdict"] + books["verified"].eq(False).map({True: "?", False: ""})


def _legend(result: Backtest, books: pd.DataFrame) -> Iterator[str]:
    yield (
        "Each series' strongest book, picked in hindsight. DD: drawdown. held: average position. edge: return a year "
        f"over the same exposure. ±: 95% interval. Cash earns {100 * result.terms.risk_free:g}%."
    )
    best = books.iloc[0]
    if best["trades"]:
        figures = {
            "trades": "trades {:,.0f}",
            "win_rate": "won {:.0%}",
            "profit_factor": "profit factor {:.2f}",
            "deflated_sharpe": "deflated Sharpe {:.2f}",
            "break_even_bp": "no edge from a cost of {:,.1f} bp"
            if best["break_even_bp"]
            else "no edge even before costs",
        }
        defined = [text.format(best[label]) for label, text in figures.items() if abs(best[label]) < float("inf")]
        yield f"{strategy_name(best)} on {best['series']}: {', '.join(defined)}."
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in _verdicts(books).value_counts().items())
    yield f"{counted(len(books), 'book')}: {counts}." + " A static book hardly trades." * ("static" in counts)
