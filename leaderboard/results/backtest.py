"""A backtest's verdict, tables and chart."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from leaderboard.errors import InputError, unknown
from leaderboard.results.cautions import cautions_of
from leaderboard.results.run import Run
from leaderboard.store.manifest import Manifest
from leaderboard.trading.edge import same_exposure
from leaderboard.trading.fills import TradingCosts
from leaderboard.trading.rules import RULES
from leaderboard.trading.strategies import KEYS, SAME_EXPOSURE, backtest_series, strategy_tables
from leaderboard.words import counted, some

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Backtest:
    """What trading a run's forecasts would have earned. `backtest` returns one.

    A strategy is one series, model, horizon and rule. docs/methods/backtest.md defines every rule and column.

    Parameters
    ----------
    run : Run
        A run of prices.
    terms : TradingCosts
        The `fill`, `cost_bp`, `risk_free` and `tradable` that `backtest` takes.

    Attributes
    ----------
    books : DataFrame
        One row for each strategy, strongest evidence first: its `series`, `model`, `horizon` and `rule`; its `edge`,
        the mean return a year above a constant position of the same average size; its `verdict`; and figures such as
        `cagr`, `sharpe` and `max_drawdown`. Returns are fractions, after costs.
    benchmarks : DataFrame
        The same figures for each series' `buy-and-hold` and `vol-targeted` holding, and for each strategy's
        `same exposure`. The column `benchmark` says which.
    tried : int
        The number of strategies that every test allows for, with those of models that this folder scored earlier.

    Examples
    --------
    >>> import leaderboard
    >>> run = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
    >>> result = leaderboard.backtest(run)
    >>> chosen = result.select(series="planted-3", model="ridge", horizon=5, rule="long-cash")
    >>> chosen["verdict"].tolist()
    ['better']
    >>> len(result.benchmarks_of(chosen)), len(result.table(chosen))
    (3, 4)
    >>> result.beside(model="ridge", horizon=5, rule="long-cash")["book"].tolist()
    ['ridge h5 long-cash', 'same exposure', 'buy-and-hold', 'vol-targeted']
    >>> float(result.ledger(model="ridge")["equity"].iloc[0])
    1.0
    >>> figure = result.plot(model="ridge")
    """

    def __init__(self, run: Run, terms: TradingCosts) -> None:
        _require_every_date(run)
        self.run, self.terms = run, terms
        self._by_series = backtest_series(run.test_panel, run.panel("validation"), terms)
        elsewhere = _replaced(run.manifest) * len(run.manifest.task.horizons) * len(RULES)
        self.books, self.benchmarks, self.tried = strategy_tables(
            run.test_panel, list(self._by_series.values()), elsewhere
        )

    def __repr__(self) -> str:
        return f"<Backtest of {counted(len(self.books), 'strategy')}. {self.verdict}>"

    @property
    def verdict(self) -> str:
        """Whether any rule beats buy-and-hold at the same exposure after costs, in words."""
        return "".join(self.verdict_parts)

    @property
    def verdict_parts(self) -> tuple[str, str]:
        """The `verdict` in two parts: the answer, then its details and the cautions that bear on the winners."""
        if not any(traded.long_run.testable for traded in self._by_series.values()):
            periods = counted(max(len(traded.market) for traded in self._by_series.values()), "period")
            return f"No verdict: {periods} cannot tell whether a rule beats buy-and-hold.", " Start the test earlier."
        costs = f"after costs of {self.terms.cost_bp:g} bp" if self.terms.cost_bp else "before costs"
        idealised = " with idealised fills" if self.terms.fill == "same-close" else ""
        claim = f"buy-and-hold at the same exposure {costs}{idealised},"
        allowing = f" allowing for {counted(self.tried, 'strategy')} tried"
        if (winners := self._winners).empty:
            return f"No rule beats {claim}", f"{allowing}."
        best = winners.iloc[0]
        strongest = f"{strategy_name(best)} on {best['series']}, which is ahead by {best['edge']:,.1%} a year."
        cautions = cautions_of(self.run, winners["model"])
        return (
            f"{counted(len(winners), 'strategy')} {'beat' if len(winners) > 1 else 'beats'} {claim}",
            " ".join([f"{allowing}. The evidence is strongest for {strongest}", *cautions]),
        )

    @property
    def _winners(self) -> pd.DataFrame:
        return self.books[self.books["verified"] & (self.books["verdict"] == "better")]

    @property
    def markets(self) -> pd.DataFrame:
        """One row for each `series`: its `fill`, `first_fill`, `last_fill`, `periods` traded and `periods_a_year`."""
        return pd.DataFrame(
            {
                "series": name,
                "fill": traded.fill,
                "first_fill": traded.market.times[0],
                "last_fill": traded.market.times[-1],
                "periods": len(traded.market),
                "periods_a_year": traded.market.periods_a_year,
            }
            for name, traded in self._by_series.items()
        )

    @property
    def brief(self) -> list[str]:
        """The names of the series that are traded for clearly less than a year."""
        return [name for name, traded in self._by_series.items() if traded.market.years < 0.9]

    @property
    def notes(self) -> list[str]:
        """Sentences about what was left out, and what is easy to misread."""
        return list(self._notes())

    def select(
        self, series: str | None = None, model: str | None = None, horizon: int | None = None, rule: str | None = None
    ) -> pd.DataFrame:
        """Pick strategies. Their tests still allow for all the others.

        Parameters
        ----------
        series, model : str, optional
            A name in the run. By default, any.
        horizon : int, optional
            One of the run's horizons. By default, any.
        rule : {"long-cash", "long-short", "threshold", "risk-off"}, optional
            By default, any.

        Returns
        -------
        DataFrame
            The rows of `books` that match, strongest evidence first.
        """
        if model in self.run.failures:
            raise InputError(f"{model} is not traded, since it has no rank: {self.run.failures[str(model)]}")
        books = self.books
        for key, value in zip(KEYS, (series, model, horizon, rule), strict=True):
            if value is not None:
                if not (self.books[key] == value).any():
                    raise unknown(key, str(value), map(str, sorted(self.books[key].unique())))
                books = books[books[key] == value]
        if books.empty:
            raise InputError(f"The {rule} rule is chosen on validation forecasts, and there are none for this choice.")
        return books

    def beside(self, **keys: Any) -> pd.DataFrame:
        """Set one strategy beside its three benchmarks.

        Parameters
        ----------
        **keys
            Any of `series`, `model`, `horizon` and `rule`, as for `select`. The strongest match is taken.

        Returns
        -------
        DataFrame
            Four rows with the columns of `books`, the strategy first. The column `book` names each.
        """
        strategy = self.select(**keys).head(1)
        table = self.table(strategy).sort_values("model", kind="stable", ignore_index=True)
        table.insert(0, "book", table.pop("benchmark").fillna(strategy_name(strategy.iloc[0])))
        return table

    def benchmarks_of(self, books: pd.DataFrame) -> pd.DataFrame:
        """Find the benchmarks of some strategies.

        Parameters
        ----------
        books : DataFrame
            Rows of `books`, as `select` gives them.

        Returns
        -------
        DataFrame
            Their rows of `benchmarks`.
        """
        table = self.benchmarks
        own = pd.MultiIndex.from_frame(table[KEYS]).isin(pd.MultiIndex.from_frame(books[KEYS]))
        return table[own | ((table["benchmark"] != SAME_EXPOSURE) & table["series"].isin(books["series"]))]

    def table(self, books: pd.DataFrame | None = None) -> pd.DataFrame:
        """Put strategies and their benchmarks in one table, as `leaderboard backtest --format csv` does.

        Parameters
        ----------
        books : DataFrame, optional
            Rows of `books`, as `select` gives them. By default, all.

        Returns
        -------
        DataFrame
            The strategies, then their benchmarks, which the column `benchmark` names.
        """
        books = self.books if books is None else books
        table = pd.concat([books, self.benchmarks_of(books).dropna(axis=1, how="all")], ignore_index=True)
        return table[[*KEYS, "benchmark", *books.columns.drop(KEYS)]].astype({"horizon": "Int64", "seeds": "Int64"})

    def ledger(self, **keys: Any) -> pd.DataFrame:
        """List every fill of one strategy.

        Parameters
        ----------
        **keys
            Any of `series`, `model`, `horizon` and `rule`, as for `select`. The strongest match is taken.

        Returns
        -------
        DataFrame
            One row for each `seed` and fill: the forecast's `issue_time`; the fill's `time` and `price`; the new
            `position` and the `turnover`, as shares of equity; and the value of 1 invested just before the fill, as
            `equity`, `same_exposure`, `buy_and_hold` and `vol_targeted`. A seed's last row is the exit, after costs.
        """
        from leaderboard.results.plots.equity import equity_column

        strategy = self.select(**keys).iloc[0]
        traded, seeds = self._by_series[strategy["series"]], self.run.test_panel.seeds[strategy["model"]]
        (rule,) = (
            rule for rule in traded.rules(strategy["model"], strategy["horizon"]) if rule.name == strategy["rule"]
        )
        ledger = traded.ledger(strategy["model"], rule)
        benchmarks = {SAME_EXPOSURE: same_exposure(ledger), **traded.benchmarks}
        columns = {
            "seed": np.array(seeds)[:, None],
            "issue_time": np.append(traded.issue_times, np.datetime64("NaT")),
            "time": traded.market.times,
            "price": traded.market.prices,
            "position": np.pad(ledger.positions, ((0, 0), (0, 1))),
            "turnover": ledger.turnover,
            "equity": ledger.equity,
        } | {equity_column(name): one.equity for name, one in benchmarks.items()}
        return pd.DataFrame(
            {label: np.broadcast_to(one, ledger.equity.shape).ravel() for label, one in columns.items()}
        )

    def plot(self, **keys: Any) -> "Figure":
        """Draw one strategy's equity and position, beside its benchmarks.

        Parameters
        ----------
        **keys
            Any of `series`, `model`, `horizon` and `rule`, as for `select`. The strongest match is taken.

        Returns
        -------
        plotly.graph_objects.Figure
            Call its `show` to see it.
        """
        from leaderboard.results.plots.equity import equity_figure

        return equity_figure(self.ledger(**keys), strategy_name(self.select(**keys).iloc[0]))

    def _notes(self) -> Iterator[str]:
        manifest, by_series = self.run.manifest, self._by_series.values()
        if self.terms.fill == "same-close":
            yield "Idealised: each signal fills at the very close that it is computed from, which nobody can do."
        yield from (traded.note for traded in by_series if traded.note)
        own = self.terms.fill == "auto" and not any(spec.source for spec in manifest.suite.series)
        remarks = {
            "Fills at the next close; for a share or a fund, --tradable fills at the next open": [
                name
                for name, one in self.run.series.items()
                if own and "open" in one.channels and name not in self.terms.tradable
            ],
            "Too short a test for a verdict": [traded.name for traded in by_series if not traded.long_run.testable],
            "Traded for under a year, so yearly figures are extrapolated": self.brief,
            "No validation folds, so the threshold and risk-off rules are not traded": [
                traded.name for traded in by_series if not traded.validated
            ],
            "Submitted and unverified, so left out of the verdict and traded only long-cash and long-short": list(
                self.run.test_panel.submitted
            ),
            "Not traded": [f"{name} ({manifest.models[name].status})" for name in self.run.failures],
            "Not finished": manifest.unfinished,
        }
        yield from (f"{remark}: {some(names)}." for remark, names in remarks.items() if names)
        said = cautions_of(self.run, self._winners["model"]) if len(self._winners) else []
        yield from (caution for caution in cautions_of(self.run, self.books["model"]) if caution not in said)


def strategy_name(strategy: Any) -> str:
    """`ridge h5 long-cash`."""
    return f"{strategy['model']} h{strategy['horizon']} {strategy['rule']}"


def _require_every_date(run: Run) -> None:
    split = run.manifest.suite.split
    if run.has_steps:
        raise InputError(
            "A backtest needs dates, for its interest and its yearly figures, but these rows are numbered steps. "
            "Evaluate the prices with their dates."
        )
    if split.holdout or split.origin_every > 1:
        option = "--holdout" if split.holdout else "--origin-every"
        raise InputError(f"A backtest trades a new forecast at every row. Evaluate without {option} to make those.")


def _replaced(manifest: Manifest) -> int:
    """The pairs of a configuration and a series that this folder has scored, and that are not on this board."""
    baselines = manifest.suite.baselines
    attempts = (one for one in manifest.attempts if one.model not in baselines and one.overlaps(manifest.test_periods))
    ever = {(one.configuration, series) for one in attempts for series in one.periods}
    now = sum(record.status == "ok" and name not in baselines for name, record in manifest.models.items())
    return max(len(ever) - now * len(manifest.series), 0)
