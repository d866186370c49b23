"""Are the backtest's verdicts right? `python -m leaderboard_benchmarks.trading [--boards N]`.

It trades simulated boards whose right answer is known, and prints the tables of docs/methods/backtest.md. Exit status 1
means that luck is called `better` more often than it may be, beyond the simulation's own error.
"""

import argparse
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from leaderboard.scoring.panel import Panel
from leaderboard.scoring.standard_errors import SIZE
from leaderboard.suites.suite import BASELINES
from leaderboard.trading.fills import COST_BP, TradingCosts
from leaderboard.trading.rules import RULES
from leaderboard.trading.strategies import backtest_series, strategy_tables
from leaderboard_benchmarks.verdicts import HORIZONS, LENGTHS, WORLDS, World, allowed, board

VALIDATION, STRENGTHS = 500, (0.2, 0.4)
MIN_SEARCH = (len(BASELINES) + 1) * len(RULES)  # one model, series and horizon


def strategies_of(world: World, origins: int, number: int, cost_bp: float) -> pd.DataFrame:
    """The strategies of one board, with the chance of each one's statistic if it stood `alone`."""
    whole = board(world, VALIDATION + origins, number)
    (part,) = whole.parts
    # A bet on a return to the test's first price flatters itself most: the exposure to match is known only afterwards.
    levels = np.log(part.series.values[part.origins])
    reversal = np.outer(levels[VALIDATION] - levels, HORIZONS)[None] / 100
    forecasts = part.forecasts | {"reversal": reversal}

    def cut(rows: slice) -> Panel:
        kept = {name: one[:, rows] for name, one in forecasts.items()}
        rest = replace(part, origins=part.origins[rows], actual=part.actual[rows], forecasts=kept)
        return Panel(whole.task, (rest,), dict.fromkeys(kept, (0,)))

    test = cut(slice(VALIDATION, None))
    (traded,) = backtest_series(test, cut(slice(VALIDATION - max(HORIZONS))), TradingCosts(cost_bp=cost_bp)).values()
    strategies = strategy_tables(test, [traded])[0]
    return strategies.assign(alone=traded.long_run.p_above(strategies["statistic"].to_numpy()))


def false_calls(world: World, origins: int, boards: int) -> dict[str, float]:
    """The share of boards on which luck is called an edge. Nothing is charged, since costs only hide false calls."""
    strategies = pd.concat(strategies_of(world, origins, number, 0).assign(board=number) for number in range(boards))
    small = strategies.assign(called=strategies["alone"] * MIN_SEARCH <= SIZE).groupby(["model", "horizon", "board"])
    return {
        "better": strategies[strategies["verdict"] == "better"]["board"].nunique() / boards,
        "better, worst model tried alone": small["called"].any().groupby(["model", "horizon"]).mean().max(),
        "some interval above 0": strategies[strategies["edge_low"] > 0]["board"].nunique() / boards,
    }


def power(strength: float, origins: int, boards: int) -> float:
    """How often a strategy of the Kalman filter is called `better` after costs, among all the useless ones."""
    tables = (strategies_of(World(strength=strength), origins, number, COST_BP) for number in range(boards))
    return float(np.mean([len(table.query("model == 'informed' and verdict == 'better'")) > 0 for table in tables]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=200)
    boards = parser.parse_args().boards
    rates = {(name, n): false_calls(WORLDS[name], n, boards) for name in ("random walk", "drift") for n in LENGTHS}
    table = pd.DataFrame(rates).T
    print(table.to_string(float_format="{:.1%}".format), flush=True)
    for strength in STRENGTHS:
        found = power(strength, max(LENGTHS), max(boards // 4, 1))
        print(f"A planted signal of strength {strength}, {max(LENGTHS)} origins: found {found:.1%}")
    sys.exit(int(table.filter(like="better").max(axis=None) > allowed(boards, table.size)))


if __name__ == "__main__":
    main()
