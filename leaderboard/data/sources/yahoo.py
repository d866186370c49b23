"""Daily bars from Yahoo Finance, through yfinance."""

import re
from datetime import datetime

import pandas as pd

from leaderboard.data.readers.table import Table, frame_table
from leaderboard.data.sources.downloads import TIMEOUT_S, Download, SourceError, history, offline, throttled
from leaderboard.disk import cache_folder
from leaderboard.errors import InputError

NAME = "Yahoo Finance"
CREDIT = "Prices: Yahoo Finance, for personal use only."
_COLUMNS = ["Open", "High", "Low", "Close", "Adj Close", "Volume"]


def yahoo_table(symbol: str, start: datetime | None, end: datetime | None) -> Table:
    """The whole history, whatever the dates: a later dividend rescales it, so parts cannot be joined."""
    symbol = symbol.upper()
    if not re.fullmatch(r"[\^A-Z0-9][A-Z0-9.=&_-]{0,30}", symbol):
        raise InputError(f"{symbol!r} is not a Yahoo Finance symbol, such as AAPL, ^GDAXI or EURUSD=X.")
    return frame_table(history(Download("yahoo", symbol), end, lambda: _download(symbol)), symbol)


def _download(symbol: str) -> pd.DataFrame:
    import yfinance
    from yfinance import exceptions

    yfinance.set_tz_cache_location(str(cache_folder() / "yfinance"))
    # By default every failure comes back as the same empty frame.
    hidden, yfinance.config.debug.hide_exceptions = yfinance.config.debug.hide_exceptions, False
    unknown = SourceError(f"{NAME} does not know the symbol {symbol}. An index starts with ^, as in ^GDAXI.")
    empty = SourceError(f"{NAME} knows {symbol}, but has no finished daily bars for it.")
    try:
        bars = yfinance.Ticker(symbol).history(period="max", auto_adjust=False, actions=False, timeout=TIMEOUT_S)
    except exceptions.YFRateLimitError as error:
        raise throttled(NAME) from error
    except exceptions.YFPricesMissingError as error:
        raise empty from error
    except exceptions.YFTickerMissingError as error:
        raise unknown from error
    except (OSError, ValueError, LookupError, TypeError, exceptions.YFException) as error:
        # Both of yfinance's HTTP clients raise kinds of OSError, with the response if there was one.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == 404:
            raise unknown from error
        if isinstance(error, OSError) and not isinstance(error, ValueError) and not status:
            raise offline(NAME) from error
        raise SourceError(f"{NAME} gave no usable answer for {symbol}: {error}. Try again later.") from error
    finally:
        yfinance.config.debug.hide_exceptions = hidden
    if not bars.empty:
        bars = bars[bars.index < pd.Timestamp.now(bars.index.tz).normalize()]  # today's bar is unfinished
    if bars.empty or bars["Close"].isna().all():
        raise empty
    return bars[bars.columns.intersection(_COLUMNS)].set_axis(bars.index.tz_localize(None).normalize().rename("Date"))
