"""The Python interface to trading a run's forecasts. docs/how-to/backtest.md defines every rule and figure."""

from collections.abc import Sequence
from pathlib import Path

from leaderboard.errors import InputError, unknown
from leaderboard.results import Run
from leaderboard.results.backtest import Backtest
from leaderboard.store.manifest import Manifest
from leaderboard.trading.fills import COST_BP, Fill, TradingCosts


def backtest(
    run: Run | str | Path,
    *,
    fill: Fill = "auto",
    cost_bp: float = COST_BP,
    risk_free: float = 0.0,
    tradable: str | Sequence[str] = (),
) -> Backtest:
    """Trade the test forecasts of every model, horizon and series under every rule.

    `fill` is `next-open`, `next-close`, the idealised `same-close`, or `auto`: the next open of a series that the
    suite or `tradable` names, and otherwise the next close. `risk_free` is a fraction a year.
    """
    run = Run.of(run)
    _require_prices(run.manifest)
    names = [tradable] if isinstance(tradable, str) else list(tradable)
    if strange := [name for name in names if name not in run.series]:
        raise unknown("series", strange[0], run.series)
    return Backtest(
        run, TradingCosts(fill, cost_bp, risk_free, tuple(dict.fromkeys([*run.manifest.suite.tradable, *names])))
    )


def _require_prices(manifest: Manifest) -> None:
    name, transform = manifest.suite.name, manifest.task.transform
    if manifest.suite.trailing_mean > 1:
        raise InputError(f"A backtest needs prices, but {name} forecasts a trailing mean, at which nobody can trade.")
    if transform == "returns":
        raise InputError(
            f"A backtest needs prices, but {name} holds returns, which may be percent or fractions, simple or "
            "logarithmic. Compound them into prices, as (1 + r).cumprod() does simple fractions, and evaluate those."
        )
    if transform != "log":
        kind = "counts" if transform == "signed-log" else "signed values"
        raise InputError(
            f"A backtest needs prices, but {name} was evaluated as {kind} (transform {transform}). "
            "If its series are prices, evaluate them with --transform log."
        )
