"""When, and at what price, a signal becomes a position."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.quality import stale_opens
from leaderboard.data.series import Series
from leaderboard.errors import InputError, unknown
from leaderboard.trading.ledger import BASIS_POINT, Market

Fill = Literal["auto", "next-open", "next-close", "same-close"]
FILLS: tuple[Fill, ...] = get_args(Fill)
COST_BP = 10.0
_MAX_COST_BP, _RATES = 1000, (-0.05, 0.5)
_FAR_MOVES, _MAX_FAR_OPENS = 4, 0.05


@dataclass(frozen=True)
class TradingCosts:
    """What a backtest assumes."""

    fill: Fill = "auto"
    cost_bp: float = COST_BP
    risk_free: float = 0.0
    tradable: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.fill not in FILLS:
            raise unknown("fill", str(self.fill), FILLS)
        if not 0 <= self.cost_bp <= _MAX_COST_BP:
            raise InputError(f"The cost is in basis points, from 0 to {_MAX_COST_BP:,}, not {self.cost_bp:g}.")
        if not _RATES[0] <= self.risk_free <= _RATES[1]:
            raise InputError(
                f"The risk-free rate is a fraction a year, from {_RATES[0]} to {_RATES[1]}, "
                f"not {self.risk_free:g}. Give 2% as 0.02."
            )

    def fill_of(self, series: Series, first_origin: int) -> tuple[Fill, str | None]:
        """How a series fills, and why, if it is tradable and yet does not fill at its open."""
        if self.fill in ("next-close", "same-close"):
            return self.fill, None
        declared = series.name in self.tradable
        fault: str | None = "is not declared tradable (--tradable)"
        if declared:  # a long, sound history must not hide the faults of the rows that are traded
            fault = _open_fault(series) or _open_fault(series.view(first_origin, len(series)))
        if fault and self.fill == "next-open":
            raise InputError(f"{series.name} cannot fill at the next open: it {fault}.")
        if not fault:
            return "next-open", None
        return (
            "next-close",
            f"{series.name} is tradable but {fault}, so it fills at the next close." if declared else None,
        )

    def market(self, series: Series, fill: Fill, origins: Rows, last_row: int) -> Market:
        """A period for each of the consecutive `origins`, as far as its end is no later than `last_row`."""
        lag = int(fill != "same-close")
        rows = np.arange(origins[0] + lag, min(origins[-1] + lag + 1, last_row) + 1)
        prices = _opens(series) if fill == "next-open" else series.values
        return Market(series.times[rows], prices[rows], self.cost_bp * BASIS_POINT, self.risk_free)


def _opens(series: Series) -> Floats:
    """Some vendors write 0 for an open that they lack. That bar fills at its close."""
    return np.where(series.channels["open"] > 0, series.channels["open"], series.values)


def _open_fault(series: Series) -> str | None:
    if "open" not in series.channels:
        return "has no open"
    if stale_opens(series).any():
        return "has opens that only repeat the previous close"
    opens, closes = np.log(_opens(series))[1:], np.log(series.values)
    distance = np.minimum(np.abs(opens - closes[:-1]), np.abs(opens - closes[1:]))
    if (distance > _FAR_MOVES * np.abs(np.diff(closes)).mean()).mean() > _MAX_FAR_OPENS:
        return "has opens far from its closes, as when only the close is adjusted"
    return None
