"""The Backtest page: whether trading the forecasts would have paid."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from leaderboard.api.backtest import backtest
from leaderboard.errors import InputError
from leaderboard.results.backtest import Backtest, strategy_name
from leaderboard.results.formats import percent, signed_percent
from leaderboard.trading.fills import COST_BP
from leaderboard.trading.rules import RULES
from leaderboard.trading.strategies import KEYS
from leaderboard.web.components import Card, Node, bullets, graph, picker, pill, table
from leaderboard.web.url_state import Selection, View
from leaderboard.words import counted

MAX_STRATEGIES = 20
_FILLS = {"auto": "Next open or close", "next-close": "Next close", "same-close": "Same close (idealised)"}
_COSTS = {f"{cost:g}": f"{cost:g} bp" for cost in sorted({0, 1, 2, 5, COST_BP, 20, 50})}
_RATES = {f"{rate / 100:g}": f"{rate}%" for rate in range(6)}
_VERDICTS = {
    "better": "Significantly ahead of holding its average position, allowing for every strategy tried.",
    "tied": "Not shown to be ahead of or behind holding its average position.",
    "worse": "Significantly behind holding its average position, allowing for every strategy tried.",
    "static": "It hardly trades, so its return says nothing about the forecasts.",
    "ruined": "It lost everything.",
    "untested": "There are too few periods to test, or there is nothing to compare.",
}
_SIGNED, _SHARE, _RATIO = (lambda x: f"{signed_percent(x)}%"), (lambda x: f"{percent(x)}%"), "{:z,.2f}".format
_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "edge": ("Edge a year", _SIGNED),
    "total_return": ("Total return", _SIGNED),
    "cagr": ("CAGR", _SIGNED),
    "volatility": ("Volatility", _SHARE),
    "sharpe": ("Sharpe", _RATIO),
    "sharpe_seed_sd": ("Sharpe's seed spread", _RATIO),
    "deflated_sharpe": ("Deflated Sharpe", _RATIO),
    "max_drawdown": ("Drawdown", _SHARE),
    "calmar": ("Calmar", _RATIO),
    "turnover": ("Turnover a year", "{:,.1f}".format),
    "exposure": ("Exposure", _SHARE),
    "net_exposure": ("Net exposure", _SHARE),
    "trades": ("Trades", "{:,.0f}".format),
    "win_rate": ("Win rate", _SHARE),
    "profit_factor": ("Profit factor", _RATIO),
    "beta": ("Beta", _RATIO),
    "break_even_bp": ("Break-even cost", "{:,.1f} bp".format),
}
_LISTED = ("edge", "sharpe", "cagr", "max_drawdown", "net_exposure", "trades", "break_even_bp")
_QUESTION = "Does any rule beat buy-and-hold?"

_backtest = lru_cache(maxsize=4)(backtest)


def cards(chosen: Selection) -> Iterator[Card]:
    view, choices = chosen.view, {"fill": _FILLS, "cost": _COSTS, "rate": _RATES}
    fill: Any
    fill, cost, rate = (chosen.choice(key, offered) for key, offered in choices.items())
    fill, cost, rate = fill or "auto", cost or f"{COST_BP:g}", rate or "0"
    try:
        result = _backtest(chosen.run, fill=fill, cost_bp=float(cost), risk_free=float(rate))
    except InputError as error:  # as for series that are no prices, whose report still has its other pages
        yield Card("backtest", "No backtest", str(error))
        return
    terms = [
        _menu(view, "fill", "Fill", _FILLS, fill),
        _menu(view, "cost", "Cost of turnover", _COSTS, cost),
        _menu(view, "rate", "Risk-free rate", _RATES, rate),
    ]
    answer, rest = result.verdict_parts
    sentence = html.H1([html.Strong(answer), html.Span(rest)], id="backtest-verdict")
    notes = bullets(result.notes) if result.notes else None
    yield Card(
        "backtest",
        _QUESTION,
        "A strategy trades one model's forecasts of one series and horizon under one rule.",
        html.Div([sentence, notes, html.Div(terms, className="filters live")], className="answer"),
    )
    model = chosen.choice("model", chosen.models)
    wanted = (chosen.subset.series, model, chosen.subset.horizon, chosen.choice("rule", RULES))
    yield from _strategy_cards(chosen, result, dict(zip(KEYS, wanted, strict=True)))


def _strategy_cards(chosen: Selection, result: Backtest, wanted: dict[str, Any]) -> Iterator[Card]:
    view = chosen.view
    offered = (chosen.series_names, chosen.models, chosen.manifest.task.horizons, RULES)
    menus = [
        _menu(view, key, key.capitalize(), {None: "Any"} | {name: str(name) for name in names}, wanted[key])
        for key, names in zip(KEYS, offered, strict=True)
    ]
    filters = html.Div(menus, className="filters live")
    try:
        strategies = result.select(**wanted)
    except InputError as error:  # the menus offer every pairing, and must stay to undo one that has no strategy
        yield Card("equity", "No such strategy", str(error), filters)
        return
    strategy = strategies.iloc[0]
    picked = f"The strongest of {counted(len(strategies), 'strategy')}, picked in hindsight. " * (len(strategies) > 1)
    yield Card(
        "equity",
        f"{strategy_name(strategy)} on {strategy['series']}",
        f"{picked}It fills at the {strategy['fill'].replace('-', ' ')}."
        + " The faint lines are its seeds, and the others their mean." * int(strategy["seeds"] > 1)
        + " Submitted and unverified." * (not strategy["verified"]),
        html.Div([filters, graph(result.plot(**wanted), True)], className="answer"),
        result.ledger(**wanted),
    )
    beside = result.beside(**wanted)
    rows = [[name, *(_cell(row, label) for row in beside.itertuples())] for label, (name, _) in _FIGURES.items()]
    verdict = ["Verdict", html.Td(_verdict(strategy), className="figure"), *[""] * (len(beside) - 1)]
    yield Card(
        "beside",
        "Beside the benchmarks",
        "After costs, with 95% intervals. Same exposure holds the strategy's average position throughout, "
        "and the edge is the mean yearly return above that. "
        "The deflated Sharpe is the confidence that the strategy beats cash, given how many were tried.",
        table(["", *_headings(beside["book"])], [verdict, *rows], "grid"),
        beside,
    )
    listed = (
        [_link(view, row), row.series, _verdict(row), *(_cell(row, label) for label in _LISTED)]
        for row in strategies.head(MAX_STRATEGIES).itertuples()
    )
    yield Card(
        "books",
        "Strategies",
        f"{min(len(strategies), MAX_STRATEGIES)} of {len(strategies):,}, strongest evidence of an edge first. "
        "The verdicts allow for every strategy tried. The intervals do not, so one in twenty misses by luck.",
        table(["Strategy", "Series", "Verdict", *_headings(_FIGURES[label][0] for label in _LISTED)], listed, "grid"),
        result.table(strategies),
    )


def _menu(view: View, key: str, label: str, texts: Mapping[Any, str], current: object) -> Node:
    options = {view.href(None, **{key: value}): text for value, text in texts.items()}
    return picker(key, label, options, view.href(None, **{key: current}))


def _headings(texts: Iterable[str]) -> list[Node]:
    return [html.Th(text, className="figure") for text in texts]


def _link(view: View, row: Any) -> Node:
    name = strategy_name(row._asdict())
    href = view.href("backtest", **{key: getattr(row, key) for key in KEYS})
    return html.Td(html.A(name, href=href), className="model book", title=name)


def _verdict(strategy: Any) -> Node:
    if strategy.verified:
        return pill(strategy.verdict, _VERDICTS[strategy.verdict])
    return html.Span(f"{strategy.verdict}?", className="pill unverified", title="Submitted and unverified.")


def _cell(row: Any, label: str) -> Node:
    def text(column: str) -> str:
        value = getattr(row, column, np.nan)
        return _FIGURES[label][1](value).replace("-", "−") if pd.notna(value) and np.isfinite(value) else "–"

    low, high = text(f"{label}_low"), text(f"{label}_high")
    interval = html.Small(f" {low} to {high}") if low != high else None
    return html.Td([text(label), interval], className="figure")
