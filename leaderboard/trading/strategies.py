"""Every strategy of a run: each model, horizon and rule in each series, beside the benchmarks."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, digest
from leaderboard.errors import InputError
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.standard_errors import LongRunVariance
from leaderboard.trading.edge import edge, same_exposure
from leaderboard.trading.fills import TradingCosts
from leaderboard.trading.ledger import Ledger, trade
from leaderboard.trading.performance import performance
from leaderboard.trading.rules import PLAIN_RULES, Rule, chosen_rules, volatility_targeted

KEYS = ["series", "model", "horizon", "rule"]
SAME_EXPOSURE, BUY_AND_HOLD, VOL_TARGETED = "same exposure", "buy-and-hold", "vol-targeted"
MIN_PERIODS = 2
Figures = dict[str, Any]


class SeriesBacktest:
    """Trades one series' test forecasts, with what its validation forecasts chose."""

    def __init__(self, test: SeriesPanel, validation: SeriesPanel | None, horizons: Sequence[int], terms: TradingCosts):
        series = test.series
        self.name, self._test, self._horizons = series.name, test, list(horizons)
        self.fill, self.note = terms.fill_of(series, test.origins[0])
        self.market = terms.market(series, self.fill, test.origins, len(series) - 1)
        if len(self.market) < MIN_PERIODS:
            raise InputError(f"The test of {self.name} is too short to trade. Evaluate with an earlier --test-start.")
        self.issue_times = test.issue_times[: len(self.market)]
        # Most strategies hold the same few positions, and a combination may repeat a model: each is worked out once.
        self._chosen: dict[str, list[Rule]] = {}
        self._figures: dict[str, tuple[Figures, Figures]] = {}
        self._validation = None
        if validation:
            market = terms.market(series, self.fill, validation.origins, test.origins[0])
            self._validation = (validation, market) if len(market) >= MIN_PERIODS else None

    @property
    def validated(self) -> bool:
        return self._validation is not None

    @cached_property
    def long_run(self) -> LongRunVariance:
        return LongRunVariance([self.market.times[:-1]], [self.market.times[1:]])

    @cached_property
    def benchmarks(self) -> dict[str, Ledger]:
        origins = self._test.origins[: len(self.market)]
        targeted = volatility_targeted(self._test.series.values, origins)
        positions = {BUY_AND_HOLD: np.ones(len(origins)), VOL_TARGETED: targeted}
        return {name: trade(row[None], self.market) for name, row in positions.items()}

    def rules(self, model: str, horizon: int) -> list[Rule]:
        """Only the plain rules for a model without validation forecasts."""
        rules = [Rule(name, horizon) for name in PLAIN_RULES]
        if self._validation and model in self._validation[0].forecasts:
            (part, market), column = self._validation, self._horizons.index(horizon)
            forecasts = part.forecasts[model][..., column]
            if (key := digest(forecasts, column)) not in self._chosen:
                self._chosen[key] = chosen_rules(forecasts, part.actual[:, column], market, horizon)
            rules += self._chosen[key]
        return rules

    def ledger(self, model: str, rule: Rule) -> Ledger:
        """The strategy, traded under each seed."""
        return trade(self._positions(model, rule), self.market)

    def figures(self, model: str, rule: Rule, tried: int) -> tuple[Figures, Figures]:
        """Those of a strategy, and of the holding at its exposure."""
        positions = self._positions(model, rule)
        if (key := digest(positions, tried)) not in self._figures:
            ledger = trade(positions, self.market)
            matched = same_exposure(ledger)
            own = edge(ledger, matched, self.long_run, tried) | performance(ledger, self.long_run, tried)
            self._figures[key] = own, performance(matched, self.long_run)
        return self._figures[key]

    def _positions(self, model: str, rule: Rule) -> Floats:
        return rule.positions(self._test.forecasts[model][:, : len(self.market), self._horizons.index(rule.horizon)])


def backtest_series(test: Panel, validation: Panel, terms: TradingCosts) -> dict[str, SeriesBacktest]:
    test.task.require_change("A backtest")
    earlier = {part.series.name: part for part in validation.parts}
    by_series = (SeriesBacktest(part, earlier.get(part.series.name), test.task.horizons, terms) for part in test.parts)
    return {traded.name: traded for traded in by_series}


def strategy_tables(
    test: Panel, by_series: Sequence[SeriesBacktest], elsewhere: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """The strategies, strongest evidence first; their benchmarks; and how many strategies were tried.

    `elsewhere` more were tried than are here. Submitted entries add to the count only for one another.
    """
    plan = [
        (traded, model, rule)
        for traded in by_series
        for model in test.seeds
        for horizon in test.task.horizons
        for rule in traded.rules(model, horizon)
    ]
    tried = elsewhere + sum(model not in test.submitted for _, model, _ in plan)
    rows, benchmarks = [], [row for traded in by_series for row in _benchmark_rows(traded)]
    for traded, model, rule in plan:
        verified = model not in test.submitted
        own, matched = traded.figures(model, rule, tried if verified else elsewhere + len(plan))
        keys = dict(zip(KEYS, (traded.name, model, rule.horizon, rule.name), strict=True), fill=traded.fill)
        rows.append(
            keys
            | {"verified": verified, "seeds": len(test.seeds[model])}
            | own
            | {"bias": rule.bias, "threshold": rule.threshold, "floor": rule.floor}
        )
        benchmarks.append({"benchmark": SAME_EXPOSURE} | keys | matched)
    ranked = pd.DataFrame(rows).sort_values(["verified", "statistic", "sharpe"], ascending=False, ignore_index=True)
    return ranked, pd.DataFrame(benchmarks).astype({"horizon": "Int64"}), tried


def _benchmark_rows(traded: SeriesBacktest) -> Iterator[dict[str, Any]]:
    for name, ledger in traded.benchmarks.items():
        keys = dict.fromkeys(KEYS) | {"series": traded.name, "fill": traded.fill}
        yield {"benchmark": name} | keys | performance(ledger, traded.long_run)
