"""A backtest, as a table, JSON or CSV."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from leaderboard.cli.output.board import with_margin
from leaderboard.cli.output.columns import format_columns, print_csv, print_json, print_text, records
from leaderboard.results.backtest import Backtest, strategy_name
from leaderboard.trading.strategies import KEYS
from leaderboard.words import counted, listed

MAX_SERIES = 5
_OF_ALL = ["sharpe", "sharpe_margin", "max_drawdown", "net_exposure"]
_OF_STRATEGIES = ["edge", "margin", "verdict"]


def print_strategies(result: Backtest, strategies: pd.DataFrame, form: str, top: int) -> None:
    if form == "json":
        tables = {"markets": result.markets, "books": strategies, "benchmarks": result.benchmarks_of(strategies)}
        answer = {"verdict": result.verdict, "tried": result.tried, **asdict(result.terms), "notes": result.notes}
        print_json(answer | {name: records(table) for name, table in tables.items()})
    elif form == "csv":
        print_csv(result.table(strategies))
    else:
        names = strategies["series"].unique()
        parts = [_rows(result, strategies[strategies["series"] == name].head(top)) for name in names[:MAX_SERIES]]
        more = [f"{len(names) - MAX_SERIES:,} more series: see --series or --format csv."] * (len(names) > MAX_SERIES)
        sentences = [*_legend(result, strategies), *more, *result.notes, "", result.verdict]
        print_text(pd.concat(parts).fillna(""), sentences, form)


def _rows(result: Backtest, strategies: pd.DataFrame) -> pd.DataFrame:
    """One series' name, each of its strategies above the holding at that exposure, and then the other benchmarks."""
    tables = [result.beside(**keys) for keys in strategies[KEYS].to_dict("records")]
    table = pd.concat([*(one.head(2) for one in tables), tables[0].tail(2)], ignore_index=True)
    table = table.rename(columns={"book": "strategy"})
    table = with_margin(table.assign(sharpe_margin=with_margin(table, "sharpe")["margin"]), "edge")
    growth = "total_return" if result.brief else "cagr"  # a few days compounded to a year say nothing
    text = format_columns(table, ["strategy", growth, *_OF_ALL, *_OF_STRATEGIES])
    is_strategy = table["verdict"].notna()
    text["strategy"] = is_strategy.map({True: " ", False: "   "}) + text["strategy"]
    text["verdict"] = _verdicts(table)
    text.loc[~is_strategy, text.columns[-len(_OF_STRATEGIES) :]] = ""
    first = strategies.iloc[0]
    return pd.concat([pd.DataFrame({"strategy": [f"{first['series']}, {first['fill'].replace('-', ' ')}"]}), text])


def _verdicts(strategies: pd.DataFrame) -> pd.Series:
    """A submission's has a question mark."""
    return strategies["verdict"] + strategies["verified"].eq(False).map({True: "?", False: ""})


def _legend(result: Backtest, strategies: pd.DataFrame) -> Iterator[str]:
    yield (
        "The strongest strategies of each series, picked in hindsight. DD: largest drawdown. held: average position. "
        "edge: yearly return above holding that position throughout (same exposure). "
        f"±: 95% interval. Cash earns {100 * result.terms.risk_free:g}%."
    )
    best = strategies.iloc[0]
    if best["trades"]:
        figures = {
            "win_rate": "{:.0%} profitable",
            "profit_factor": "profit factor {:.2f}",
            "deflated_sharpe": "deflated Sharpe {:.2f}",
            "break_even_bp": "break-even cost {:,.1f} bp" if best["break_even_bp"] else "no edge even before costs",
        }
        defined = [text.format(best[label]) for label, text in figures.items() if abs(best[label]) < float("inf")]
        trades = counted(round(best["trades"]), "trade")
        yield f"{strategy_name(best)} on {best['series']}: {', '.join([trades, *defined])}."
    counts = [_share(count, verdict) for verdict, count in _verdicts(strategies).value_counts().items()]
    yield f"{counted(len(strategies), 'strategy')}, of which {listed(counts)}."


def _share(count: int, verdict: str) -> str:
    """`361 hardly trade (static)`, or `1 is tied`."""
    if verdict.startswith("static"):
        return f"{count:,} hardly {'trades' if count == 1 else 'trade'} ({verdict})"
    return f"{count:,} {'is' if count == 1 else 'are'} {verdict}"
