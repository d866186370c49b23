"""The Python interface to trading a run's forecasts. docs/methods/backtest.md defines every rule and figure."""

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
    """Trade a run's test forecasts, and test whether that beats buy-and-hold at the same exposure after costs.

    A strategy trades one model's forecasts of one series and horizon under one rule. Every strategy is traded, and
    every test allows for their number. No model is fitted again.

    Parameters
    ----------
    run : Run, str or Path
        A run of prices, or its folder.
    fill : {"auto", "next-open", "next-close", "same-close"}, default "auto"
        The price at which a signal trades. `auto` is the next open of a tradable series, and otherwise the next close.
        `same-close` is idealised: that price is gone once the signal exists.
    cost_bp : float, default 10
        The cost of each unit of turnover, in basis points, from 0 to 1,000.
    risk_free : float, default 0
        What cash earns, as a fraction a year: 0.02 is 2%.
    tradable : str or list of str, optional
        Series at whose open one can trade, besides those that the suite names. An index is not one.

    Returns
    -------
    Backtest
        The verdict, and the figures of each strategy and its benchmarks.

    Raises
    ------
    InputError
        If the series are not prices: the run needs the `log` transform, and no trailing mean.

    Examples
    --------
    >>> import leaderboard
    >>> run = leaderboard.evaluate("planted-signal", "ridge", budget="quick", progress=False)
    >>> print(leaderboard.backtest(run, cost_bp=500).verdict)
    No rule beats buy-and-hold at the same exposure after costs of 500 bp, allowing for ... strategies tried.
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
